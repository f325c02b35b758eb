"""Takes a batch of Kafka records through the scorers and the outputs, and counts it."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Protocol

import structlog

from evalstream.worker.config.load import Setup
from evalstream.worker.kafka.consumer import Consumer
from evalstream.worker.kafka.publisher import Publisher
from evalstream.worker.kafka.records import Bookmark, Incoming, Message, Offsets, Partition
from evalstream.worker.kafka.unpacking import EXPLANATIONS
from evalstream.worker.metrics.registry import Registry
from evalstream.worker.metrics.scores import ScoreMetrics
from evalstream.worker.metrics.stream import StreamMetrics
from evalstream.worker.scoring.pool import ScorerPool
from evalstream.worker.scoring.result import DeadLetter, Output, Result, for_scorer
from evalstream.worker.scoring.unscored import UnscoredCalls
from evalstream.worker.stream.portions import Portion, portions
from evalstream.worker.stream.window import Window

if TYPE_CHECKING:
    from evalstream.worker.schemas.client import Schemas

log = structlog.get_logger()


class Account(Protocol):
    """Keeps track of how far a reader has come."""

    is_closing: bool
    bookmarks: dict[Partition, Bookmark]

    def note_done(self, offsets: Offsets, bookmarks: dict[Partition, Bookmark]) -> None:
        """Called once these and all before them are published."""


class Pipeline:
    def __init__(
        self,
        outputs: list[Output],
        pool: ScorerPool,
        publisher: Publisher,
        score_metrics: ScoreMetrics,
        metrics: StreamMetrics,
        schemas: "Schemas | None" = None,
    ) -> None:
        self._schemas = schemas
        self._outputs = outputs
        self._score_metrics = score_metrics
        self._unscored_calls = UnscoredCalls()
        self.pool = pool
        self.publisher = publisher
        self.metrics = metrics
        self.window = Window(pool.size)
        self.stamp: Callable[[list[Message]], None] | None = None  # adds headers to what it sends

    @property
    def batch_records(self) -> int:
        return self.pool.batch_records

    @property
    def problem(self) -> str | None:
        """Why records wait, if they do."""
        return self.publisher.problem or (self._schemas.problem if self._schemas else None)

    async def fetch(self, consumer: Consumer) -> tuple[list[Incoming], Offsets]:
        """The next batch, once there is room for it."""
        await self.window.wait_for_room()
        return await consumer.fetch(self.batch_records, self.pool.batch_bytes, self.metrics.missed)

    async def feed(self, records: list[Incoming], offsets: Offsets, account: Account) -> None:
        """Returns once all of it is in flight, or the account closes."""
        await self.attach_schemas(records, account)
        if account.is_closing:
            return
        cut_up = iter([Portion(records, offsets=offsets)])
        if records and self.pool.sizes_by_observations:
            counts = await self.pool.count(for_scorer(records))
            most = self.pool.batch_observations
            cut_up = portions(records, counts, offsets, account.bookmarks, most)
        for portion in cut_up:
            if account.is_closing:
                return
            self._submit(portion, account)
            await self.window.wait_for_room()

    async def attach_schemas(self, records: list[Incoming], account: Account) -> None:
        """Before the window, so that a drain does not wait for the registry."""
        if self._schemas:
            await self._schemas.attach_patiently(records, lambda: account.is_closing)

    def _submit(self, portion: Portion, account: Account) -> None:
        async def finish(results: list[Result]) -> None:
            await self.publish(portion.records, results)
            self.count(portion.finished_records, results)
            account.note_done(portion.offsets, portion.bookmarks)

        size = sum([record.size for record in portion.records])
        self.window.submit(partial(self.score, portion), finish, size)

    async def score(self, portion: Portion) -> list[Result]:
        incoming = portion.records
        lost = [
            DeadLetter(each.position, each.unreadable, EXPLANATIONS[each.unreadable])
            for each in incoming
            if each.unreadable
        ]
        if lost:
            incoming = [each for each in incoming if not each.unreadable]
        results = await self.pool.score(for_scorer(incoming), portion.cut) if incoming else []
        return [*results, Result(dead_letters=lost)] if lost else results

    async def publish(self, incoming: list[Incoming], results: list[Result]) -> None:
        messages = [message for result in results for its in result.messages for message in its]
        if letters := [letter for result in results for letter in result.dead_letters]:
            by_position = {record.position: record for record in incoming}
            unreadable = [(letter, by_position[letter.position]) for letter in letters]
            messages += [each for output in self._outputs for each in output.unreadable(unreadable)]
        if self.stamp:
            self.stamp(messages)
        await self.publisher.publish(messages)

    def count(self, incoming: list[Incoming], results: list[Result]) -> None:
        """Nothing that is logged here quotes an observation."""
        for result in results:
            self._unscored_calls.report(result.tally)
            self._score_metrics.add(result.tally)
            for letter in result.dead_letters:
                self.metrics.dead_lettered(letter.reason)
                log.warning(
                    "dead letter",
                    reason=letter.reason,
                    explanation=letter.explanation,
                    position=letter.position,
                )
            for (evaluator, reason), times in result.tally.errors.items():
                log.warning("evaluator failed", evaluator=evaluator, reason=reason, times=times)
            for topic, routed in Counter(message.topic for message in result.routed).items():
                self.metrics.routed(topic, routed)
        for topic in {record.topic for record in incoming}:
            stamps = [record.timestamp for record in incoming if record.topic == topic]
            self.metrics.finished(topic, stamps)


@asynccontextmanager
async def open_pipeline(setup: Setup, registry: Registry) -> AsyncIterator[Pipeline]:
    plan, schemas, metrics = setup.plan(), setup.schemas(), StreamMetrics(registry)
    if schemas:
        schemas.check_files()
    score_metrics = ScoreMetrics(registry, setup.chains, setup.baseline, list(plan.labels))
    async with (
        ScorerPool(plan, setup.config.processes, on_loss=metrics.scorer_lost) as pool,
        Publisher(setup.config.kafka, metrics) as publisher,
    ):
        yield Pipeline(plan.outputs, pool, publisher, score_metrics, metrics, schemas)
