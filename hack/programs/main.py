"""Run programs that know nothing of kube-skim through it, with only their server's URL changed.

It needs Linux, tmux and the result of `mvn package`, and installs k9s from conda-forge.
"""

import argparse
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError

import servers
from servers import ROOT, Skim, run, total, wait_until
from workload import load

CONTROLLED = ("deployments", "replicasets", "pods")


def kubeconfig_for(skim: Skim, cluster: Path, folder: Path) -> Path:
    """The administrator's, with another server. kube-skim has borrowed the apiserver's certificate."""
    path = folder / "kubeconfig"
    path.write_text((cluster / "kubeconfig").read_text().replace((cluster / "url").read_text().strip(), skim.api.url))
    return path


def forwarded(skim: Skim) -> list[str]:
    rows = skim.management.json("/q/status.json?brief=true")["forward"]["requests"]
    return [f"{row['verb']} {row['resource']} ({row['reason']}): {row['count']}" for row in rows]


def k9s(cluster: Path, folder: Path) -> None:
    binary = Path(run(ROOT / "hack" / "conda-env", "k9s-0.50.18", "k9s=0.50.18")) / "bin" / "k9s"
    load(cluster, 20)
    (folder / "config.yaml").write_text("k9s:\n  skipLatestRevCheck: true\n")
    tmux = ["tmux", "-S", str(folder / "tmux")]
    with servers.skim(cluster, {"SKIM_FORWARD": "reads"}, secure=True) as skim:
        environment = [
            f"HOME={folder}",
            f"K9S_CONFIG_DIR={folder}",
            f"KUBECONFIG={kubeconfig_for(skim, cluster, folder)}",
        ]
        run(*tmux, "new-session", "-d", "-x200", "-y50", "env", *environment, binary, "-A", "-c", "releases")
        try:
            wait_until(lambda: run(*tmux, "capture-pane", "-p").count(" app-0") == 20, "k9s to list the releases")
            print(run(*tmux, "capture-pane", "-p"))
        finally:
            with suppress(CalledProcessError):
                run(*tmux, "kill-server")
        print(*forwarded(skim), sep="\n")
        if any("releases" in line for line in forwarded(skim)):
            raise AssertionError("a read of the cached resource was forwarded")


def controller_manager(cluster: Path, folder: Path) -> None:
    """The apiserver counts no client apart, so kube-skim's own reads are made rare, and known."""
    apiserver = servers.apiserver(cluster)

    def kubectl(*arguments: str) -> str:
        return run(
            servers.program("kubectl"), f"--kubeconfig={cluster}/kubeconfig", f"--cache-dir={folder}", *arguments
        )

    def reads() -> dict[str, float]:
        """The lists that have ended and the watches that have begun."""
        metrics = apiserver.get("/metrics")[0].decode()
        return {
            f"{verb} {plural}": sum(
                total(
                    metrics,
                    name,
                    lambda labels, p=plural, v=verb: f'resource="{p}"' in labels and f'verb="{v}"' in labels,
                )
                for name in ("apiserver_request_total", "apiserver_longrunning_requests")
            )
            for plural in CONTROLLED
            for verb in ("LIST", "WATCH")
        }

    def pods_by_image() -> list[str]:
        """From kube-skim, so as to add no list."""
        listed = skim.api.json("/api/v1/namespaces/default/pods")["items"]
        return sorted(pod["spec"]["containers"][0]["image"] for pod in listed)

    settings = {
        "SKIM_FORWARD": "all",
        "SKIM_HEARTBEAT": "1h",
        "SKIM_RESOURCES_RELEASES_RESOURCE": "deployments.apps,replicasets.apps,pods",
    }
    kubectl("create", "serviceaccount", "default")
    with servers.skim(cluster, settings, secure=True) as skim:
        wait_until(lambda: all(reads().values()), "kube-skim's own watches")
        before = reads()
        command = [
            str(servers.program("kube-controller-manager")),
            f"--kubeconfig={kubeconfig_for(skim, cluster, folder)}",
            "--controllers=deployment,replicaset",
            "--leader-elect=true",
            "--secure-port=0",
        ]
        with servers.process(command, folder, dict(os.environ)):
            kubectl("create", "deployment", "web", "--image=first", "--replicas=3")
            wait_until(lambda: pods_by_image() == ["first"] * 3, "three Pods")
            kubectl("scale", "deployment", "web", "--replicas=5")
            wait_until(lambda: pods_by_image() == ["first"] * 5, "five Pods")
            change = {"strategy": {"type": "Recreate", "rollingUpdate": None}}
            kubectl("patch", "deployment", "web", "-p", json.dumps({"spec": change}))
            kubectl("set", "image", "deployment/web", "first=second")
            wait_until(lambda: pods_by_image() == ["second"] * 5, "five new Pods")
            lease = ("get", "lease", "kube-controller-manager", "-n", "kube-system", "-o", "jsonpath={.spec.renewTime}")
            renewed = kubectl(*lease)
            wait_until(lambda: kubectl(*lease) != renewed, "the leader to renew its Lease")
            watchers = total(skim.management.get("/q/metrics")[0].decode(), "skim_resource_watchers")
            after = reads()
        print(*forwarded(skim), f"watchers on kube-skim: {watchers:.0f}", sep="\n")
        print(
            *(f"{kind} at the apiserver: {before[kind]:.0f} before, {after[kind]:.0f} after" for kind in before),
            sep="\n",
        )
        if after != before or watchers != len(CONTROLLED):
            raise AssertionError("a list or a watch of a cached resource reached the apiserver")


def main() -> None:
    argparse.ArgumentParser(prog="hack/check-programs", description=__doc__).parse_args()
    with servers.control_plane() as cluster:
        for check in (k9s, controller_manager):
            with tempfile.TemporaryDirectory() as folder:
                check(cluster, Path(folder))
            print(f"{check.__name__}: passed\n")


if __name__ == "__main__":
    main()
