"""How the manifests' pods start, what they may do, and how they stop."""

import http.client
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cluster import (
    NAMESPACE,
    Container,
    apply,
    call,
    expect,
    helm,
    kubectl,
    overlay,
    pods,
    reader_token,
    remove_pods,
    rolled_out,
    tls_secret,
)
from servers import ROOT, Server, wait_until
from workload import API

RELEASES = 100
CHART = ROOT / "k8s" / "chart"
VALUES = {"resources": {"releases": {"resource": "releases.fleet.example.com", "keep": ["spec.version"]}}}
TOKEN = "var/run/secrets/kubernetes.io/serviceaccount/token"
ENDED_BY_SIGTERM = 143
# How long we look to see that something does not happen.
SEVERAL_PROBES_SECONDS = 5


def sidecar() -> None:
    objects = overlay("sidecar")
    apply([each for each in objects if each["kind"] != "ClusterRoleBinding"])
    wait_until(pods, "a pod")
    (pod,) = pods()
    wait_until(lambda: "is forbidden" in Container(pod).log(), "its list to be refused")
    time.sleep(SEVERAL_PROBES_SECONDS)
    expect(
        "waiting" in Container(pod, "application").status()["state"], "the application waits while nothing is synced"
    )
    apply(objects)
    check_sidecar(*rolled_out("deployment/kube-skim-sidecar"))
    remove_pods()


def internal() -> None:
    apply(overlay("internal"))
    first, _ = rolled_out("deployment/kube-skim-internal")
    check_server(first, first.server(8080))
    remove_pods()


def chart() -> None:
    print(" mode internal, with a copy on the node")
    helm(
        "install", "inner", CHART, "--values=-", given=VALUES | {"fullnameOverride": "inner", "node": {"enabled": True}}
    )
    rolled_out("deployment/inner")
    first, second = (Container(pod) for pod in pods() if not pod.startswith("inner-node"))
    with service("inner", second.server(8080), "daemonset/inner-node"):
        (copy,) = rolled_out("daemonset/inner-node")
        expect(f"inner.{NAMESPACE}.svc" in copy.log(), "the copy reads from the server")
        check_server(copy, copy.server(8080))
    check_server(first, first.server(8080))
    helm("test", "inner")
    expect("memory limit" in Container("inner-check").log(), "`helm test` passes, and prints a memory limit")
    remove_pods()

    print(" mode shared")
    with tls_secret("outer-tls"):
        helm("install", "outer", CHART, "--values=-", given=VALUES | {"fullnameOverride": "outer", "mode": "shared"})
        first, _ = rolled_out("deployment/outer")
        check_server(first, first.server(8443, reader_token()))
        remove_pods()

    print(" mode sidecar")
    with parent_chart() as parent:
        helm("install", "parent", parent, "--values=-", given={"kube-skim": VALUES | {"mode": "sidecar"}})
    check_sidecar(*rolled_out("deployment/parent"))
    remove_pods()


@contextmanager
def service(name: str, backend: Server, client: str) -> Iterator[None]:
    """Do for one Service and one workload what kube-proxy and DNS would."""
    address = kubectl("get", "service", name, "-ojsonpath={.spec.clusterIP}")
    call("ip", "address", "add", f"{address}/32", "dev", "lo")
    alias = {"ip": address, "hostnames": [f"{name}.{NAMESPACE}.svc"]}
    kubectl("patch", client, "--patch", json.dumps({"spec": {"template": {"spec": {"hostAliases": [alias]}}}}))
    busybox = os.environ["BUSYBOX"]
    relay = subprocess.Popen([busybox, "nc", "-ll", "-p", "80", "-e", busybox, "nc", backend.host, str(backend.port)])
    try:
        wait_until(lambda: kubectl("get", "pods", "-ojsonpath={..hostAliases}"), "a pod with the alias")
        kubectl("rollout", "status", client, "--timeout=300s")
        wait_until(lambda: len(pods(client.partition("/")[2])) == 1, "the old pod to go")
        yield
    finally:
        relay.kill()
        relay.wait()


@contextmanager
def parent_chart() -> Iterator[Path]:
    """A chart that runs the sidecar overlay's application beside the template kube-skim.sidecar."""
    (deployment,) = (each for each in overlay("sidecar") if each["kind"] == "Deployment")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(CHART, folder / "charts" / "kube-skim")
        (folder / "Chart.yaml").write_text("{apiVersion: v2, name: parent, version: 1.0.0}")
        (folder / "templates").mkdir()
        (folder / "templates" / "deployment.yaml").write_text(
            PARENT.replace("APPLICATION", json.dumps(deployment["spec"]["template"]["spec"]["containers"]))
        )
        yield folder


PARENT = """{{- $skim := index .Subcharts "kube-skim" }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: parent}
spec:
  selector: {matchLabels: {app: parent}}
  template:
    metadata: {labels: {app: parent}}
    spec:
      serviceAccountName: {{ include "kube-skim.sidecar.serviceAccountName" $skim }}
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      initContainers: {{- include "kube-skim.sidecar" $skim | nindent 8 }}
      volumes: {{- include "kube-skim.sidecar.volumes" $skim | nindent 8 }}
      containers: APPLICATION
"""


def status_of(pid: int) -> dict[str, str]:
    return dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())


def check_confinement(skim: Container) -> None:
    process, status = Path(f"/proc/{skim.pid()}"), status_of(skim.pid())
    found = [status[key].split()[0] for key in ("Uid", "CapEff", "NoNewPrivs", "Seccomp")]
    expect(found == ["65532", "0" * 16, "1", "2"], "it runs as user 65532, with no capability, under seccomp")
    expect(os.statvfs(process / "root").f_flag & os.ST_RDONLY, "its root is read-only")
    expect(b"-Xmx64m" in (process / "cmdline").read_bytes().split(b"\0"), "the memory limit gives a heap of 64 MiB")
    expect(skim.status()["restartCount"] == 0, "it has not been restarted")


def check_sidecar(skim: Container) -> None:
    application = Container(skim.pod, "application")
    wait_until(lambda: len(application.log().splitlines()) >= RELEASES or "wget" in application.log(), "its output")
    expect("wget" not in application.log(), "the application's first request gets every object")
    check_confinement(skim)
    has_token = [Path(f"/proc/{each.pid()}/root", TOKEN).exists() for each in (skim, application)]
    expect(has_token == [True, False], "only kube-skim has the ServiceAccount's token")

    # Stopped, the application outlasts its SIGTERM for as long as we choose.
    management, pid = skim.server(9000), application.pid()
    os.kill(pid, signal.SIGSTOP)
    skim.delete_pod()
    wait_until(lambda: int(status_of(pid)["ShdPnd"], 16), "the application's SIGTERM")
    time.sleep(SEVERAL_PROBES_SECONDS)
    expect(is_ready(management), "it stays ready while the application is stopping")
    os.kill(pid, signal.SIGCONT)
    expect(skim.wait_for_end()["exitCode"] == ENDED_BY_SIGTERM, "it then ends by SIGTERM, within the grace period")


def check_server(skim: Container, api: Server) -> None:
    listed = api.json(f"{API}/releases")
    expect(len(listed["items"]) == RELEASES, f"{skim.pod} is ready, and serves every object")
    check_confinement(skim)
    management, grace = skim.server(9000), skim.read_pod()["spec"]["terminationGracePeriodSeconds"]
    with closing(
        api.send(f"{API}/releases?watch=true&resourceVersion={listed['metadata']['resourceVersion']}")
    ) as sent:
        watch = http.client.HTTPResponse(sent)
        watch.begin()
        skim.delete_pod()
        began = time.monotonic()
        wait_until(lambda: not is_ready(management), "readiness to go down")
        expect(api.json(f"{API}/releases")["items"] == listed["items"], "after SIGTERM it is unready, and still serves")
        # A stream that is cut raises IncompleteRead.
        expect(watch.status == http.HTTPStatus.OK and b'"ERROR"' not in watch.read(), "an open watch ends cleanly")
    code = skim.wait_for_end()["exitCode"]
    expect(
        code == ENDED_BY_SIGTERM, f"it ends by SIGTERM, after {time.monotonic() - began:.0f} s of the {grace} allowed"
    )


def is_ready(management: Server) -> bool:
    try:
        management.get("/q/health/ready")
    except ConnectionError:
        return False
    return True
