"""Telling formats apart, and the formats that are plain JSON."""

import json
import subprocess
import sys

import pytest

from evalstream.evaluators.text.jsontext import unwrap
from evalstream.worker.formats.loose import unwrap_long
from evalstream.worker.formats.readers import FormatSettings
from evalstream.worker.formats.record import Unreadable
from tests.worker.formats.telemetry import chat, only, outcome, protobuf, read, span, traces

REQUEST = {"model": "small", "messages": [{"role": "user", "content": "Is it open?"}]}
COMPLETION = {
    "id": "r1",
    "object": "chat.completion",
    "created": 1_800_000_000,
    "model": "small-1",
    "choices": [{"message": {"role": "assistant", "content": "Yes."}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 5, "completion_tokens": 2},
}
MESSAGE = {
    "id": "r1",
    "type": "message",
    "role": "assistant",
    "model": "small-1",
    "content": [{"type": "text", "text": "Yes."}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 5, "output_tokens": 2},
}
RESPONSE = {
    "id": "r1",
    "object": "response",
    "model": "small-1",
    "output": [{"role": "assistant", "content": [{"type": "output_text", "text": "Yes."}]}],
    "usage": {"input_tokens": 5, "output_tokens": 2},
}
ROW = {
    "id": "g1",
    "trace_id": "t1",
    "project_id": "p1",
    "type": "GENERATION",
    "start_time": "2027-01-15 08:00:00.000000",
    "end_time": "2027-01-15 08:00:01.500000",
    "provided_model_name": "small-1",
    "input": json.dumps(REQUEST["messages"]),
    "output": '{"role": "assistant", "content": "It\\u2019s open."}',
    "metadata": '{"resourceAttributes": {"service.name": "shop"}}',
    "usage_details": {"input": 5, "output": 2},
}
CLOUD_EVENT = {
    "specversion": "1.0",
    "id": "e1",
    "source": "shop",
    "data": {"replies": [{"text": "Yes."}], "customer": '{"tier": "gold"}', "note": None},
}


def reason(value, **settings):
    with pytest.raises(Unreadable) as caught:
        read(value, **settings)
    return caught.value.reason


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b"", "not_json"),
        (b"\n", "not_json"),
        (b"\nhello\n", "not_json"),
        (b'\n{\n"output": ', "not_json"),
        (b"\n\xff\xfe", "not_utf8"),
        (b'{"output": "\xe9"}', "not_utf8"),
        (b"[1]", "not_an_object"),
        (b"[" * 300 + b"]" * 300, "too_deep"),
        ({"prompt": "Open?", "response": "Yes."}, "no_output"),
        ({"data": [{"output": "Yes."}]}, "no_output"),
        (COMPLETION | {"object": "chat.completion.chunk"}, "no_output"),
        ({"output": "a" * 8 * 2**20}, "too_large"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_keeps_its_reason(value, expected):
    assert reason(value) == expected


@pytest.mark.parametrize(
    "extra",
    [
        {"request": REQUEST, "response": COMPLETION},
        {"resourceSpans": []},
        {"type": "SPAN", "start_time": 1, "trace_id": "t1"},
        {"type": ["GENERATION"], "object": "response"},
        {"data": [ROW], "meta": {}},
    ],
)
def test_a_native_event_with_extra_keys_stays_native(extra):
    decoded = read(b"\n" + json.dumps({"output": "Mine."} | extra, indent=0).encode())
    assert (decoded.format, decoded.observations[0].answer.text) == ("evalstream", "Mine.")


def test_a_named_format_skips_the_guess():
    assert reason(protobuf(traces(span(chat()))), format="evalstream") in ("not_json", "not_utf8")
    assert reason({"output": "Yes."}, format="otlp") == "not_otlp"
    assert reason({"output": "Yes."}, format="provider") == "no_output"
    assert reason({"output": "Yes."}, format="langfuse") == "no_output"
    assert only(ROW | {"type": "SPAN"}, format="evalstream").id == "g1"


def test_json_input_does_not_load_protobuf():
    script = (
        "import sys, evalstream.worker.scoring.core; sys.exit('google.protobuf' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("response", [COMPLETION, MESSAGE, RESPONSE])
def test_a_response_is_read_alone_or_with_its_request(response):
    bare = only(response)
    paired = only({"request": REQUEST, "response": json.dumps(response), "service": "shop"})
    for seen in (bare, paired):
        assert (seen.id, seen.model, seen.answer.text) == ("r1", "small-1", "Yes.")
        tokens = {"input_tokens": 5, "output_tokens": 2, "total_tokens": 7}
        assert seen.metrics == tokens | {"tool_calls": 0}
    assert (paired.service, paired.metadata["tool_sequence"]) == ("shop", [])
    assert "tool_sequence" not in bare.metadata


def test_a_refusal_of_nan_is_none():
    assert not only(MESSAGE | {"refusal": float("nan")}).answer.refused


def test_a_conversation_that_the_provider_keeps_gives_no_tool_sequence():
    request = {"model": "small", "input": "And now?", "previous_response_id": "r0"}
    assert "tool_sequence" not in only({"request": request, "response": RESPONSE}).metadata


@pytest.mark.parametrize(
    "event",
    [
        {"request": REQUEST, "response": {"error": {"message": "Slow down."}}},
        {"request": REQUEST, "response": None, "error": "timeout"},
        RESPONSE | {"output": [], "status": "failed"},
        ROW | {"output": None, "level": "ERROR"},
    ],
)
def test_a_failed_call_is_passed_over(event):
    assert outcome(event) == ([], {"failed_call": 1})


def test_a_langfuse_export_is_read_through_its_strings():
    seen = only(ROW)
    assert (seen.answer.text, seen.input) == ("It’s open.", REQUEST["messages"])
    assert (seen.service, seen.model, seen.trace_id) == ("shop", "small-1", "t1")
    assert (seen.timestamp, seen.metrics["latency"]) == ("2027-01-15T08:00:00Z", 1.5)


def test_only_a_pages_generations_are_scored():
    page = {"data": [ROW | {"type": "AGENT"}, 4, ROW | {"output": None}, ROW], "meta": {}}
    passed_over = {"not_a_model_call": 1, "unreadable_span": 1, "no_content_langfuse": 1}
    assert outcome(page) == (["It’s open."], passed_over)
    assert outcome({"data": [], "meta": {}}) == ([], {})


def test_fields_map_any_json():
    fields = {
        "output": "data.replies.-1.text",
        "service": "source",
        "metadata.tier": "data.customer.tier",
        "model": "data.absent",
    }
    seen = only(CLOUD_EVENT, fields=fields)
    assert (seen.id, seen.answer.text, seen.service, seen.model) == ("e1", "Yes.", "shop", None)
    assert seen.metadata == {"tier": "gold"}


def test_a_mapped_output_may_be_null_but_not_missing():
    assert only(CLOUD_EVENT, fields={"output": "data.note"}).answer.text is None
    assert reason(CLOUD_EVENT, fields={"output": "data.absent"}) == "no_output"


def test_records_that_the_fields_do_not_fit_are_still_recognised():
    fields = {"output": "data.reply"}
    assert read(COMPLETION, fields=fields).format == "provider"
    assert reason(COMPLETION, fields=fields, format="mapped") == "no_output"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"format": "mapped"}, "needs the path of the answer"),
        ({"fields": {"output": "a", "modle": "b"}}, "'modle' is unknown"),
        ({"fields": {"output": "$.a[0]"}}, "dotted path"),
        ({"format": "otlp", "fields": {"output": "a"}}, "auto or mapped"),
    ],
)
def test_wrong_settings_say_what_would_be_right(settings, message):
    with pytest.raises(ValueError, match=message):
        FormatSettings(**settings)


def test_a_stream_may_end_without_choices_or_in_failure():
    chunk = {"id": "r1", "object": "chat.completion.chunk"}
    chunks = [chunk | {"choices": [{"delta": {"content": "Yes."}}]}, chunk | {"choices": None}]
    assert outcome({"request": REQUEST, "response_chunks": chunks}) == (["Yes."], {})
    failed = {"type": "response.failed", "response": RESPONSE | {"output": [], "status": "failed"}}
    assert outcome({"request": REQUEST, "response_chunks": [failed]}) == ([], {"failed_call": 1})


@pytest.mark.parametrize(
    "text",
    ['{"a": [1, 2.50, -0]}', "[NaN]", '["\\ud83d"]', '["\ud83d"]', f"[{10**30}, 1e999]", "7", "[1"]
    + ["[" * depth + "]" * depth for depth in (200, 201, 5000)],
    ids=lambda text: ascii(text[:20]),
)
def test_the_faster_parser_reads_json_in_a_string_as_the_usual_one_does(text):
    assert repr(unwrap_long(text)) == repr(unwrap(text))
