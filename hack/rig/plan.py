"""The size of a run and the settings of its fleet, from the command line."""

import argparse
from dataclasses import dataclass, field, fields
from typing import Any

from servers import SLIM_FIELDS

REPLICAS = 3
SHUTDOWN_DELAY_SECONDS = 5
HEARTBEAT_SECONDS = 30
# No write touches the added field, so an object that is not written gets it only from a relist.
OLD_SHAPE, NEW_SHAPE = SLIM_FIELDS, [*SLIM_FIELDS, "spec.source"]
TEAM_SIZE = 100
INFORMERS_ON_A_SIDECAR = 10
UNSELECTIVE_ONE_IN = 200


def option(default: int, least: int, most: int, meaning: str) -> Any:
    return field(default=default, metadata={"range": range(least, most + 1), "help": meaning})


@dataclass(frozen=True)
class Plan:
    informers: int = option(2000, 20, 6000, "informers, each with a token of its own")
    sidecars: int = option(3, 0, 10, "sidecars that chain to the replicas")
    listers: int = option(3, 0, 20, "clients that page through all releases, as `kubectl get` does")
    list_every: int = option(20, 1, 600, "seconds from one list of a lister to its next")
    releases: int = option(3000, 600, 20_000, "objects, in teams of 100")
    writes: int = option(10, 1, 500, "writes a second")
    heap: int = option(64, 32, 4096, "MiB of heap for each replica and sidecar")
    drain: int = option(20, 1, 300, "skim.drain, in seconds")
    recheck: int = option(300, 10, 1800, "skim.auth.stream-recheck, in seconds")
    ramp: int = option(120, 1, 600, "seconds over which the informers start")
    steady: int = option(20, 5, 1800, "seconds of writes with no fault")
    recovery: int = option(60, 15, 600, "seconds from the kill of the apiserver to the end of the writes")
    idle: int = option(310, 0, 3600, "seconds with no writes; reviews are judged only if this is longer than --recheck")
    auth: bool = field(default=True, metadata={"help": "the replicas' reviews, as the chart's mode internal does"})
    direct: bool = field(default=True, metadata={"help": "the run of the same clients on the apiserver"})
    baseline: bool = field(default=True, metadata={"help": "the run of the same writes with no clients"})

    @property
    def teams(self) -> int:
        return self.releases // TEAM_SIZE

    @property
    def on_sidecars(self) -> int:
        """How many informers read from a sidecar. They are the first ones."""
        return min(self.sidecars * INFORMERS_ON_A_SIDECAR, self.informers // 2)

    def team_of(self, informer: int) -> str | None:
        """The team whose releases an informer selects. A few take all releases, as a controller does."""
        return None if (self.informers - 1 - informer) % UNSELECTIVE_ONE_IN == 0 else team(informer % self.teams)

    @property
    def limit_seconds(self) -> int:
        """Well above the time of a sound run."""
        one_run = 600 + 2 * REPLICAS * self.drain + self.ramp + self.steady + self.recovery
        return 300 + one_run * (1 + self.direct) + max(self.idle, one_run * self.baseline)


def team(index: int) -> str:
    return f"team-{index:04d}"


def parse(parser: argparse.ArgumentParser) -> Plan:
    flags = {each: "--" + each.name.replace("_", "-") for each in fields(Plan)}
    for each, flag in flags.items():
        meaning = each.metadata["help"]
        if each.type is bool:
            parser.add_argument(f"--no-{each.name}", dest=each.name, action="store_false", help=f"skip {meaning}")
        else:
            parser.add_argument(flag, type=int, default=each.default, metavar="N", help=f"{meaning} ({each.default})")
    plan = Plan(**vars(parser.parse_args()))
    for each, flag in flags.items():
        if (allowed := each.metadata.get("range")) and getattr(plan, each.name) not in allowed:
            parser.error(f"{flag} must be from {allowed[0]} to {allowed[-1]}")
    return plan
