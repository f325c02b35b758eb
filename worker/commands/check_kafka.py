"""`evalstream check --connect`: tries the broker and the topics, and changes nothing there."""

import asyncio

from evalstream.worker.commands.forward import topics_of
from evalstream.worker.config.model import Config
from evalstream.worker.errors import FatalError
from evalstream.worker.kafka.causes import KAFKA_ERRORS, unreachable
from evalstream.worker.kafka.clients import CONNECT_SECONDS, open_consumer
from evalstream.worker.kafka.topics import require_topics


async def check_kafka(config: Config) -> None:
    """Raises FatalError."""
    needed = config.topics
    if config.forward:
        needed.outputs |= topics_of(config, config.forward).outputs
    try:
        topics = await require_topics(config.kafka, needed, dry_run=True)
        async with (
            open_consumer(config.kafka, in_group=True) as consumer,
            asyncio.timeout(CONNECT_SECONDS),
        ):
            await consumer.committed(topics.partitions_of(config.input.topics)[0])
    except KAFKA_ERRORS as error:
        raise FatalError(unreachable(config.kafka, error)) from None
    for name in [*config.input.topics, *needed.outputs]:
        partitions = topics.partitions.get(name)
        print(f"topic {name}: {f'{partitions} partitions' if partitions else 'will be created'}")
