"""OTLP as protobuf.

The library refuses a whole batch for one bad string, and cannot tell traces from logs. So a batch
that is large, or not plainly sound traces, is split and parsed one span at a time.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from google.protobuf import descriptor_pb2, message_factory  # type: ignore[import-untyped, unused-ignore]
from google.protobuf.empty_pb2 import Empty  # type: ignore[import-untyped, unused-ignore]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from google.protobuf.unknown_fields import UnknownFieldSet  # type: ignore[import-untyped, unused-ignore]
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans

from evalstream.evaluators.text.jsontext import Json
from evalstream.worker.formats import reasons
from evalstream.worker.formats.conventions import CONVENTIONS
from evalstream.worker.formats.conventions.convention import DETAILS_EVENT, Span, hex_id
from evalstream.worker.formats.otlp.kinds import may_be_call
from evalstream.worker.formats.record import Unreadable

# Parsed spans can take a hundred times the room of their bytes.
_MOST_BYTES_AT_ONCE = 2**20
# A prompt that is left unread keeps them in memory, which pays only where they are long.
_LONG_SPAN_BYTES = 1000
_SPANS_A_TURN = 256  # taking turns with the caller at each span is a tenth slower
_PROMPT = tuple(prefix for each in CONVENTIONS for prefix in each.prompt)
_FIXED64, _BYTES = 1, 2
# A tag is a field's number and its wire type.
_FIRST, _SECOND = (1, _BYTES), (2, _BYTES)
_SPAN_START = (7, _FIXED64)
_ID_BYTES = (16, 8)  # of the trace and of the span
# Its two times, and its attributes.
_ONLY_IN_LOGS = frozenset({(1, _FIXED64), (11, _FIXED64), (6, _BYTES)})
# A few of OTLP's fields, with their contents left unparsed. Traces and logs number them alike.
_OUTLINES = {
    "Batch": {"groups": (1, "REPEATED", "Group")},
    "Group": {"resource": (1, "REPEATED", "BYTES"), "scopes": (2, "REPEATED", "Scope")},
    "Scope": {"library": (1, "REPEATED", "BYTES"), "items": (2, "REPEATED", "BYTES")},
    # Declared as one message, the attributes are merged, which gives all their names at once.
    "Span": {"attributes": (9, "OPTIONAL", "Pairs"), "events": (11, "REPEATED", "BYTES")},
    "Pairs": {"names": (1, "REPEATED", "STRING"), "values": (2, "REPEATED", "BYTES")},
}


def _outline_parsers() -> tuple[Any, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto", syntax="proto3")
    for message, fields in _OUTLINES.items():
        declare = file.message_type.add(name=message).field.add
        for name, (number, label, kind) in fields.items():
            typed = {"type_name": f".{kind}"} if kind in _OUTLINES else {"type": f"TYPE_{kind}"}
            declare(name=name, number=number, label=f"LABEL_{label}", **typed)
    types = message_factory.GetMessages([file])
    return types["Batch"].FromString, types["Span"].FromString


_parse_batch, _parse_span = _outline_parsers()


def spans(batch: bytes, *, every: bool) -> Iterator[Span | str]:
    """Each span, or the reason to pass it over. Raises Unreadable.

    Unless asked for `every` one, it leaves unread those that are plainly no model call.
    """
    groups = _sound_traces(batch) if len(batch) <= _MOST_BYTES_AT_ONCE else ()
    if not groups:
        yield from _one_at_a_time(batch, every)
        return
    count = sum(len(scoped.spans) for group in groups for scoped in group.scope_spans)
    later = _PROMPT if len(batch) > count * _LONG_SPAN_BYTES else ()
    for group in groups:
        resource = _attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            scope = scoped.scope.name
            for start in range(0, len(scoped.spans), _SPANS_A_TURN):
                some = scoped.spans[start : start + _SPANS_A_TURN]
                yield from [_span(span, resource, scope, every, later) for span in some]


def _sound_traces(batch: bytes) -> Sequence[ResourceSpans]:
    with suppress(DecodeError):
        groups: Sequence[ResourceSpans] = trace_pb2.TracesData.FromString(batch).resource_spans
        every = (span for each in groups for scoped in each.scope_spans for span in scoped.spans)
        if (span := next(every, None)) and (len(span.trace_id), len(span.span_id)) == _ID_BYTES:
            return groups
    return ()


def _one_at_a_time(batch: bytes, every: bool) -> Iterator[Span | str]:
    try:
        groups = _parse_batch(batch).groups
        read = _reader(item for each in groups for scoped in each.scopes for item in scoped.items)
        for group in groups:
            resource = _attributes(Resource.FromString(b"".join(group.resource)).attributes)
            for scoped in group.scopes:
                scope = InstrumentationScope.FromString(b"".join(scoped.library)).name
                for item in scoped.items[:]:
                    try:
                        yield read(item, resource, scope, every)
                    except (DecodeError, UnicodeDecodeError):
                        yield reasons.UNREADABLE_SPAN
    except (DecodeError, UnicodeDecodeError):
        raise Unreadable("not_otlp", "protobuf that is cut short, or is not OTLP") from None


def _reader(items: Iterable[bytes]) -> Callable[[bytes, Json, str, bool], Span | str]:
    """The first item that is surely a span or a log record decides, so a bad one cannot."""
    has_names = False
    for item in items:
        with suppress(DecodeError):
            sizes = {tag: tag[1] == _BYTES and len(value) for tag, value in _fields(item)}
            if _SPAN_START in sizes or (sizes.get(_FIRST), sizes.get(_SECOND)) == _ID_BYTES:
                return _lone_span
            if not _ONLY_IN_LOGS.isdisjoint(sizes):
                return _log
            has_names |= _FIRST in sizes  # as metrics have
    if has_names:
        raise Unreadable("not_otlp", "protobuf, but neither OTLP traces nor logs")
    return _log


def _lone_span(item: bytes, resource: Json, scope: str, every: bool) -> Span | str:
    try:
        span = trace_pb2.Span.FromString(item)
    except DecodeError:
        return reasons.UNREADABLE_SPAN if _may_have_been_call(item) else reasons.NOT_A_MODEL_CALL
    return _span(span, resource, scope, every, _PROMPT if len(item) > _LONG_SPAN_BYTES else ())


def _span(
    span: trace_pb2.Span, resource: Json, scope: str, every: bool, later: tuple[str, ...]
) -> Span | str:
    """The attributes whose names begin as in `later` are read only when a prompt is asked for."""
    pairs, has_events = span.attributes[:], bool(span.events)  # slicing is faster than iterating
    names = [pair.key for pair in pairs]
    if not (every or may_be_call(names, lambda at: pairs[at].value.string_value, has_events)):
        return reasons.NOT_A_MODEL_CALL
    if every or has_events:  # an event's attributes must win over the span's
        later = ()
    attributes = {
        name: None if name.startswith(later) else pair.value.string_value or _value(pair.value)
        for name, pair in zip(names, pairs, strict=True)
    }
    events = []
    for event in span.events:
        if event.name == DETAILS_EVENT:
            attributes |= _attributes(event.attributes)
        elif event.name.startswith("gen_ai."):
            events.append((event.name, _attributes(event.attributes)))
    return Span(
        resource,
        scope,
        span.name,
        attributes,
        trace_id=hex_id(span.trace_id),
        span_id=hex_id(span.span_id),
        parent_id=hex_id(span.parent_span_id),
        start_ns=span.start_time_unix_nano,
        end_ns=span.end_time_unix_nano,
        failed=span.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
        dropped=span.dropped_attributes_count,
        events=events,
        read_prompt=partial(_prompt_attributes, span) if later else None,
    )


def _prompt_attributes(span: trace_pb2.Span) -> Json:
    return _attributes([pair for pair in span.attributes[:] if pair.key.startswith(_PROMPT)])


def _may_have_been_call(item: bytes) -> bool:
    """For a span that does not parse, as when a query in it is not UTF-8."""
    outline = _parse_span(item)
    pairs = outline.attributes
    names, values = pairs.names[:], pairs.values
    # A pair without a name or a value puts the two lists out of step.
    return len(names) != len(values) or may_be_call(
        names, lambda at: AnyValue.FromString(values[at]).string_value, bool(outline.events)
    )


def _log(item: bytes, resource: Json, scope: str, _: bool) -> Span:
    log = logs_pb2.LogRecord.FromString(item)
    return Span(
        resource,
        scope,
        log.event_name,
        _attributes(log.attributes),
        trace_id=hex_id(log.trace_id),
        span_id=hex_id(log.span_id),
        start_ns=log.time_unix_nano or log.observed_time_unix_nano,
        is_log=True,
        body=_value(log.body),
    )


def _attributes(pairs: Sequence[KeyValue]) -> Json:
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    """The library's own limit on nesting keeps this shallow."""
    match kind := value.WhichOneof("value"):
        case "string_value" | "int_value" | "double_value" | "bool_value":
            return getattr(value, kind)
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
    return None


def _fields(message: bytes) -> list[tuple[tuple[int, int], Any]]:
    """Read as a message that has no fields, all are unknown, and so are left unparsed."""
    unknown = UnknownFieldSet(Empty.FromString(message))
    return [((each.field_number, each.wire_type), each.data) for each in unknown]
