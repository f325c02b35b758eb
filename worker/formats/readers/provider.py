"""A provider's response: alone, paired with its request, or as a line of a batch file or log."""

from typing import Any

from evalstream.evaluators.answer.chunks import assemble
from evalstream.evaluators.answer.logged import logged_value
from evalstream.evaluators.answer.responses import read_error, read_response
from evalstream.evaluators.answer.signatures import is_broken_envelope, is_plainly_envelope
from evalstream.evaluators.observation import Observation
from evalstream.evaluators.text.jsontext import Json, first, unwrap
from evalstream.worker.formats import reasons
from evalstream.worker.formats.calls import Context, is_response, observe_call, says_something
from evalstream.worker.formats.loose import label, mapping, number, present, unwrap_long
from evalstream.worker.formats.native import KEYS
from evalstream.worker.formats.record import Decoded, Fields, Format, OtherFormat, Record

_RESPONSE_KEYS = ("response", "response_chunks", "modelOutput")
# What names a line in the batch files of OpenAI, Anthropic, Mistral, Bedrock and Gemini.
_BATCH_KEYS = ("custom_id", "recordId", "key")
_EVENT_KEYS = frozenset(KEYS) - {"id", "model"}
# As Bedrock, Gemini and Ollama count them.
_TOKEN_KEYS = {
    "input_tokens": (
        *("inputTokens", "inputTokenCount", "prompt_eval_count"),
        *("promptTokenCount", "prompt_token_count"),
    ),
    "output_tokens": (
        *("outputTokens", "outputTokenCount", "eval_count"),
        *("candidatesTokenCount", "candidates_token_count"),
    ),
}


def _read(document: Json, record: Record, _: Fields) -> Decoded:
    decoded = Decoded("provider")
    decoded.add(outcome := _read_call(document, record))
    if isinstance(outcome, str):
        decoded.miss(outcome, record, lambda: document)
    return decoded


def _read_call(document: Json, record: Record) -> Observation | str:
    """Beside a pair, the keys of a native event count too."""
    output = _response(document)
    if output is None:
        if _has_failed(document):
            return reasons.FAILED_CALL
        raise OtherFormat("no_output", "the event holds no provider's response")
    request, response = _request(document), output if isinstance(output, dict) else {}
    own_id = first(document, "id", "requestId", *_BATCH_KEYS)
    event = document | {
        "id": label(own_id) or first(response, "id", "responseId", "response_id"),
        "timestamp": document.get("timestamp") or first(response, "created", "created_at"),
        "model": first(response, "modelVersion", "model_version")
        or first(document, "model", "modelId")
        or mapping(request).get("model")
        or response.get("model"),
        "output": output,
        "metrics": _tokens(response) | mapping(document.get("metrics")),
    }
    observation = observe_call(
        event, record, lambda: Context(request, mapping(document.get("metadata")))
    )
    if not says_something(observation.answer):
        if response.get("error") or response.get("status") in ("failed", "cancelled"):
            return reasons.FAILED_CALL
        if response.get("status") in ("queued", "in_progress"):
            return reasons.PROMPT_ONLY
    return observation


def _request(document: Json) -> Any:
    if _is_bedrock_log(document):
        return mapping(document.get("input")).get("inputBodyJson")
    return unwrap_long(first(document, "request", "modelInput", "messages", "input"))


def _response(document: Json) -> Any:
    # One chunk of a stream is a few letters, not an answer.
    if is_response(document):
        return None if document.get("object") == "chat.completion.chunk" else document
    if _is_bedrock_log(document):
        logged = mapping(document.get("output"))
        body = logged.get("outputBodyJson")
        return (isinstance(body, list) and assemble(body)) or body or logged or None
    match document:
        case {"custom_id": _, "result": {"message": dict(response)}}:
            return response
        case {"response": {"status_code": _, "body": body}}:
            return _answering(body, has_request=True)
    held = _answering(first(document, *_RESPONSE_KEYS), has_request="request" in document)
    return held or _blocked(document) or _whole(document)


def _answering(logged: Any, has_request: bool) -> Any:
    """The response in what was logged as one, even where its shape is unknown."""
    value = logged_value(logged) if isinstance(logged, str) else logged
    if isinstance(value, str):
        return value if has_request and is_broken_envelope(value) else None
    if isinstance(value, list) and (response := assemble(value)):
        return response
    if not isinstance(value, dict | list):
        return None
    if isinstance(value, dict) and not is_response(value) and value.get("error"):
        return _blocked(value)
    is_known = isinstance(value, dict) and (
        is_response(value) or (has_request and read_response(value))
    )
    if not (is_known or is_plainly_envelope(value)):
        return None
    # A `repr` is read with the names of its classes, which only the text keeps.
    return value if unwrap(logged) == value else logged


def _blocked(holder: Json) -> Json | None:
    """The error of a call that the provider's filter stopped, which is a refusal."""
    error = {"error": holder.get("error")}
    return error if (answer := read_error(error)) and answer.refused else None


def _whole(document: Json) -> Json | None:
    """A record that is itself a finished response."""
    response = {key: value for key, value in document.items() if key not in _EVENT_KEYS}
    answer = read_response(response)
    is_finished = answer and (answer.finish_reason or answer.refused or response.get("done"))
    return response if is_finished else None


def _is_bedrock_log(document: Json) -> bool:
    return document.get("schemaType") == "ModelInvocationLog"


def _tokens(response: Json) -> Json:
    counts = mapping(first(response, "usage", "usageMetadata", "usage_metadata")) or response
    return present({name: number(first(counts, *keys)) for name, keys in _TOKEN_KEYS.items()})


def _has_failed(document: Json) -> bool:
    match document:
        case {"custom_id": _, "result": {"type": "errored" | "canceled" | "expired"}}:
            return True
        case {"custom_id": _, "response": {"status_code": int(status)}} if status >= 400:
            return True
        case {"call_type": _, "status": "failure"} | {"schemaType": _, "errorCode": str()}:
            return True
    error = document.get("error") or mapping(document.get("response")).get("error")
    is_call = "model" in mapping(document.get("request")) or first(document, *_BATCH_KEYS[:2])
    return bool(error and is_call)


FORMAT = Format(lambda _document, _fields: True, _read)
