"""Publishes messages, and returns only when the broker has acknowledged every one."""

import asyncio
import contextlib
import time
from collections import defaultdict
from typing import Protocol, Self

import structlog
from aiokafka import AIOKafkaProducer
from aiokafka.errors import (
    MessageSizeTooLargeError,
    RecordListTooLargeError,
    UnknownTopicOrPartitionError,
)

from evalstream.worker.kafka.causes import KAFKA_ERRORS, describe, root_cause
from evalstream.worker.kafka.clients import open_producer
from evalstream.worker.kafka.cluster import Kafka
from evalstream.worker.kafka.pacing import Pacer, RequestDroppedError
from evalstream.worker.kafka.packing import Batch, Packer
from evalstream.worker.kafka.records import Message

# After this the producer is replaced: it may hold addresses at which no broker will return.
DELIVERY_SECONDS = 15.0
# So is one that has missed two refreshes of its metadata, as in an outage while it was idle.
OUT_OF_TOUCH_SECONDS = 25.0
METADATA_SECONDS = 3.0
RETRY_SECONDS = 1.0

# The batches that were not acknowledged, each with its error; None if it was not tried.
Failures = list[tuple[Batch, Exception | None]]

log = structlog.get_logger()


class PublishMetrics(Protocol):
    def shortened(self, topic: str, records: int) -> None: ...

    def publish_failed(self, topic: str, cause: str) -> None: ...


class Publisher:
    """One `publish` at a time."""

    def __init__(self, kafka: Kafka, metrics: PublishMetrics) -> None:
        self._kafka = kafka
        self._metrics = metrics
        self._packers: dict[str, Packer] = {}
        self._pacer = Pacer()
        self._open = contextlib.AsyncExitStack()
        self._producer: AIOKafkaProducer | None = None
        self.problem: str | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._drop_producer()

    async def publish(self, messages: list[Message]) -> None:
        by_topic = defaultdict(list)
        for message in messages:
            by_topic[message.topic].append(message)
        try:
            for topic, its_messages in by_topic.items():
                await self._publish_to(topic, its_messages)
        except asyncio.CancelledError:
            await self._drop_producer()  # or it would go on retrying what was given up
            raise
        finally:
            self.problem = None

    async def _publish_to(self, topic: str, messages: list[Message]) -> None:
        if topic not in self._packers:
            self._packers[topic] = Packer(topic, self._kafka.max_request_bytes)
        packer = self._packers[topic]
        packer.forget_if_stale()
        while messages:
            try:
                failures = await self._attempt(packer, messages)
            except KAFKA_ERRORS as error:
                await self._wait_out(topic, error)
                continue
            if not failures:
                return
            messages = [message for batch, _ in failures for message in batch.originals]
            lasting = [e for batch, e in failures if e and not _mends(packer, batch, e)]
            if lasting:
                packer.forget()  # whoever mends the topic may raise its limit
                await self._wait_out(topic, lasting[0])
            # A failed batch leaves a gap in the producer's sequence numbers for good.
            await self._drop_producer()

    async def _attempt(self, packer: Packer, messages: list[Message]) -> Failures:
        """Sends requests in order, up to the first that fails."""
        await self._pacer.wait()  # a broker that throttles us does not tell of partitions either
        if self._producer and _is_out_of_touch(self._producer):
            await self._drop_producer()
        if self._producer is None:
            self._producer = await self._open.enter_async_context(open_producer(self._kafka))
            self._pacer.attach(self._producer)
        producer = self._producer
        requests = packer.pack(messages, await _count_partitions(producer, messages[0].topic))
        for request in requests:
            self._pacer.expect(oversized=packer.is_oversized(request[0]))
            if failures := await self._deliver(producer, request):
                return [*failures, *((batch, None) for untried in requests for batch in untried)]
        return []

    async def _deliver(self, producer: AIOKafkaProducer, request: list[Batch]) -> Failures:
        deliveries = [asyncio.create_task(_send(producer, batch)) for batch in request]
        try:
            await self._wait_for(deliveries)
            late = RequestDroppedError() if self._pacer.dropping else TimeoutError()
            outcomes = [each.result() if each.done() else late for each in deliveries]
        finally:
            for each in deliveries:
                each.cancel()
        failures: Failures = []
        for batch, error in zip(request, outcomes, strict=True):
            if error:
                failures.append((batch, error))
            elif shortened := batch.shortened:
                self._metrics.shortened(batch.topic, shortened)
                log.warning("records shortened to fit their topic", topic=batch.topic)
        return failures

    async def _wait_for(self, deliveries: list[asyncio.Task[Exception | None]]) -> None:
        """Until all have ended or their time is up. Time under a throttle does not count."""
        started = time.monotonic()
        while not all(each.done() for each in deliveries):
            deadline = max(started, self._pacer.throttled_until) + DELIVERY_SECONDS
            if (seconds := deadline - time.monotonic()) <= 0:
                return
            await asyncio.wait(deliveries, timeout=seconds)

    async def _wait_out(self, topic: str, error: Exception) -> None:
        self.problem = f"cannot publish to {topic}: {describe(error)}"
        self._metrics.publish_failed(topic, type(root_cause(error)).__name__)
        log.error("cannot publish; nothing is committed", topic=topic, cause=describe(error))
        await self._drop_producer()
        await asyncio.sleep(RETRY_SECONDS)

    async def _drop_producer(self) -> None:
        self._producer = None
        await self._open.aclose()


async def _send(producer: AIOKafkaProducer, batch: Batch) -> Exception | None:
    builder = producer.create_batch()
    for message in batch.messages:
        added = builder.append(
            timestamp=None, key=message.key, value=message.value, headers=message.headers
        )
        if added is None:
            raise RuntimeError("the producer's batch is smaller than the packer's")
    try:
        await (await producer.send_batch(builder, batch.topic, partition=batch.partition))
    except KAFKA_ERRORS as error:
        return error
    return None


def _is_out_of_touch(producer: AIOKafkaProducer) -> bool:
    refreshed_at: float = producer.client.cluster._last_successful_refresh_ms / 1000
    return time.time() - refreshed_at > OUT_OF_TOUCH_SECONDS


def _mends(packer: Packer, batch: Batch, error: Exception) -> bool:
    """Whether the batch's messages can be tried again at once."""
    refused = isinstance(error, MessageSizeTooLargeError | RecordListTooLargeError)
    dropped = isinstance(error, RequestDroppedError) and packer.is_oversized(batch)
    return (refused or dropped) and packer.learn_too_large(batch)


async def _count_partitions(producer: AIOKafkaProducer, topic: str) -> int:
    async with asyncio.timeout(DELIVERY_SECONDS):
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(METADATA_SECONDS):
                return len(await producer.partitions_for(topic))
        # aiokafka waits alike for a topic that is gone and for a broker that is.
        if not await producer.client.force_metadata_update():
            raise TimeoutError
        if partitions := producer.client.cluster.partitions_for_topic(topic):
            return len(partitions)
        raise UnknownTopicOrPartitionError
