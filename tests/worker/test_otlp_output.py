"""Scores as OTLP."""

import itertools
import json

import msgspec
import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from evalstream.worker.outputs import otlp_logs as otlp
from evalstream.worker.outputs.otlp_reader import read_event
from evalstream.worker.scoring.events import GroupFacts, PublishedScore, ScoreEvent, Source
from tests.support import evalstream, events_of
from tests.worker.formats.telemetry import (
    START,
    TRACE,
    as_message,
    chat,
    outcome,
    protobuf,
    span,
    traces,
)


def score_event(trace_id=TRACE, observation_id="cd" * 8, timestamp="2027-01-15T08:00:00Z"):
    scores = [
        PublishedScore("pii_detected", True, "BOOLEAN", "pii", "1", "email"),
        PublishedScore("answer_words", 0, "NUMERIC", "length", "1"),
        PublishedScore("tone", "warm", "CATEGORICAL", "tone", "1"),
        PublishedScore("remark", "Too long.", "TEXT", "tone", "1"),
    ]
    about = (observation_id, trace_id, timestamp, "shop", "small", "default")
    return ScoreEvent(1, "e1", "main", *about, scores, {"json": "no_answer"}, {"judge": "timeout"})


def records_of(encoded):
    return ExportLogsServiceRequest.FromString(encoded).resource_logs[0].scope_logs[0].log_records


def test_each_score_and_failure_is_an_event_on_the_scored_span():
    results = []
    for record in records_of(otlp.as_protobuf(score_event(), "r1")):
        assert (record.trace_id.hex(), record.span_id.hex()) == (TRACE, "cd" * 8)
        assert (record.event_name, record.time_unix_nano) == ("gen_ai.evaluation.result", START)
        given = {pair.key: pair.value.ListFields()[0][1] for pair in record.attributes}
        assert (given["gen_ai.response.id"], given["evalstream.id"]) == ("r1", "e1")
        keys = ("name", "score.value", "score.label", "explanation")
        told = (given.get(f"gen_ai.evaluation.{key}") for key in keys)
        results.append((*told, given.get("error.type")))
    assert results == [
        ("pii_detected", 1.0, "true", "email", None),
        ("answer_words", 0.0, None, None, None),
        ("tone", None, "warm", None, None),
        ("remark", None, None, "Too long.", None),
        ("judge", None, None, None, "timeout"),
    ]


@pytest.mark.parametrize(
    "event", [score_event(), score_event("t-9", "obs-1", None), score_event(TRACE, "obs-1", "1066")]
)
def test_both_encodings_say_the_same_and_are_not_scored_again(event):
    binary, text = otlp.as_protobuf(event, None), otlp.as_json(event, None)
    assert as_message(json.loads(text)).SerializeToString() == binary
    assert outcome(binary) == outcome(text) == ([], {"not_a_model_call": 5})


@pytest.mark.parametrize("encode", [otlp.as_protobuf, otlp.as_json])
@pytest.mark.parametrize("event", [score_event(), score_event("t-9", "obs-1", None)])
def test_all_but_the_skips_can_be_read_back(encode, event):
    more = {"environment": "eu", "session_id": "s", "labels": {"variant": "b"}, "skipped": {}}
    event = msgspec.structs.replace(event, source=Source(2, "spans", 0, 7), **more)
    assert read_event(encode(event, "r1")) == event
    event.group = GroupFacts("trace_id", 3, 0, partial=True)
    assert read_event(encode(event, None)) == event


@pytest.mark.parametrize("encode", [otlp.as_protobuf, otlp.as_json])
def test_a_result_is_never_read_as_a_like_one(encode):
    texts = ["evalstream.id", "evalstream.id ", "gen_ai.evaluation.name", "a"]
    for value, comment, version in itertools.product([1, 1.5], texts, texts):
        score = PublishedScore("size", value, "NUMERIC", "mine", version, comment)
        event = msgspec.structs.replace(score_event(), scores=[score], model=comment)
        assert read_event(encode(event, None)).scores == [score]


def test_ids_of_another_shape_become_attributes():
    record = records_of(otlp.as_protobuf(score_event("t-9", "obs-1"), None))[0]
    assert (record.trace_id, record.span_id) == (b"", b"")
    assert {"t-9", "obs-1"} <= {pair.value.string_value for pair in record.attributes}


def test_score_prints_otlp_as_json_and_names_the_capture_setting(tmp_path):
    silent = span(chat(None, None), "opentelemetry.instrumentation.openai.v1")
    (tmp_path / "spans.pb").write_bytes(protobuf(traces(span(chat()), silent)))
    (tmp_path / "config.yaml").write_text("{output: {format: otlp_proto}, processes: 1}")
    run = evalstream("score", "--explain", "--config", "config.yaml", "spans.pb", cwd=tmp_path)
    assert run.returncode == 0
    assert [list(event) for event in events_of(run)] == [["resourceLogs"]]
    assert "spans.pb:1: format otlp_proto, 1 to score" in run.stderr
    assert "1 not scored (no_content_traceloop) from shop: set TRACELOOP_TRACE" in run.stderr


def test_a_further_call_under_one_span_is_tied_to_that_span():
    record = records_of(otlp.as_protobuf(score_event(TRACE, "cd" * 8 + "/1"), None))[0]
    assert record.span_id.hex() == "cd" * 8


@pytest.mark.parametrize("form", ["otlp_json", "otlp_proto"])
def test_only_an_event_with_much_to_cut_is_also_written_shortened(score_with, form):
    events = ({"id": "a" * length, "output": "It ships today."} for length in (32, 3000))
    usual, long = score_with(f"output: {{format: {form}}}", *events).scores
    assert usual.shortened is None
    assert len(long.shortened.value) < len(long.value) / 2


def test_a_comment_can_be_cut_however_many_results_stand_beside_it(score_with):
    event = {"output": "Write to anna.berg@gmail.com or call +44 20 7946 0321."}
    (message,) = score_with("output: {format: otlp_json}", event).scores
    assert b"explanation" in message.value
    assert b"explanation" not in message.shortened.value
