"""Gets the records out of fetched batches: within a bound, and past those that are damaged."""

import mmap
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any, ClassVar

import cramjam
import structlog
from aiokafka import TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.errors import CorruptRecordException
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.default_records import DefaultRecord, DefaultRecordBatch
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.record.util import decode_varint_py
from fastcrc.crc32 import iscsi

from evalstream.worker.errors import FatalError
from evalstream.worker.kafka.records import Incoming

MAX_UNPACKED_BYTES = 64 * 2**20
FETCH_ATTEMPTS = 3
# Why an offset can be without its record, and what its dead letter says.
EXPLANATIONS = {
    "corrupt_batch": "its Kafka batch cannot be unpacked",
    "batch_too_large": f"its Kafka batch unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB",
}

_HEADER_OVERHEAD = 100
_COPIED_BYTES = 2**20
_XERIAL_MAGIC, _XERIAL_HEADER_BYTES = b"\x82SNAPPY\0", 16
# How cramjam says that its output is full: for the streams, and for snappy.
_NO_ROOM = ("failed to write whole buffer", "is smaller than required")
# Places in a batch's header.
_LENGTH_AT, _AFTER_LENGTH, _MAGIC_AT, _CHECKED_AT, _COUNT_AT, _RECORDS_AT = 8, 12, 16, 21, 57, 61

log = structlog.get_logger()


class _Room:
    """A fixed buffer to unpack into, so that nothing rests on the size that a frame claims."""

    def __init__(self) -> None:
        self._spare: memoryview | None = None

    def unpack(self, into: Callable[[Any, Any], int], packed: bytes | memoryview) -> memoryview:
        # Only the pages that are written take memory. Mapping them anew would slow small batches.
        buffer, self._spare = self._spare or memoryview(mmap.mmap(-1, MAX_UNPACKED_BYTES)), None
        size = into(packed, buffer)
        if size > _COPIED_BYTES:
            return buffer[:size]
        self._spare = buffer
        return memoryview(bytes(buffer[:size]))


def _snappy_into(packed: bytes | memoryview, buffer: memoryview) -> int:
    """librdkafka writes one raw block, and Java several, each behind its length."""
    packed = memoryview(packed)
    if packed[: len(_XERIAL_MAGIC)] != _XERIAL_MAGIC:
        return cramjam.snappy.decompress_raw_into(packed, buffer)
    size, rest = 0, packed[_XERIAL_HEADER_BYTES:]
    while rest:
        end = 4 + int.from_bytes(rest[:4])
        size += cramjam.snappy.decompress_raw_into(rest[4:end], buffer[size:])
        rest = rest[end:]
    return size


_room = _Room()
# In the order of their numbers in a batch's attributes, from 1.
CODECS = {
    "gzip": partial(_room.unpack, cramjam.gzip.decompress_into),
    "snappy": partial(_room.unpack, _snappy_into),
    "lz4": partial(_room.unpack, cramjam.lz4.decompress_into),
    "zstd": partial(_room.unpack, cramjam.zstd.decompress_into),
}


class FetchedBatches:
    """aiokafka's `MemoryRecords`, but it gives only batches whose checksum is right."""

    def __init__(self, data: bytes) -> None:
        batches = MemoryRecords(data)
        self.has_next, self._next_batch = batches.has_next, batches.next_batch
        self.size_in_bytes = batches.size_in_bytes
        self._rest = memoryview(data)
        self.latest = self._rest[:0]  # the bytes of the batch that was last asked for

    def next_batch(self) -> Any:
        end = _AFTER_LENGTH + int.from_bytes(self._rest[_LENGTH_AT:_AFTER_LENGTH])
        data, self._rest = self._rest[:end], self._rest[end:]
        self.latest, batch = data, self._next_batch()
        is_current = isinstance(batch, DefaultRecordBatch)
        # aiokafka's own CRC-32C takes twelve times as long.
        if not (iscsi(data[_CHECKED_AT:]) == batch.crc if is_current else batch.validate_crc()):
            raise CorruptRecordException
        return batch


class PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    """What one fetch brought for one partition."""

    next_fetch_offset: int
    # By partition, over all fetches: the offset of the last batch that failed, and how often.
    _failures: ClassVar[dict[TopicPartition, tuple[int, int]]] = {}

    def _unpack_records(self) -> Iterator[Incoming]:
        self._check_crcs = False  # `FetchedBatches` does
        while True:
            try:
                yield from super()._unpack_records()
                return
            except MemoryError:
                where = "/".join(map(str, (*self._tp, self.next_fetch_offset)))
                raise FatalError(
                    f"the batch at {where} does not fit in memory; raise the limit"
                ) from None
            except Exception as error:  # a wrong checksum, or any codec's error
                has_odd_names = isinstance(error, UnicodeDecodeError)
                too_large = any(words in str(error) for words in _NO_ROOM)
            batch = self._records.latest
            if has_odd_names and (yield from self._with_escaped_names(batch)):
                continue
            if too_large or self._has_failed_enough(batch):
                yield from self._give_up(batch, "batch_too_large" if too_large else "corrupt_batch")
            return  # the next fetch starts where this one ends

    def _consumer_record(self, tp: TopicPartition, record: Any) -> Incoming:
        key, value, headers, at = record.key, record.value, record.headers, record.timestamp
        size = len(value or b"") + len(key or b"")
        for name, content in headers:
            size += _HEADER_OVERHEAD + len(name) + len(content or b"")
        at = -1 if at is None else at
        return Incoming(tp[0], tp[1], record.offset, at, key, value, headers, size)

    def _contains_abort_marker(self, batch: Any) -> bool:
        marker = next(batch, None)
        return marker is not None and bool(ControlRecord.parse(marker.key) == ABORT_MARKER)

    def _with_escaped_names(self, data: memoryview) -> Generator[Incoming, None, bool]:
        """Gives whether the batch was sound apart from its names."""
        batch = DefaultRecordBatch(data)
        try:
            for record in _parse_records(batch, data):
                if record.offset >= self.next_fetch_offset:
                    self.next_fetch_offset = record.offset + 1
                    yield self._consumer_record(self._tp, record)
        except (IndexError, ValueError):
            return False
        self.next_fetch_offset = batch.next_offset
        return True

    def _has_failed_enough(self, data: memoryview) -> bool:
        """Until it has, the damage may have been done on the way."""
        offset = int.from_bytes(data[:_LENGTH_AT])
        last, times = self._failures.get(self._tp, (offset, 0))
        times = times + 1 if last == offset else 1
        self._failures[self._tp] = offset, times
        if times < FETCH_ATTEMPTS:
            where = {"topic": self._tp.topic, "partition": self._tp.partition}
            log.warning("a batch is damaged; fetching it again", offset=offset, **where)
        return times >= FETCH_ATTEMPTS

    def _give_up(self, data: memoryview, reason: str) -> Iterator[Incoming]:
        """All offsets of the batch, or only the next where its header cannot be believed."""
        start, batch = self.next_fetch_offset, _header_of(data)
        end = start + 1
        if batch and batch.base_offset <= start:
            agrees = batch.base_offset + _count_of(data) == batch.next_offset
            end = max(end, batch.next_offset) if agrees or batch.validate_crc() else end
        for offset in range(start, end):
            self.next_fetch_offset = offset + 1
            yield Incoming(self._tp.topic, self._tp.partition, offset, unreadable=reason)


def _header_of(data: memoryview) -> Any:
    """None for what is no batch of today's format."""
    return DefaultRecordBatch(data) if len(data) >= _RECORDS_AT and data[_MAGIC_AT] == 2 else None


def _count_of(data: memoryview) -> int:
    return int.from_bytes(data[_COUNT_AT:_RECORDS_AT])


def _parse_records(batch: Any, data: memoryview) -> Iterator[DefaultRecord]:
    """Slower than aiokafka. In a header's name, a byte that is not UTF-8 becomes `\\xff`."""
    body, at = data[_RECORDS_AT:], 0
    if batch.compression_type:
        body = list(CODECS.values())[batch.compression_type - 1](body)

    def number() -> int:
        nonlocal at
        value, at = decode_varint_py(body, at)
        return int(value)

    def field() -> bytes | None:
        nonlocal at
        if (size := number()) < 0:
            return None
        at += size
        return bytes(body[at - size : at])

    def name() -> str:
        return (field() or b"").decode(errors="backslashreplace")

    for _ in range(_count_of(data)):
        end = number() + at
        _attributes, delay, step, key, value = number(), number(), number(), field(), field()
        headers = [(name(), field()) for _ in range(number())]
        if not at == end <= len(body):
            raise ValueError("the record's length is wrong")
        made_at = batch.max_timestamp if batch.timestamp_type else batch.first_timestamp + delay
        yield DefaultRecord(batch.base_offset + step, made_at, 0, key, value, headers)
