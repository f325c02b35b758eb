"""The batches in flight: scored side by side, then finished in order."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

import structlog

MAX_BYTES_IN_FLIGHT = 16 * 2**20  # for up to two scorers, and in proportion for more

T = TypeVar("T")
log = structlog.get_logger()


@dataclass
class _Flight:
    task: asyncio.Task[None]
    size: int
    since: float
    is_scored: asyncio.Event


class Window:
    """Finishing in order is what makes a commit safe: all that came earlier is published too."""

    def __init__(self, scorers: int) -> None:
        self._scorers = scorers
        self._flights: deque[_Flight] = deque()
        self._finished_at = 0.0

    @property
    def oldest_seconds(self) -> float:
        """How long the oldest unfinished batch has been first in line; 0 where there is none."""
        for flight in list(self._flights):
            if not flight.task.done():
                return time.monotonic() - max(flight.since, self._finished_at)
        return 0.0

    async def wait_for_room(self) -> None:
        """Raises whatever ended a batch's task."""
        await self._wait_until(lambda: not self._is_full())

    def submit(
        self, score: Callable[[], Awaitable[T]], finish: Callable[[T], Awaitable[None]], size: int
    ) -> None:
        """`score` starts at once. `finish` gets what it gave, after all earlier batches finish."""
        previous = self._flights[-1].task if self._flights else None
        is_scored = asyncio.Event()

        async def carry() -> None:
            scored = await score()
            is_scored.set()
            if previous:
                await previous
            await finish(scored)
            self._finished_at = time.monotonic()

        task = asyncio.create_task(carry())
        self._flights.append(_Flight(task, size, time.monotonic(), is_scored))

    async def drain(self, seconds: float | None) -> None:
        """Finish what can be finished in time. The rest is given up, to be read again."""
        try:
            async with asyncio.timeout(seconds):
                await self._wait_until(lambda: not self._flights)
        except TimeoutError:
            log.warning("unfinished batches are left for the next reader", count=len(self._flights))
        finally:
            self.abandon()
        await self._wait_until(lambda: not self._flights)

    def abandon(self) -> None:
        """All at once: a batch that outlived an earlier one would be committed past it."""
        for flight in self._flights:
            flight.task.cancel()

    def abandon_waiting(self) -> None:
        """Give up the batches that still wait for a scorer. They are the last, and cost nothing."""
        unscored = 0
        for flight in self._flights:
            unscored += not flight.is_scored.is_set()
            if unscored > self._scorers:
                flight.task.cancel()

    async def _wait_until(self, satisfied: Callable[[], bool]) -> None:
        self._retire_finished()
        while not satisfied():
            await asyncio.wait([self._flights[0].task])
            self._retire_finished()

    def _retire_finished(self) -> None:
        while self._flights and (task := self._flights[0].task).done():
            if not task.cancelled():
                task.result()  # a failed batch stays at the head, so that none can pass it
            self._flights.popleft()

    def _is_full(self) -> bool:
        # A batch for each scorer, one waiting for each, and one being published.
        too_many = len(self._flights) > 2 * self._scorers
        most_bytes = MAX_BYTES_IN_FLIGHT * max(self._scorers / 2, 1)
        return too_many or sum(flight.size for flight in self._flights) > most_bytes
