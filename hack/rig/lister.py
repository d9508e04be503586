"""A client that pages through all releases as `kubectl get --all-namespaces` does, and gives up where that does."""

import time
from typing import Any

from informer import PAGE_SIZE, key_of
from journal import Listing
from rest import Client, RequestError
from workload import THREADS

TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json"


def check(pages: list[Any], releases: int) -> None:
    """Pages that cannot be of one snapshot are a failed list too."""
    versions = {int(page["metadata"]["resourceVersion"]) for page in pages}
    items = [row["object"] for page in pages for row in page["rows"]]
    if len(versions) > 1 or any(int(item["metadata"]["resourceVersion"]) > max(versions) for item in items):
        raise RequestError("the pages are not of one version")
    # Each of the writer's threads may be between deleting a release and creating it again.
    if len(set(map(key_of, items))) != len(items) or not releases - THREADS <= len(items) <= releases:
        raise RequestError("the pages repeat or lack objects")


async def list_once(client: Client, releases: int) -> None:
    began = time.monotonic()
    try:
        pages = [await client.page({"limit": PAGE_SIZE}, TABLE)]
        while token := pages[-1]["metadata"].get("continue"):
            pages.append(await client.page({"limit": PAGE_SIZE, "continue": token}, TABLE))
        check(pages, releases)
        client.journal.lister_lists.append(Listing(began, time.monotonic(), client.name, len(pages)))
    except RequestError as error:
        client.journal.failed_lists.append(client.failure(error))
    finally:
        client.close()
