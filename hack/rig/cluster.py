"""A control plane with the releases, and with the accounts and pods of kube-skim and its clients."""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import servers
from plan import Plan
from workload import THREADS, Apiserver, load

NAMESPACE = "kube-skim"
CLIENTS = "agent"
CORE = f"/api/v1/namespaces/{NAMESPACE}"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
CONTROL_PLANE = servers.ROOT / "hack" / "control-plane"
TOKEN_SECONDS = 86_400
OUTAGE_SECONDS = 5


@dataclass(frozen=True)
class Cluster:
    folder: Path
    tokens: list[str]
    """One for each informer, and then one for each lister."""

    def grant(self, account: str, settings: dict[str, str]) -> None:
        """Create a ServiceAccount with the rights that `kube-skim rbac` prints for these settings, and no others."""
        with closing(Apiserver(self.folder)) as admin:
            admin.ensure(f"{CORE}/serviceaccounts", {"metadata": {"name": account}})
        rbac = [*servers.LAUNCHER, "rbac", "--offline", "--name", account]
        rbac += ["--service-account", f"{NAMESPACE}:{account}"]
        environment = servers.skim_environment(self.folder) | settings
        rules = subprocess.check_output(rbac, cwd=self.folder, env=environment)
        kubectl = [Path(servers.run(CONTROL_PLANE, "bin"), "kubectl"), "--kubeconfig=kubeconfig", "--cache-dir=cache"]
        subprocess.check_output([*kubectl, "create", "--validate=false", "-f-"], cwd=self.folder, input=rules)

    def kubeconfig(self, account: str, pod: str) -> Path:
        """Create a pod, and write a kubeconfig with its token."""
        with closing(Apiserver(self.folder)) as admin:
            token = pod_token(admin, account, pod)
        administrator = (self.folder / "token").read_text().strip()
        path = self.folder / f"{pod}.kubeconfig"
        path.write_text((self.folder / "kubeconfig").read_text().replace(administrator, token))
        return path

    def restart_apiserver(self) -> None:
        servers.run(CONTROL_PLANE, "kill", self.folder, "apiserver")
        time.sleep(OUTAGE_SECONDS)
        servers.run(CONTROL_PLANE, "revive", self.folder, "apiserver")


def pod_token(admin: Apiserver, account: str, pod: str) -> str:
    """Create a pod, which nothing runs, and a token that is bound to it as a kubelet's would be."""
    spec = {"serviceAccountName": account, "containers": [{"name": "main", "image": "none"}]}
    admin.ensure(f"{CORE}/pods", {"metadata": {"name": pod}, "spec": spec})
    wish = {"expirationSeconds": TOKEN_SECONDS, "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": pod}}
    return admin.request("POST", f"{CORE}/serviceaccounts/{account}/token", {"spec": wish})["status"]["token"]


def admit_clients(folder: Path, count: int) -> list[str]:
    """Make the pods of a DaemonSet that may read releases, and return their tokens."""
    named = {"metadata": {"name": CLIENTS}}
    rule = {"apiGroups": ["fleet.example.com"], "resources": ["releases"], "verbs": ["list", "watch"]}
    binding = {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": CLIENTS},
        "subjects": [{"kind": "ServiceAccount", "namespace": NAMESPACE, "name": CLIENTS}],
    }
    with closing(Apiserver(folder)) as admin:
        admin.ensure("/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
        admin.ensure(f"{CORE}/serviceaccounts", named)
        admin.ensure(f"{RBAC}/clusterroles", named | {"rules": [rule]})
        admin.ensure(f"{RBAC}/clusterrolebindings", named | binding)

    def share(offset: int) -> list[str]:
        with closing(Apiserver(folder)) as admin:
            return [pod_token(admin, CLIENTS, f"{CLIENTS}-{index}") for index in range(offset, count, THREADS)]

    with ThreadPoolExecutor(THREADS) as pool:
        return list(chain.from_iterable(pool.map(share, range(THREADS))))


@contextmanager
def cluster(plan: Plan) -> Iterator[Cluster]:
    with servers.control_plane() as folder:
        load(folder, plan.releases)
        yield Cluster(folder, admit_clients(folder, plan.informers + plan.listers))
