"""The peak memory of one pod of the shared overlay, under the manifests' limit, with its pool of objects full."""

import json
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import bulk
import streams
from cluster import (
    CLUSTER,
    Container,
    apply,
    expect,
    kubectl,
    overlay,
    reader_token,
    remove_pods,
    rolled_out,
    tls_secret,
)
from lifecycle import RELEASES
from questions import TWO_FIELDS
from reads import GET, SELECT_100, measure
from servers import NEARLY_FULL, Skim, apiserver, wait_until
from workload import API, load

MIB = 2**20
# The first list fills most of the pool, and further objects are then created up to this share of it.
LISTED = 13_000
POOL_SHARE = 0.98
STALLED_LISTS = 500
KUBELET_NOTICES_SECONDS = 10
# What docs/performance.md advises.
LIMIT_FOR_STALLED_MIB = 212 + 128


def peak() -> None:
    objects = overlay("shared")
    (deployment,) = (each["spec"] for each in objects if each["kind"] == "Deployment")
    deployment["replicas"] = 1
    keep = "SKIM_RESOURCES_RELEASES_KEEP"
    deployment["template"]["spec"]["containers"][0]["env"].append({"name": keep, "value": NEARLY_FULL[keep]})
    bulk.store(CLUSTER, apiserver(CLUSTER), RELEASES, LISTED)
    uncache_images()
    with tls_secret("kube-skim-tls"):
        apply(objects)
        (container,) = rolled_out("deployment/kube-skim-shared")
        skim = Skim(container.server(8443, reader_token()), container.server(9000), 0)
        cgroup = container.cgroup()
        # cgroup v1 counts sockets apart from the limit, and only once they have a limit of their own.
        (cgroup / "memory.kmem.tcp.limit_in_bytes").write_text(str(4096 * MIB))
        with watched(container, "filling the pool"):
            fill_pool(skim)
        with watched(container, "the benchmark's load"):
            for path in (GET, SELECT_100):
                measure(skim.api, path)
            TWO_FIELDS.measure(skim.api)
            streams.delivery_micros(CLUSTER, skim.api)
            streams.slow_client_growth_mib(skim)
        with watched(container, "every watch that is admitted"), all_watches(skim), streams.churning(CLUSTER, 1):
            time.sleep(10)
        with watched(container, "stalled clients"):
            stall(skim)
        resize(container, LIMIT_FOR_STALLED_MIB)
        with watched(container, "stalled clients, under a higher limit"):
            stall(skim)
        expect(skim.api.json(SELECT_100)["items"], "it still serves")
        remove_pods()


def uncache_images() -> None:
    """A cached file is charged to whoever read it first. That is to be the pod, and not containerd."""
    for path in Path(os.environ["TMPDIR"], "containerd").glob("*.overlayfs/snapshots/*/fs/**/*"):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def fill_pool(skim: Skim) -> None:
    def share() -> float:
        return skim.metric("skim_pool_bytes") / skim.metric("skim_pool_max_bytes")

    wanted = int(LISTED * POOL_SHARE / share())
    load(CLUSTER, wanted, start=LISTED)
    wait_until(lambda: skim.metric("skim_resource_objects") == wanted, "the further objects")
    print(f"  {wanted:,} objects fill {share():.0%} of the pool")


def admitted(stack: ExitStack, skim: Skim, path: str) -> bool:
    """Make a request, read its status alone, and keep it open."""
    with suppress(ConnectionError):
        return stack.enter_context(skim.api.send(path)).recv(12) == b"HTTP/1.1 200"
    return False


@contextmanager
def all_watches(skim: Skim) -> Iterator[None]:
    """Open watches until one is refused. A few events fit in their own receive buffers, and more stall them."""
    wait_until(lambda: skim.metric("skim_client_memory_bytes") < MIB, "earlier clients to go")
    # A cache that trails would have its watches stall on the backlog, and be shed before any is refused.
    version = apiserver(CLUSTER).json(f"{API}/releases?limit=1")["metadata"]["resourceVersion"]
    with ExitStack() as stack:
        watches = 0
        while admitted(stack, skim, f"{API}/releases?watch=true&resourceVersion={version}"):
            watches += 1
        print(f"  {watches:,} watches are admitted")
        yield


def stall(skim: Skim) -> None:
    """Neither those watches nor many whole lists are read, for longer than kube-skim waits for a client."""
    with all_watches(skim), ExitStack() as stack:
        lists = sum(admitted(stack, skim, f"{API}/releases") for _ in range(STALLED_LISTS))
        print(f"  {lists} of {STALLED_LISTS} lists are admitted")
        with streams.churning(CLUSTER, 20):
            time.sleep(40)


def resize(container: Container, mib: int) -> None:
    """Raise the limit with no restart, so that the heap stays as it is."""
    resources = {"name": container.name, "resources": {"limits": {"memory": f"{mib}Mi"}}}
    patch = json.dumps({"spec": {"containers": [resources]}})
    kubectl("patch", "pod", container.pod, "--subresource=resize", "--patch", patch)
    limit = container.cgroup() / "memory.limit_in_bytes"
    wait_until(lambda: int(limit.read_text()) == mib * MIB, "the new limit")


def ready_since(container: Container) -> str:
    (ready,) = (each for each in container.read_pod()["status"]["conditions"] if each["type"] == "Ready")
    return ready["lastTransitionTime"]


@contextmanager
def watched(container: Container, what: str) -> Iterator[None]:
    """Report the cgroup's peaks during a load, and fail if the container does not survive it."""
    cgroup, stop = container.cgroup(), threading.Event()

    def number(file: str, key: str | None = None) -> int:
        words = (cgroup / f"memory.{file}").read_text().split()
        return int(words[words.index(key) + 1 if key else 0])

    def sample() -> tuple[int, int]:
        """The most that the kernel could not have taken back, without and with the sockets."""
        most = with_sockets = 0
        while not stop.wait(0.05):
            held = number("stat", "rss") + number("stat", "shmem") + number("kmem.usage_in_bytes")
            most, with_sockets = max(most, held), max(with_sockets, held + number("kmem.tcp.usage_in_bytes"))
        return most, with_sockets

    (cgroup / "memory.max_usage_in_bytes").write_text("0")
    faults, since = number("stat", "pgmajfault"), ready_since(container)
    with ThreadPoolExecutor(1) as pool:
        sampled = pool.submit(sample)
        try:
            yield
        except Exception:
            time.sleep(KUBELET_NOTICES_SECONDS)
            print(f"  {what}: failed; the container's last end: {container.status()['lastState'] or 'none'}")
            raise
        finally:
            stop.set()
    most, with_sockets = sampled.result()
    print(
        f"  {what}: a peak of {number('max_usage_in_bytes') / MIB:.0f} of {number('limit_in_bytes') / MIB:.0f} MiB; "
        f"{most / MIB:.0f} without cached files, or {with_sockets / MIB:.0f} with the sockets; "
        f"{number('stat', 'pgmajfault') - faults} major faults; "
        f"{'ready throughout' if ready_since(container) == since else 'NOT ready throughout'}"
    )
    expect(number("oom_control", "oom_kill") == container.status()["restartCount"] == 0, "no OOM kill, and no restart")
