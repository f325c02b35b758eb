"""Hands batches to scorer processes, and replaces those that die or stick."""

import asyncio
import copy
import math
import os
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

import msgspec
import structlog

from evalstream.evaluators.judges import JUDGES
from evalstream.worker.formats.record import Record
from evalstream.worker.scoring.core import Plan
from evalstream.worker.scoring.process import ScorerLost, ScorerProcess
from evalstream.worker.scoring.result import Cut, DeadLetter, Request, Result
from evalstream.worker.scoring.tally import Tally

# About as many as one main process can feed.
MAX_AUTO_SCORERS = 4
MIN_BATCH_RECORDS = 8
MAX_BATCH_RECORDS = 1000
MAX_BATCH_BYTES = 4 * 2**20
BATCH_SECONDS = 0.5
# For a batch that is sized by its observations: short enough that a drain finishes it.
EVALUATING_SECONDS = 2.0
# Evaluators that do this many in that time get through the fullest batch of bytes in a drain.
QUICK_OBSERVATIONS = 4000
ATTEMPTS_PER_RECORD = 3

log = structlog.get_logger()
_decode_result = msgspec.msgpack.Decoder(Result).decode
_decode_counts = msgspec.msgpack.Decoder(list[int]).decode


class ScorerPool:
    def __init__(
        self, plan: Plan, size: int | Literal["auto"], on_loss: Callable[[], None] = lambda: None
    ) -> None:
        self.size = usable_cpus() if size == "auto" else size
        plan = copy.deepcopy(plan)
        # A judge or a data frame needs several records at once, however slow it is.
        self._fewest_observations = self._observations = plan.chains.divide_among(self.size)
        self._fewest_records = max(MIN_BATCH_RECORDS, self._fewest_observations)
        self._has_custom = not plan.chains.are_built_in
        self._is_quick = False
        self._has_judge = any(type(step.evaluator) in JUDGES.values() for step in plan.chains.steps)
        self.batch_records = self._fewest_records  # how many the next batch should hold
        # Built-in checks get through any batch in a drain, and larger ones cost less to publish.
        self.batch_bytes = MAX_BATCH_BYTES // 2 if self._has_custom else MAX_BATCH_BYTES
        self._on_loss = on_loss
        pickled = pickle.dumps(plan)
        self._scorers = [ScorerProcess(pickled) for _ in range(self.size)]
        self._idle: asyncio.Queue[ScorerProcess] = asyncio.Queue()

    async def __aenter__(self) -> Self:
        try:
            async with asyncio.TaskGroup() as starting:
                for scorer in self._scorers:
                    starting.create_task(scorer.ensure_started())
                    self._idle.put_nowait(scorer)
        except ExceptionGroup as errors:
            await self.__aexit__()
            raise errors.exceptions[0] from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(scorer.close() for scorer in self._scorers))

    @property
    def silent_seconds(self) -> int:
        return max(scorer.silent_seconds for scorer in self._scorers)

    @property
    def sizes_by_observations(self) -> bool:
        """Counting them reads each record twice, which only slow evaluators are worth.

        A judge counts as slow even while a condition or an outage keeps it from being called.
        """
        return self._has_judge or (self._has_custom and not self._is_quick)

    def batch_observations(self) -> int:
        """How many the next batch should hold."""
        return self._observations

    async def count(self, records: list[Record]) -> list[int]:
        """The observations in each record."""
        try:
            reply, _ = await self._call(Request(records, only_count=True))
        except ScorerLost as cause:
            self._note_loss(cause)
            return [1] * len(records)  # scoring them finds the record that is to blame
        return _decode_counts(reply)

    async def score(self, records: list[Record], cut: Cut | None = None) -> list[Result]:
        """One result; more where the batch had to be halved to find a record that kills scorers."""
        cut = cut or Cut()
        for _ in range(ATTEMPTS_PER_RECORD if len(records) == 1 else 1):
            try:
                reply, seconds = await self._call(Request(records, cut))
            except ScorerLost as cause:
                self._note_loss(cause)
                continue
            result = _decode_result(reply)
            self._resize_by_records(records, seconds)
            self._resize_by_observations(result.tally)
            return [result]
        if len(records) == 1:
            explanation = f"{ATTEMPTS_PER_RECORD} scorers in a row were lost on this record"
            return [
                Result(dead_letters=[DeadLetter(records[0].position, "scorer_lost", explanation)])
            ]
        middle = len(records) // 2
        earlier = await self.score(records[:middle], Cut(start=cut.start))
        return earlier + await self.score(records[middle:], Cut(stop=cut.stop))

    def _note_loss(self, cause: ScorerLost) -> None:
        self._on_loss()
        log.warning("scorer lost; its batch is scored again", cause=str(cause))

    async def _call(self, request: Request) -> tuple[bytes, float]:
        """The reply of the next scorer that is free, and the seconds that it took."""
        scorer = await self._idle.get()
        try:
            if scorer.has_died:
                self._on_loss()
                log.warning("scorer lost while it was idle")
            await scorer.ensure_started()
            started = time.monotonic()
            reply = await scorer.call(request.encoded())
            return reply, time.monotonic() - started
        finally:
            self._idle.put_nowait(scorer)

    def _resize_by_observations(self, tally: Tally) -> None:
        if not (scored := sum(traffic.observations for traffic in tally.traffic.values())):
            return
        in_time = scored * EVALUATING_SECONDS / max(sum(tally.seconds.values()), 1e-6)
        self._is_quick = self._observations >= MAX_BATCH_RECORDS and in_time > QUICK_OBSERVATIONS
        # A quick few, as when a condition skipped them, say little about a full batch.
        limit = min(in_time, max(self._observations, 2 * scored), MAX_BATCH_RECORDS)
        self._observations = max(int(limit), self._fewest_observations)

    def _resize_by_records(self, records: list[Record], seconds: float) -> None:
        size = sum(len(record.value or b"") for record in records)
        room = min(BATCH_SECONDS / max(seconds, 1e-6), self.batch_bytes / max(size, 1))
        limit = min(len(records) * room, self.batch_records * 2, MAX_BATCH_RECORDS)
        floor = 1 if size > self.batch_bytes else self._fewest_records
        self.batch_records = max(int(limit), floor)


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The container's CPU limit, rounded up, or else the machine's cores."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if (cgroup / files[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in files).split()
            if quota.isdecimal():
                cpus = min(cpus, math.ceil(int(quota) / int(period)))
    return min(cpus, MAX_AUTO_SCORERS)
