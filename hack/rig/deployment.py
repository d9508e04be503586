"""The replicas and the sidecars, started, rolled and probed as Kubernetes would."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import servers
from balancer import Balancer, balancer
from cluster import NAMESPACE, Cluster
from plan import HEARTBEAT_SECONDS, OLD_SHAPE, REPLICAS, SHUTDOWN_DELAY_SECONDS, Plan
from pod import Pod

PROBE_SECONDS = 2
MOST_PODS = 32
# One thread stands for thousands of machines. With no more than a pod's share of the CPU, they would act in bunches.
COMMAND = ["nice", "-n", "5", *servers.LAUNCHER]


class Deployment:
    def __init__(self, cluster: Cluster, plan: Plan, nginx: Balancer, logs: Path, running: ExitStack) -> None:
        self.nginx = nginx
        self.replicas: list[Pod] = []
        """Also those that have ended."""
        self.sidecars: list[Pod] = []
        self._cluster, self._plan, self._logs, self._running = cluster, plan, logs, running
        self._shape, self._serial = OLD_SHAPE, count(1)
        self._stop, self._balancing = threading.Event(), threading.Lock()
        self._kubelets = ThreadPoolExecutor(MOST_PODS)
        self._probing: list[Future[None]] = []
        cluster.grant("replica", self._replica_settings())
        cluster.grant("sidecar", self._sidecar_settings())

    def start(self) -> None:
        with ThreadPoolExecutor(MOST_PODS) as pool:
            list(pool.map(lambda _: self._add_replica(), range(REPLICAS)))
            names = [f"sidecar-{index + 1}" for index in range(self._plan.sidecars)]
            list(pool.map(lambda name: self._add(self.sidecars, "sidecar", name, self._sidecar_settings()), names))

    def roll(self, shape: list[str]) -> None:
        """As with maxSurge 1 and maxUnavailable 0.

        A Deployment would start the next pod during the drain, on another node. Here it would take the clients' CPU.
        """
        self._shape = shape
        for pod in self._serving():
            self._add_replica()
            pod.terminated = time.monotonic()
            os.kill(pod.skim.api.pid, signal.SIGTERM)
            servers.wait_until(pod.skim.api.has_exited, f"{pod.name} to stop")

    def kill_busiest(self) -> None:
        """Kill a replica, and start it again as its kubelet would."""
        pod = max(self._serving(), key=lambda each: each.samples[-1].watchers)
        pod.killed = time.monotonic()
        os.kill(pod.skim.api.pid, signal.SIGKILL)
        self._add(self.replicas, "replica", f"{pod.name}-again", self._replica_settings(), host=pod.name)

    def crashed(self) -> list[str]:
        return [pod.name for pod in self.replicas + self.sidecars if pod.should_run and pod.skim.api.has_exited()]

    def stop_probing(self) -> None:
        self._stop.set()
        for each in self._probing:
            each.result()

    def _serving(self) -> list[Pod]:
        return [pod for pod in self.replicas if pod.should_run]

    def _replica_settings(self) -> dict[str, str]:
        return {
            "SKIM_RESOURCES_RELEASES_KEEP": ",".join(self._shape),
            "SKIM_AUTH_MODE": "kubernetes" if self._plan.auth else "none",
            "SKIM_AUTH_STREAM_RECHECK": f"{self._plan.recheck}s",
            "SKIM_FLEET": f"{NAMESPACE}/kube-skim",
            "SKIM_DRAIN": f"{self._plan.drain}s",
            "SKIM_HEARTBEAT": f"{HEARTBEAT_SECONDS}s",
            "QUARKUS_SHUTDOWN_DELAY": f"{SHUTDOWN_DELAY_SECONDS}s",
        }

    def _sidecar_settings(self) -> dict[str, str]:
        """A sidecar trims nothing itself, so a change of the replicas' shape has to reach its informers too."""
        return {
            "SKIM_UPSTREAM": f"https://127.0.0.1:{self.nginx.port}",
            "SKIM_UPSTREAM_CA": str(self._cluster.folder / "certs" / "apiserver.crt"),
        }

    def _add_replica(self) -> None:
        self._add(self.replicas, "replica", f"replica-{next(self._serial)}", self._replica_settings())

    def _add(self, pods: list[Pod], account: str, name: str, settings: dict[str, str], host: str = "") -> None:
        """Return once the pod is ready, and in the balance if it is a replica."""
        environment = settings | {
            "HOSTNAME": host or name,
            "KUBECONFIG": str(self._cluster.kubeconfig(account, host or name)),
            "JAVA_OPTS": f"-Xmx{self._plan.heap}m",
        }
        secure, log = pods is self.replicas, self._logs / f"{name}.log"
        process = servers.skim(self._cluster.folder, environment, secure, COMMAND, log)
        pod = Pod(name, self._running.enter_context(process))
        pods.append(pod)
        self._observe(pod)
        self._probing.append(self._kubelets.submit(self._keep_observing, pod))

    def _observe(self, pod: Pod) -> None:
        pod.probe()
        with self._balancing:
            self.nginx.balance([each.skim.api.port for each in self.replicas if each.ready])
        pod.sample()

    def _keep_observing(self, pod: Pod) -> None:
        while not self._stop.wait(PROBE_SECONDS) and (pod.ready or not pod.skim.api.has_exited()):
            self._observe(pod)


@contextmanager
def deployment(cluster: Cluster, plan: Plan, logs: Path) -> Iterator[Deployment]:
    with balancer(cluster.folder, logs) as nginx, ExitStack() as running:
        pods = Deployment(cluster, plan, nginx, logs, running)
        try:
            yield pods
        finally:
            pods.stop_probing()
