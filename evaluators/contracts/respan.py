"""`type: grader`: Respan's `main(eval_inputs)`, which returns one bare value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from evalstream.evaluators.answer import extract_answer
from evalstream.evaluators.answer.fields import content_of, json_text
from evalstream.evaluators.evaluator import OWN_NAME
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
from evalstream.evaluators.observation import Observation
from evalstream.evaluators.score import BOOLEAN, NUMBER, Domain, Failed, Score, Skipped, Value

OutputType = Literal[
    "boolean",
    "numeric",
    "numerical",
    "percentage",
    "categorical",
    "single_select",
    "multi_select",
    "text",
    "comment",
    "json",
]


def _as_percentage(value: Any) -> int | float:
    if not 0 <= (number := as_number(value)) <= 100:
        raise unexpected("a percentage from 0 to 100", value)
    return number


def _as_selection(value: Any) -> str:
    """One category for each set of choices, whatever their order."""
    choices = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return ", ".join(sorted(set(map(as_label, choices))))


def _as_json_text(value: Any) -> str:
    if value is None:
        raise unexpected("a JSON value", value)
    return as_text(value) if isinstance(value, str) else json_text(as_json(value))


_READERS: dict[OutputType | None, Callable[[Any], Value]] = {
    None: as_value,
    "boolean": as_boolean,
    "numeric": as_number,
    "numerical": as_number,
    "percentage": _as_percentage,
    "categorical": _as_selection,
    "single_select": as_label,
    "multi_select": _as_selection,
    "text": as_text,
    "comment": as_text,
    "json": _as_json_text,
}
_FREE_TEXT = ("text", "comment", "json")


@dataclass(kw_only=True)
class Grader(HostedEvaluator):
    output_type: OutputType | None = None

    function_name = "main"
    plain_fields = frozenset()

    def domain(self, score_name: str) -> Domain | None:
        if _READERS[self.output_type] in (as_number, _as_percentage):
            return NUMBER
        return BOOLEAN if self.output_type == "boolean" else None

    def identity(self) -> object:
        return super().identity(), self.output_type

    def payload(self, observation: Observation) -> dict[str, Any] | Skipped:
        if (output := content_of(observation.answer)) is None:
            return observation.answer.skip()
        inputs = {
            "output": output,
            "llm_output": output,
            "raw_output": observation.output,
            "input": observation.input,
            "llm_input": observation.input,
            "expected_output": content_of(extract_answer(observation.expected_output)),
            "metadata": observation.metadata or None,
            "metrics": observation.metrics or None,
        }
        return {key: value for key, value in inputs.items() if value is not None}

    def call(self, function: Function, arguments: list[Any]) -> list[list[Score] | Failed]:
        read, free_text = _READERS[self.output_type], self.output_type in _FREE_TEXT
        return [[Score(OWN_NAME, read(function(each)), free_text=free_text)] for each in arguments]
