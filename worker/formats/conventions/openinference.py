"""OpenInference, the convention of Arize and Phoenix."""

from contextlib import suppress
from typing import Any

from evalstream.evaluators.answer import conversation, extract_answer
from evalstream.evaluators.text.jsontext import Json, unwrap
from evalstream.worker.formats.calls import is_intact, is_response, says_something, tools_in
from evalstream.worker.formats.conventions.convention import (
    BadSpan,
    Content,
    Convention,
    Prompt,
    Span,
    as_chat,
    indexed,
    message,
    python_literal,
    reply,
    tool_call,
)
from evalstream.worker.formats.loose import mapping, objects, unwrap_long

NO_CONTENT_OPENINFERENCE = "no_content_openinference"

_HIDDEN = "__REDACTED__"
_KIND = "openinference.span.kind"
_MESSAGES = ("llm.input_messages.", "llm.output_messages.")
_EXCHANGE = (*_MESSAGES, "llm.prompts", "llm.token_count.", "llm.finish_reason")


def _is_model_call(span: Span) -> bool:
    attributes = span.attributes
    if (kind := attributes.get(_KIND)) is None:  # pushed out by the conversation, perhaps
        return any(key.startswith(_MESSAGES) for key in attributes)
    if kind == "LLM" and span.scope.endswith(".llama_index"):
        # Every method of its models has this kind, and only the one that calls has these.
        is_hidden = attributes.get("output.value") == _HIDDEN
        return is_hidden or span.failed or any(key.startswith(_EXCHANGE) for key in attributes)
    return bool(kind == "LLM")


def _read(span: Span) -> Content | None:
    output = _output(span)
    return None if output is None else Content(lambda: _prompt(span), output)


def _output(span: Span) -> Any:
    attributes = span.attributes
    whole = unwrap(attributes.get("output.value"))
    # Only the provider's response has the refusal.
    if is_response(whole) and says_something(extract_answer(whole)):
        return whole
    items = indexed(attributes, "llm.output_messages")
    if any(_HIDDEN in item.values() for item in items):
        return None
    if texts := [choice.get("completion.text") for choice in indexed(attributes, "llm.choices")]:
        return None if _HIDDEN in texts else reply([message("assistant", text) for text in texts])
    if items:
        flattened = reply(list(map(_message, items)))
        if not span.dropped or is_intact(extract_answer(flattened)):
            return flattened
    if span.dropped and isinstance(whole, str):
        whole = whole.removeprefix("assistant: ") or None  # as LlamaIndex prints a message
    return None if whole == _HIDDEN else whole


def _prompt(span: Span) -> Prompt:
    attributes = span.with_prompt()
    whole = unwrap_long(attributes.get("input.value"))
    tools = tools_in(whole) or tools_in(unwrap(attributes.get("llm.invocation_parameters")))
    if not (tools or span.dropped):  # half a list of tools would make the rest look invented
        tools = [unwrap(each.get("tool.json_schema")) for each in indexed(attributes, "llm.tools")]
    if "model" in mapping(whole) and (conversation(whole) or whole.get("previous_response_id")):
        return Prompt(whole, tools)
    messages = list(map(_message, indexed(attributes, "llm.input_messages")))
    if span.dropped and conversation(whole) and isinstance(complete := as_chat(whole), list):
        has_instructions = any(each["role"] == "system" for each in complete)
        instructions = [each for each in messages[:1] if each["role"] == "system"]
        return Prompt(complete if has_instructions else instructions + complete, tools)
    if messages:
        return Prompt(messages, tools, "llm.input_messages.")
    return Prompt(None if whole == _HIDDEN else whole, tools, "llm.input_messages.")


def _message(item: Json) -> Json:
    texts = [
        text
        for part in indexed(item, "message.contents")
        if part.get("message_content.type") != "reasoning"
        and isinstance(text := part.get("message_content.text"), str)
    ]
    names = ("tool_call.id", "tool_call.function.name", "tool_call.function.arguments")
    calls = [tool_call(*map(call.get, names)) for call in indexed(item, "message.tool_calls")]
    if name := item.get("message.function_call_name"):
        calls.append(tool_call(None, name, item.get("message.function_call_arguments_json")))
    content = "\n".join(texts) if texts else item.get("message.content")
    call_id = item.get("message.tool_call_id")
    role = item.get("message.role")
    if role == "tool-call" and not calls:
        return _written_calls(content)
    return message(
        "tool" if role == "tool-response" else role, content, calls, tool_call_id=call_id
    )


def _written_calls(content: Any) -> Json:
    """smolagents keeps earlier calls as a line of words and then a Python list."""
    with suppress(BadSpan):
        if listed := objects(python_literal(str(content).partition("\n")[2])):
            functions = [(each.get("id"), mapping(each.get("function"))) for each in listed]
            calls = [tool_call(key, f.get("name"), f.get("arguments")) for key, f in functions]
            return message("assistant", None, calls)
    return message("assistant", content)


CONVENTION = Convention(
    is_model_call=_is_model_call,
    read=_read,
    without_content=lambda _: NO_CONTENT_OPENINFERENCE,
    kept_prompt=_prompt,
    advice={
        NO_CONTENT_OPENINFERENCE: (
            "unset OPENINFERENCE_HIDE_OUTPUTS, OPENINFERENCE_HIDE_OUTPUT_MESSAGES and "
            "OPENINFERENCE_HIDE_OUTPUT_TEXT"
        ),
    },
    kinds={_KIND: "LLM|UNKNOWN"},
    fields={
        "model": ("llm.response.model_name", "llm.model_name"),
        "requested_model": ("llm.request.model_name",),
        "finish_reason": ("llm.finish_reason",),
        "input_tokens": ("llm.token_count.prompt",),
        "output_tokens": ("llm.token_count.completion",),
        "total_tokens": ("llm.token_count.total",),
        "tags": ("tag.tags",),
        "step_input": ("input.value",),
        "step_output": ("output.value",),
        "tool_name": ("tool.name",),
    },
    content=(
        *("input.value", "input.mime_type", "output.value", "output.mime_type", "llm.tools."),
        *("llm.input_messages.", "llm.output_messages.", "llm.prompts", "llm.choices."),
    ),
    prompt=("input.value", "llm.input_messages.", "llm.tools."),
    metadata=("metadata",),
)
