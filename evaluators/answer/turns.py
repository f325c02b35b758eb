"""Conversations: the turns of a prompt, and the model's last turn in a list of messages."""

import re
from typing import Any

from evalstream.evaluators.answer.blocks import (
    are_blocks,
    as_list,
    as_object,
    is_bare_call,
    is_block,
    kind_of,
    result_in,
    text_of,
)
from evalstream.evaluators.answer.frameworks import deserialised, without_classes
from evalstream.evaluators.answer.logged import logged_value
from evalstream.evaluators.answer.messages import (
    body_of,
    foreign_in_message,
    is_tool_result,
    read_message,
    read_turn,
    role_of,
    with_leftovers,
)
from evalstream.evaluators.observation import Answer, ToolCall, ToolResult, Turn
from evalstream.evaluators.text.jsontext import first, is_missing, strings, unwrap

_MESSAGE_LISTS = ("messages", "contents", "input", "inputs", "prompt")
_INSTRUCTION_KEYS = (
    *("system", "instructions", "system_instruction", "systemInstruction", "preamble"),
)
_OPENS_REPR = re.compile(r"\[*+(?:\{'|\w++\(\w++=)")
# Tools that do nothing but hand over the answer.
_FINAL_TOOL = re.compile(
    r"final[_ ]?(?:answer|response|output)|final_result(?:_\w+)?|submit_(?:final_)?answer"
    r"|set_model_response|json_tool_call|format_final_json_response|attempt_completion",
    re.I,
)


def conversation(prompt: Any) -> list[Any] | None:
    """The messages of a prompt or provider request, or None where it has none."""
    value = deserialised(_parsed(prompt))
    if role_of(value):
        return [value]
    match value:
        case {"chat_history": list(history), "message": str(text)}:  # Cohere's first API
            value = [*history, {"role": "user", "content": text}]
        case dict():
            value = next(filter(None, map(value.get, _MESSAGE_LISTS)), None)
    match value:
        case [list(only)]:  # LangChain's batch of one prompt
            value = only
    value = deserialised(value)
    return value if isinstance(value, list) and any(map(role_of, value)) else None


def _parsed(prompt: Any) -> Any:
    value = unwrap(prompt)
    if isinstance(value, str) and _OPENS_REPR.match(value):
        return without_classes(logged_value(value))
    return value


def read_turns(prompt: Any) -> list[Turn]:
    """An observation's input as plain turns. One that is no conversation is one user turn.

    Tool results and attached documents have the role `tool`, so a `user` turn is something that
    a person sent.
    """
    value = _parsed(prompt)
    if is_missing(value):
        return []
    request = as_object(value)
    given = first(as_object(request.get("config")) | request, *_INSTRUCTION_KEYS)
    instructions = read_message(given if role_of(given) else {"content": given}).text
    turns = [Turn("system", instructions)] if instructions else []
    messages = conversation(value)
    if messages is None:
        if request:
            value = {key: item for key, item in request.items() if key not in _INSTRUCTION_KEYS}
        asked = first(request, *_MESSAGE_LISTS) if "model" in request else None
        items = deserialised(asked if asked is not None else value)
        if not (isinstance(items, list) and any(map(is_tool_result, items))):
            return [*turns, Turn("user", "\n".join(strings(items)))]
        messages = items  # the Responses API keeps the earlier turns on its side
    if documents := request.get("documents"):
        turns.append(Turn("tool", tool_results=(ToolResult(documents),)))
    return turns + [turn for item in messages for turn in _turns_in(item)]


def _turns_in(item: Any) -> list[Turn]:
    if isinstance(item, str):
        return [Turn("user", item)]
    if isinstance(item, dict) and "parts" in item and not item.get("role"):
        item = item | {"role": "user"}  # as Gemini takes it
    role = role_of(item)
    if role and role != "tool" and len(item) == 2 and type(item.get("content")) is str:
        return [Turn(role, item["content"])]  # as most are
    blocks = as_list(body_of(item)) if role else [item]
    results = [result_in(block) for block in blocks if _holds_result(block)]
    if role == "tool":
        return [Turn("tool", tool_results=tuple(results or [result_in(item)]))]
    results += [ToolResult(text) for block in blocks if (text := _attached_text(block))]
    turns = [Turn("tool", tool_results=tuple(results))] if results else []
    said = read_turn([item])
    if said.text or said.tool_calls or (role and not results):
        turn = Turn(role or "assistant", said.text or "", said.tool_calls)
        turns.insert(len(turns) if role == "user" else 0, turn)
    return turns


def _holds_result(block: Any) -> bool:
    kind = kind_of(block)
    if kind == "call":
        return first(block, "output", "outputs", "results") is not None
    return kind in ("result", "output")


def _attached_text(block: Any) -> str | None:
    if kind_of(block) != "media":
        return None
    source = as_object(block.get("source"))
    if source.get("type") == "text":
        return "\n".join(strings(source.get("data")))
    found = block if block.get("type") == "search_result" else block.get("searchResult", source)
    texts = [text_of(part) for part in as_list(as_object(found).get("content")) if kind_of(part)]
    return "\n".join(strings(texts))


def final_call(answer: Answer) -> ToolCall | None:
    """The call of a final-answer tool that holds the answer, if the model made one."""
    calls = (call for call in answer.tool_calls if call.arguments not in (None, {}, ""))
    return next((call for call in calls if _FINAL_TOOL.fullmatch(call.name)), None)


def read_items(items: list[Any], finish_reason: Any = None) -> Answer | None:
    """None for a list that is neither a conversation, nor content blocks, nor tool calls."""
    if not (_is_conversation(items) or are_blocks(items)):
        is_calls = items and all(map(is_bare_call, items))
        return read_message({"tool_calls": items}, finish_reason) if is_calls else None
    earlier, turn = _last_turn(items)
    # OpenTelemetry lists each choice as a message with a finish reason of its own.
    are_choices = len(turn) > 1 and all(role_of(item) and "finish_reason" in item for item in turn)
    # Where only the last has a reason, they are the chunks of a stream.
    if are_choices and (turn[0]["finish_reason"] or not turn[-1]["finish_reason"]):
        answer = first_of([read_message(item) for item in turn])
    else:
        answer = read_turn(turn, finish_reason)
    return with_leftovers(with_steps(answer, earlier), *map(_unknown_in, earlier))


def _last_turn(items: list[Any]) -> tuple[list[Any], list[Any]]:
    start = end = len(items)
    while end and is_tool_result(items[end - 1]):
        end -= 1
    # A framework acknowledges a final-answer tool with a result of its own.
    if 0 < end < start and final_call(read_turn([items[end - 1]])):
        items, start = items[:end], end
    while start and _is_models(items[start - 1]):
        start -= 1
    return items[:start], items[start:]


def _is_conversation(items: list[Any]) -> bool:
    """A provider may add any key to its own message. Other roles must look the part."""
    if any(role_of(item) == "assistant" for item in items):
        return True
    return any(role_of(item) in ("user", "tool") for item in items) and all(
        not foreign_in_message(item) if role_of(item) else is_block(item) for item in items
    )


def _is_models(item: Any) -> bool:
    return role_of(item) in ("assistant", None) and not is_tool_result(item)


def with_steps(answer: Answer, earlier: list[Any]) -> Answer:
    """On its way to the answer, an agent may have passed someone's details to a tool."""
    steps = []
    for item in reversed(earlier):
        if role_of(item) == "user" and read_message(item).text:
            break
        if role_of(item) == "assistant" or is_block(item):
            steps.append(item)
    if steps:
        answer.other_choices += (read_turn(steps[::-1]),)
    return answer


def _unknown_in(item: Any) -> Any:
    if role_of(item):
        return foreign_in_message(item)
    return None if is_block(item) or kind_of(item) == "output" else item


def first_of(choices: list[Answer]) -> Answer:
    if not choices:
        return Answer()
    choices[0].other_choices += tuple(choices[1:])
    return choices[0]
