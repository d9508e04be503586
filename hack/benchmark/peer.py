"""The informer of hack/peer, run by kube-skim's own launcher, and so with the same JVM flags and start-up cache."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import servers
from servers import ROOT, Server

PROJECT = ROOT / "hack" / "peer"
# Between readiness probes. With less, they would be a large part of the CPU of a start.
PAUSE_SECONDS = 0.25


@contextmanager
def installed(cluster: Path) -> Iterator[Callable[[], AbstractContextManager[Server]]]:
    """Build it, and yield a way to start it and wait until it has synced."""
    servers.run("mvn", "--batch-mode", "--quiet", "--file", PROJECT / "pom.xml", "package")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(servers.PACKAGE / "bin", folder / "bin")
        shutil.copytree(PROJECT / "target" / "quarkus-app", folder / "lib")
        launcher = str(folder / "bin" / "kube-skim")

        def environment(port: int) -> dict[str, str]:
            listening = {"QUARKUS_HTTP_PORT": str(port), "QUARKUS_VERTX_EVENT_LOOPS_POOL_SIZE": "1"}
            return servers.skim_environment(cluster) | listening

        @contextmanager
        def start() -> Iterator[Server]:
            (port,) = servers.free_ports(1)
            with servers.process([launcher], folder, environment(port)) as pid:
                server = Server(pid, port)
                server.wait_for("/ready", PAUSE_SECONDS)
                yield server

        rehearsal = environment(*servers.free_ports(1))
        subprocess.run([launcher, "warm-up"], cwd=folder, env=rehearsal, check=True, capture_output=True, timeout=300)
        yield start


def events(peer: Server) -> float:
    return float(peer.get("/events")[0])
