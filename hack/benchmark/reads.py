"""Reads under load from wrk, with their answers checked against the apiserver's."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from servers import SLIM_FIELDS, Server, run
from workload import API

ROUNDS = 3
ROUND_SECONDS = 2

GET = f"{API}/namespaces/ns-007/releases/app-00000-7"
SELECT_10 = f"{API}/releases?labelSelector=app.kubernetes.io/name=app-00007"
SELECT_100 = f"{API}/releases?labelSelector=team=team-0007"

IDENTITY = ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.resourceVersion"]
ALWAYS_KEPT = [*IDENTITY, "metadata.generation", "metadata.creationTimestamp", "metadata.labels"]


@dataclass(frozen=True)
class Cost:
    cpu_micros: float
    per_second: float
    p99_millis: float


def from_watch_cache(path: str) -> str:
    return path + ("&" if "?" in path else "?") + "resourceVersion=0"


def sample(path: str) -> str:
    """One of the requests that wrk makes of the path."""
    return path.replace("TEAM", "0007").replace("NAMESPACE", "007").replace("SERIAL", "0")


def measure(server: Server, path: str, conditional: bool = False, steady: bool = True) -> Cost:
    """Medians of several rounds. Every answer must have the status and size of a sample: within 5% unless steady."""
    body, response = server.get(sample(path))
    headers = server.headers | ({"If-None-Match": response.headers["ETag"]} if conditional else {})
    expected = ("304", "0", "0") if conditional else ("200", str(len(body)), str(1 if steady else len(body) // 20))
    options = [word for name, value in headers.items() for word in ("-H", f"{name}: {value}")]
    options += ["-t1", "-c8", "--timeout", "20s", "-s", str(Path(__file__).with_name("check.lua"))]

    def load(seconds: int) -> Cost:
        before = server.cpu_seconds()
        totals = json.loads(run("wrk", f"-d{seconds}s", *options, server.url + path, "--", *expected).splitlines()[-1])
        cpu = server.cpu_seconds() - before
        if totals["wrong"]:
            raise AssertionError(f"{totals['wrong']} wrong answers from {server.url}{path}")
        return Cost(cpu * 1e6 / totals["requests"], totals["requests"] * 1e6 / totals["micros"], totals["p99"] / 1000)

    server.warm_up(lambda: load(2))
    rounds = [load(ROUND_SECONDS) for _ in range(ROUNDS)]
    return Cost(*(median(getattr(each, name) for each in rounds) for name in Cost.__annotations__))


def trimmed(item: Any, paths: list[str]) -> Any:
    """Trim in the plainest way, to paths of two steps that the object has."""
    kept = {key: item[key] for key in ("apiVersion", "kind")}
    for part, key in (path.split(".") for path in paths):
        kept.setdefault(part, {})[key] = item[part][key]
    return kept


def check(skim: Server, apiserver: Server, path: str, slim: bool) -> None:
    """Compare kube-skim's objects with the apiserver's, trimmed here."""

    def objects(answer: Any) -> list[Any]:
        return answer.get("items", [answer])

    kept = [*ALWAYS_KEPT, *SLIM_FIELDS]
    # The watch cache is never behind kube-skim, and a consistent list of 100,000 objects can take over a minute.
    expected = [trimmed(item, kept) if slim else item for item in objects(apiserver.json(from_watch_cache(path)))]
    if not expected or objects(skim.json(path)) != expected:
        raise AssertionError(f"kube-skim and the apiserver differ on {path}")
