"""What a format is, what goes into one, and what comes out."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from evalstream.evaluators.observation import Observation
from evalstream.evaluators.text import jsontext
from evalstream.evaluators.text.jsontext import Json
from evalstream.worker.formats.reasons import FAILED_CALL, NOTHING_TO_SCORE

# The most that `input.max_record_mib` can allow.
MAX_RECORD_BYTES = 30 * 2**20

# From a key of the observation event to the dotted path of its value in a record.
Fields = dict[str, str]

_decode_strictly = msgspec.json.Decoder().decode

Headers = list[tuple[str, bytes | None]]
SchemaKind = Literal[
    "avro", "protobuf", "json_schema", "schema_not_found", "bad_schema", "encrypted"
]


class Schema:
    """What a registry said of an id. It is no struct, so that a batch can send it only once."""

    def __init__(self, kind: SchemaKind, definition: bytes = b"", encrypts: bool = False) -> None:
        self.kind = kind
        # With all that it refers to. For the last three kinds, the dead letter's explanation.
        self.definition = definition
        self.encrypts = encrypts  # whether it has a rule that encrypts fields


class Record(msgspec.Struct, array_like=True, gc=False, omit_defaults=True):
    value: bytes | None  # None is a tombstone
    position: str  # `topic/partition/offset`, or `file:line`
    timestamp_ms: int | None = None
    headers: Headers | None = None  # only those that name a schema
    schema: Schema | None = None  # fetched before the core sees the record
    is_group: bool = False  # its value is then calls that were gathered, and no input


@dataclass(slots=True)
class Decoded:
    format: str
    observations: list[Observation] = field(default_factory=list)
    # One reason for each part of the record that holds nothing to score.
    passed_over: list[str] = field(default_factory=list)
    # The model calls among those parts. Of a twin reason, another record may have the answer.
    unscored: list[tuple[str | None, str]] = field(default_factory=list)  # service and reason
    # The service, trace id and twin reason of each such span, and with None, of each scored one.
    traced: list[tuple[str | None, str | None, str | None]] = field(default_factory=list)
    # The service of each call that was scored, though its span had dropped attributes.
    at_attribute_limit: list[str | None] = field(default_factory=list)
    # The calls that failed or went unscored: the reason, their place, and what is known of them.
    missed: list[tuple[str, Record, Callable[[], Json]]] = field(default_factory=list)

    def miss(self, reason: str, place: Record, outline: Callable[[], Json]) -> None:
        if reason == FAILED_CALL or reason not in NOTHING_TO_SCORE:
            self.missed.append((reason, place, outline))

    def add(self, outcome: Observation | str, service: str | None = None) -> None:
        if isinstance(outcome, str):
            self.passed_over.append(outcome)
            if outcome not in NOTHING_TO_SCORE:
                self.unscored.append((service, outcome))
        else:
            self.observations.append(outcome)


class Unreadable(Exception):
    """The record becomes a dead letter. Neither field may quote it."""

    def __init__(self, reason: str, explanation: str) -> None:
        super().__init__(explanation)
        self.reason = reason  # a metric label
        self.explanation = explanation


class OtherFormat(Unreadable):
    """From a format that can tell its records only by reading them. The next one is tried."""


@dataclass(frozen=True, slots=True)
class Format:
    recognises: Callable[[Json, Fields], bool]
    read: Callable[[Json, Record, Fields], Decoded]  # raises Unreadable
    # For a format that reads a record's bytes itself. None leaves them to be parsed as JSON.
    read_bytes: Callable[[bytes, Record], Decoded | None] | None = None
    # It limits the depth of each part on its own, so that one part cannot cost the record.
    limits_depth: bool = False
    # What to do about each of its reasons that leaves a model call unscored.
    advice: dict[str, str] = field(default_factory=dict)
    # Those of them whose call may well be scored from another record.
    twins: tuple[str, ...] = ()


def parse_json(value: bytes) -> Any:
    try:
        return _parse(value)
    except RecursionError:
        raise _too_deep() from None


def as_object(parsed: Any) -> dict[str, Any]:
    if jsontext.too_deep(parsed):
        raise _too_deep()
    if not isinstance(parsed, dict):
        raise Unreadable("not_an_object", "JSON, but not an object")
    return parsed


def _too_deep() -> Unreadable:
    return Unreadable("too_deep", f"nested deeper than {jsontext.MAX_DEPTH} levels")


def _parse(value: bytes) -> Any:
    try:
        return _decode_strictly(value)
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass  # the slower parser also takes a BOM, NaN and half an emoji
    try:
        return jsontext.parse(value.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Unreadable("not_utf8", f"not UTF-8 at byte {error.start + 1}") from None
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise Unreadable("not_json", f"not JSON: {problem}") from None
    except ValueError:
        raise Unreadable("not_json", "not JSON: a number has too many digits") from None
