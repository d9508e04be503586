"""Steady writes that are the same in every run, and that outlast a restart of the apiserver."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any

from plan import Plan, team
from releases import release
from workload import THREADS, ApiError, Apiserver, collection_of

Request = tuple[str, str, Any]
RETRY_SECONDS = 0.5
# An earlier try may have been carried out although its answer was lost.
DONE_ALREADY = {"DELETE": HTTPStatus.NOT_FOUND, "POST": HTTPStatus.CONFLICT}
# A starting apiserver also answers 404 for resources that exist.
PASSING = {HTTPStatus.NOT_FOUND, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)}


def changes(plan: Plan, share: int) -> Iterator[list[Request]]:
    """The changes that one thread makes, to releases that no other thread touches."""
    rnd = random.Random(share)
    while True:
        item = release(rnd.randrange(share, plan.releases, THREADS))
        path = f"{collection_of(item)}/{item['metadata']['name']}"
        # An earlier run may have made the same change, so the time makes sure that this one is a write.
        patch: Any = {"status": {"heartbeat": time.time_ns() // 1000}}
        kind = rnd.random()
        if kind < 0.02:
            yield [("DELETE", path, None), ("POST", collection_of(item), item)]
            continue
        if kind < 0.05:
            patch["metadata"] = {"labels": {"team": team(rnd.randrange(plan.teams))}}
        elif kind < 0.5:
            patch["spec"] = {"replicas": rnd.randint(1, 12)}
        yield [("PATCH", path, patch)]


def insist(admin: Apiserver, request: Request) -> None:
    for _ in range(int(180 / RETRY_SECONDS)):
        try:
            admin.request(*request)
            return
        except ApiError as error:
            if error.status == DONE_ALREADY.get(request[0]):
                return
            if error.status not in PASSING:
                raise
        except (OSError, HTTPException):
            admin.close()  # The next request connects again.
        time.sleep(RETRY_SECONDS)
    raise TimeoutError(f"gave up on {request[0]} {request[1]}")


@contextmanager
def writing(folder: Path, plan: Plan) -> Iterator[Callable[[], int]]:
    """Yield a count of the changes made. Those that an outage held up are made up for, as a controller's would be."""
    stop, made, began = threading.Event(), [0] * THREADS, time.monotonic()

    def write(share: int) -> None:
        with closing(Apiserver(folder)) as admin:
            for turn, change in zip(count(share, THREADS), changes(plan, share)):
                if stop.wait(began + turn / plan.writes - time.monotonic()):
                    return
                for request in change:
                    insist(admin, request)
                made[share] += 1

    with ThreadPoolExecutor(THREADS) as pool:
        shares = [pool.submit(write, share) for share in range(THREADS)]
        try:
            yield lambda: sum(made)
        finally:
            stop.set()
        for share in shares:
            share.result()
