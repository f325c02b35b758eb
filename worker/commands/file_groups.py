"""Scores the groups in files: each when a limit cuts it, and all the rest at the end."""

from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial

from evalstream.worker.commands.own_process import OwnProcess
from evalstream.worker.config.model import Input
from evalstream.worker.grouping.gatherer import FileGatherer, as_record, in_batches
from evalstream.worker.grouping.group import Group, Grouping
from evalstream.worker.scoring.pool import MAX_BATCH_BYTES, ScorerPool
from evalstream.worker.scoring.result import Result
from evalstream.worker.stream.window import Window

Finish = Callable[[list[Result]], Awaitable[None]]


class FileGroups:
    def __init__(
        self, source: Input, settings: Grouping, pool: ScorerPool | OwnProcess, finish: Finish
    ) -> None:
        self._gatherer = FileGatherer(settings, source.max_record_mib << 20)
        self._pool = pool
        self._finish = finish
        self._cuts: Counter[str] = Counter()

    async def add(self, results: list[Result]) -> None:
        await self._finish(results)
        await self._score(self._gatherer.add([call for each in results for call in each.calls]))

    async def end(self) -> list[str]:
        """Gives remarks for the person at the terminal."""
        await self._score(self._gatherer.end())
        return [
            f"cuts at {limit}: {times:,}; the parts of those groups are marked partial"
            for limit, times in self._cuts.items()
        ]

    async def _score(self, groups: list[Group]) -> None:
        self._cuts.update(group.cut_by for group in groups if group.cut_by)
        window = Window(self._pool.size)
        try:
            for batch in in_batches(groups, self._pool.batch_observations, MAX_BATCH_BYTES):
                await window.wait_for_room()
                records = list(map(as_record, batch))
                size = sum(len(record.value or b"") for record in records)
                window.submit(partial(self._pool.score, records), self._finish, size)
            await window.drain(None)
        finally:
            window.abandon()
