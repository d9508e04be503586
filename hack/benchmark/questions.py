"""Reads that are never repeated, and their right answers, worked out from the apiserver's whole list."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from reads import ALWAYS_KEPT, IDENTITY, SELECT_100, Cost, from_watch_cache, measure, sample, trimmed
from servers import SLIM_FIELDS, Server
from workload import API

ALL = f"{API}/releases"
# Every object meets this selector, which makes each request a new one.
ANY = f"{ALL}?labelSelector=!run-SERIAL"
FAILED = "fieldSelector=status.phase=Failed"
AS_KUBECTL = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Question:
    """A read, with the apiserver's nearest, and how many times cheaper than that a slim and a whole cache must be."""

    case: str
    path: str
    apiservers: str
    slim_target: int
    whole_target: int | None
    answer: Callable[[list[Any]], Any]
    gist: Callable[[Any], Any] = lambda answer: answer["items"]
    headers: dict[str, str] = field(default_factory=dict)
    grows: bool = True

    def asking(self, server: Server) -> Server:
        return replace(server, headers=server.headers | self.headers)

    def measure(self, server: Server) -> Cost:
        return measure(self.asking(server), self.path, steady=False)

    def measure_apiserver(self, apiserver: Server) -> Cost:
        return measure(self.asking(apiserver), self.apiservers, steady=not self.headers)

    def check(self, server: Server, held: list[Any]) -> None:
        if self.gist(self.asking(server).json(sample(self.path))) != self.answer(held):
            raise AssertionError(f"{server.url} and the apiserver differ on {self.path}")


def held_objects(apiserver: Server, slim: bool) -> list[Any]:
    items = apiserver.json(from_watch_cache(ALL))["items"]
    return [trimmed(item, [*ALWAYS_KEPT, *SLIM_FIELDS]) for item in items] if slim else items


def two_fields_of_a_team(items: list[Any]) -> list[Any]:
    of_team = [item for item in items if item["metadata"]["labels"]["team"] == "team-0007"]
    return [trimmed(item, [*IDENTITY, "spec.version", "status.phase"]) for item in of_team]


def phases(items: list[Any]) -> list[Any]:
    counts = Counter(item["status"]["phase"] for item in items)
    return [{"status.phase": phase, "count": counts[phase]} for phase in sorted(counts)]


def first_rows(items: list[Any]) -> list[Any]:
    return [
        ([item["metadata"]["name"], item["spec"]["version"], item["status"]["phase"]], item["metadata"])
        for item in items[:500]
    ]


TWO_FIELDS = Question(
    "select 100 with `fields`",
    f"{ALL}?labelSelector=team=team-TEAM,!run-SERIAL&fields=spec.version,status.phase",
    from_watch_cache(SELECT_100),
    300,
    None,
    two_fields_of_a_team,
    grows=False,
)
QUESTIONS = [
    TWO_FIELDS,
    Question(
        "a field with no index, 200 matches",
        f"{ANY}&{FAILED}",
        from_watch_cache(f"{ALL}?{FAILED}"),
        50,
        20,
        lambda items: [item for item in items if item["status"]["phase"] == "Failed"],
    ),
    Question(
        "a field with no index, no matches",
        f"{ALL}?fieldSelector=status.phase=Lost-SERIAL",
        from_watch_cache(f"{ALL}?fieldSelector=status.phase=Lost"),
        1,
        1,
        lambda _: [],
    ),
    Question(
        "a namespace by `fieldSelector`",
        f"{ANY}&fieldSelector=metadata.namespace=ns-NAMESPACE",
        from_watch_cache(SELECT_100),
        150,
        150,
        lambda items: [item for item in items if item["metadata"]["namespace"] == "ns-007"],
    ),
    Question(
        "top 10 by `sortBy`",
        f"{ANY}&sortBy=-spec.replicas&limit=10",
        from_watch_cache(SELECT_100),
        15,
        None,
        lambda items: sorted(items, key=lambda item: -item["spec"]["replicas"])[:10],
    ),
    Question("`groupBy` of all", f"{ANY}&groupBy=status.phase", from_watch_cache(SELECT_100), 15, None, phases, list),
    Question(
        "a Table page of 500, gzipped",
        f"{ANY}&limit=500",
        # The watch cache would ignore the limit.
        f"{ALL}?limit=500",
        80,
        None,
        first_rows,
        lambda table: [(row["cells"][:3], row["object"]["metadata"]) for row in table["rows"]],
        AS_KUBECTL,
        grows=False,
    ),
]
