"""A score event as OTLP logs: one `gen_ai.evaluation.result` event for each score or failure."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from evalstream.evaluators.text.jsontext import Json
from evalstream.worker.formats.calls import RESPONSE_ID
from evalstream.worker.formats.loose import label, parse_time, present
from evalstream.worker.outputs.score_events import ScoreEvents
from evalstream.worker.scoring.events import PublishedScore, ScoreEvent
from evalstream.worker.scoring.result import Scored

_EVENT_NAME = "gen_ai.evaluation.result"
SCOPE = "evalstream"
LABEL_PREFIX = "evalstream.labels."
_TRACE_ID = re.compile("[0-9a-fA-F]{32}")
# Further calls that were logged under one span have a number after its id.
_SPAN_ID = re.compile("([0-9a-fA-F]{16})(/[0-9]+)?")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class OtlpJson(ScoreEvents):
    def encode(self, event: ScoreEvent, source: Scored | None) -> bytes:
        return as_json(event, _response_id(source))


class OtlpProtobuf(ScoreEvents):
    def encode(self, event: ScoreEvent, source: Scored | None) -> bytes:
        return as_protobuf(event, _response_id(source))


def as_json(event: ScoreEvent, response_id: str | None) -> bytes:
    trace_id, span_id = span_of(event)
    head = present({"traceId": trace_id, "spanId": span_id, "eventName": _EVENT_NAME})
    if nanoseconds := _nanoseconds(event):
        head["timeUnixNano"] = str(nanoseconds)
    shared = _json_pairs(_shared(event, response_id))
    records = [head | {"attributes": _json_pairs(each) + shared} for each in _results(event)]
    group = {
        "resource": {"attributes": _json_pairs(_resource(event))},
        "scopeLogs": [{"scope": {"name": SCOPE}, "logRecords": records}],
    }
    return msgspec.json.encode({"resourceLogs": [group]})


def as_protobuf(event: ScoreEvent, response_id: str | None) -> bytes:
    from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, LogsData  # slow to import

    logs = LogsData()
    group = logs.resource_logs.add()
    _add_pairs(group.resource.attributes, _resource(event))
    scoped = group.scope_logs.add()
    scoped.scope.name = SCOPE
    trace_id, span_id = (bytes.fromhex(each or "") for each in span_of(event))
    nanoseconds = _nanoseconds(event)
    shared = LogRecord(
        event_name=_EVENT_NAME, trace_id=trace_id, span_id=span_id, time_unix_nano=nanoseconds
    )
    _add_pairs(shared.attributes, _shared(event, response_id))
    for result in _results(event):
        record = scoped.log_records.add()
        _add_pairs(record.attributes, result)
        record.MergeFrom(shared)
    return bytes(logs.SerializeToString())


def _response_id(source: Scored | None) -> str | None:
    return label(source.card.observation.metadata.get(RESPONSE_ID)) if source else None


def _shared(event: ScoreEvent, response_id: str | None) -> Json:
    """The attributes that follow each result's own."""
    attributes = {
        "evalstream.id": event.id,  # first: `otlp_reader` takes it for the end of a result's own
        "gen_ai.response.id": response_id,
        "gen_ai.response.model": event.model,
        "evalstream.pipeline": event.pipeline,
        "evalstream.observation_id": event.observation_id,
        "evalstream.chain": event.chain,
        "evalstream.source": event.source and msgspec.json.encode(event.source).decode(),
        "evalstream.group": msgspec.json.encode(event.group).decode() if event.group else None,
        "evalstream.trace_id": None if span_of(event)[0] else event.trace_id,
        "evalstream.truncated_from": event.truncated_from or None,
        "gen_ai.conversation.id": event.session_id,
        **{LABEL_PREFIX + name: value for name, value in event.labels.items()},
    }
    return present(attributes)


def _results(event: ScoreEvent) -> Iterator[Json]:
    for score in event.scores:
        yield present(_score(score))
    for evaluator, reason in event.errors.items():
        yield present({"gen_ai.evaluation.name": evaluator, "error.type": reason})


def result_of(score: PublishedScore) -> tuple[float | None, str | None, str | None]:
    """Its number, label and explanation."""
    value, label, explanation = None, None, score.comment
    if score.data_type == "TEXT":
        explanation = str(score.value)
    elif isinstance(score.value, str):
        label = score.value
    else:
        value = float(score.value)
        label = str(score.value).lower() if score.data_type == "BOOLEAN" else None
    return value, label, explanation


def _score(score: PublishedScore) -> Json:
    value, label, explanation = result_of(score)
    return {
        "gen_ai.evaluation.name": score.name,
        "gen_ai.evaluation.score.value": value,
        "gen_ai.evaluation.score.label": label,
        "gen_ai.evaluation.explanation": explanation,
        "evalstream.evaluator": score.evaluator,
        "evalstream.version": score.version,
    }


def _resource(event: ScoreEvent) -> Json:
    """The scored service's, so that a backend shows the results beside its spans."""
    return present(
        {"service.name": event.service, "deployment.environment.name": event.environment}
    )


def span_of(event: ScoreEvent) -> tuple[str | None, str | None]:
    """The ids that are OpenTelemetry's. A Collector refuses a whole batch for one that is not."""
    if not (event.trace_id and _TRACE_ID.fullmatch(event.trace_id)):
        return None, None
    span = _SPAN_ID.fullmatch(event.observation_id)
    return event.trace_id.lower(), span[1].lower() if span else None


def _nanoseconds(event: ScoreEvent) -> int:
    moment = parse_time(event.timestamp)
    nanoseconds = (moment - EPOCH) // timedelta(microseconds=1) * 1000 if moment else 0
    return nanoseconds if 0 <= nanoseconds < 2**64 else 0


def _json_pairs(attributes: Json) -> list[Json]:
    return [
        {"key": key, "value": {"stringValue" if isinstance(value, str) else "doubleValue": value}}
        for key, value in attributes.items()
    ]


def _add_pairs(pairs: Any, attributes: Json) -> None:
    for key, value in attributes.items():
        held = pairs.add(key=key).value
        setattr(held, "string_value" if isinstance(value, str) else "double_value", value)
