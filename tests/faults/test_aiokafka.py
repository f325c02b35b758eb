"""The answers to aiokafka's traps that no fault on a real broker shows by itself."""

import asyncio
import random
from unittest.mock import Mock

import pytest
from aiokafka import TopicPartition, conn
from aiokafka.consumer import group_coordinator
from aiokafka.errors import RecordTooLargeError
from aiokafka.protocol.commit import OffsetFetchRequest

from evalstream.worker.kafka import clients, publisher
from evalstream.worker.kafka.cluster import Kafka
from evalstream.worker.kafka.patches import apply_patches
from evalstream.worker.kafka.records import Message
from evalstream.worker.stream import member
from tests.kafka.broker import Broker, free_port
from tests.kafka.client import Client
from tests.kafka.proxy import Proxy


def test_a_hand_over_ends_before_the_rebalance_and_that_before_its_request():
    hand_over = clients.DRAIN_SECONDS + 2 * member.COMMIT_SECONDS
    assert hand_over < clients.REBALANCE_SECONDS < clients.REQUEST_SECONDS


def test_clients_have_none_of_the_defaults_that_lose_records(kafka):
    async def look():
        config = Kafka([kafka.address])
        async with clients.open_producer(config) as producer:
            assert producer._sender._acks == -1
            assert producer._txn_manager.has_pid()
        async with clients.open_consumer(config, in_group=True) as consumer:
            assert not consumer._enable_auto_commit
            assert len(consumer._partition_assignment_strategy) == 1
            # So it matters neither how long polls are apart nor that a cancelled one counts on.
            assert consumer._max_poll_interval_ms > 7 * 86_400_000

    asyncio.run(look())


def test_a_record_that_aiokafka_skips_before_raising_is_not_passed(deployment, kafka):
    partition = TopicPartition(deployment.input, 0)

    async def skip():
        async with clients.open_consumer(Kafka([kafka.address]), in_group=False) as consumer:
            consumer.assign([partition])
            consumer.seek(partition, 1)
            consumer._fetcher._set_error(partition, RecordTooLargeError())
            assert consumer.known_positions() == {partition: 1}
            assert consumer.positions() == {}

    asyncio.run(skip())


def test_a_coordinator_that_is_still_loading_is_not_taken_for_an_empty_one(
    deployment, kafka, monkeypatch
):
    partition = TopicPartition(deployment.input, 0)
    loading = (14).to_bytes(2)

    def still_loading(version, answer):
        """As a broker says it: for the whole group from version 2, and for the partition before."""
        if version >= 2:
            return answer[: 8 if version >= 3 else 4] + bytes(4) + loading
        return answer[:-12] + b"\xff" * 8 + bytes(2) + loading

    async def ask(proxy):
        config = Kafka([proxy.address], deployment.group)
        async with clients.open_consumer(config, in_group=True) as consumer:
            consumer.assign([partition])
            await consumer.commit({partition: 7})
        async with clients.open_consumer(config, in_group=True) as consumer:
            proxy.alter_once(OffsetFetchRequest.API_KEY, still_loading)
            patched = await consumer.committed_offsets([partition])
            assert proxy.has_replaced
            monkeypatch.setattr(group_coordinator, "OffsetFetchRequest", OffsetFetchRequest)
            proxy.alter_once(OffsetFetchRequest.API_KEY, still_loading)
            return patched, await consumer.committed_offsets([partition])

    with Proxy(kafka.address) as proxy:
        assert asyncio.run(ask(proxy)) == ({partition: 7}, {})


@pytest.mark.parametrize("seed", range(20))
def test_responses_come_whole_however_they_are_cut_and_never_lie_in_one_growing_buffer(seed):
    apply_patches()
    pick = random.Random(seed)
    responses = [pick.randbytes(pick.choice([0, 4, 5, 300_000])) for _ in range(12)]

    async def receive():
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        protocol = conn.AIOKafkaProtocol(loop.create_future(), reader, loop=loop)

        async def read_all():
            return [await reader.readexactly(len(each)) for each in responses]

        reading, rest = asyncio.create_task(read_all()), b"".join(responses) + b"more"
        while rest:
            size = pick.choice([1, 4, 7, 100_000, 400_000])
            protocol.data_received(rest[:size])
            rest = rest[size:]
            if pick.random() < 0.7:
                await asyncio.sleep(0)
            assert len(reader._buffer) < 20
        assert await asyncio.wait_for(reading, 30) == responses
        protocol.eof_received()
        with pytest.raises(asyncio.IncompleteReadError):
            await reader.readexactly(5)

    asyncio.run(receive())


def test_a_producer_that_was_idle_while_its_broker_moved_is_replaced_before_it_fails(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(publisher, "OUT_OF_TOUCH_SECONDS", 1)
    broker, metrics = Broker(tmp_path).start(), Mock()
    old, new = broker.address, f"127.0.0.1:{free_port()}"

    def move():
        broker.kill()
        broker.address = new
        broker.settings["listeners"] = broker.settings["listeners"].replace(old, new)
        broker.start()
        return Client(new).records("scores")

    async def publish_twice():
        async with publisher.Publisher(Kafka([old, new]), metrics) as publishing:
            await publishing.publish([Message("scores", None, b"before")])
            await asyncio.to_thread(move)
            await publishing.publish([Message("scores", None, b"after")])

    try:
        Client(old).create("scores", 1)
        asyncio.run(publish_twice())
        assert [each.value() for each in Client(new).records("scores")] == [b"before", b"after"]
    finally:
        broker.kill()
    metrics.publish_failed.assert_not_called()
