"""evalstream's own observation event, and any JSON that the config's field paths map to it."""

from typing import Any

from evalstream.evaluators.answer import extract_answer
from evalstream.evaluators.answer.fields import dig
from evalstream.evaluators.observation import Observation, Upstream
from evalstream.evaluators.text.jsontext import unwrap
from evalstream.worker.formats.loose import label, mapping, number, timestamp
from evalstream.worker.formats.record import Decoded, Fields, Format, Record, Unreadable

# The key under which a routed record carries its score event.
ROUTED_KEY = "evalstream"
# Under that, in a record that stands in for a call with nothing to score: the reason.
PASSED_OVER = "passed_over"
_OUTLINE_KEYS = ("id", "trace_id", "session_id", "timestamp", "service", "model", "environment")

KEYS = (
    *("id", "trace_id", "timestamp", "service", "model", "name", "session_id", "user_id"),
    *("environment", "tags", "input", "expected_output", "metadata", "metrics", "item_metadata"),
    "expected_scores",
)
_CAMEL_CASE = {
    "traceId": "trace_id",
    "sessionId": "session_id",
    "userId": "user_id",
    "expectedOutput": "expected_output",
    "expectedScores": "expected_scores",
    "itemMetadata": "item_metadata",
}
# All that reading an event looks at. The last four tell it from the objects of other formats.
READ_KEYS = (
    "output",
    *KEYS,
    *_CAMEL_CASE,
    ROUTED_KEY,
    "type",
    "object",
    "stopReason",
    "schemaType",
)
_LABELS = frozenset(
    {"trace_id", "service", "model", "name", "session_id", "user_id", "environment"}
)
_MAPPINGS = frozenset({"metadata", "metrics", "item_metadata", "expected_scores"})


def read_event(
    event: dict[str, Any], record: Record, kind: type[Observation] = Observation
) -> Observation:
    """Only `output` is required. An optional key of a useless type counts as absent."""
    if "output" not in event:
        raise Unreadable("no_output", "the event has no key 'output'")
    get, output = event.get, event["output"]
    seen = kind(label(get("id")) or record.position, output, extract_answer(output))
    seen.input = get("input")
    seen.timestamp = timestamp(get("timestamp"), record.timestamp_ms)
    # By the keys that the event has, since most have few of them.
    for key, value in event.items():
        if key in _CAMEL_CASE and get(_CAMEL_CASE[key]) is None:
            key = _CAMEL_CASE[key]
        if value is None:
            continue
        if key in _LABELS:
            setattr(seen, key, label(value))
        elif key in _MAPPINGS:
            setattr(seen, key, mapping(value))
        elif key == "expected_output":
            seen.expected_output = value
        elif key == "tags":
            seen.tags = _tags(value)
        elif key == ROUTED_KEY:
            seen.upstream = _upstream(value)
    return seen


def write_event(observation: Observation) -> dict[str, Any]:
    """The event that `read_event` reads back as this observation."""
    present = {key: getattr(observation, key) for key in KEYS}
    event = {key: value for key, value in present.items() if value is not None}
    return event | {"output": observation.output}


def stand_ins(decoded: Decoded) -> list[Observation]:
    """An observation without content for each call that failed or could not be read."""
    found = []
    for reason, place, outline in decoded.missed:
        known = read_event(outline() | {"output": None}, place)
        event = {key: getattr(known, key) for key in _OUTLINE_KEYS}
        event["metrics"] = {name: n for name, n in known.metrics.items() if number(n) is not None}
        found.append(read_event(event | {"output": None, ROUTED_KEY: {PASSED_OVER: reason}}, place))
    return found


def _tags(value: Any) -> list[str]:
    if not value:
        return []
    value = unwrap(value)
    return list(filter(None, map(label, value if isinstance(value, list) else [value])))


def _upstream(event: Any) -> Upstream | None:
    if not isinstance(event, dict):
        return None
    listed = event.get("scores")
    scores = list(map(mapping, listed if isinstance(listed, list) else []))
    skipped, failed = mapping(event.get("skipped")), mapping(event.get("errors"))
    earlier = _upstream(event.get("upstream")) or Upstream(event, {}, set(), set())
    upstream = earlier.without({*skipped, *failed, *(str(s.get("evaluator")) for s in scores)})
    upstream.event = event
    for score in scores:
        name, value = score.get("name"), score.get("value")
        if isinstance(name, str) and isinstance(value, int | float | str):
            upstream.values[name], upstream.authors[name] = value, str(score.get("evaluator"))
    upstream.skipped.update(skipped)
    upstream.failed.update(failed)
    return upstream


def _has_output(document: dict[str, Any], fields: Fields) -> bool:
    """As in a native event, a null is an output and a missing key is none."""
    path = fields["output"]
    if path in document or dig(document, path) is not None:
        return True
    parent, _, key = path.rpartition(".")
    return bool(parent) and key in mapping(dig(document, parent))


def _read_mapped(document: dict[str, Any], record: Record, fields: Fields) -> Decoded:
    """A key that is not mapped is read from the top of the record."""
    if not _has_output(document, fields):
        raise Unreadable("no_output", f"the event has nothing at {fields['output']!r}")
    event = document | {key: dig(document, path) for key, path in fields.items() if "." not in key}
    for target, path in fields.items():
        key, _, part = target.partition(".")
        if part and (value := dig(document, path)) is not None:
            event[key] = mapping(event.get(key)) | {part: value}
    return Decoded("mapped", [read_event(event, record)])


def _is_event(document: dict[str, Any], _: Fields) -> bool:
    if "output" not in document:
        return False
    # So have Bedrock's responses and logs, and a response of OpenAI's Responses API.
    if type(document["output"]) is dict and ("stopReason" in document or "schemaType" in document):
        return False
    is_response = document.get("object") == "response" and "input" not in document
    return not (is_response and isinstance(document["output"], list))


FORMAT = Format(
    _is_event, lambda event, record, _: Decoded("evalstream", [read_event(event, record)])
)
MAPPED = Format(
    lambda document, fields: bool(fields) and _has_output(document, fields), _read_mapped
)
