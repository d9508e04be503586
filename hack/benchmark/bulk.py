"""Further releases, written straight into etcd: the apiserver would take many minutes to create them."""

import base64
import http.client
import json
import uuid
from contextlib import closing
from pathlib import Path
from typing import Any

from reads import from_watch_cache
from releases import release
from servers import Server
from workload import collection_of

BATCH = 100


def path_of(item: dict[str, Any]) -> str:
    return f"{collection_of(item)}/{item['metadata']['name']}"


def store(cluster: Path, apiserver: Server, start: int, count: int) -> None:
    """Store releases start to count - 1 as the apiserver stored the last one, and wait until it serves them."""
    etcd_url = (cluster / "etcd.url").read_text().strip()
    model = apiserver.json(path_of(release(start - 1)))["metadata"]
    added = {key: model[key] for key in ("creationTimestamp", "generation", "managedFields")}

    def put(index: int) -> dict[str, Any]:
        item = release(index)
        metadata = item["metadata"] = item["metadata"] | added | {"uid": str(uuid.uuid4())}
        key = f"/registry/fleet.example.com/releases/{metadata['namespace']}/{metadata['name']}"
        pair = {"key": key, "value": json.dumps(item, separators=(",", ":"))}
        return {"requestPut": {name: base64.b64encode(text.encode()).decode() for name, text in pair.items()}}

    with closing(http.client.HTTPConnection(etcd_url.partition("://")[2], timeout=120)) as etcd:
        for first in range(start, count, BATCH):
            puts = [put(index) for index in range(first, min(count, first + BATCH))]
            etcd.request("POST", "/v3/kv/txn", json.dumps({"success": puts}))
            reply = json.load(etcd.getresponse())
            if not reply.get("succeeded"):
                raise ConnectionError(f"etcd refused a write: {reply}")
    apiserver.wait_for(from_watch_cache(path_of(release(count - 1))))
