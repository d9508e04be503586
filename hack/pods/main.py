"""Run the named checks, or all of them, on the node that hack/pods/node has started."""

import sys

import lifecycle
import memory
from cluster import CLUSTER, NAMESPACE, describe, kubectl
from servers import allow_many_files
from workload import load

PARTS = {"sidecar": lifecycle.sidecar, "internal": lifecycle.internal, "chart": lifecycle.chart, "memory": memory.peak}


def main() -> None:
    allow_many_files()
    load(CLUSTER, lifecycle.RELEASES)
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    kubectl(
        "apply",
        "-f-",
        given={"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}},
    )
    for name, part in PARTS.items():
        if name in (sys.argv[1:] or PARTS):
            print(f"==> {name}")
            try:
                part()
            except Exception:
                print(describe())
                raise
    print("==> Every check passed")


if __name__ == "__main__":
    main()
