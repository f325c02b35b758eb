"""Searches the score topic or the dead letters, and fetches the record behind each hit."""

import heapq
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

import msgspec

from evalstream.evaluators.observation import Observation
from evalstream.evaluators.scorecard import Scorecard
from evalstream.worker.commands.inspect.query import Filter, Query
from evalstream.worker.config.load import Setup
from evalstream.worker.errors import FatalError
from evalstream.worker.formats.loose import parse_time
from evalstream.worker.formats.readers import decode
from evalstream.worker.kafka.lookup import Lookup, Ranges
from evalstream.worker.kafka.records import Incoming, Partition
from evalstream.worker.outputs.dead_letters import facts_of
from evalstream.worker.outputs.otlp_reader import is_otlp, read_event
from evalstream.worker.scoring.events import EventMaker, ScoreEvent
from evalstream.worker.scoring.result import for_scorer

# Why a hit can be without its observation.
MISSING = {
    "no_source": "the score event does not say where its record lies, as in the first release",
    "in_a_file": "it was scored from a file, not from a topic",
    "no_topic": "its topic or partition no longer exists, or an ACL hides it",
    "deleted": "retention has taken the record",
    "replaced": "the record at that offset is no longer the one that was scored",
    "unreadable": "the record at that offset cannot be read with this config's input settings",
}

_MOST_NAMES = 1000

_decode_event = msgspec.json.Decoder(ScoreEvent).decode
_identity = attrgetter("observation_id", "trace_id", "service", "model")


@dataclass(slots=True)
class Hit:
    event: ScoreEvent
    at_ms: int  # when it was scored
    observation: Observation | None = None
    missing: str | None = None  # a key of MISSING


@dataclass(slots=True)
class Letter:
    facts: dict[str, str]  # the worker's headers, without their prefix
    at_ms: int
    body: bytes


@dataclass
class Seen:
    """What a search came across, so that finding nothing can be told from searching nothing."""

    total: int = 0  # the offsets to read
    read: int = 0
    searched: int = 0  # this pipeline's, of the period
    foreign: int = 0  # records that are no score events, or no dead letters
    other_pipelines: Counter[str] = field(default_factory=Counter)
    scores: set[str] = field(default_factory=set)
    evaluators: set[str] = field(default_factory=set)
    labels: set[str] = field(default_factory=set)
    services: set[str | None] = field(default_factory=set)
    undecided: Counter[str] = field(default_factory=Counter)  # by why the source is missing
    reaches_deleted: bool = False  # whether the period may begin before the oldest record

    def add(self, event: ScoreEvent) -> None:
        if len(self.scores) < _MOST_NAMES:
            for score in event.scores:
                self.scores.add(score.name)
                self.evaluators.add(score.evaluator)
        if len(self.services) < _MOST_NAMES:
            self.services.add(event.service)
        self.evaluators.update(event.skipped, event.errors)
        self.labels.update(event.labels)


class Search:
    def __init__(self, setup: Setup, query: Query, on_progress: Callable[[Seen], None]) -> None:
        config = self._config = setup.config
        self._query = query
        self._schemas = setup.schemas()
        self._period_ms = query.milliseconds()
        self._on_progress = on_progress
        self._makers = {
            chain.name: (
                EventMaker(config.kafka.group_id, chain, {}),
                [s.author for s in chain.steps],
            )
            for chain in setup.chains.all
        }
        self._default_maker = self._makers[setup.chains.default.name]
        self._kept: Ranges = {}
        self.topic = config.output.dead_letter_topic if query.dead_letters else config.output.topic
        self.filter = Filter(query, config.input.scores)
        self.seen = Seen()

    async def hits(self, lookup: Lookup) -> AsyncIterator[Hit]:
        """The newest first, without the copies that a crash leaves."""
        shown: set[str] = set()
        async for found in lookup.newest_first(await self._ranges(lookup), self._hit):
            fresh = [hit for hit in found if hit.event.id not in shown]
            for hit in await self._completed(lookup, fresh, self._query.limit - len(shown)):
                shown.add(hit.event.id)
                yield hit
            if len(shown) == self._query.limit:
                return

    async def letters(self, lookup: Lookup) -> AsyncIterator[Letter]:
        room = self._query.limit
        async for found in lookup.newest_first(await self._ranges(lookup), self._letter):
            for letter in found[:room]:
                yield letter
            if (room := room - len(found)) <= 0:
                return

    async def _ranges(self, lookup: Lookup) -> Ranges:
        if not (kept := await lookup.kept(self.topic)):
            raise FatalError(f"the topic {self.topic} does not exist, or an ACL hides it")
        ranges = await lookup.since(kept, self._period_ms.start) if self._query.since else kept
        self.seen.total = sum(map(len, ranges.values()))
        self.seen.reaches_deleted = any(
            its.start and (not its or ranges.get(partition) == its)
            for partition, its in kept.items()
        )
        return ranges

    def _hit(self, record: Incoming) -> Hit | None:
        if not self._is_in_period(record):
            return None
        value = record.value or b""
        try:
            event = read_event(value) if is_otlp(value) else _decode_event(value)
        except (ValueError, OverflowError, RecursionError):
            self.seen.foreign += 1
            return None
        if not (event and self._is_ours(event.pipeline)):
            return None
        self.seen.add(event)
        return Hit(event, record.timestamp) if self.filter.admits(event) else None

    def _letter(self, record: Incoming) -> Letter | None:
        if not self._is_in_period(record):
            return None
        facts = facts_of(record)
        if not {"pipeline", "reason"} <= facts.keys():
            self.seen.foreign += 1
            return None
        body, wanted = record.value or b"", (self._query.id or "").encode(errors="replace")
        if self._is_ours(facts["pipeline"]) and (wanted in body or wanted == record.key):
            return Letter(facts, record.timestamp, body)
        return None

    def _is_in_period(self, record: Incoming) -> bool:
        self.seen.read += 1
        if not self.seen.read % 1000:
            self._on_progress(self.seen)
        return record.timestamp in self._period_ms

    def _is_ours(self, pipeline: str) -> bool:
        if pipeline == self._config.kafka.group_id:
            self.seen.searched += 1
            return True
        self.seen.other_pipelines[pipeline] += 1
        return False

    async def _completed(self, lookup: Lookup, candidates: list[Hit], room: int) -> list[Hit]:
        """The first of them that are hits, each with its observation or the reason for none."""
        if not self.filter.needs_source:
            candidates = list(_without_copies(candidates))[:room]
        best: list[tuple[int, Hit]] = []  # a heap; an observation can be large, so few are held
        taken: set[str] = set()
        async for rank, hit in self._with_sources(lookup, candidates):
            if hit.missing and self.filter.needs_source:
                self.seen.undecided[hit.missing] += 1
            elif hit.event.id not in taken and (
                not hit.observation or self.filter.confirms(hit.event, hit.observation)
            ):
                taken.add(hit.event.id)
                (heapq.heappush if len(best) < room else heapq.heappushpop)(best, (-rank, hit))
        return [hit for _, hit in sorted(best, reverse=True)]

    async def _with_sources(
        self, lookup: Lookup, hits: list[Hit]
    ) -> AsyncIterator[tuple[int, Hit]]:
        """Each with its place in the list. A record that several share is fetched once."""
        waiting: dict[Partition, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for rank, hit in enumerate(hits):
            place = await self._place_of(lookup, hit.event)
            if isinstance(place, str):
                yield rank, Hit(hit.event, hit.at_ms, missing=place)
            else:
                waiting[place[0]][place[1]].append(rank)
        async for records in lookup.read({p: sorted(its) for p, its in waiting.items()}):
            if self._schemas:
                await self._schemas.attach(records)
            for record in records:
                observations = self._observations_in(record)
                for rank in waiting[record.topic, record.partition].pop(record.offset, ()):
                    yield rank, self._joined(hits[rank], observations)
        for ranks in (ranks for its in waiting.values() for ranks in its.values()):
            for rank in ranks:  # compaction leaves gaps
                yield rank, Hit(hits[rank].event, hits[rank].at_ms, missing="deleted")

    async def _place_of(self, lookup: Lookup, event: ScoreEvent) -> tuple[Partition, int] | str:
        """Where its record is, or why it is not there."""
        if not (source := event.source):
            return "no_source"
        if source.topic is None or source.partition is None or source.offset is None:
            return "in_a_file"
        partition = source.topic, source.partition
        if (source.topic, 0) not in self._kept:
            self._kept |= await lookup.kept(source.topic)
        if (kept := self._kept.get(partition)) is None:
            return "no_topic"
        if source.offset not in kept:
            return "deleted" if source.offset < kept.start else "replaced"
        return partition, source.offset

    def _observations_in(self, incoming: Incoming) -> list[Observation] | None:
        (record,) = for_scorer([incoming])
        try:
            return decode(record, self._config.input).observations
        except Exception:  # as in the worker, a decoder's bug costs one record
            return None

    def _joined(self, hit: Hit, observations: list[Observation] | None) -> Hit:
        event = hit.event
        if observations is None:
            return Hit(event, hit.at_ms, missing="unreadable")
        index = event.source.index if event.source else -1
        if 0 <= index < len(observations) and self._was_scored(observations[index], event):
            return Hit(event, hit.at_ms, observations[index])
        return Hit(event, hit.at_ms, missing="replaced")

    def _was_scored(self, observation: Observation, event: ScoreEvent) -> bool:
        """A topic that is made anew uses the same offsets again."""
        assert event.source
        maker, its_authors = self._makers.get(event.chain, self._default_maker)
        again = maker(Scorecard(observation), event.source)
        authors = dict.fromkeys((score.evaluator, score.version) for score in event.scores)
        # The id covers the answer itself, but only the same evaluators give the same id.
        if list(authors) == its_authors and not (event.skipped or event.errors or event.group):
            return again.id == event.id
        then = parse_time(event.timestamp)  # OTLP keeps the moment, if any, but not its spelling
        is_same = _identity(again.shortened("")) == _identity(event.shortened(""))
        return is_same and then in (None, parse_time(again.timestamp))


def _without_copies(hits: list[Hit]) -> Iterator[Hit]:
    ids = set()
    for hit in hits:
        if hit.event.id not in ids:
            ids.add(hit.event.id)
            yield hit
