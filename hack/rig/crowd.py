"""All informers and listers of a run, on an event loop with a thread of its own."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from informer import Informer
from journal import Journal
from lister import list_once
from plan import Plan
from rest import Address, Client

T = TypeVar("T")
TICK_SECONDS = 0.05


class Crowd:
    def __init__(self, plan: Plan, tokens: list[str], shared: Address, sidecars: list[Address]) -> None:
        """Start the clients, spread over the plan's ramp. With no sidecars, all use the shared address."""
        self.journal = Journal()
        self._plan, self._listing, self._lists_under_way = plan, True, 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

        def informer(index: int) -> Informer:
            address = sidecars[index % len(sidecars)] if sidecars and index < plan.on_sidecars else shared
            name = f"informer {index}" + ("" if address is shared else " (on a sidecar)")
            return Informer(Client(name, address, tokens[index], self.journal), plan.team_of(index))

        self._informers = [informer(index) for index in range(plan.informers)]
        self._tasks = [self._start(self._time_stalls())]
        for index, each in enumerate(self._informers):
            self._tasks.append(self._start(self._inform(each, plan.ramp * index / plan.informers)))
        for index, token in enumerate(tokens[plan.informers :]):
            client = Client(f"lister {index}", shared, token, self.journal)
            self._tasks.append(self._start(self._list(client, plan.list_every * index / plan.listers)))

    def ask(self, question: Callable[[Informer], T]) -> list[T]:
        """Put a question to each informer, on their thread. A fault in the simulation itself is raised here."""

        async def answers() -> list[T]:
            found = []
            for each in self._informers:
                found.append(question(each))
                await asyncio.sleep(0)
            return found

        for task in self._tasks:
            if task.done():
                task.result()
        return self._start(answers()).result()

    def stop_listers(self) -> None:
        """Return once the lists under way have ended."""
        self._listing = False
        while self._lists_under_way:
            time.sleep(TICK_SECONDS)

    def close(self) -> None:
        async def cancel() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=5)
            for each in self._informers:
                each.client.close()

        self._start(cancel()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    @staticmethod
    async def _inform(informer: Informer, delay: float) -> None:
        await asyncio.sleep(delay)
        await informer.run()

    async def _list(self, client: Client, delay: float) -> None:
        await asyncio.sleep(delay)
        while self._listing:
            due = time.monotonic() + self._plan.list_every
            self._lists_under_way += 1
            try:
                await list_once(client, self._plan.releases)
            finally:
                self._lists_under_way -= 1
            await asyncio.sleep(due - time.monotonic())

    async def _time_stalls(self) -> None:
        while True:
            due = time.monotonic() + TICK_SECONDS
            await asyncio.sleep(TICK_SECONDS)
            self.journal.longest_stall = max(self.journal.longest_stall, time.monotonic() - due)
