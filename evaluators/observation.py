"""One model call, or one run of them, as evaluators see it."""

import re
from dataclasses import dataclass, field
from typing import Any

from evalstream.evaluators.score import Skipped, Value
from evalstream.evaluators.text.jsontext import strings, unwrap
from evalstream.evaluators.text.search import SearchText

# Each reason why an answer could not be read, and what to do about it.
UNREAD_REMEDIES = {
    "unknown_envelope": (
        "The output is a provider's or framework's object of no known shape. "
        "Log the answer's text as the output, or point input.fields.output at it."
    ),
    "redacted": (
        "A placeholder was logged instead of the answer. "
        "Switch off the redaction of messages in the library or gateway that logs the calls."
    ),
    "not_logged": (
        "The answer's text was left out of the log, or cut short. "
        "Switch on the logging of content, or raise its size limit."
    ),
    "no_answer": (
        "The output is null, or holds no text, tool call or refusal. "
        "Log the whole answer there, after its stream has ended, and leave out calls that failed."
    ),
    "calls_unread": (
        "Some calls of the run could not be read, so it was checked only in part. "
        "Scoring the calls without input.group says why."
    ),
    "no_group_key": (
        "The call lacks the id that input.group.by names, so it belongs to no run. "
        "Log that id with every call, or leave such calls out of the route."
    ),
}
_OPENS_JSON = re.compile(r"\s*+(?:```(?i:json)?\s*+)?(?=[\[{])")
# Schemas for structured output often ask for the model's thoughts before its answer.
_NAMES_REASONING = re.compile(r"(?i)reasoning|thinking|thoughts?$|scratchpad")


def _without_reasoning(value: Any) -> str:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if not _NAMES_REASONING.search(str(key))]
    return "\n".join(strings(value))


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: Any = None  # parsed, where the provider sent JSON text
    id: str | None = None


@dataclass(slots=True)
class ToolResult:
    content: Any  # parsed, where the tool returned JSON text
    id: str | None = None  # of the call
    name: str | None = None


@dataclass(slots=True)
class Turn:
    """One step of the conversation that a model was given."""

    role: str  # system, user, assistant or tool
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_results: tuple[ToolResult, ...] = ()


@dataclass(slots=True)
class Answer:
    """What the model said, without the envelope that it came in."""

    # None where there is no text at all. "" is text, and is scored.
    text: str | None = None
    # The output itself where it is an object, array, number or boolean and no envelope.
    # `text` is then its string values, or the scalar as JSON.
    data: Any = None
    tool_calls: tuple[ToolCall, ...] = ()
    refused: bool = False  # the provider's own flag
    finish_reason: str | None = None
    # What the model thought before it answered. Only the PII check reads it.
    reasoning: str | None = None
    # What else only the PII check reads: further choices, earlier steps, and unknown keys.
    other_choices: tuple["Answer", ...] = ()
    # Why the answer could not be read: a key of UNREAD_REMEDIES. Such a call is not checked.
    unread: str | None = None
    _search_text: SearchText | None = field(default=None, init=False, repr=False, compare=False)

    def search_text(self) -> SearchText | None:
        """`text`, ready for a quick search."""
        if self._search_text is None or self._search_text.whole is not self.text:
            self._search_text = None if self.text is None else SearchText(self.text)
        return self._search_text

    def prose(self) -> str | None:
        """`text`, or what it says where it is JSON, with or without a code fence."""
        if self.text is not None and isinstance(self.data, dict):
            return _without_reasoning(self.data) or self.text
        if self.text is None or not (opening := _OPENS_JSON.match(self.text)):
            return self.text
        value = unwrap(self.text[opening.end() :].rstrip().removesuffix("```"))
        if isinstance(value, str):
            return self.text
        if '"' not in self.text:  # it holds no strings
            return ""
        return _without_reasoning(value) or "\n".join(strings(value))

    @property
    def is_withheld(self) -> bool:
        """Whether some of what the model said is not in the log, so that it cannot be clean."""
        return self.unread is not None and self.unread != "unknown_envelope"

    def why_unchecked(self) -> str | None:
        """`unread`, or `no_answer` where no check had anything to read."""
        if self.text is not None or self.unread:
            return self.unread
        has_more = self.tool_calls or self.refused or self.reasoning or self.other_choices
        return None if has_more or self.data is not None else "no_answer"

    def skip(self) -> Skipped:
        """The outcome of a text check on an answer that has no text."""
        return Skipped(self.unread or ("tool_call_only" if self.tool_calls else "no_answer"))


@dataclass(slots=True)
class Upstream:
    """What earlier workers made of an observation that they routed here."""

    event: dict[str, Any]  # the latest worker's score event, as it arrived
    values: dict[str, Value]
    skipped: set[str]
    failed: set[str]
    authors: dict[str, str] = field(default_factory=dict)  # each score's evaluator

    def without(self, evaluators: set[str]) -> "Upstream":
        """What is left once evaluators of these names have run again."""
        gone = {name for name in self.values if self.authors.get(name, name) in evaluators}
        values = {name: value for name, value in self.values.items() if name not in gone}
        skipped, failed = self.skipped - evaluators, self.failed - evaluators
        return Upstream(self.event, values, skipped, failed, dict(self.authors))


@dataclass(slots=True)
class Observation:
    id: str
    output: Any
    answer: Answer
    input: Any = None
    expected_output: Any = None
    trace_id: str | None = None
    timestamp: str | None = None  # RFC 3339, in UTC
    service: str | None = None
    model: str | None = None
    name: str | None = None
    session_id: str | None = None
    user_id: str | None = None
    environment: str | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    item_metadata: dict[str, Any] = field(default_factory=dict)
    upstream: Upstream | None = None
    expected_scores: dict[str, Any] | None = None  # a person's verdicts, by score name

    def exchange(self) -> tuple[object, object]:
        """What tells this call from another that has the same id: its answer and last prompt."""
        asked = self.input
        return self.output, (len(asked), asked[-1:]) if isinstance(asked, list) else asked


@dataclass(slots=True)
class Entry:
    """A turn of a transcript, with the call that was first sent it, or that said it."""

    turn: Turn
    call: Observation
    is_output: bool


@dataclass(slots=True, kw_only=True)
class Run(Observation):
    """The calls of a trace or session. Its input is their transcript, and its output the last's.

    Its id, time, labels and metadata are those of the last call that was read.
    """

    by: str
    identity: object  # of its calls
    place: tuple[str, int]  # of that call: its record's position, and its index there
    calls: list[Observation]  # those that were read, without their prompts
    threads: list[list[Entry]]  # a conversation for each agent
    unread_calls: int
    is_partial: bool
    has_end: bool  # whether the way that it ended is known
    shows_tools: bool  # text in and text out says nothing of tools
    missing_history: str | None  # why the calls may have been given more than the transcript

    def exchange(self) -> tuple[object, object]:
        return self.identity, (self.is_partial, self.has_end)

    def given(self) -> list[Turn]:
        """The transcript without what the model itself said in the run."""
        entries = (entry for thread in self.threads for entry in thread)
        return [e.turn for e in entries if not (e.is_output and e.turn.role == "assistant")]
