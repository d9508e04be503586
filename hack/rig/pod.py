"""One kube-skim process, and what is seen of it from outside: its readiness and what it uses."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPException

from servers import Skim, total


@dataclass(frozen=True)
class Sample:
    at: float
    cpu_seconds: float
    resident_mib: float
    peak_resident_mib: float
    watchers: int
    client_memory_share: float


@dataclass
class Pod:
    name: str
    skim: Skim
    ready: bool = False
    terminated: float | None = None
    killed: float | None = None
    samples: list[Sample] = field(default_factory=list)

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.skim.api.port}"

    @property
    def should_run(self) -> bool:
        return self.terminated is None and self.killed is None

    def probe(self) -> None:
        try:
            self.skim.management.get("/q/health/ready")
            self.ready = True
        except (OSError, HTTPException):
            self.ready = False

    def sample(self) -> None:
        process = self.skim.api
        with suppress(OSError, HTTPException, IndexError):  # It is stopping.
            metrics = self.skim.management.get("/q/metrics")[0].decode()
            self.samples.append(
                Sample(
                    time.monotonic(),
                    process.cpu_seconds(),
                    process.resident_mib(),
                    process.resident_mib("VmHWM"),
                    round(total(metrics, "skim_resource_watchers")),
                    total(metrics, "skim_client_memory_bytes") / total(metrics, "skim_client_memory_max_bytes"),
                )
            )
