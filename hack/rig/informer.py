"""An informer that lists, watches and backs off by the rules of client-go's reflector, without WatchListClient."""

import asyncio
import json
import random
import time
from collections import defaultdict, deque
from contextlib import aclosing
from functools import lru_cache
from http import HTTPStatus
from typing import Any

from journal import Listing, Reconnect
from rest import Client, RequestError

PAGE_SIZE = 500
LEAST_WATCH_SECONDS = 300

# Dozens of informers get the same bytes and hold the same objects, so those are parsed once and held once.
parse_event = lru_cache(maxsize=4096)(json.loads)
recent_copies: dict[str, deque[Any]] = defaultdict(lambda: deque(maxlen=3))


def key_of(item: Any) -> str:
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


def shared(item: Any) -> Any:
    """An object that equals this one in every field."""
    copies = recent_copies[key_of(item)]
    for copy in copies:
        if copy == item:
            return copy
    copies.appendleft(item)
    return item


class Backoff:
    """From 0.8 s, doubling up to 30 s, each lengthened by up to as much again. Two quiet minutes reset it."""

    def __init__(self, rnd: random.Random) -> None:
        self._rnd, self._seconds, self._last = rnd, 0.0, float("-inf")

    async def wait(self) -> None:
        now = time.monotonic()
        self._seconds, self._last = 0.8 if now - self._last > 120 else min(2 * self._seconds, 30), now
        await asyncio.sleep(self._seconds * self._rnd.uniform(1, 2))


class Informer:
    def __init__(self, client: Client, team: str | None) -> None:
        self.client, self.team = client, team
        self.objects: dict[str, Any] = {}
        self.watching = False
        self._selector = {"labelSelector": team and f"team={team}"}
        self._rnd = random.Random(client.name)
        self._backoff = Backoff(self._rnd)
        self._version = "0"
        self._version_is_gone = False
        self._first_list_was_paged = False
        self._ended_watch: tuple[str | None, float, bool] | None = None

    async def run(self) -> None:
        journal = self.client.journal
        while True:
            try:
                await self._list()
            except RequestError as error:
                journal.failed_lists.append(self.client.failure(error))
            else:
                await self._watch_until_relist()
            await self._backoff.wait()

    async def _list(self) -> None:
        self._note_reconnect()
        began = time.monotonic()
        version = "" if self._version_is_gone else self._version
        # A relist is paged only if the first list was, since the apiserver would have to read its pages from etcd.
        limit = PAGE_SIZE if self._first_list_was_paged or version in ("", "0") else 0
        try:
            pages = await self._pages(version, limit)
        except RequestError as error:
            if error.code != HTTPStatus.GONE and "Too large resource version" not in str(error):
                raise
            self._fall_back(error)
            self._version_is_gone = True
            pages = await self._pages("", limit)
        self._first_list_was_paged |= version == "0" and len(pages) > 1
        self._version_is_gone = False
        self.objects = {key_of(item): shared(item) for page in pages for item in page["items"]}
        self._version = pages[0]["metadata"]["resourceVersion"]
        self.client.journal.informer_lists.append(Listing(began, time.monotonic(), self.client.name, len(pages)))

    async def _pages(self, version: str, limit: int) -> list[Any]:
        pages = [await self.client.page(self._selector | {"limit": limit, "resourceVersion": version})]
        while token := pages[-1]["metadata"].get("continue"):
            try:
                pages.append(await self.client.page(self._selector | {"limit": limit, "continue": token}))
            except RequestError as error:
                if error.code != HTTPStatus.GONE:
                    raise
                self._fall_back(error)
                return [await self.client.page(self._selector | {"resourceVersion": version})]
        return pages

    def _fall_back(self, error: RequestError) -> None:
        """client-go hides this failure behind another list. It counts all the same."""
        self.client.journal.failed_lists.append(self.client.failure(RequestError(f"(listed again at once) {error}")))

    async def _watch_until_relist(self) -> None:
        while True:
            try:
                await self._watch()
            except RequestError as error:
                self.client.journal.failed_watches.append(self.client.failure(error))
                if not error.refused and error.code != HTTPStatus.TOO_MANY_REQUESTS:
                    return
                await self._backoff.wait()

    async def _watch(self) -> None:
        """Return if the watch may be resumed at once, as it may after a broken connection."""
        self._note_reconnect()
        began, events, was_cut = time.monotonic(), 0, False
        seconds = int(LEAST_WATCH_SECONDS * self._rnd.uniform(1, 2))
        options = {"allowWatchBookmarks": "true", "resourceVersion": self._version, "timeoutSeconds": seconds}
        await self.client.open(self._selector | options | {"watch": "true"})
        self.watching, unfinished = True, b""
        try:
            async with aclosing(self.client.body()) as body:
                async for chunk in body:
                    *lines, unfinished = (unfinished + chunk).split(b"\n")
                    for line in lines:
                        self._apply(parse_event(line))
                    events += len(lines)
        except RequestError as error:
            self.client.close()
            if error.code:
                raise
            was_cut = True
        finally:
            self.watching, self._ended_watch = False, (self.client.replica, time.monotonic(), was_cut)
        if not events and time.monotonic() - began < 1:
            raise RequestError("a watch ended within a second, with no event")

    def _apply(self, event: Any) -> None:
        kind, item = event["type"], event["object"]
        self.client.journal.events[kind] += 1
        if kind == "ERROR":
            raise RequestError.of(item)
        if kind == "DELETED":
            self.objects.pop(key_of(item), None)
        elif kind != "BOOKMARK":
            self.objects[key_of(item)] = item
        self._version = item["metadata"]["resourceVersion"]

    def _note_reconnect(self) -> None:
        if self._ended_watch:
            self.client.journal.reconnects.append(Reconnect(time.monotonic(), *self._ended_watch))
            self._ended_watch = None
