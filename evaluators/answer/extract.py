"""Finds the answer in an observation's output, and the user's question in its input.

A user's structured output can look like an envelope. Where the likeness is slight it is read as
data; otherwise whatever sits under unknown keys is kept as leftovers, so PII still sees it.
"""

import json
import re
from typing import Any

from evalstream.evaluators.answer.blocks import are_blocks, as_object, is_bare_call, is_block, names
from evalstream.evaluators.answer.chunks import assemble
from evalstream.evaluators.answer.frameworks import deserialised, without_classes
from evalstream.evaluators.answer.logged import CLASS, LOGGED_OPENING, logged_value
from evalstream.evaluators.answer.markers import (
    LONE_CLOSING_TAG,
    MARKED_OPENING,
    is_placeholder,
    read_markers,
)
from evalstream.evaluators.answer.messages import read_message, read_turn, role_of, with_leftovers
from evalstream.evaluators.answer.responses import (
    beside,
    read_choices,
    read_error,
    read_lone_text,
    read_response,
)
from evalstream.evaluators.answer.signatures import (
    are_pieces,
    is_broken_envelope,
    is_plainly_envelope,
    is_signed,
    is_stream,
    runs_by_key,
)
from evalstream.evaluators.answer.turns import conversation, final_call, read_items
from evalstream.evaluators.observation import Answer
from evalstream.evaluators.text.jsontext import Json, is_missing, strings, unwrap

_MAY_BE_MORE_THAN_TEXT = re.compile(
    # Most answers begin with a capitalised word, and need no closer look.
    rf"(?![A-Z][a-z']*+[ ,.!](?!code: ))\s*+(?:{LOGGED_OPENING}|{MARKED_OPENING})"
)
_ONLY_NUMBERS = re.compile(r"[\[\s-]++[0-9][-+0-9.,eE\[\]\s]*+")
# Where batch files, logs, HTTP clients and the last event of a stream keep a response.
_WRAPPER_KEYS = (
    *("response", "body", "result", "output", "outputBodyJson", "modelOutput"),
    *("data", "message", "raw", "chat_message", "completion"),
)
_MOST_WRAPPERS = 3
_PLAIN_REPLY_KEYS = names("role content tool_calls finish_reason")
# Beside a wrapped response, these are not the model's words.
_REQUEST_KEYS = ("request", "input", "modelInput", "prompt", "messages", "headers")
# The argument of a final-answer tool that holds a plain answer.
_FINAL_ARGUMENTS = names("answer final_answer response result")


def extract_answer(output: Any) -> Answer:
    """The answer in a string, chat message, list of blocks, provider response or other JSON."""
    if isinstance(output, str):
        if _MAY_BE_MORE_THAN_TEXT.match(output):
            answer = _from_text(output)
        elif "<" in output and LONE_CLOSING_TAG in output:  # one character is found much faster
            answer = Answer(output)
        else:
            return Answer(output)
    elif type(output) is dict and output.get("role") == "assistant" and _is_plain_reply(output):
        answer = read_message(output)
    elif isinstance(output, dict | list):
        answer = _from_envelope(output) or _from_unknown(output) or _bare(output)
    else:
        return _bare(output)
    return _with_final_answer(read_markers(answer))


def extract_question(prompt: Any) -> Answer:
    """The last user turn that has text; for a prompt that is no conversation, all of it."""
    messages = conversation(prompt)
    if messages is None:
        return _unless_redacted(_plain_prompt(prompt))
    # Tool results can have the role `user`, but they have no text blocks.
    turns = (read_message(item) for item in reversed(messages) if role_of(item) == "user")
    return _unless_redacted(next((turn for turn in turns if turn.text), Answer()))


def spells_envelope(text: str) -> bool:
    """Whether a text is a logged response or stream, which must not be put inside a message."""
    return bool(_MAY_BE_MORE_THAN_TEXT.match(text)) and _from_text(text) != Answer(text)


def _unless_redacted(question: Answer) -> Answer:
    return Answer(unread="redacted") if is_placeholder(question.text or "") else question


def _is_plain_reply(message: Json) -> bool:
    """It can be nothing else, so no other shape needs trying."""
    return "content" in message and _PLAIN_REPLY_KEYS.issuperset(message)


def _from_text(text: str) -> Answer:
    """Text is the answer itself, unless it surely spells an envelope."""
    if _ONLY_NUMBERS.fullmatch(text):  # each row would be tried as a message and as a chunk
        return Answer(text)
    value = logged_value(text)
    if isinstance(value, str):
        return _unknown(text) if is_broken_envelope(text) else Answer(text)
    head = value[0] if isinstance(value, list) and value else value
    is_repr = isinstance(head, dict) and bool(head.get(CLASS))
    if not text.startswith(('{"', '[{"')):
        value = without_classes(value)
    # A model may well write Python, so a class's name counts only where an answer is found.
    answer = _from_envelope(value, must_be_signed=not is_repr)
    if answer and (not is_repr or answer != Answer() or is_signed(value)):
        return answer
    if text.lstrip().startswith(("data:", "event:")) and isinstance(value, list):
        return _unknown(value)
    return _from_unknown(value) or Answer(text)


def _from_envelope(value: Any, must_be_signed: bool = False, depth: int = 0) -> Answer | None:
    if isinstance(value, list):
        if value and all(isinstance(item, str) and item.endswith(")") for item in value):
            value = [without_classes(logged_value(item)) for item in value]  # each one's `repr`
        if response := assemble(value):
            return read_response(response)
    if not isinstance(value, dict | list):
        return None
    answer = _from_plain_envelope(deserialised(value))
    if answer and (not must_be_signed or is_signed(value) or is_plainly_envelope(value)):
        return answer
    if isinstance(value, list) or depth == _MOST_WRAPPERS:
        return None
    return read_error(value) or _from_wrapper(value, depth)


def _from_plain_envelope(value: Json | list[Any]) -> Answer | None:
    if isinstance(value, list):
        return read_items(value) or read_choices(value)
    if role_of(value) or is_block(value) or ("function" in value and is_bare_call(value)):
        return read_items([value])
    return read_response(value)


def _from_wrapper(wrapper: Json, depth: int) -> Answer | None:
    """A graph names the one key after its node."""
    for key in wrapper if len(wrapper) == 1 else filter(wrapper.__contains__, _WRAPPER_KEYS):
        inner = wrapper[key]
        if key == "body" and isinstance(inner, str):
            inner = logged_value(inner)
        answer = _from_envelope(inner, must_be_signed=True, depth=depth + 1) if inner else None
        if not answer and key in _WRAPPER_KEYS and is_plainly_envelope(as_object(inner)):
            answer = read_lone_text(inner)
        # A user's object can hold a list of messages or calls, as a plan or a dialogue does.
        if answer and (key in _WRAPPER_KEYS or is_plainly_envelope(inner)):
            return beside(answer, wrapper, key, *_REQUEST_KEYS)
    return None


def _from_unknown(value: Json | list[Any]) -> Answer | None:
    # Bedrock's invocation log leaves out a body that is large, or that it was not told to keep.
    if isinstance(value, dict) and "outputContentType" in value and not value.get("outputBodyJson"):
        return Answer(unread="not_logged")
    if isinstance(value, list):
        if are_pieces(value):
            return Answer("".join(value))
        if is_stream(value):
            return _unknown(value)
    if not is_plainly_envelope(value):
        return None
    return read_lone_text(value) or _unknown(value)


def _unknown(value: Any) -> Answer:
    """No check takes its ids and settings for the answer, but PII scans all of it."""
    answer = Answer(unread="unknown_envelope")
    if isinstance(value, str):
        answer.other_choices = (Answer(value.replace("\\n", "\n")),)
        return answer
    runs = (run for key, run in runs_by_key(value).items() if not key.lower().endswith("id"))
    return with_leftovers(answer, value, list(map("".join, runs)))


def _with_final_answer(answer: Answer) -> Answer:
    """Takes the answer from a final-answer tool. The call itself stays a step of the agent."""
    if answer.tool_calls and not answer.unread and (call := final_call(answer)):
        given = call.arguments
        if isinstance(given, dict) and len(given) == 1 and given.keys() <= _FINAL_ARGUMENTS:
            (given,) = given.values()
        if answer.text:
            answer.other_choices += (Answer(answer.text, answer.data),)
        final = _bare(given)
        answer.text, answer.data = final.text, final.data
    return answer


def _plain_prompt(prompt: Any) -> Answer:
    value = unwrap(prompt)
    if isinstance(value, dict) and "model" in value:
        # A request whose prompt is one string: the rest is settings and instructions.
        for key in ("input", "prompt", "contents"):
            if isinstance(value.get(key), str):
                return Answer(text=value[key])
    if isinstance(value, list) and are_blocks(value):
        return read_turn(value)
    return _bare(prompt)


def _bare(value: Any) -> Answer:
    if isinstance(value, str):
        return Answer(text=value)
    if is_missing(value):
        return Answer()
    if isinstance(value, dict | list):
        texts = list(strings(value))
        return Answer(text="\n".join(texts) if texts else None, data=value)
    return Answer(text=json.dumps(value), data=value)
