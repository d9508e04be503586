"""What it costs to get over a cut connection, and over a restart."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import servers
from reads import ROUNDS, SELECT_100, check
from relay import relay
from servers import SLIM, Server, Skim

CUTS = 10
LEAST_SECONDS_A_CUT = 5


def cut_and_list_cpu_seconds(cluster: Path, apiserver: Server) -> tuple[float, float]:
    """The apiserver's CPU for one cut connection and for one list, each less what it uses when idle."""

    def usage(action: Callable[[], object]) -> tuple[float, float]:
        cpu, began = apiserver.cpu_seconds(), time.monotonic()
        action()
        return apiserver.cpu_seconds() - cpu, time.monotonic() - began

    def start() -> None:
        with servers.skim(cluster, SLIM):
            pass

    def cut_and_idle(skim: Skim, cut: Callable[[], None]) -> tuple[float, float]:
        cpu, seconds = usage(lambda: recover(skim, cut))
        idle = usage(lambda: time.sleep(seconds))[0]
        return cpu - idle, idle / seconds

    with relay(apiserver.port) as (port, cut), tempfile.TemporaryDirectory() as folder:
        kubeconfig = Path(folder, "kubeconfig")
        kubeconfig.write_text((cluster / "kubeconfig").read_text().replace(apiserver.url, f"https://127.0.0.1:{port}"))
        with servers.skim(cluster, SLIM | {"KUBECONFIG": str(kubeconfig)}) as skim:
            recover(skim, cut)  # Not counted: the apiserver is still collecting the list's garbage.
            costs, idle_rates = zip(*(cut_and_idle(skim, cut) for _ in range(CUTS)), strict=True)
            check(skim.api, apiserver, SELECT_100, slim=True)
    starts = [usage(start) for _ in range(ROUNDS)]
    return mean(costs), median(cpu - seconds * mean(idle_rates) for cpu, seconds in starts)


def recover(skim: Skim, cut: Callable[[], None]) -> None:
    """Cut the connection, and wait until the apiserver has confirmed the cache since."""
    cut()
    began = time.monotonic()
    time.sleep(LEAST_SECONDS_A_CUT)

    def confirmed() -> bool:
        since_cut = time.monotonic() - began
        return skim.metric("skim_resource_staleness_seconds") < since_cut

    servers.wait_until(confirmed, "the cache to be confirmed")


def warm_and_cold_seconds_to_ready(cluster: Path) -> tuple[float, float]:
    """The time to ready from a disk snapshot, and that of the start which made it."""
    apiserver = servers.apiserver(cluster)
    with tempfile.TemporaryDirectory() as folder:

        def start() -> tuple[float, float]:
            with servers.skim(cluster, SLIM | {"SKIM_SNAPSHOT_DIR": folder}) as skim:
                check(skim.api, apiserver, SELECT_100, slim=True)
                objects = skim.metric("skim_resource_objects")
                skim.stop()
                return skim.seconds_to_ready, objects

        cold, listed = start()
        warm, loaded = zip(*(start() for _ in range(ROUNDS)), strict=True)
    if set(loaded) != {listed}:
        raise AssertionError(f"{listed:.0f} objects were listed, but the snapshot gave {loaded}")
    return median(warm), cold
