"""Seeded properties of offset tracking: the real member, window and ledger on a made-up Kafka."""

import asyncio
import contextlib
import random
from unittest.mock import Mock

import pytest
from aiokafka import TopicPartition
from aiokafka.errors import CommitFailedError

from evalstream.worker.kafka.records import Bookmark, Incoming, Message
from evalstream.worker.runtime import until_first_ends
from evalstream.worker.scoring.result import Result
from evalstream.worker.stream import member as member_module
from evalstream.worker.stream.member import Member
from evalstream.worker.stream.pipeline import Pipeline

PARTITIONS = [TopicPartition("in", number) for number in range(3)]
END = 80


def observations_in(position):
    return [f"{position}#{n}" for n in range(random.Random(position).choice([0, 1, 1, 1, 2, 11]))]


class World:
    """Consumer, scorers and publisher in one. It checks every commit as it comes."""

    size = 2
    batch_records = 7
    batch_bytes = 2**20
    sizes_by_observations = True

    def __init__(self, seed, *, hostile):
        self.random = random.Random(seed)
        self.hostile = hostile
        # The other offsets are transaction markers, aborted or compacted away.
        self.log = {p: {n for n in range(END) if self.random.random() < 0.7} for p in PARTITIONS}
        self.committed = dict.fromkeys(PARTITIONS, 0)
        self.notes = dict.fromkeys(PARTITIONS, "")
        self.published = []
        self.positions = {}
        self.rebalancing = True
        self.broken_promises = []

    def records_before(self, partition, end):
        """Their observations."""
        positions = (f"in/{partition.partition}/{n}" for n in self.log[partition] if n < end)
        return {name for position in positions for name in observations_in(position)}

    async def dawdle(self, most=10):
        for _ in range(self.random.randrange(most)):
            await asyncio.sleep(0)

    @property
    def has_generation(self):
        """A member without one gives up what is in flight."""
        return not self.hostile or self.random.random() < 0.5

    def assignment(self):
        return frozenset(self.positions)

    async def fetch(self, most, _bytes, _on_missed):
        await self.dawdle()
        if self.rebalancing or not self.positions:
            return [], {}
        partition = self.random.choice(list(self.positions))
        start = self.positions[partition]
        end = self.positions[partition] = min(END, start + self.random.randrange(most))
        offsets = sorted(self.log[partition].intersection(range(start, end)))
        records = [Incoming(*partition, n, value=b"") for n in offsets]
        return records, dict(self.positions)

    def batch_observations(self):
        return self.random.randint(1, 9)

    async def count(self, records):
        await self.dawdle()
        return [len(observations_in(record.position)) for record in records]

    async def score(self, records, cut):
        await self.dawdle(60)  # so later batches often finish first
        names = [observations_in(record.position) for record in records]
        names[-1] = names[-1][: cut.stop]
        names[0] = names[0][cut.start :]
        return [Result([[Message("out", None, name.encode()) for its in names for name in its]])]

    async def bookmarks(self, partitions):
        await self.dawdle()
        found = {p: Bookmark.from_commit(self.committed[p], self.notes[p]) for p in partitions}
        return {partition: bookmark for partition, bookmark in found.items() if bookmark}

    async def publish(self, messages):
        for message in messages:
            await self.dawdle(4)
            self.published.append(message.value.decode())

    async def committed_offsets(self, _partitions):
        await self.dawdle()
        return dict(self.committed)

    async def commit(self, offsets):
        await self.dawdle()
        if self.hostile and self.random.random() < 0.2:
            raise CommitFailedError
        for partition, (offset, note) in offsets.items():
            promises = {
                "owned": partition in self.positions,
                "not backwards": offset >= self.committed[partition],
                "all published": self.records_before(partition, offset) <= set(self.published),
            }
            self.broken_promises += [name for name, kept in promises.items() if not kept]
            self.committed[partition], self.notes[partition] = offset, note

    async def rebalance_until_done(self, member):
        while any(offset < END for offset in self.committed.values()):
            owned = self.random.sample(PARTITIONS, self.random.randint(0, 3))
            self.positions = {partition: self.committed[partition] for partition in owned}
            self.rebalancing = False
            await self.dawdle()
            await member.on_partitions_assigned(owned)
            await self.dawdle(300)
            self.rebalancing = True
            await member.on_partitions_revoked(owned)
            await self.dawdle()


def run(world, monkeypatch):
    monkeypatch.setattr(member_module, "COMMIT_EVERY_SECONDS", 0)
    monkeypatch.setattr(member_module, "LINGER_SECONDS", 0)
    monkeypatch.setattr(member_module, "log", Mock())
    monkeypatch.setattr("evalstream.worker.stream.window.log", Mock())

    async def main():
        member = Member(world, Pipeline([], world, world, Mock(), Mock()))
        try:
            await until_first_ends(
                world.rebalance_until_done(member), member.read(), member.commit_regularly()
            )
        finally:
            await member.hand_over()

    asyncio.run(main())


def everything(world):
    return sorted(name for p in PARTITIONS for name in world.records_before(p, END))


@pytest.mark.parametrize("seed", range(15))
def test_orderly_rebalances_publish_everything_exactly_once(seed, monkeypatch):
    run(world := World(seed, hostile=False), monkeypatch)
    assert not world.broken_promises
    assert sorted(world.published) == everything(world)


@pytest.mark.parametrize("seed", range(15))
def test_failed_commits_and_abandoned_batches_lose_nothing(seed, monkeypatch):
    run(world := World(seed, hostile=True), monkeypatch)
    assert not world.broken_promises
    assert sorted(set(world.published)) == everything(world)


@pytest.mark.parametrize("seed", range(15))
def test_nothing_is_committed_past_a_batch_that_raised(seed, monkeypatch):
    world = World(seed, hostile=False)
    score, doomed = world.score, world.random.choice(everything(world))

    async def score_or_raise(records, cut):
        if any(doomed in observations_in(record.position) for record in records):
            raise LookupError
        return await score(records, cut)

    world.score = score_or_raise
    with contextlib.suppress(LookupError):
        run(world, monkeypatch)
    assert not world.broken_promises
    assert doomed not in world.published
