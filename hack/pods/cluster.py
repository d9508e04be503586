"""The cluster of hack/pods/node, and its containers as the node sees them."""

import json
import os
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from servers import ROOT, Server, wait_until

CLUSTER = Path(os.environ["CLUSTER"])
NAMESPACE = "kube-skim"
TARGET = ("--kubeconfig", str(CLUSTER / "kubeconfig"), "--namespace", NAMESPACE)
LOGS = Path("/var/log/pods")


def call(*command: str | Path, given: Any = None) -> str:
    text = given if isinstance(given, str | None) else json.dumps(given)
    return subprocess.run(
        command, input=text, check=True, stdout=subprocess.PIPE, text=True, timeout=400
    ).stdout.strip()


def kubectl(*arguments: str | Path, given: Any = None) -> str:
    return call("kubectl", *TARGET, *arguments, given=given)


def helm(*arguments: str | Path, given: Any = None) -> str:
    return call(os.environ["HELM"], *TARGET, *arguments, given=given)


def expect(holds: object, what: str) -> None:
    if not holds:
        raise AssertionError(f"not true: {what}")
    print(f"  {what}")


def describe() -> str:
    """What a reader needs after a failure."""
    logs = [f"{log}:\n{log.read_text()[-1000:]}" for log in LOGS.glob("*/*/*.log")]
    return "\n".join([kubectl("get", "events")[-4000:], kubectl("get", "pods"), *logs])


@dataclass(frozen=True)
class Container:
    pod: str
    name: str = "kube-skim"

    def read_pod(self) -> Any:
        return json.loads(kubectl("get", "pod", self.pod, "-ojson"))

    def status(self) -> Any:
        pod = self.read_pod()["status"]
        statuses = pod.get("initContainerStatuses", []) + pod.get("containerStatuses", [])
        return next((status for status in statuses if status["name"] == self.name), {"state": {}})

    def cgroup(self) -> Path:
        """Its memory cgroup."""
        identifier = self.status()["containerID"].removeprefix("containerd://")
        return next(Path("/sys/fs/cgroup/memory/kubepods").rglob(identifier))

    def pid(self) -> int:
        return min(map(int, (self.cgroup() / "cgroup.procs").read_text().split()))

    def log(self) -> str:
        return "".join(log.read_text() for log in LOGS.glob(f"*_{self.pod}_*/{self.name}/*.log"))

    def server(self, port: int, token: str | None = None) -> Server:
        """With a token it speaks TLS, and trusts the certificate of `tls_secret`."""
        address = self.read_pod()["status"]["podIP"]
        if not token:
            return Server(self.pid(), port, host=address)
        trust = ssl.create_default_context(cafile=CLUSTER / "certs" / "apiserver.crt")
        return Server(self.pid(), port, trust, {"Authorization": f"Bearer {token}"}, address)

    def delete_pod(self) -> None:
        """The pod's last status stays readable until `remove_pods`."""
        kubectl("patch", "pod", self.pod, "--patch", json.dumps({"metadata": {"finalizers": ["example.com/keep"]}}))
        kubectl("delete", "pod", self.pod, "--wait=false")

    def wait_for_end(self) -> Any:
        wait_until(lambda: "terminated" in self.status()["state"], f"{self.name} in {self.pod} to end")
        return self.status()["state"]["terminated"]


def pods(prefix: str = "") -> list[str]:
    names = kubectl("get", "pods", "-ojsonpath={.items[*].metadata.name}").split()
    return [name for name in names if name.startswith(prefix)]


def rolled_out(workload: str) -> list[Container]:
    """Wait for a workload such as deployment/NAME, and return kube-skim in each of its pods."""
    kubectl("rollout", "status", workload, "--timeout=300s")
    return [Container(pod) for pod in pods(workload.partition("/")[2])]


def remove_pods() -> None:
    """No garbage collector runs here."""
    kubectl("delete", "deployments,daemonsets,replicasets", "--all")
    for pod in pods():
        kubectl("patch", "pod", pod, "--type=merge", "--patch", json.dumps({"metadata": {"finalizers": None}}))
    kubectl("delete", "pods", "--all", "--grace-period=1")


def overlay(name: str) -> list[Any]:
    """The objects of a Kustomize overlay."""
    rendered = kubectl("create", "--dry-run=client", r"-ojsonpath={@}{'\n'}", "-k", ROOT / "k8s" / "overlays" / name)
    return [json.loads(line) for line in rendered.splitlines()]


def apply(objects: list[Any]) -> None:
    kubectl("apply", "-f-", given={"apiVersion": "v1", "kind": "List", "items": objects})


@contextmanager
def tls_secret(name: str) -> Iterator[None]:
    """The apiserver's own certificate will do."""
    certificates = CLUSTER / "certs"
    kubectl(
        "create", "secret", "tls", name, f"--cert={certificates}/apiserver.crt", f"--key={certificates}/apiserver.key"
    )
    yield
    kubectl("delete", "secret", name)


def reader_token() -> str:
    """The token of a ServiceAccount that may read releases."""
    for kind, *options in (
        ("serviceaccount",),
        ("clusterrole", "--verb=get,list,watch", "--resource=releases.fleet.example.com"),
        ("clusterrolebinding", "--clusterrole=reader", f"--serviceaccount={NAMESPACE}:reader"),
    ):
        kubectl("apply", "-f-", given=kubectl("create", kind, "reader", *options, "--dry-run=client", "-ojson"))
    return kubectl("create", "token", "reader")
