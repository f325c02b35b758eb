"""`type: python`: Langfuse's `evaluate(ctx)`, with the classes that it uses without importing."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from evalstream.evaluators.answer import extract_answer
from evalstream.evaluators.answer.fields import content_of, json_text, text_of
from evalstream.evaluators.hosts.hosted import HostedEvaluator
from evalstream.evaluators.hosts.results import (
    as_boolean,
    as_json,
    as_label,
    as_number,
    as_text,
    as_value,
    unexpected,
)
from evalstream.evaluators.hosts.source import Function
from evalstream.evaluators.observation import Answer, Entry, Observation, Run
from evalstream.evaluators.score import Failed, Outcome, Skipped, Value
from evalstream.evaluators.score import Score as OwnScore
from evalstream.evaluators.scorecard import Scorecard
from evalstream.evaluators.text.jsontext import parse, unwrap


@dataclass
class ToolCall:
    id: str = ""
    name: str = ""
    arguments: Any = None
    type: str = ""
    index: int = 0


@dataclass
class ObservationContext:
    input: Any
    output: Any
    metadata: Any
    tool_calls: list[ToolCall]
    answer: str | None  # not in Langfuse


@dataclass
class ExperimentContext:
    item_expected_output: Any
    item_metadata: Any


@dataclass
class TraceContext:
    threads: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class EvaluationContext:
    observation: ObservationContext  # for a trace too, where Langfuse has none
    experiment: ExperimentContext | None = None
    trace: TraceContext | None = None
    target_type: str = "observation"


@dataclass
class _ScoreFields:
    value: Any
    name: Any
    data_type: Any = None
    comment: Any = None
    config_id: Any = None
    metadata: Any = None


class Score(_ScoreFields):
    """Langfuse's runtime takes `(value, name)` and its guide shows `(name, value)`: both work.

    Two strings could be either. They are read as the runtime reads them.
    """

    def __init__(self, *positional: Any, **named: Any) -> None:
        if len(positional) == 1 and "value" in named:
            positional = (named.pop("value"), *positional)
        elif len(positional) > 1 and not isinstance(positional[1], str):
            positional = (positional[1], positional[0], *positional[2:])
        super().__init__(*positional, **named)


@dataclass
class EvaluationResult:
    scores: list[Any] = field(default_factory=list)


INJECTED = {
    cls.__name__: cls
    for cls in (EvaluationContext, EvaluationResult, Score, ToolCall, TraceContext)
}


_READERS: dict[str, Callable[[Any], Value]] = {
    "BOOLEAN": as_boolean,
    "NUMERIC": as_number,
    "CATEGORICAL": as_label,
    "TEXT": lambda value: as_label(value, "text"),
}


@dataclass(kw_only=True)
class LangfuseEvaluator(HostedEvaluator):
    function_name = "evaluate"
    plain_fields: ClassVar[frozenset[str] | None] = frozenset(
        each.name
        for cls in (*INJECTED.values(), ObservationContext, ExperimentContext)
        for each in fields(cls)
    )

    @property
    def score_names(self) -> None:
        return None

    def payload(self, observation: Observation) -> dict[str, Any]:
        answer = observation.answer
        return {
            "input": observation.input,
            "output": observation.output,
            "answer": (answer.text, answer.data),
            "metadata": observation.metadata,
            "tool_calls": [
                (call.id or "", call.name, call.arguments) for call in answer.tool_calls
            ],
            "expected_output": observation.expected_output,
            "item_metadata": observation.item_metadata,
            "threads": _threads(observation) if isinstance(observation, Run) else None,
        }

    def injected_names(self) -> dict[str, Any]:
        return INJECTED

    def argument(self, payload: dict[str, Any]) -> EvaluationContext:
        return context_of(payload)

    def call(self, function: Function, arguments: list[Any]) -> list[list[OwnScore] | Failed]:
        return [scores_of(function(context)) for context in arguments]

    def evaluate(self, cards: list[Scorecard]) -> list[Outcome]:
        """Langfuse's own templates return no scores where they have nothing to grade."""
        return [outcome or Skipped("no_scores") for outcome in super().evaluate(cards)]


def context_of(payload: dict[str, Any]) -> EvaluationContext:
    answer = Answer(*payload["answer"])
    calls = enumerate(payload["tool_calls"])
    observation = ObservationContext(
        input=decoded(payload["input"]),
        output=decoded_output(payload["output"], content_of(answer)),
        metadata=decoded(payload["metadata"]),
        tool_calls=[ToolCall(*call, type="function", index=index) for index, call in calls],  # type: ignore[misc]
        answer=text_of(answer),
    )
    expected, item_metadata = payload["expected_output"], payload["item_metadata"]
    context = EvaluationContext(observation)
    if expected is not None or item_metadata:
        expected = decoded_output(expected, content_of(extract_answer(expected)))
        context.experiment = ExperimentContext(expected, decoded(item_metadata))
    if payload["threads"] is not None:
        context.trace, context.target_type = TraceContext(payload["threads"]), "trace"
    return context


def _threads(run: Run) -> list[dict[str, Any]]:
    return [{"messages": list(map(_message, thread))} for thread in run.threads]


def _message(entry: Entry) -> dict[str, Any]:
    turn, call = entry.turn, entry.call
    is_reply = entry.is_output and turn.role == "assistant"
    texts = {"reasoning": call.answer.reasoning if is_reply else None, "text": turn.text}
    parts: list[dict[str, Any]] = [
        {"type": kind, "text": text} for kind, text in texts.items() if text
    ]
    parts += [
        {"type": "tool-call", "toolCallId": made.id, "toolName": made.name, "input": made.arguments}
        for made in turn.tool_calls
    ]
    parts += [
        {"type": "tool-result", "toolCallId": got.id, "toolName": got.name, "output": got.content}
        for got in turn.tool_results
    ]
    known = {
        "observationId": call.id,
        "traceId": call.trace_id,
        "startTime": call.timestamp,
        "finishReason": call.answer.finish_reason if is_reply else None,
    }
    source = "output" if entry.is_output else "input"
    message = {"role": turn.role, "parts": parts, "source": source}
    return message | {key: value for key, value in known.items() if value}


def scores_of(result: Any) -> list[OwnScore]:
    scores = _parts_of(result)("scores")
    if not isinstance(scores, list | tuple):
        raise unexpected("EvaluationResult(scores=[...])", result)
    return list(map(_score, scores))


def _score(given: Any) -> OwnScore:
    part = _parts_of(given)
    name = as_label(part("name"), "a score's name")
    data_type = part("dataType") or part("data_type")
    if data_type and not (isinstance(data_type, str) and data_type in _READERS):
        raise unexpected(f"a data_type among {', '.join(_READERS)}", data_type)
    comment, metadata = part("comment"), as_json(part("metadata"))
    if not isinstance(metadata, dict | None):
        raise unexpected("a dict as metadata", metadata)
    value = _READERS[data_type](part("value")) if data_type else as_value(part("value"))
    comment = None if comment is None else as_text(comment)
    return OwnScore(name, value, comment, metadata, free_text=data_type == "TEXT")


def _parts_of(given: Any) -> Callable[[str], Any]:
    """Files return dicts, and classes of their own, as well as the injected ones."""
    return given.get if isinstance(given, Mapping) else lambda name: getattr(given, name, None)


# As in Langfuse: decoding a string takes one level, and so does entering an object or array.
_DECODED_LEVELS = 3
_CONSTANTS = {"true": True, "false": False, "null": None}
_may_be_json = re.compile(r'"|\s*[\[{]|true|false|null').match


class _Readable:
    """Some evaluators index a field, which Langfuse decodes from JSON beforehand. Others read its
    `str()`, hoping for the answer. These objects and arrays serve both.
    """

    # What `str()` shows, if not the object itself: text as it is, anything else as JSON.
    shown: Any = None

    def __str__(self) -> str:
        shown = self if self.shown is None else unwrap(self.shown)
        return shown if isinstance(shown, str) else json_text(shown)


class JsonObject(_Readable, dict[str, Any]):
    pass


class JsonArray(_Readable, list[Any]):
    pass


def decoded(value: Any, levels: int = _DECODED_LEVELS) -> Any:
    if isinstance(value, str):
        inner = _parsed(value) if levels > 0 and _may_be_json(value) else value
        return value if inner is value else decoded(inner, levels - 1)
    if levels < 0:
        return value
    if isinstance(value, dict):
        copy = JsonObject(value)
        for key, item in value.items():
            if type(item) is not str or _may_be_json(item):  # a long history is mostly prose
                copy[key] = decoded(item, levels - 1)
        return copy
    if isinstance(value, list):
        return JsonArray([decoded(item, levels - 1) for item in value])
    return value


def decoded_output(output: Any, content: Any) -> Any:
    """The output, whose `str()` is its content and never the envelope around that."""
    value = decoded(output)
    if isinstance(value, _Readable):
        value.shown = "" if content is None else _without_quotes(content)
    return output if value is None else value  # an answer of "null" is still an answer


def _without_quotes(content: Any) -> Any:
    inner = _parsed(content) if isinstance(content, str) else None
    return inner if isinstance(inner, str) else content


def _parsed(text: str) -> Any:
    """The JSON that the text holds, or else the text. Numbers stay text."""
    if not text.startswith('"'):
        return _CONSTANTS[text] if text in _CONSTANTS else unwrap(text)
    try:
        return parse(text)
    except ValueError:
        return text
