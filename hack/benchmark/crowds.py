"""Crowds of watchers: under a stream of writes, and idle."""

import selectors
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from reads import ROUNDS
from servers import ROOT, Server
from streams import WATCHERS
from workload import API

WRITES_A_SECOND = 500
IDLE_WATCHERS = 5000


@dataclass(frozen=True)
class Deliveries:
    cpu_micros: float
    per_second: float
    writes_a_second: float
    writes_behind: float
    cut_off: int


def version(server: Server) -> int:
    return int(server.json(f"{API}/releases?limit=1")["metadata"]["resourceVersion"])


@contextmanager
def watches(server: Server, selections: Iterable[str]) -> Iterator[list[socket.socket]]:
    """Open a watch for each query, from now on, up to the first that is refused for want of room."""
    since = version(server)
    with ExitStack() as stack:
        opened = []
        for selection in selections:
            connection = stack.enter_context(server.send(f"{API}/releases?watch=1&resourceVersion={since}&{selection}"))
            head = connection.recv(4096)
            if head.startswith(b"HTTP/1.1 429"):
                break
            if not head.startswith(b"HTTP/1.1 200"):
                raise AssertionError(f"{server.url} refused a watch: {head!r}")
            opened.append(connection)
        yield opened


def unconcerned() -> list[str]:
    """What the pods of a DaemonSet might ask, for objects that do not exist: half by label, and half by field."""
    return [
        f"labelSelector=node=node-{index}" if index % 2 else f"fieldSelector=spec.endpoint.host=node-{index}"
        for index in range(IDLE_WATCHERS)
    ]


@contextmanager
def writing(cluster: Path) -> Iterator[None]:
    """In a process of its own, since the watchers keep this one busy."""
    command = [sys.executable, ROOT / "hack" / "workload" / "workload.py", cluster, "churn", str(WRITES_A_SECOND)]
    with subprocess.Popen(command) as writer:
        try:
            yield
        finally:
            writer.kill()


def deliveries(cluster: Path, apiserver: Server, server: Server, by_team: bool) -> Deliveries:
    """CPU for one event to one of many watchers, while writes come whether or not the watchers keep up."""
    selections = [f"labelSelector=team=team-{index % 100:04d}" if by_team else "" for index in range(WATCHERS)]
    with watches(server, selections) as opened, selectors.DefaultSelector() as selector:
        if len(opened) < WATCHERS:
            raise AssertionError(f"{server.url} had no room for the watchers")
        for connection in opened:
            connection.setblocking(False)
            selector.register(connection, selectors.EVENT_READ)

        buffer = bytearray(1 << 18)

        def take(connection: socket.socket) -> int:
            """The number of events that have ended. The other line ends are those of chunks."""
            with suppress(ssl.SSLWantReadError):
                length = connection.recv_into(buffer)
                if not length or buffer.endswith(b"0\r\n\r\n", 0, length):
                    selector.unregister(connection)
                return buffer.count(b"\n", 0, length) - buffer.count(b"\r", 0, length)
            return 0

        def one_round() -> Deliveries:
            first, began, cpu, events = version(apiserver), time.monotonic(), server.cpu_seconds(), 0
            while time.monotonic() < began + 4:
                events += sum(take(key.fileobj) for key, _ in selector.select(timeout=1))
            cpu, seconds = server.cpu_seconds() - cpu, time.monotonic() - began
            if not events:
                raise AssertionError(f"{server.url} has stopped sending events")
            last = version(apiserver)
            writes, behind = (last - first) / (time.monotonic() - began), max(0, last - version(server))
            return Deliveries(cpu * 1e6 / events, events / seconds, writes, behind, WATCHERS - len(selector.get_map()))

        with writing(cluster):
            server.warm_up(one_round)
            rounds = [one_round() for _ in range(ROUNDS)]
    figures = (median(getattr(each, name) for each in rounds) for name in list(Deliveries.__annotations__)[:-1])
    return Deliveries(*figures, rounds[-1].cut_off)
