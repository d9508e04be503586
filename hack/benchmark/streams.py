"""Writes, watch deliveries and slow clients."""

import selectors
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median, quantiles

from reads import GET, ROUNDS
from servers import Server, Skim
from workload import API, Apiserver, churn

WATCHERS = 1000
SLOW_CLIENTS = 50


@contextmanager
def churning(cluster: Path, rate: float) -> Iterator[None]:
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        writes = pool.submit(churn, cluster, rate, stop)
        try:
            yield
        finally:
            stop.set()
            writes.result()


@contextmanager
def watching(cluster: Path, servers: list[Server]) -> Iterator[Callable[[], list[float]]]:
    """Open a watch on each server. Yield a function that makes a write and says when each watch had its event."""
    with ExitStack() as stack:
        writer = stack.enter_context(closing(Apiserver(cluster)))
        selector = stack.enter_context(selectors.DefaultSelector())

        def write() -> str:
            patched = writer.request("PATCH", GET, {"status": {"heartbeat": time.time_ns() // 1000}})
            return patched["metadata"]["resourceVersion"]

        path = f"{API}/releases?watch=true&resourceVersion={write()}"
        for index, server in enumerate(servers):
            connection = stack.enter_context(server.send(path))
            if not connection.recv(4096).startswith(b"HTTP/1.1 200"):
                raise AssertionError(f"{server.url} refused a watch")
            selector.register(connection, selectors.EVENT_READ, index)
        pool = stack.enter_context(ThreadPoolExecutor(1))

        def deliver() -> list[float]:
            written = pool.submit(write)
            received, arrivals = [b""] * len(servers), {}
            while len(arrivals) < len(servers):
                ready = selector.select(timeout=30)
                now = time.perf_counter()
                if not ready:
                    raise AssertionError("an event did not arrive")
                for key, _ in ready:
                    received[key.data] += key.fileobj.recv(65536)
                    if b"}\n" in received[key.data]:
                        arrivals[key.data] = now
            version = f'"resourceVersion":"{written.result()}"'.encode()
            if not all(version in event and event.count(b'"type":"MODIFIED"') == 1 for event in received):
                raise AssertionError("a watcher got the wrong event")
            return [arrivals[index] for index in range(len(servers))]

        yield deliver


def cpu_micros_each(server: Server, action: Callable[[], object], times: int) -> float:
    before = server.cpu_seconds()
    for _ in range(times):
        action()
    return (server.cpu_seconds() - before) * 1e6 / times


def delivery_micros(cluster: Path, server: Server) -> float:
    """CPU for one event to one of many watchers. Writes are made one at a time, so no two events share a packet."""
    with watching(cluster, [server] * WATCHERS) as deliver:
        server.warm_up(lambda: cpu_micros_each(server, deliver, 40))
        return median(cpu_micros_each(server, deliver, 40) for _ in range(ROUNDS)) / WATCHERS


def added_p99_millis(cluster: Path, apiserver: Server, skim: Server) -> float:
    with watching(cluster, [apiserver, skim]) as deliver:

        def p99() -> float:
            return quantiles([(ours - theirs) * 1000 for theirs, ours in (deliver() for _ in range(500))], n=100)[98]

        p99()
        return median(p99() for _ in range(ROUNDS))


def write_micros(cluster: Path, cache: Server, events: Callable[[], float]) -> float:
    """A cache's CPU for one upstream event, at 200 writes a second."""

    def one_round(seconds: float) -> float:
        before, cpu = events(), cache.cpu_seconds()
        time.sleep(seconds)
        cpu = cache.cpu_seconds() - cpu
        return cpu * 1e6 / (events() - before)

    with churning(cluster, 200):
        cache.warm_up(lambda: one_round(4))
        return median(one_round(4) for _ in range(ROUNDS))


def slow_client_growth_mib(skim: Skim) -> float:
    """The most that resident memory rises while many clients each take 160 KB a second of the full list."""
    before = peak = skim.api.resident_mib()
    with ExitStack() as stack:
        clients = [stack.enter_context(skim.api.send(f"{API}/releases")) for _ in range(SLOW_CLIENTS)]
        for client in clients:
            if not client.recv(4096).startswith(b"HTTP/1.1 200"):
                raise AssertionError("a slow client was refused")
        for _ in range(50):
            for client in clients:
                client.recv(16384)
            time.sleep(0.1)
            peak = max(peak, skim.api.resident_mib())
    return peak - before
