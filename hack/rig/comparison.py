"""Compares what each informer holds with what the apiserver has, field for field."""

import time
from dataclasses import dataclass
from typing import Any

import servers
from cluster import Cluster
from crowd import Crowd
from informer import Informer, key_of
from reads import ALWAYS_KEPT, trimmed
from workload import API

# An informer that is backing off tries again within this time.
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Comparison:
    differences: list[str]
    """One line for each informer that differs."""
    seconds_waited: float


def difference(informer: Informer, expected: dict[str, Any]) -> str | None:
    held = informer.objects
    if held == expected:
        return None if informer.watching else f"{informer.client.name} has no watch open"
    wrong = [key for key in held.keys() & expected.keys() if held[key] != expected[key]]
    same_version = sum(held[key]["metadata"] == expected[key]["metadata"] for key in wrong)
    examples = "".join(
        f"; {key} is at {held[key]['metadata']['resourceVersion']}, "
        f"and on the apiserver at {expected[key]['metadata']['resourceVersion']}"
        for key in sorted(wrong)[:2]
    )
    return (
        f"{informer.client.name} lacks {len(expected.keys() - held.keys())} objects, "
        f"has {len(held.keys() - expected.keys())} too many, {len(wrong) - same_version} of another version, "
        f"and {same_version} of the right version with other fields{examples}"
    )


def compare(cluster: Cluster, crowd: Crowd, shape: list[str] | None) -> Comparison:
    """The writes must have stopped. With no shape, the informers should hold whole objects."""
    began = time.monotonic()
    by_team: dict[str | None, dict[str, Any]] = {}
    for item in servers.apiserver(cluster.folder).json(f"{API}/releases")["items"]:
        kept = trimmed(item, [*ALWAYS_KEPT, *shape]) if shape else item
        for team in (None, item["metadata"]["labels"]["team"]):
            by_team.setdefault(team, {})[key_of(item)] = kept
    while True:
        waited = time.monotonic() - began
        differences = list(filter(None, crowd.ask(lambda informer: difference(informer, by_team[informer.team]))))
        if not differences or waited > PATIENCE_SECONDS:
            return Comparison(differences, waited)
        time.sleep(1)
