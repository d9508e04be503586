#!/usr/bin/env python3
"""Load the reference workload into a control plane started by hack/control-plane, or keep it changing."""

import argparse
import http.client
import json
import random
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from releases import NAMESPACES, release

API = "/apis/fleet.example.com/v1"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
THREADS = 4


class ApiError(Exception):
    """The apiserver answered with an error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Apiserver:
    """One keep-alive connection as the administrator, for one thread."""

    def __init__(self, control_plane: Path) -> None:
        address = (control_plane / "url").read_text().strip().removeprefix("https://")
        trust = ssl.create_default_context(cafile=control_plane / "certs" / "apiserver.crt")
        self._token = (control_plane / "token").read_text().strip()
        self._connection = http.client.HTTPSConnection(address, context=trust, timeout=60)

    def request(self, method: str, path: str, body: Any = None) -> Any:
        """Return the parsed answer. A PATCH is a merge patch."""
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        self._connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
        response = self._connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}: {response.status} {answer.decode()}")
        return json.loads(answer)

    def ensure(self, collection: str, body: Any) -> None:
        """Create an object unless it exists."""
        try:
            self.request("POST", collection, body)
        except ApiError as error:
            if error.status != http.HTTPStatus.CONFLICT:
                raise

    def close(self) -> None:
        self._connection.close()


def collection_of(item: dict[str, Any]) -> str:
    return f"{API}/namespaces/{item['metadata']['namespace']}/releases"


def install(apiserver: Apiserver) -> None:
    """Create the CRD and the namespaces, and wait until releases are served."""
    apiserver.ensure(CRDS, json.loads(Path(__file__).with_name("crd.json").read_text()))
    for index in range(NAMESPACES):
        apiserver.ensure("/api/v1/namespaces", {"metadata": {"name": f"ns-{index:03d}"}})
    deadline = time.monotonic() + 60
    while True:
        try:
            apiserver.request("GET", f"{API}/releases?limit=1")
            return
        except ApiError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def load(control_plane: Path, count: int, start: int = 0) -> None:
    """Create releases start to count - 1, leaving alone those that exist."""

    def create_share(offset: int) -> None:
        with closing(Apiserver(control_plane)) as apiserver:
            for item in map(release, range(start + offset, count, THREADS)):
                apiserver.ensure(collection_of(item), item)

    with closing(Apiserver(control_plane)) as apiserver:
        install(apiserver)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(create_share, range(THREADS)))


def churn(control_plane: Path, rate: float, stop: threading.Event, scaling: float = 0) -> int:
    """Raise status.heartbeat of random releases, rate times a second, until stopped. Return the number of writes.

    A slim cache trims the heartbeat away. The share `scaling` of the writes also sets spec.replicas, which it keeps.
    """
    with closing(Apiserver(control_plane)) as apiserver:
        page = apiserver.request("GET", f"{API}/releases?limit=1")
    count = len(page["items"]) + page["metadata"].get("remainingItemCount", 0)
    began = time.monotonic()

    def patch_share(offset: int) -> int:
        rnd, writes = random.Random(offset), 0
        with closing(Apiserver(control_plane)) as apiserver:
            while not stop.wait(began + (writes * THREADS + offset) / rate - time.monotonic()):
                item = release(rnd.randrange(count))
                patch = {"status": {"heartbeat": time.time_ns() // 1000}}
                if rnd.random() < scaling:
                    patch["spec"] = {"replicas": rnd.randint(1, 12)}
                apiserver.request("PATCH", f"{collection_of(item)}/{item['metadata']['name']}", patch)
                writes += 1
        return writes

    with ThreadPoolExecutor(THREADS) as pool:
        shares = [pool.submit(patch_share, offset) for offset in range(THREADS)]
        for share in shares:
            share.add_done_callback(lambda _: stop.set())  # One failure ends them all.
        try:
            return sum(share.result() for share in shares)
        finally:
            stop.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("control_plane", type=Path, metavar="DIR", help="the folder given to hack/control-plane start")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("load", help="create the CRD, the namespaces and COUNT releases").add_argument(
        "count", type=int, metavar="COUNT"
    )
    churning = commands.add_parser("churn", help="make RATE writes a second until interrupted")
    churning.add_argument("rate", type=float, metavar="RATE")
    churning.add_argument("--scaling", type=float, default=0, help="share of writes that also set spec.replicas")
    arguments = parser.parse_args()
    if arguments.command == "load":
        load(arguments.control_plane, arguments.count)
    else:
        with suppress(KeyboardInterrupt):
            churn(arguments.control_plane, arguments.rate, threading.Event(), arguments.scaling)


if __name__ == "__main__":
    main()
