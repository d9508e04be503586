"""The three runs: through the fleet, directly on the apiserver, and with no clients.

The fleet's run sets the length of each phase. The others follow its clock, with the same writes and the same restart of
the apiserver.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import servers
from balancer import Passed
from cluster import Cluster, cluster
from comparison import Comparison, compare
from crowd import Crowd
from deployment import deployment
from informer import Informer
from journal import Journal
from meter import Meter, Phase
from plan import HEARTBEAT_SECONDS, NEW_SHAPE, OLD_SHAPE, Plan
from pod import Pod
from rest import Address
from writer import writing

REPLICAS_START = "the replicas start"
CLIENTS_START = "the clients start"
STEADY = "steady"
ROLLING_RESTART = "rolling restart"
CHANGE_OF_SHAPE = "change of shape"
KILLED_REPLICA = "killed replica"
APISERVER_RESTART = "apiserver restart"
MOST_SETTLING_SECONDS = 60
# The replicas take this long to agree on a fence, and then up to a heartbeat to end the watches.
FENCE_SECONDS = 20


@dataclass(frozen=True)
class Run:
    phases: list[Phase]
    changes: int
    journal: Journal | None = None
    comparison: Comparison | None = None

    def phase(self, name: str) -> Phase:
        return next(phase for phase in self.phases if phase.name == name)


@dataclass(frozen=True)
class Fleet:
    """What the fleet's run has to tell besides."""

    run: Run
    replicas: list[Pod]
    sidecars: list[Pod]
    crashed: list[str]
    passed: list[Passed]
    old_shape_gone: float
    idle: Phase | None
    after_idle: Comparison | None


def settle(crowd: Crowd, settled: Callable[[Informer], bool]) -> None:
    """Wait for all informers, but not for ever: the comparison at the end tells of those that are left behind."""
    deadline = time.monotonic() + MOST_SETTLING_SECONDS
    while not all(crowd.ask(settled)) and time.monotonic() < deadline:
        time.sleep(1)


def is_watching(informer: Informer) -> bool:
    return informer.watching


def has_new_shape(informer: Informer) -> bool:
    part, key = NEW_SHAPE[-1].split(".")
    return informer.watching and all(key in item[part] for item in informer.objects.values())


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))


def through_fleet(main: Cluster, plan: Plan, logs: Path) -> tuple[Fleet, Run | None]:
    """Also return the baseline, which is run on a control plane of its own while the fleet is idle."""
    with deployment(main, plan, logs) as pods, ExitStack() as clients:
        meter = Meter(main, "fleet")
        with writing(main.folder, plan) as changes:
            with meter.phase(REPLICAS_START):
                pods.start()
            with meter.phase(CLIENTS_START):
                shared = Address(pods.nginx.port, servers.apiserver(main.folder).trust)
                sidecars = [Address(pod.skim.api.port, None) for pod in pods.sidecars]
                crowd = clients.enter_context(closing(Crowd(plan, main.tokens, shared, sidecars)))
                time.sleep(plan.ramp)
                settle(crowd, is_watching)
            with meter.phase(STEADY):
                time.sleep(plan.steady)
            with meter.phase(ROLLING_RESTART):
                pods.roll(OLD_SHAPE)
                settle(crowd, is_watching)
            with meter.phase(CHANGE_OF_SHAPE):
                pods.roll(NEW_SHAPE)
                old_shape_gone = time.monotonic()
                time.sleep(FENCE_SECONDS + HEARTBEAT_SECONDS)
                settle(crowd, has_new_shape)
            with meter.phase(KILLED_REPLICA):
                pods.kill_busiest()
                settle(crowd, is_watching)
            with meter.phase(APISERVER_RESTART):
                end = time.monotonic() + plan.recovery
                meter.restart_apiserver()
                sleep_until(end)
        crowd.stop_listers()
        run = Run(meter.phases, changes(), crowd.journal, compare(main, crowd, NEW_SHAPE))
        with ThreadPoolExecutor(1) as beside:
            baseline = beside.submit(with_no_clients, plan, run) if plan.baseline else None
            idle = stay_idle(main, plan) if plan.idle else None
        after_idle = compare(main, crowd, NEW_SHAPE) if idle else None
        passed = pods.nginx.passed()
        fleet = Fleet(run, pods.replicas, pods.sidecars, pods.crashed(), passed, old_shape_gone, idle, after_idle)
        return fleet, baseline and baseline.result()


def stay_idle(main: Cluster, plan: Plan) -> Phase:
    meter = Meter(main, "fleet")
    with meter.phase("idle"):
        time.sleep(plan.idle)
    return meter.phases[0]


def follow(model: Run, on: Cluster, plan: Plan, name: str, start_clients: Callable[[], object]) -> Run:
    meter = Meter(on, name)
    actions = {CLIENTS_START: start_clients, APISERVER_RESTART: meter.restart_apiserver}
    with writing(on.folder, plan) as changes:
        for phase in model.phases:
            with meter.phase(phase.name):
                actions.get(phase.name, lambda: None)()
                sleep_until(meter.began + phase.ended - model.phases[0].began)
    return Run(meter.phases, changes())


def with_no_clients(plan: Plan, model: Run) -> Run:
    with cluster(plan) as own:
        return follow(model, own, plan, "baseline", lambda: None)


def directly(main: Cluster, plan: Plan, model: Run) -> Run:
    apiserver = servers.apiserver(main.folder)
    address, crowds = Address(apiserver.port, apiserver.trust), []
    run = follow(model, main, plan, "direct", lambda: crowds.append(Crowd(plan, main.tokens, address, [])))
    with closing(crowds[0]) as crowd:
        crowd.stop_listers()
        return Run(run.phases, run.changes, crowd.journal, compare(main, crowd, None))
