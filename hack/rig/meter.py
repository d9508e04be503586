"""What the apiserver spends in each phase of a run."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import servers
from cluster import Cluster

REVIEWS = ("TokenReviews", "SubjectAccessReviews")
KINDS = (*REVIEWS, "reads of releases", "watches of releases", "writes of releases", "Leases", "other")
BY_RESOURCE = dict(zip(("tokenreviews", "subjectaccessreviews", "leases"), (*REVIEWS, "Leases"), strict=True))
BY_VERB = {"GET": "reads", "LIST": "reads", "WATCH": "watches"}
# The apiserver counts a request when it ends, so the watches that are open have to be added.
REQUESTS = re.compile(
    r'^apiserver_(?:request_total|longrunning_requests)\{.*\bresource="(.*?)".*\bverb="(.*?)".*\} (\S+)$', re.MULTILINE
)


@dataclass(frozen=True)
class Phase:
    name: str
    began: float
    ended: float
    cpu_seconds: float
    requests: Counter[str]

    @property
    def seconds(self) -> float:
        return self.ended - self.began

    def __contains__(self, moment: float) -> bool:
        return self.began <= moment < self.ended


def kind_of(resource: str, verb: str) -> str:
    if resource == "releases":
        return f"{BY_VERB.get(verb, 'writes')} of releases"
    return BY_RESOURCE.get(resource, "other")


class Meter:
    """Each phase begins where the last one ended, so that nothing falls between them."""

    def __init__(self, cluster: Cluster, run: str) -> None:
        self.phases: list[Phase] = []
        self._cluster, self._run = cluster, run
        self._apiserver = servers.apiserver(cluster.folder)
        self._earlier_cpu, self._earlier_requests = 0.0, Counter[str]()
        self._last = self._read()
        self.began = self._last[0]

    def _read(self) -> tuple[float, float, Counter[str]]:
        requests = self._earlier_requests.copy()
        for resource, verb, value in REQUESTS.findall(self._apiserver.get("/metrics")[0].decode()):
            requests[kind_of(resource, verb)] += round(float(value))
        return time.monotonic(), self._earlier_cpu + self._apiserver.cpu_seconds(), requests

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        print(f"{time.strftime('%T')} {self._run}: {name}")
        yield
        (began, cpu_before, requests_before), self._last = self._last, self._read()
        ended, cpu, requests = self._last
        self.phases.append(Phase(name, began, ended, cpu - cpu_before, requests - requests_before))

    def restart_apiserver(self) -> None:
        """The new process counts from zero, so what the old one has spent is carried over."""
        _, self._earlier_cpu, self._earlier_requests = self._read()
        self._cluster.restart_apiserver()
        self._apiserver = servers.apiserver(self._cluster.folder)
