"""Corrects what cannot be mended in aiokafka 0.15.0 from outside.

Each patch says what aiokafka does without it, and has a test that fails then.
"""

import sys

from aiokafka import conn
from aiokafka.consumer import consumer, fetcher, group_coordinator
from aiokafka.protocol import commit
from aiokafka.record.default_records import DefaultRecordBatch
from aiokafka.record.legacy_records import LegacyRecordBatch

from evalstream.worker.kafka import read_ahead, responses, unpacking


def apply_patches() -> None:
    """They hold for the whole process, so only opening a consumer calls this."""
    _read_past_bad_batches()
    _bound_unpacking()
    _bound_read_ahead()
    _notice_coordinator_errors()
    _read_responses_in_pieces()


def _read_past_bad_batches() -> None:
    """aiokafka raises, and again at every fetch, at a batch that it cannot read.

    That is one that is damaged, one with a header name that is not UTF-8, and a transaction marker
    that compaction has emptied. Its type of record also takes several times as long to make.
    """
    fetcher.MemoryRecords = unpacking.FetchedBatches
    fetcher.PartitionRecords = unpacking.PartitionRecords


def _bound_unpacking() -> None:
    """aiokafka unpacks a batch whole, however large it turns out to be."""
    for batch_type in (DefaultRecordBatch, LegacyRecordBatch):
        for codec, unpack in unpacking.CODECS.items():
            setattr(sys.modules[batch_type.__module__], f"{codec}_decode", unpack)


def _bound_read_ahead() -> None:
    """aiokafka holds a fetch for each partition, and reads each to its end before the next."""
    consumer.Fetcher = read_ahead.Fetcher


def _notice_coordinator_errors() -> None:
    """From version 2, "not the coordinator" and "still loading" are where aiokafka does not look.

    It then reports that nothing was ever committed, and the group would start over.
    """
    group_coordinator.OffsetFetchRequest = _OffsetFetchRequest


class _OffsetFetchRequest(commit.OffsetFetchRequest):  # type: ignore[misc]
    pass


_OffsetFetchRequest._CLASSES = (commit.OffsetFetchRequest_v1,)


def _read_responses_in_pieces() -> None:
    """aiokafka copies a response several times on its way, and stops the socket at every 128 KiB.

    With long conversations in the records, that is a third of this process's work.
    """
    conn.AIOKafkaProtocol = responses.Protocol
