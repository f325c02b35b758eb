import json

import pytest

from evalstream.evaluators.answer.chunks import assemble
from evalstream.worker.formats.readers import provider
from evalstream.worker.formats.record import Unreadable
from tests.worker.formats.telemetry import only, outcome, read, routed

ASKED = {"model": "m", "messages": [{"role": "user", "content": "Open?"}]}
SAID = {"role": "assistant", "content": "Yes."}
CHAT = {"object": "chat.completion", "model": "m", "choices": [{"message": SAID}]}
MESSAGE = SAID | {"type": "message", "model": "m", "stop_reason": "end_turn"}
GEMINI = {
    "candidates": [
        {"content": {"role": "model", "parts": [{"text": "Yes."}]}, "finishReason": "STOP"}
    ],
    "modelVersion": "m",
    "usageMetadata": {"promptTokenCount": 5, "candidatesTokenCount": 2},
}
CONVERSE = {
    "output": {"message": {"role": "assistant", "content": [{"text": "Yes."}]}},
    "stopReason": "end_turn",
    "usage": {"inputTokens": 5, "outputTokens": 2},
}
OLLAMA = {"model": "m", "message": SAID, "done": True, "prompt_eval_count": 5, "eval_count": 2}
CHUNKS = [{"model": "m", "choices": [{"delta": {"content": piece}}]} for piece in ("Ye", "s.")]
FILTERED = {"error": {"code": "content_filter", "message": "The prompt was filtered."}}


def bedrock_log(**output):
    about = {"schemaType": "ModelInvocationLog", "requestId": "7", "modelId": "m"}
    logged = {"outputContentType": "application/json", **output}
    return about | {"input": {"inputBodyJson": ASKED}, "output": logged}


@pytest.mark.parametrize(
    "record",
    [
        {"custom_id": "7", "response": {"status_code": 200, "body": CHAT}, "error": None},
        {"custom_id": "7", "result": {"type": "succeeded", "message": MESSAGE}},
        {"key": "7", "response": GEMINI},
        {"recordId": "7", "modelInput": ASKED, "modelOutput": MESSAGE},
        {"id": "7", "call_type": "completion", "messages": ASKED["messages"], "response": CHAT},
        {
            "id": "7",
            "request": ASKED,
            "response": "".join(f"data: {json.dumps(c)}\n\n" for c in CHUNKS),
        },
        {"id": "7", "request": ASKED, "response": str(CHAT)},
        bedrock_log(outputBodyJson=CONVERSE),
        bedrock_log(outputBodyJson=CHUNKS),
    ],
)
def test_a_line_of_a_batch_file_or_log_is_read(record):
    seen = only(record)
    assert (seen.id, seen.model, seen.answer.text) == ("7", "m", "Yes.")
    assert not seen.answer.other_choices
    assert routed(seen).answer == seen.answer


@pytest.mark.parametrize("response", [GEMINI, CONVERSE, OLLAMA])
def test_any_providers_response_is_read_alone(response):
    seen = only(response | {"service": "shop", "input": "Open?"})
    assert (seen.service, seen.input, seen.answer.text) == ("shop", "Open?", "Yes.")
    assert (seen.metrics["total_tokens"], seen.answer.other_choices) == (7, ())


def test_one_chunk_is_no_answer():
    with pytest.raises(Unreadable):
        read(OLLAMA | {"done": False})


@pytest.mark.parametrize(
    "record",
    [
        {"custom_id": "7", "response": {"status_code": 500, "body": {"error": {"message": "No."}}}},
        {"custom_id": "7", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "7", "result": {"type": "expired"}},
        {"recordId": "7", "modelInput": ASKED, "error": {"errorCode": 400}},
        {"call_type": "completion", "status": "failure", "response": {}},
    ],
)
def test_a_failed_line_is_passed_over(record):
    assert outcome(record) == ([], {"failed_call": 1})


@pytest.mark.parametrize(
    "record",
    [
        {"request": ASKED, **FILTERED},
        {"request": ASKED, "response": FILTERED},
        {"custom_id": "7", "response": {"status_code": 400, "body": FILTERED}},
    ],
)
def test_a_call_that_a_filter_stopped_is_a_refusal(record):
    assert only(record).answer.refused


def test_a_response_that_cannot_be_read_says_why():
    unknown = {"model": "m", "finish_reason": "stop", "segments": ["Yes."]}
    assert only({"request": ASKED, "response": unknown}).answer.unread == "unknown_envelope"
    assert only(bedrock_log(outputBodyS3Path="s3://b/k")).answer.unread == "not_logged"


def test_an_event_with_a_stop_reason_of_its_own_is_still_an_event():
    assert only({"output": {"city": "Graz"}, "stopReason": "end_turn"}).answer.text == "Graz"


def test_a_stream_is_put_together_only_once(monkeypatch):
    lists = []
    monkeypatch.setattr(provider, "assemble", lambda items: lists.append(items) or assemble(items))
    chunks = [{"choices": [{"delta": {"content": piece}}]} for piece in ("Ye", "s.")]
    assert only({"request": ASKED, "response_chunks": chunks}).answer.text == "Yes."
    assert lists == [chunks]
