"""What hundreds of resources and namespaces cost while nothing happens."""

import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import servers
from servers import Server, Skim, total
from workload import CRDS, Apiserver

MANY_CRDS, LISTED, LABELLED = 200, 300, 1000
SETTLING_SECONDS, IDLE_SECONDS = 60, 60
NAMESPACES = [f"tenant-{index:04d}" for index in range(LABELLED)]


@dataclass(frozen=True)
class Case:
    """Each has an API group of its own, by which the apiserver's count of its requests is told apart."""

    name: str
    group: str
    crds: int
    namespaces: int
    settings: dict[str, str]
    also_asks: str = ""

    @property
    def objects(self) -> int:
        return self.crds * self.namespaces


CASES = (
    Case("1 CRD", "one.example.com", 1, 1, {"RESOURCE": "kind0s.one.example.com"}),
    Case(f"{MANY_CRDS} CRDs", "many.example.com", MANY_CRDS, 1, {"RESOURCE": "*.many.example.com"}, 'subresource="/'),
    Case(
        f"{LISTED} listed namespaces",
        "listed.example.com",
        1,
        LISTED,
        {"RESOURCE": "kind0s.listed.example.com", "NAMESPACES": ",".join(NAMESPACES[:LISTED])},
    ),
    Case(
        f"{LABELLED:,} namespaces by label",
        "labelled.example.com",
        1,
        LABELLED,
        {"RESOURCE": "kind0s.labelled.example.com", "NAMESPACE_SELECTOR": "tenant=true"},
        ',resource="namespaces"',
    ),
)


@dataclass(frozen=True)
class Idle:
    case: Case
    threads: int
    connections: int
    resident_mib: float
    cpu_seconds: float
    compiler_seconds: float
    requests: float


def install(cluster: Path, apiserver: Server) -> None:
    """Create the namespaces and the CRDs, with one small object for each CRD in each of its namespaces."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    kinds = [(case, f"Kind{index}", f"kind{index}s") for case in CASES for index in range(case.crds)]
    with closing(Apiserver(cluster)) as admin:
        for case, kind, plural in kinds:
            names = {"kind": kind, "plural": plural}
            spec = {"group": case.group, "scope": "Namespaced", "names": names, "versions": [version]}
            admin.ensure(CRDS, {"metadata": {"name": f"{plural}.{case.group}"}, "spec": spec})
        for namespace in NAMESPACES:
            admin.ensure("/api/v1/namespaces", {"metadata": {"name": namespace, "labels": {"tenant": "true"}}})
        # A CRD's first request starts its storage, and the apiserver holds back creates until that has settled.
        for case, _, plural in kinds:
            apiserver.wait_for(f"/apis/{case.group}/v1/{plural}?limit=1")
        for case, kind, plural in kinds:
            item = {"apiVersion": f"{case.group}/v1", "kind": kind, "metadata": {"name": "only"}, "spec": {"size": 1}}
            for namespace in NAMESPACES[: case.namespaces]:
                admin.ensure(f"/apis/{case.group}/v1/namespaces/{namespace}/{plural}", item)


def requests(metrics: str, case: Case) -> float:
    marks = [f'group="{case.group}"', *filter(None, [case.also_asks])]
    return total(metrics, "apiserver_request_total", lambda labels: any(mark in labels for mark in marks))


def connections(pid: int, port: int) -> int:
    """How many of the process's sockets are connected to this port."""
    held = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):  # It has been closed.
            held.add(str(descriptor.readlink()))
    tables = [table for table in (Path(f"/proc/{pid}/net", name) for name in ("tcp", "tcp6")) if table.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return sum(row[2].endswith(f":{port:04X}") and f"socket:[{row[9]}]" in held for row in rows)


def check(case: Case, skim: Skim) -> None:
    """A cache that has stopped following the apiserver would be cheap too."""
    metrics = skim.management.get("/q/metrics")[0].decode()
    objects = total(metrics, "skim_resource_objects")
    unsynced = total(metrics, "skim_resource_state", lambda labels: 'state="synced"' not in labels)
    if objects < case.objects or unsynced:
        raise AssertionError(f"{case.name}: {objects:.0f} of {case.objects} objects, {unsynced:.0f} not synced")


def measure(cluster: Path) -> list[Idle]:
    """Run the cases side by side, since they are idle, and so measure them all in one minute."""
    apiserver = servers.apiserver(cluster)
    install(cluster, apiserver)
    with ExitStack() as running:
        skims = []
        for case in CASES:
            settings = {f"SKIM_RESOURCES_RELEASES_{key}": value for key, value in case.settings.items()}
            skims.append(running.enter_context(servers.skim(cluster, settings | {"JAVA_OPTS": "-Xmx64m"})))
        time.sleep(SETTLING_SECONDS)
        asked_before = apiserver.get("/metrics")[0].decode()
        began = time.monotonic()
        before = [(skim.api.cpu_seconds(), skim.api.compiler_seconds()) for skim in skims]
        time.sleep(IDLE_SECONDS)
        asked = apiserver.get("/metrics")[0].decode()
        minutes = (time.monotonic() - began) / 60
        found = [
            Idle(
                case,
                len(list(Path(f"/proc/{skim.api.pid}/task").iterdir())),
                connections(skim.api.pid, apiserver.port),
                skim.api.resident_mib(),
                (skim.api.cpu_seconds() - cpu) / minutes,
                (skim.api.compiler_seconds() - compiler) / minutes,
                (requests(asked, case) - requests(asked_before, case)) / minutes,
            )
            for case, skim, (cpu, compiler) in zip(CASES, skims, before, strict=True)
        ]
        for case, skim in zip(CASES, skims, strict=True):
            check(case, skim)
        return found
