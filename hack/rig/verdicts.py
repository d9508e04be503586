"""The checks that a run must pass, and the bars that it meets or misses."""

from bisect import bisect_left
from dataclasses import dataclass
from http import HTTPStatus

from comparison import Comparison
from journal import Failure, Reconnect
from meter import REVIEWS
from plan import Plan
from pod import Pod
from runs import Fleet, Run


@dataclass(frozen=True)
class Verdict:
    claim: str
    measured: str
    holds: bool | None
    """None if this run cannot tell."""


def busiest_second(moments: list[float]) -> int:
    """The most that fall within one second, wherever it begins."""
    ordered = sorted(moments)
    return max((bisect_left(ordered, moment + 1) - index for index, moment in enumerate(ordered)), default=0)


def drains(fleet: Fleet) -> list[tuple[Pod, list[Reconnect]]]:
    """Each replica that got SIGTERM, with the reconnects of the informers that it had then or took later."""
    reconnects = fleet.run.journal.reconnects
    return [
        (pod, [each for each in reconnects if each.replica == pod.address and each.watch_ended >= pod.terminated])
        for pod in fleet.replicas
        if pod.terminated
    ]


def failed_lists(fleet: Fleet) -> tuple[list[Failure], list[Failure]]:
    """Those that count, and those whose answer the killed replica was sending when it died."""
    kills = {pod.address: pod.killed for pod in fleet.replicas if pod.killed}
    failures = fleet.run.journal.failed_lists
    cut = [each for each in failures if each.cut_by in kills and each.at >= kills[each.cut_by]]
    return [each for each in failures if each not in cut], cut


def equality(plan: Plan, when: str, comparison: Comparison) -> Verdict:
    equal = plan.informers - len(comparison.differences)
    measured = f"{equal:,} of {plan.informers:,}, after {comparison.seconds_waited:.0f} s"
    return Verdict(f"every informer equals the apiserver {when}", measured, not comparison.differences)


def checks(plan: Plan, fleet: Fleet) -> list[Verdict]:
    journal = fleet.run.journal
    failed, cut = failed_lists(fleet)
    done = journal.informer_lists + journal.lister_lists
    lists = (
        f"{len(failed):,} failed, and the kill cut {len(cut):,} more; "
        f"{len(done):,} succeeded, {sum(each.pages > 1 for each in done):,} of them in pages"
    )
    pages = [each.status for each in fleet.passed if each.from_sidecar and each.is_page]
    refused = [str(status) for status in pages if status != HTTPStatus.OK]
    sidecars = " ".join(
        [f"{len(refused):,} of {len(pages):,} pages were refused", *sorted({f"({code})" for code in refused})]
    )
    return [
        equality(plan, "once the writes stop", fleet.run.comparison),
        *([equality(plan, "after the idle phase", fleet.after_idle)] if fleet.after_idle else []),
        Verdict("no list of an informer or a lister fails", lists, not failed),
        Verdict("no list of a sidecar fails", sidecars, not refused),
        Verdict("no process ends by itself", ", ".join(fleet.crashed) or "none did", not fleet.crashed),
    ]


def cpu_seconds(run: Run) -> float:
    return sum(phase.cpu_seconds for phase in run.phases)


def cpu_bar(how: str, fleet: Run, direct: Run | None, less: float | None) -> Verdict:
    claim = f"1/20 of the apiserver's CPU, {how}"
    if direct is None or less is None:
        return Verdict(claim, "a run was skipped", None)
    ours, theirs = cpu_seconds(fleet) - less, cpu_seconds(direct) - less
    measured = f"{ours:.1f} s against {theirs:.1f} s"
    if min(ours, theirs) <= 0:
        return Verdict(claim, f"{measured}, which is lost in the baseline's noise", None)
    return Verdict(claim, f"{measured}: 1/{theirs / ours:.1f}", 20 * ours <= theirs)


def drain_bar(fleet: Fleet) -> Verdict:
    claim = "no second of a drain takes more than a tenth of its reconnects"
    counts = [(busiest_second([each.at for each in all_]), len(all_), pod.name) for pod, all_ in drains(fleet) if all_]
    if not counts:
        return Verdict(claim, "no drain had a watcher", None)
    most, of, name = max(counts, key=lambda count: count[0] / count[1])
    return Verdict(claim, f"at worst {most:,} of {of:,} ({most / of:.1%}), from {name}", 10 * most <= of)


def review_bar(plan: Plan, fleet: Fleet) -> Verdict:
    claim = "idle watchers cause at most one review a minute each"
    if not plan.auth:
        return Verdict(claim, "the replicas make no reviews", None)
    if not fleet.idle or plan.idle <= plan.recheck:
        return Verdict(claim, "the idle phase must be longer than the time between rechecks", None)
    watchers = plan.informers - plan.on_sidecars + plan.sidecars
    reviews = sum(fleet.idle.requests[kind] for kind in REVIEWS)
    rate = reviews / watchers / (fleet.idle.seconds / 60)
    kinds = " and ".join(f"{fleet.idle.requests[kind]:,} {kind}" for kind in REVIEWS)
    measured = f"{rate:.2f}: {kinds} in {fleet.idle.seconds:.0f} s, for {watchers:,} watchers of the replicas"
    if rate <= 1 and fleet.idle.requests["SubjectAccessReviews"] < watchers:
        return Verdict(claim, f"{measured}; too few for each to have been rechecked", False)
    return Verdict(claim, measured, rate <= 1)


def bars(plan: Plan, fleet: Fleet, direct: Run | None, baseline: Run | None) -> list[Verdict]:
    return [
        cpu_bar("in all", fleet.run, direct, 0),
        cpu_bar("less the baseline", fleet.run, direct, baseline and cpu_seconds(baseline)),
        drain_bar(fleet),
        review_bar(plan, fleet),
    ]
