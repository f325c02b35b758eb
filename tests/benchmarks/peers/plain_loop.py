"""A batched aiokafka loop.

With a last argument of `otlp` it reads spans. With `copy` it only copies, as the floor.
"""

import asyncio
import sys

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
from published import BROKER, GROUP, INPUT, OUTPUT, score


def scores_of_event(value):
    return [msgspec.json.encode(score(msgspec.json.decode(value)))]


def said(part):
    return part["content"] if "content" in part else msgspec.json.encode(part["arguments"]).decode()


def scores_of_spans(value):
    for group in TracesData.FromString(value).resource_spans:
        service = {pair.key: pair.value for pair in group.resource.attributes}["service.name"]
        for span in (span for scoped in group.scope_spans for span in scoped.spans):
            attributes = {pair.key: pair.value for pair in span.attributes}
            if output := attributes.get("gen_ai.output.messages"):
                event = {
                    "id": span.span_id.hex(),
                    "service": service.string_value,
                    "model": attributes["gen_ai.response.model"].string_value,
                    "output": said(msgspec.json.decode(output.string_value)[0]["parts"][0]),
                }
                yield msgspec.json.encode(score(event))


work = {"copy": lambda value: [value], "otlp": scores_of_spans}.get(sys.argv[-1], scores_of_event)


async def publish(producer, records, partition):
    batch, deliveries = producer.create_batch(), []
    for record in records:
        for value in work(record.value):
            while batch.append(key=record.key, value=value, timestamp=None) is None:
                deliveries.append(await producer.send_batch(batch, OUTPUT, partition=partition))
                batch = producer.create_batch()
    return [*deliveries, await producer.send_batch(batch, OUTPUT, partition=partition)]


async def main():
    reading = {"group_id": GROUP, "enable_auto_commit": False, "auto_offset_reset": "earliest"}
    writing = {"enable_idempotence": True, "max_batch_size": 512 * 1024}
    async with (
        AIOKafkaConsumer(INPUT, bootstrap_servers=BROKER, **reading) as consumer,
        AIOKafkaProducer(bootstrap_servers=BROKER, **writing) as producer,
    ):
        while True:
            if fetched := await consumer.getmany(timeout_ms=500, max_records=1000):
                deliveries = []
                for source, records in fetched.items():
                    deliveries += await publish(producer, records, source.partition)
                await asyncio.gather(*deliveries)
                await consumer.commit()


asyncio.run(main())
