"""The report of a run, in Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median

import verdicts
from journal import Failure
from meter import KINDS, Phase
from plan import NEW_SHAPE, OLD_SHAPE, REPLICAS, TEAM_SIZE, Plan
from pod import Pod
from runs import CHANGE_OF_SHAPE, Fleet, Run
from verdicts import Verdict, busiest_second

MOST_LINES = 12


def table(head: list[str], rows: Iterable[list[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"
        return " ".join(str(value).split()).replace("|", "\\|")

    lines = [f"| {' | '.join(map(cell, row))} |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]]) if lines[1:] else "None."


def judged(kind: str, found: list[Verdict], good: str, bad: str) -> str:
    words = {True: good, False: f"**{bad}**", None: "**not measured**"}
    return table([kind, "measured", "verdict"], ([each.claim, each.measured, words[each.holds]] for each in found))


def workload(plan: Plan) -> str:
    unselective = sum(plan.team_of(index) is None for index in range(plan.informers))
    reviews = f"a stream-recheck of {plan.recheck} s" if plan.auth else "no authentication"
    return (
        f"{plan.releases:,} releases get {plan.writes} changes a second. Of {plan.informers:,} informers, "
        f"{unselective} take all releases, and each of the others selects about {TEAM_SIZE} by label. "
        f"{plan.on_sidecars} of them read from {plan.sidecars} sidecars. {plan.listers} listers each page through "
        f"all releases every {plan.list_every} s. {REPLICAS} replicas have a heap of {plan.heap} MiB, a drain of "
        f"{plan.drain} s and {reviews}. They keep `{','.join(OLD_SHAPE)}`, and then `{NEW_SHAPE[-1]}` too."
    )


def apiserver(runs: dict[str, Run]) -> Iterator[str]:
    yield "## The apiserver"
    yield (
        "Each total includes the writes, the restart and the apiserver's own upkeep. The baseline has only those. "
        "The idle phase is in none of them."
    )
    rows: list[list[object]] = [
        ["seconds", *(sum(phase.seconds for phase in run.phases) for run in runs.values())],
        ["changes written", *(run.changes for run in runs.values())],
        ["**CPU seconds**", *map(verdicts.cpu_seconds, runs.values())],
    ]
    for phases in zip(*(run.phases for run in runs.values()), strict=True):
        rows.append([f"{phases[0].name}, {phases[0].seconds:.0f} s", *(phase.cpu_seconds for phase in phases)])
    requests = [sum((phase.requests for phase in run.phases), Counter[str]()) for run in runs.values()]
    rows.append(["**requests**", *(each.total() for each in requests)])
    rows += [[kind, *(each[kind] for each in requests)] for kind in KINDS]
    yield table(["", *runs], rows)


def phase_at(phases: list[Phase], moment: float) -> str:
    return next((phase.name for phase in phases if moment in phase), "afterwards")


def failures(run: Run, kinds: dict[str, list[Failure]]) -> str:
    """Alike ones share a row. Numbers after the status code are left out, since they are mostly versions."""
    rows = []
    for kind, found in kinds.items():
        alike = Counter(
            (phase_at(run.phases, each.at), re.sub(r" \d+", "", each.client), re.sub(r"(?<=\D)\d+", "N", each.reason))
            for each in found
        )
        rows += [[kind, *key[:2], key[2][:160], count] for key, count in alike.most_common(MOST_LINES)]
        if rest := sum(count for _, count in alike.most_common()[MOST_LINES:]):
            rows.append([kind, "", "", "others", rest])
    return table(["what", "phase", "client", "reason", "times"], rows)


def setbacks(run: Run, failed: list[Failure], cut: list[Failure]) -> Iterator[str]:
    journal = run.journal
    kinds = {"failed list": failed, "list cut by the kill": cut, "request retried by its client": journal.retries}
    yield failures(run, kinds | {"watch refused or ended with an error": journal.failed_watches})
    lists = [each.ended - each.began for each in journal.informer_lists + journal.lister_lists] or [0]
    events = ", ".join(f"{count:,} {kind}" for kind, count in journal.events.most_common())
    yield (
        f"A list took {median(lists):.2f} s at the median and {max(lists):.1f} s at most. The events were {events}. "
        f"The clients' one thread stalled for {journal.longest_stall:.2f} s at most."
    )


def differences(found: list[str]) -> Iterator[str]:
    if found:
        yield f"{len(found):,} informers differ from the apiserver, among them:"
        yield "\n".join(f"- {line}" for line in found[:: max(1, len(found) // MOST_LINES)])


def clients(fleet: Fleet) -> Iterator[str]:
    run, journal = fleet.run, fleet.run.journal
    yield "## The fleet's clients"
    yield from differences(run.comparison.differences or (fleet.after_idle.differences if fleet.after_idle else []))
    moments = {
        "informers' lists": [each.began for each in journal.informer_lists],
        "listers' lists": [each.began for each in journal.lister_lists],
        "watches ended": [each.watch_ended for each in journal.reconnects],
        "of them cut": [each.watch_ended for each in journal.reconnects if each.was_cut],
        "lists that nginx retried": [each.ended for each in fleet.passed if each.was_retried and not each.is_watch],
        "sidecars' requests": [each.ended for each in fleet.passed if each.from_sidecar],
        "of them refused": [each.ended for each in fleet.passed if each.from_sidecar and each.status >= 400],
    }
    yield table(
        ["phase", *moments],
        ([phase.name, *(sum(at in phase for at in each) for each in moments.values())] for phase in phases_of(fleet)),
    )
    retried = sum(each.was_retried and each.is_watch for each in fleet.passed)
    yield f"Of the watches that have ended, nginx had retried {retried:,} on another replica."
    yield from setbacks(run, *verdicts.failed_lists(fleet))


def phases_of(fleet: Fleet) -> list[Phase]:
    return [*fleet.run.phases, *([fleet.idle] if fleet.idle else [])]


def spread(moments: list[float], since: float) -> list[object]:
    if not moments:
        return [0, "", "", "", ""]
    return [len(moments), *(pick(moments) - since for pick in (min, median, max)), busiest_second(moments)]


def rollouts(plan: Plan, fleet: Fleet) -> Iterator[str]:
    head = ["first, s", "median, s", "last, s", "most in a second"]
    yield "## Drains"
    yield "Times count from the replica's SIGTERM."
    yield table(
        ["replica", "reconnects", *head, "watches cut"],
        (
            [pod.name, *spread([each.at for each in found], pod.terminated), sum(each.was_cut for each in found)]
            for pod, found in verdicts.drains(fleet)
        ),
    )
    yield "## Relists for the change of shape"
    yield "Times count from the exit of the last replica of the old shape."
    relists = [each for each in fleet.run.journal.informer_lists if each.began in fleet.run.phase(CHANGE_OF_SHAPE)]
    yield table(["relists", *head], [spread([each.began for each in relists], fleet.old_shape_gone)])
    by_informer = Counter(each.client for each in relists)
    informers = Counter(by_informer.values()) + Counter({0: plan.informers - len(by_informer)})
    yield table(["relists of one informer", "informers"], map(list, sorted(informers.items())))


def usage(pod: Pod, phase: Phase) -> list[object] | None:
    samples = [each for each in pod.samples if each.at in phase]
    if len(samples) < 2:
        return None
    rates = [(b.cpu_seconds - a.cpu_seconds) / (b.at - a.at) for a, b in pairwise(samples)]
    mean = (samples[-1].cpu_seconds - samples[0].cpu_seconds) / (samples[-1].at - samples[0].at)
    return [
        round(median(each.watchers for each in samples)),
        max(each.watchers for each in samples),
        round(1000 * mean),
        round(1000 * max(rates)),
        round(median(each.resident_mib for each in samples)),
        round(samples[-1].peak_resident_mib),
        f"{max(each.client_memory_share for each in samples):.0%}",
    ]


def sizing(fleet: Fleet) -> Iterator[str]:
    yield "## Replicas and sidecars"
    yield (
        "Each is sampled every 2 s once it is ready, and its CPU includes answering that. "
        "Peak memory is the kernel's high-water mark since the process started."
    )
    head = ["watchers", "most watchers", "millicores", "peak millicores", "resident MiB", "peak MiB", "client memory"]
    pods = fleet.replicas + fleet.sidecars
    found = ((phase.name, pod.name, usage(pod, phase)) for phase in phases_of(fleet)[1:] for pod in pods)
    yield table(["phase", "process", *head], ([phase, pod, *cells] for phase, pod, cells in found if cells))


def summary(machine: str, plan: Plan, fleet: Fleet, direct: Run | None, baseline: Run | None) -> str:
    runs = {"through the fleet": fleet.run, "direct": direct, "baseline": baseline}
    parts = ["# A fleet under load", machine, workload(plan)]
    parts += apiserver({name: run for name, run in runs.items() if run})
    parts += [*clients(fleet), *rollouts(plan, fleet), *sizing(fleet)]
    if direct:
        equal = verdicts.equality(plan, "", direct.comparison).measured
        parts += ["## The direct clients", f"Informers that equalled the apiserver once the writes stopped: {equal}."]
        parts += [*differences(direct.comparison.differences), *setbacks(direct, direct.journal.failed_lists, [])]
    parts += ["## Verdicts", judged("check", verdicts.checks(plan, fleet), "passed", "failed")]
    parts.append(judged("bar", verdicts.bars(plan, fleet, direct, baseline), "met", "missed"))
    return "\n\n".join(parts) + "\n"
