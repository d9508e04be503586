"""Measure the packaged kube-skim beside kube-apiserver, an informer and nginx. A whole run rewrites docs/performance.md.

It needs Linux, wrk, nginx, Maven, the result of `mvn package`, and JAVA_HOME set to a JDK 25.
"""

import argparse
import shutil
import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import median

import bulk
import crowds
import peer
import recovery
import scope
import servers
import streams
from questions import QUESTIONS, TWO_FIELDS, Question, held_objects
from reads import GET, SELECT_10, SELECT_100, Cost, check, from_watch_cache, measure
from report import PEER_TARGET, NewRead, Read, Report
from servers import NEARLY_FULL, SLIM, WHOLE, Server, Skim
from workload import load

PARTS = {
    "start": "time to ready",
    "slim": "reads of trimmed objects, writes, the first sync and memory, beside the peer",
    "whole": "reads of untrimmed objects",
    "secure": "the same with TLS and auth",
    "forward": "a forwarded get beside kubectl proxy, and a cached get with forwarding on",
    "watch": "the cost and delay of events",
    "sizing": "peak memory at the manifests' heap size",
    "cut": "the apiserver's CPU for a cut connection",
    "crowd": "watchers under a stream of writes, and 5,000 that are idle",
    "scale": "10,000 against 100,000 objects",
    "snapshot": "time to ready from a disk snapshot of 100,000 objects",
    "scope": "the idle cost of 200 CRDs and of hundreds of namespaces",
}
LIMIT_SECONDS = 5400


class Benchmark:
    def __init__(self, cluster: Path, report: Report) -> None:
        self.cluster, self.report = cluster, report
        self.apiserver = servers.apiserver(cluster)
        self.baselines: dict[str, Cost] = {}
        self.grown = False

    def read(self, case: str, skim: Skim, path: str, target: int, churn: int = 0) -> Cost:
        slim = "slim" in case
        check(skim.api, self.apiserver, path, slim)
        with streams.churning(self.cluster, churn) if churn else nullcontext():
            ours = measure(skim.api, path, steady=not churn)
        theirs = from_watch_cache(path)
        if theirs not in self.baselines:
            self.baselines[theirs] = measure(self.apiserver, theirs)
        with servers.nginx(skim.api.get(path)[0]) as nginx:
            floor = measure(nginx, "/answer")
        check(skim.api, self.apiserver, path, slim)
        self.report.read(Read(case, ours, self.baselines[theirs], floor, target))
        return ours

    def ask(self, server: Server, slim: bool) -> list[Cost]:
        """Measure each question, and check its answer before and after."""
        held, costs = held_objects(self.apiserver, slim), []
        for question in QUESTIONS:
            question.check(server, held)
            costs.append(question.measure(server))
            question.check(server, held)
        return costs

    def baseline(self, question: Question) -> Cost:
        if question.apiservers not in self.baselines:
            self.baselines[question.apiservers] = question.measure_apiserver(self.apiserver)
        return self.baselines[question.apiservers]

    def start(self) -> None:
        def seconds(command: list[str]) -> float:
            with servers.skim(self.cluster, SLIM, command=command) as skim:
                return skim.seconds_to_ready

        pairs = [(seconds(servers.LAUNCHER), seconds(servers.PLAIN_JAVA)) for _ in range(5)]
        ours, plain = (median(times) for times in zip(*pairs, strict=True))
        measured = f"{ours:.2f} s, {ours / plain:.2f} of the {plain:.2f} s of `java -jar`"
        self.report.other("start to ready, 100 objects", measured, "0.6", ours <= 0.6 * plain)

    def whole(self) -> None:
        with servers.skim(self.cluster, WHOLE) as skim:
            for question, cost in zip(QUESTIONS, self.ask(skim.api, slim=False), strict=True):
                case = f"{question.case}, whole"
                self.report.new_read(NewRead(case, cost, self.baseline(question), None, question.whole_target))
            get = self.read("get, whole", skim, GET, 20).cpu_micros
            self.read("select 10, whole", skim, SELECT_10, 200)
            self.read("select 100, whole", skim, SELECT_100, 150)
            gzipping = replace(skim.api, headers={"Accept-Encoding": "gzip"})
            gzipped = measure(gzipping, SELECT_100).cpu_micros
            check(gzipping, self.apiserver, SELECT_100, slim=False)
            unchanged = measure(skim.api, SELECT_100, conditional=True).cpu_micros
        measured = f"{unchanged:.0f} µs, {unchanged / get:.2f} times a get"
        self.report.other("a 304 for select 100", measured, "1.5 times", unchanged <= 1.5 * get)
        self.report.other("select 100, whole, gzipped", f"{gzipped:.0f} µs")

    def secure(self) -> None:
        with servers.skim(self.cluster, WHOLE, secure=True) as skim:
            self.read("get, whole, TLS and auth", skim, GET, 12)
            self.read("select 100, whole, TLS and auth", skim, SELECT_100, 60)

    def forward(self) -> None:
        path = from_watch_cache(GET)
        with servers.kubectl_proxy(self.cluster) as proxy:
            theirs = measure(proxy, path).cpu_micros
        uncached = {"SKIM_FORWARD": "reads", "SKIM_RESOURCES_RELEASES_RESOURCE": "namespaces"}
        with servers.skim(self.cluster, uncached) as skim:
            check(skim.api, self.apiserver, GET, slim=False)
            ours = measure(skim.api, path).cpu_micros
        measured = f"{ours:.0f} µs, {ours / theirs:.2f} of the {theirs:.0f} µs of `kubectl proxy`"
        self.report.other("a forwarded get", measured, "under 1", ours < theirs)

        def cached(mode: str) -> float:
            with servers.skim(self.cluster, WHOLE | {"SKIM_FORWARD": mode}) as skim:
                return measure(skim.api, GET).cpu_micros

        on, off = cached("all"), cached("none")
        self.report.other("a cached get with `skim.forward=all`", f"{on:.0f} µs, against {off:.0f} µs with `none`")

    def watch(self) -> None:
        theirs = streams.delivery_micros(self.cluster, self.apiserver)
        with servers.skim(self.cluster, WHOLE) as skim:
            ours = streams.delivery_micros(self.cluster, skim.api)
            added = streams.added_p99_millis(self.cluster, self.apiserver, skim.api)
        measured = f"{ours:.1f} µs a delivery against the apiserver's {theirs:.0f} µs: {theirs / ours:.1f}x"
        self.report.other("an event to 1,000 watchers, whole", measured, "5x", theirs >= 5 * ours)
        self.report.other("delay added to an event, p99", f"{added:.1f} ms", "5 ms", added <= 5)

    def crowd(self) -> None:
        for case, cache, by_team in (
            ("of all objects, slim", SLIM, False),
            ("of 100 objects each, whole", WHOLE, True),
        ):
            theirs = crowds.deliveries(self.cluster, self.apiserver, self.apiserver, by_team)
            with servers.skim(self.cluster, cache) as skim:
                ours = crowds.deliveries(self.cluster, self.apiserver, skim.api, by_team)
            times = theirs.cpu_micros / ours.cpu_micros
            measured = f"{times:.1f}x: " + "; the apiserver ".join(
                f"{each.cpu_micros:.1f} µs a delivery, with {each.per_second:,.0f} deliveries and "
                f"{each.writes_a_second:.0f} writes a second, and {each.cut_off} cut off"
                for each in (ours, theirs)
            )
            measured += f"; kube-skim's cache was {ours.writes_behind:.0f} writes behind"
            met = times >= 10 and not ours.cut_off
            self.report.other(f"1,000 watchers {case}, during 500 writes a second", measured, "10x", met)

        with servers.skim(self.cluster, SLIM) as skim:
            alone = streams.write_micros(self.cluster, skim.api, skim.events)
            with crowds.watches(skim.api, crowds.unconcerned()) as opened:
                among = streams.write_micros(self.cluster, skim.api, skim.events)
                if not skim.metric("skim_resource_watchers") == len(opened) == crowds.IDLE_WATCHERS:
                    raise AssertionError("not all the watches stayed open")
        measured = f"{among:.0f} µs, {among / alone:.2f} times the {alone:.0f} µs with none"
        self.report.other("one write, with 5,000 watchers of other objects", measured, "2 times", among <= 2 * alone)

        for heap, limit in ((64, 212), (160, None)):
            with (
                servers.skim(self.cluster, SLIM | {"JAVA_OPTS": f"-Xmx{heap}m"}, secure=True) as skim,
                crowds.watches(skim.api, [""] * crowds.IDLE_WATCHERS) as opened,
            ):
                peak = skim.api.resident_mib("VmHWM")
            measured = f"{len(opened):,} admitted, at a peak of {peak:.0f} MiB resident"
            met = limit is None or (len(opened) == crowds.IDLE_WATCHERS and peak <= limit)
            target = f"all, in {limit} MiB" if limit else ""
            self.report.other(f"5,000 TLS watches, slim, with a heap of {heap} MiB", measured, target, met)

    def slim(self) -> None:
        def lightly(server: Server, events: Callable[[], float]) -> dict[str, float]:
            """What follows the reads that are never repeated."""
            found = {"resident": server.resident_mib(), "mapped": server.resident_mib("RssFile")}
            check(server, self.apiserver, GET, slim=True)
            found["get"] = measure(server, GET).cpu_micros
            return found | {"write": streams.write_micros(self.cluster, server, events)}

        with peer.installed(self.cluster) as start_peer:
            syncs = []
            for _ in range(3):
                with servers.skim(self.cluster, SLIM, pause=peer.PAUSE_SECONDS) as skim:
                    our_sync = skim.api.cpu_seconds()
                with start_peer() as informer:
                    syncs.append((our_sync, informer.cpu_seconds()))
            with start_peer() as informer:
                peers_costs = self.ask(informer, slim=True)
                peers = lightly(informer, lambda: peer.events(informer))
        with servers.skim(self.cluster, SLIM) as skim:
            costs = self.ask(skim.api, slim=True)
            ours = lightly(skim.api, skim.events)
            for question, cost, peers_cost in zip(QUESTIONS, costs, peers_costs, strict=True):
                case, target = f"{question.case}, slim", question.slim_target
                self.report.new_read(NewRead(case, cost, self.baseline(question), peers_cost, target))
            self.read("select 100, slim", skim, SELECT_100, 600)
            self.read("select 100, slim, 50 writes a second", skim, SELECT_100, 400, churn=50)

        ours["sync"], peers["sync"] = (median(seconds) for seconds in zip(*syncs, strict=True))
        for case, name, form, least in (
            ("get, slim", "get", "{:.0f} µs", PEER_TARGET),
            ("one write, slim", "write", "{:.0f} µs", 1),
            ("CPU from the start to the first sync, slim", "sync", "{:.1f} s", 1),
        ):
            times = peers[name] / ours[name]
            measured = f"{form.format(ours[name])} against the peer's {form.format(peers[name])}: {times:.1f}x"
            self.report.other(case, measured, f"{least}x", times >= least)
        measured = "; the peer ".join(
            f"{each['resident']:.1f} MiB, of which {each['mapped']:.0f} are mapped files" for each in (ours, peers)
        )
        case = "resident memory, slim, after the reads that are never repeated"
        self.report.other(case, measured, "130 MiB", ours["resident"] <= 130)

    def sizing(self) -> None:
        with servers.skim(self.cluster, NEARLY_FULL, secure=True) as skim:
            for path in (GET, SELECT_100):
                measure(skim.api, path)
            TWO_FIELDS.measure(skim.api)
            streams.delivery_micros(self.cluster, skim.api)
            streams.slow_client_growth_mib(skim)
            full = skim.metric("skim_resource_held_bytes") / skim.metric("skim_resource_max_bytes")
            measured = f"{skim.api.resident_mib('VmHWM'):.0f} MiB, with {full:.0%} of `max-bytes` held"
        self.report.other("peak resident memory at the manifests' heap size", measured)

    def cut(self) -> None:
        cut, listing = recovery.cut_and_list_cpu_seconds(self.cluster, self.apiserver)
        measured = f"{cut * 1000:.0f} ms, {cut / listing:.3f} of the {listing:.2f} s of a list"
        case = "the apiserver's CPU for a cut connection, 10,000 objects"
        self.report.other(case, measured, "0.05", cut <= listing / 20)

    def scale(self) -> None:
        def figures() -> dict[str, float]:
            before = self.apiserver.cpu_seconds()
            with servers.skim(self.cluster, SLIM) as skim:
                found = {"start to ready": skim.seconds_to_ready, "listing": self.apiserver.cpu_seconds() - before}
                found["stored"] = skim.metric("skim_resource_held_bytes")
                found["heap"] = skim.live_heap_bytes()
                found["select 100"] = measure(skim.api, SELECT_100).cpu_micros
                found["one write"] = streams.write_micros(self.cluster, skim.api, skim.events)
                check(skim.api, self.apiserver, SELECT_100, slim=True)
                found["resident memory"] = skim.api.resident_mib()
                found["burst"] = streams.slow_client_growth_mib(skim)
                return found | {question.case: question.measure(skim.api).cpu_micros for question in QUESTIONS}

        small = figures()
        self.grow()
        large = figures()
        for name, unit, most in (
            ("select 100", "µs", 1.5),
            *((question.case, "µs", 11 if question.grows else 1.5) for question in QUESTIONS),
            ("one write", "µs", 1.5),
            ("start to ready", "s", 11),
            ("resident memory", "MiB", 11),
        ):
            times = large[name] / small[name]
            measured = f"{small[name]:.1f} to {large[name]:.1f} {unit}, {times:.2f} times"
            self.report.other(f"{name}, slim, 10,000 to 100,000 objects", measured, f"{most} times", times <= most)
        measured = f"{small['listing']:.1f} to {large['listing']:.1f} s"
        self.report.other("the apiserver's CPU during those two starts", measured)
        heap, stored = ((large[name] - small[name]) / 90_000 for name in ("heap", "stored"))
        measured = f"{heap:.0f} bytes: {stored:.0f} stored and {heap - stored:.0f} more"
        self.report.other("live heap for each further object", measured, "400 more", heap - stored <= 400)
        self.report.other("live heap, slim, 10,000 objects", f"{small['heap'] / 2**20:.1f} MiB")
        measured = ", ".join(
            f"{of['burst']:+.1f} MiB on a list of {of['stored'] / 1e6:.0f} MB" for of in (small, large)
        )
        self.report.other("resident memory under 50 slow clients", measured)

    def snapshot(self) -> None:
        self.grow()
        warm, cold = recovery.warm_and_cold_seconds_to_ready(self.cluster)
        measured = f"{warm:.1f} s, {warm / cold:.2f} of the {cold:.1f} s of a cold start"
        self.report.other("start to ready from a snapshot, slim, 100,000 objects", measured, "0.25", warm <= cold / 4)

    def scope(self) -> None:
        # Hundreds of CRDs would weigh on the other parts, and their objects on this one.
        with servers.control_plane() as cluster:
            one, crds, *others = scope.measure(cluster)
        for idle in (one, crds, *others):
            more = idle.resident_mib - one.resident_mib
            measured = (
                f"{idle.threads} threads, {idle.connections} upstream connection{'s' * (idle.connections != 1)}, "
                f"{idle.resident_mib:.1f} MiB resident{'' if idle is one else f' ({more:+.1f})'}; "
                f"a minute takes {idle.requests:,.0f} requests and {idle.cpu_seconds:.2f} s of CPU, "
                f"of which {idle.compiler_seconds:.2f} are the JIT compiler's"
            )
            target = "" if idle is one else "50 threads, +30 MiB" + (", 1 s" if idle is crds else "")
            met = idle is one or (idle.threads <= 50 and more <= 30 and (idle is not crds or idle.cpu_seconds <= 1))
            self.report.other(f"idle, {idle.case.name}", measured, target, met)

    def grow(self) -> None:
        if not self.grown:
            bulk.store(self.cluster, self.apiserver, 10_000, 100_000)
            self.grown = True


def main() -> None:
    parser = argparse.ArgumentParser(prog="hack/bench", description=__doc__)
    parts = "; ".join(f"{part}: {what}" for part, what in PARTS.items())
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, metavar="PART", help=f"print these parts, and write nothing ({parts})"
    )
    parser.add_argument("--control-plane", type=Path, metavar="DIR", help="use a running one that has 10,000 releases")
    arguments = parser.parse_args()
    load_tools = () if arguments.only == ["scope"] else ("wrk", "nginx", "mvn")
    for program in (*load_tools, servers.JAVA_BIN / "jcmd", servers.LAUNCHER[0]):
        if not shutil.which(program):
            parser.error(f"{program} is missing; see --help")
    if not servers.java().startswith("25"):
        parser.error(f"the targets are for Java 25, not {servers.java()}; set JAVA_HOME")
    for ending in (signal.SIGALRM, signal.SIGTERM):
        signal.signal(ending, lambda *_: sys.exit("bench: stopped, or out of time"))
    signal.alarm(LIMIT_SECONDS)
    servers.allow_many_files()

    servers.run(*servers.LAUNCHER, "warm-up")
    given = arguments.control_plane
    with nullcontext(given.resolve()) if given else servers.control_plane() as cluster:
        report = Report(servers.machine(cluster))
        benchmark = Benchmark(cluster, report)
        loaded = 10_000 if given else 0
        for part in (part for part in PARTS if part in (arguments.only or PARTS)):
            needed = {"start": 100, "scope": 0}.get(part, 10_000)
            if needed > loaded:
                load(cluster, needed, start=loaded)
                loaded = needed
            getattr(benchmark, part)()
            if not arguments.only and not given:
                report.write(servers.ROOT / "docs")


if __name__ == "__main__":
    main()
