"""A span, what a convention has to say about it, and the chat messages that it builds."""

import ast
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import msgspec

from evalstream.evaluators.answer import conversation, read_turns
from evalstream.evaluators.answer.blocks import kind_of, text_of
from evalstream.evaluators.answer.messages import role_of
from evalstream.evaluators.text import jsontext
from evalstream.evaluators.text.jsontext import Json, first, unwrap
from evalstream.worker.formats.loose import label, objects, present, unwrap_long

# The event that holds a whole model call, as a log record or on its span.
DETAILS_EVENT = "gen_ai.client.inference.operation.details"
# The events of the older convention, which has one for each message.
CHOICE_EVENT = "gen_ai.choice"
ROLE_OF_EVENT = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
# For an attribute that takes any value: all but those that surely name something else.
UNLESS_OTHER_KIND = (
    "(?i)(?!.*(embed|tool|agent|chain|workflow|task|loop|retriev|rerank|guardrail|evaluat|pars"
    "|prompt|memory|vector|image|speech|transcri|moderat|usage)).*"
)
# Python's parser takes far more memory for each item than JSON's.
_MAX_LITERAL_ITEMS = 100_000


@dataclass(slots=True)
class Span:
    resource: Json
    scope: str  # names the library that made it
    name: str  # of the span, or of the log record's event
    attributes: Json
    trace_id: str | None = None
    span_id: str | None = None
    parent_id: str | None = None
    start_ns: int = 0
    end_ns: int = 0
    failed: bool = False
    dropped: int = 0  # attributes, which the SDK left out to keep within its limit
    is_log: bool = False
    body: Any = None
    events: Sequence[tuple[str, Json]] = ()  # the names and attributes of its GenAI events
    # Gives the values of the attributes in `Convention.prompt`, while those are still None.
    read_prompt: Callable[[], Json] | None = None

    def with_prompt(self) -> Json:
        """The attributes, with those too."""
        if self.read_prompt:
            self.attributes |= self.read_prompt()
            self.read_prompt = None
        return self.attributes

    @property
    def service(self) -> str | None:
        return label(self.resource.get("service.name"))


class BadSpan(Exception):
    """Costs one span, not its record."""


def hex_id(raw: bytes) -> str | None:
    """An id of zeros is OpenTelemetry's way to say none."""
    return raw.hex() if any(raw) else None


FieldName = Literal[
    "model",
    "requested_model",
    "response_id",
    "finish_reason",
    "usage",
    "input_tokens",
    "output_tokens",
    "total_tokens",
    "session_id",
    "user_id",
    "environment",
    "tags",
    "expected_output",
    # Of any span, such as an agent's or a tool's. They are read only to make up for a loss.
    "step_input",
    "step_output",
    "tool_name",
]


class Prompt(NamedTuple):
    input: Any  # plain chat messages, or the provider's own request
    tools: Any = None  # their definitions
    # How the attributes begin, where it took several for each message and so may lack some.
    flattened_as: str | None = None


class Content(NamedTuple):
    prompt: Callable[[], Prompt]  # called only when something reads it. Raises BadSpan
    output: Any  # plain chat messages, or the provider's own response
    # Attributes that held it, with names too common for `Convention.content`.
    held_in: tuple[str, ...] = ()
    # Where the library also writes the answer in a child span: the reason to give if that one is
    # not in the record, since it is then scored from its own.
    left_to_twin: str | None = None
    # Those that the library keeps beside the answer, rather than in attributes of their own.
    fields: Json | None = None


@dataclass(frozen=True)
class Convention:
    is_model_call: Callable[[Span], bool]
    # None where the answer was not captured. Raises BadSpan.
    read: Callable[[Span], Content | None]
    # The reason to give then.
    without_content: Callable[[Span], str]
    # For a convention that flattens messages: what is left of the prompt where the answer is not.
    kept_prompt: Callable[[Span], Prompt] | None = None
    # What to do about each reason that it brings.
    advice: dict[str, str] = field(default_factory=dict)
    # Those of them whose call may well be scored from another record.
    twins: tuple[str, ...] = ()
    # The attributes that say what kind of span it is, each with a pattern for the kinds that may
    # be a model call. A span of any other kind is passed over unread.
    kinds: dict[str, str] = field(default_factory=dict)
    # The attributes that hold each field, best first.
    fields: dict[FieldName, tuple[str, ...]] = field(default_factory=dict)
    # How the attributes begin that hold or repeat content. They stay out of the metadata.
    content: tuple[str, ...] = ()
    # Those of them that hold only the prompt, and are worth leaving unread. See `with_prompt`.
    prompt: tuple[str, ...] = ()
    # Attributes with the application's own metadata: an object, or one under it for each key.
    metadata: tuple[str, ...] = ()
    read_metadata: Callable[[Any], Any] = lambda value: value


def json_list(value: Any) -> list[Json] | None:
    """The objects in an attribute that is an array, or JSON text. Raises BadSpan."""
    if value is None or value == "":
        return None
    parsed = unwrap_long(value)
    items = list(map(unwrap, parsed)) if isinstance(parsed, list) else [parsed]
    if not {dict}.issuperset(map(type, items)):
        raise BadSpan
    return items


def whole_json(value: Any) -> Any:
    """An attribute that a library always writes as JSON. Raises BadSpan if it was cut short."""
    if not ((isinstance(value, str) and value.startswith(("[", "{", '"'))) or value == "null"):
        return value
    try:
        return jsontext.parse(value)
    except (ValueError, RecursionError):
        raise BadSpan from None


def python_literal(value: Any) -> Any:
    """The list or dict that `str()` wrote. Any other value is returned as it is. Raises BadSpan."""
    if not (isinstance(value, str) and value.startswith(("[", "{"))):
        return value
    if (parsed := unwrap(value)) is not value:
        return parsed
    if value.count(",") > _MAX_LITERAL_ITEMS:
        raise BadSpan
    try:
        return jsontext.parse(json.dumps(ast.literal_eval(value)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise BadSpan from None


def indexed(attributes: Json, prefix: str) -> list[Json]:
    """`prefix.0.role` and `prefix.1.role` as `[{"role": …}, {"role": …}]`."""
    items: dict[int, Json] = defaultdict(dict)
    start = f"{prefix}."
    for key, value in attributes.items():
        if key.startswith(start):
            index, _, rest = key[len(start) :].partition(".")
            if index.isdecimal() and len(index) < 10:
                items[int(index)][rest] = value
    return [items[index] for index in sorted(items)]


def tool_call(call_id: Any, name: Any, arguments: Any) -> Json:
    if not (arguments is None or isinstance(arguments, str)):
        arguments = msgspec.json.encode(arguments).decode()
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def message(role: Any, content: Any, tool_calls: list[Json] | None = None, **more: Any) -> Json:
    said = {"role": role, "content": content}
    if tool_calls:
        said["tool_calls"] = tool_calls
    return said | present(more)


def lone_text(parts: Any) -> str | None:
    """Most messages are one part of text, and need no closer look."""
    part = parts[0] if type(parts) is list and len(parts) == 1 else None
    if type(part) is dict and len(part) == 2 and part.get("type") == "text":
        return text if type(text := part.get("content")) is str else None
    return None


def from_parts(role: Any, parts: Any, finish_reason: Any = None) -> list[Json]:
    """A message for each tool result among the parts, and one for all the rest."""
    if (text := lone_text(parts)) is not None:
        return [message(role, text, finish_reason=finish_reason)]
    texts: list[str] = []
    refusals: list[str] = []
    calls, results, others = [], [], []
    for part in parts if isinstance(parts, list) else [parts]:
        kind = kind_of(part)
        if kind in ("text", "refusal") and isinstance(text := text_of(part), str):
            (texts if kind == "text" else refusals).append(text)
        elif kind == "call":
            names = (("id", "toolCallId"), ("name", "toolName"), ("arguments", "input", "args"))
            calls.append(tool_call(*(first(part, *each) for each in names)))
        elif kind == "result":
            result = first(part, "response", "result", "output", "content")
            call_id = first(part, "id", "toolCallId", "tool_use_id")
            results.append(message("tool", result, tool_call_id=call_id))
        elif isinstance(part, str):
            texts.append(part)
        elif kind != "reasoning" and part is not None:
            others.append(part)
    content: Any = "\n".join(filter(None, texts)) if texts else None
    if others:
        content = [{"type": "text", "text": text} for text in texts] + others
    if results and content is None and not calls:
        return results
    refusal = "\n".join(refusals) or None
    return [*results, message(role, content, calls, refusal=refusal, finish_reason=finish_reason)]


def plain(messages: Any, parts_key: str) -> list[Json]:
    """Messages whose parts are under that key. Any that have none are plain already."""
    found = []
    for item in objects(messages):
        if parts_key in item:
            found += from_parts(item.get("role"), item[parts_key], item.get("finish_reason"))
            for key in ("tool_calls", "tool_call_id"):
                if item.get(key):
                    found[-1][key] = item[key]
        else:
            found.append(item)
    return found


def as_chat(prompt: Any) -> Any:
    """Plain messages for a conversation in any shape. Anything else is returned as it is."""
    keeps_history = isinstance(prompt, dict) and first(
        prompt, "previous_response_id", "conversation"
    )
    if keeps_history or not conversation(prompt):
        return prompt
    found = []
    for turn in read_turns(prompt):
        found += [
            message("tool", result.content, tool_call_id=result.id, name=result.name)
            for result in turn.tool_results
        ]
        if turn.role != "tool":
            calls = [tool_call(call.id, call.name, call.arguments) for call in turn.tool_calls]
            found.append(message(turn.role, turn.text or None, calls))
    return found


def models_own(messages: list[Json]) -> list[Json]:
    """Some libraries list the question, or a tool's result, among the outputs."""
    return [each for each in messages if role_of({"content": None} | each) in ("assistant", None)]


def _holds_something(choice: Json) -> bool:
    return any(value for key, value in choice.items() if key != "role")


def reply(choices: list[Json]) -> Json | list[Json]:
    """One message. Several choices are a list, told from one turn by their finish reasons."""
    own = [{"content": None} | choice | {"role": "assistant"} for choice in models_own(choices)]
    # A message of reasoning alone is no choice, and must not hide the answer after it.
    replies = list(filter(_holds_something, own)) or own[:1] or [message("assistant", None)]
    return replies[0] if len(replies) == 1 else [{"finish_reason": None} | each for each in replies]
