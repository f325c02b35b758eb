"""Batches: their encodings, their duplicates, their bad spans and their size."""

import io
import json
import time
import tracemalloc

import psutil
import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

from evalstream.worker.formats.conventions import genai
from evalstream.worker.formats.otlp.protobuf import spans
from evalstream.worker.formats.readers.splitting import read_records
from evalstream.worker.formats.record import Unreadable
from tests.worker.formats.telemetry import (
    TRACE,
    as_message,
    chat,
    log,
    logs,
    only,
    outcome,
    protobuf,
    read,
    routed,
    span,
    traces,
    turn,
)

DETAILS = "gen_ai.client.inference.operation.details"
SDK = "com.anthropic.sdk.python"


def answered(response_id, answer="Yes.", question="Is it open?"):
    return chat(answer, question, gen_ai__response__id=response_id)


@pytest.mark.parametrize("snake_case", [False, True])
def test_json_from_protobufs_own_printer_keeps_its_ids(snake_case):
    batch = traces(span(chat()))
    printed = MessageToDict(as_message(batch), preserving_proto_field_name=snake_case)
    assert only(printed) == only(batch)
    assert only(printed).trace_id == TRACE


def test_a_span_and_its_log_event_have_the_same_identity():
    sent = span(chat())
    from_span = only(traces(sent))
    from_log = only(protobuf(logs(log(DETAILS, attributes=chat(), span_id=sent["spanId"]))))
    for key in ("id", "trace_id", "service", "output"):
        assert getattr(from_log, key) == getattr(from_span, key)


def test_calls_without_ids_get_their_own_from_the_position():
    batch = traces(span(chat(), spanId=""), span(chat(), spanId="00" * 8))
    assert [each.id for each in read(batch).observations] == ["topic/0/7/0", "topic/0/7/1"]


def test_of_nested_reports_the_inner_one_is_scored():
    outer = span(chat(), "framework", seconds=(0, 3))
    inner = span(answered("r1"), "client", outer, seconds=(1, 2))
    sdk = span(answered("r1", None, None), SDK, inner)
    decoded = read(traces(sdk, outer, inner, inner))
    assert [each.id for each in decoded.observations] == [inner["spanId"]]
    assert decoded.passed_over == ["duplicate"] * 3


@pytest.mark.parametrize("second", [answered("r1"), answered("r1", None, None), chat()])
def test_two_libraries_side_by_side_give_one_score(second):
    batch = traces(span(answered("r1"), "one"), span(second, "other", traceId="ef" * 16))
    assert outcome(batch) == (["Yes."], {"duplicate": 1})


@pytest.mark.parametrize(
    "second",
    [
        span(answered("r1"), "one"),  # a cache, or a stub
        span(answered("r2"), "other"),
        span(chat(question="Is it free?"), "other"),
        span(chat(), "other", seconds=(5, 6)),
    ],
)
def test_calls_that_only_look_alike_are_both_scored(second):
    assert outcome(traces(span(answered("r1"), "one"), second)) == (["Yes.", "Yes."], {})


@pytest.mark.parametrize("summary", [None, "Yes."])
def test_a_wrapper_does_not_merge_the_calls_inside_it(summary):
    wrapper = span(chat(summary), "framework", seconds=(0, 9))
    calls = [span(chat(), "client", wrapper, seconds=(at, at + 1)) for at in (1, 3)]
    assert outcome(traces(wrapper, *calls)) == (["Yes.", "Yes."], {"duplicate": 1})


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize("encode", [dict, protobuf])
@pytest.mark.parametrize(
    "fault",
    [
        {"gen_ai.output.messages": '[{"role": "assistant", "parts": [{"ty'},
        {"gen_ai.output.messages": 4},
        {"gen_ai.output.messages": "[" * 5000 + "]" * 5000},
    ],
)
def test_a_span_with_bad_attributes_costs_only_itself(fault, encode):
    batch = encode(traces(span(chat() | fault), span(chat("Fine."))))
    assert outcome(batch) == (["Fine."], {"unreadable_span": 1})


@pytest.mark.parametrize("fault", [{"attributes": [3]}, {"spanId": "xyz"}, {"status": "bad"}])
def test_a_misshapen_span_costs_only_itself(fault):
    batch = traces(span(chat()) | fault, span(chat("Fine.")))
    assert outcome(batch) == (["Fine."], {"unreadable_span": 1})


def test_a_span_that_protobuf_refuses_costs_only_itself():
    deep = span(chat(deep=nested(50)))
    batch = protobuf(traces(span(chat("MARK")), deep, span(chat("Fine."))))
    assert outcome(batch.replace(b"MARK", b"\xff" * 4)) == (["Fine."], {"unreadable_span": 2})


def test_metadata_that_is_too_deep_to_route_does_not_cost_the_answer():
    seen = only(traces(span(chat(metadata=json.dumps(nested(200)), app__tier="gold"))))
    assert (seen.answer.text, seen.metadata["app.tier"]) == ("Yes.", "gold")
    assert routed(seen) == seen


def test_a_prompt_is_parsed_only_when_it_is_read():
    history = [turn("user", f"Is shop {n} open?") for n in range(2000)]
    batch = protobuf(traces(span(chat(question=history))))
    only(batch)  # imports protobuf
    tracemalloc.start()
    try:
        seen = only(batch)
        held = tracemalloc.get_traced_memory()[0]
        assert len(seen.input) == 2000
        assert held < tracemalloc.get_traced_memory()[0] / 1.5
    finally:
        tracemalloc.stop()


def test_the_default_chain_builds_no_prompt_for_a_clean_answer(score_with, monkeypatch):
    built = []
    monkeypatch.setattr(genai, "_prompts", lambda attributes: built.append(attributes) or [])
    assert len(score_with("{}", traces(span(chat()))).scores) == 1
    assert not built
    assert only(traces(span(chat()))).input is None
    assert built


def test_a_prompt_cut_short_leaves_the_answer_scored():
    seen = only(traces(span(chat(gen_ai__input__messages='[{"role": "us'))))
    assert (seen.answer.text, seen.input) == ("Yes.", None)
    assert "tool_sequence" not in seen.metadata


def test_protobuf_that_is_no_batch_of_spans_or_logs_is_a_dead_letter():
    metrics = MetricsData()
    group = metrics.resource_metrics.add()
    group.scope_metrics.add().metrics.add(name="requests").sum.data_points.add(as_int=1)
    for value in (metrics.SerializeToString(), protobuf(traces(span(chat())))[:-5]):
        with pytest.raises(Unreadable) as caught:
            read(value)
        assert caught.value.reason == "not_otlp"


def test_a_file_of_protobuf_is_one_record_and_json_after_a_newline_is_not():
    def values(content):
        return [record.value for record in read_records(io.BytesIO(content), "file")]

    two_requests = b"".join(protobuf(traces(span(chat(text)))) for text in ("A.", "B."))
    assert values(two_requests) == [two_requests]
    assert outcome(two_requests) == (["A.", "B."], {})
    assert values(b'\n{\n"output": 1}') == [b'{\n"output": 1}']


def seconds_to_read(value, calls, **settings):
    started = time.process_time()
    assert len(read(value, **settings).observations) == calls
    return time.process_time() - started


def test_a_collectors_full_batch_is_read():
    # All alike and all at once, which is the worst case for finding duplicates.
    batch = traces(*(span(answered("r1", "word " * 100)) for _ in range(8192)))
    assert seconds_to_read(protobuf(batch), 8192) < 15

    # As JSON it is past the default limit.
    with pytest.raises(Unreadable, match=r"input\.max_record_mib"):
        read(batch)
    assert seconds_to_read(batch, 8192, max_record_mib=30) < 15


def test_thousands_of_indexed_attributes_are_read_in_linear_time():
    attributes = {"openinference.span.kind": "LLM"}
    for index in range(10_000):
        attributes[f"llm.input_messages.{index}.message.role"] = "assistant"
        attributes[f"llm.output_messages.0.message.tool_calls.{index}.tool_call.id"] = f"c{index}"
    assert seconds_to_read(traces(span(attributes)), 1) < 5


def test_calls_logged_under_one_span_are_each_scored_once():
    events = [log(DETAILS, attributes=chat(text)) for text in ("A.", "B.", "A.", "B.")]
    decoded = read(logs(*events))
    found = [(each.id, each.answer.text) for each in decoded.observations]
    assert found == [("cd" * 8, "A."), ("cd" * 8 + "/1", "B.")]
    assert decoded.passed_over == ["duplicate"] * 2


@pytest.mark.parametrize("first", [{}, {"traceId": "ab"}])
def test_a_bare_first_span_does_not_decide_what_the_batch_holds(first):
    batch = protobuf(traces({"scope": "library"} | first, span(chat())))
    assert outcome(batch) == (["Yes."], {"not_a_model_call": 1})


def test_metrics_as_json_are_a_dead_letter():
    with pytest.raises(Unreadable) as caught:
        read({"resourceMetrics": [{}]})
    assert caught.value.reason == "not_otlp"


def test_a_json_span_that_is_not_utf8_costs_only_itself():
    batch = json.dumps(traces(span(chat("MARK")), span(chat("Fine.")))).encode()
    assert outcome(batch.replace(b"MARK", b"\xff")) == (["Fine."], {"unreadable_span": 1})


def test_a_json_batch_is_never_held_whole_as_objects():
    attributes = {f"key{index}": index for index in range(20)}
    batch = json.dumps(traces(*(span(attributes) for _ in range(500)))).encode()
    tracemalloc.start()
    try:
        (record,) = read_records(io.BytesIO(batch), "file")
        assert outcome(record.value) == ([], {"not_a_model_call": 500})
        assert tracemalloc.get_traced_memory()[1] < 4 * len(batch)
    finally:
        tracemalloc.stop()


def test_a_large_protobuf_batch_is_never_held_whole_as_objects():
    message = as_message(traces(span(chat())))
    message.resource_spans[0].scope_spans[0].MergeFromString(b"\x12\x00" * 2**10)  # empty spans
    batch = message.SerializeToString() * 2**10
    before = psutil.Process().memory_info().rss
    reading = spans(batch, every=False)
    assert next(reading).name == "call"
    assert psutil.Process().memory_info().rss - before < 20 * len(batch)


def test_a_score_has_one_id_whether_the_messages_are_text_or_structured(score_with):
    said = [turn("assistant", "Yes.", finish_reason="stop")]
    ids = {
        json.loads(scored.value)["id"]
        for written in (said, json.dumps(said))
        for scored in score_with(
            "{}", logs(log(DETAILS, attributes=chat(gen_ai__output__messages=written)))
        ).scores
    }
    assert len(ids) == 1


LONG = "Wie spät ist es? " * 200
LONG_CALLS = {
    "genai": chat("Yes.", LONG),
    "openinference": {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": LONG,
        "llm.tools.0.tool.json_schema": '{"name": "clock"}',
        "llm.output_messages.0.message.content": "Yes.",
    },
    "only a request": {
        "openinference.span.kind": "LLM",
        "input.value": json.dumps({"model": "m", "messages": [{"role": "user", "content": LONG}]}),
        "output.value": "Yes.",
    },
}


@pytest.mark.parametrize("attributes", LONG_CALLS.values(), ids=LONG_CALLS)
def test_a_long_prompt_that_protobuf_left_unread_is_whole_when_asked_for(attributes):
    batch = traces(span(attributes))
    (unread,) = spans(protobuf(batch), every=False)
    assert LONG[:3] not in str(unread.attributes)
    assert LONG in str(only(protobuf(batch)).input)
    assert only(protobuf(batch)) == only(batch)
