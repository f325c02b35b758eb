"""`type: dataframe`: Snorkel's `evaluate(df)`. Only the host imports pandas."""

from dataclasses import dataclass, field
from typing import Any

from evalstream.evaluators.answer import extract_answer, extract_question
from evalstream.evaluators.answer.fields import Field, text_of
from evalstream.evaluators.evaluator import OWN_NAME, SetupError
from evalstream.evaluators.hosts.hosted import HostedEvaluator
from evalstream.evaluators.hosts.results import InvalidResult, as_text, as_value, unexpected
from evalstream.evaluators.hosts.source import Function
from evalstream.evaluators.observation import Observation
from evalstream.evaluators.score import Failed, Score, Skipped, Value

INDEX_NAME = "__DATAPOINT_UID"
UNKNOWN_LABEL = {"UNKNOWN": -1}

_DEFAULT_COLUMNS = {
    "response": Field("answer"),
    **{name: Field(name) for name in ("input", "expected_output", "metadata", "service", "model")},
}


@dataclass(kw_only=True)
class DataFrameEvaluator(HostedEvaluator):
    label_map: dict[str, int] = field(default_factory=dict)
    requires_rationale: bool = False
    columns: dict[str, Field] = field(default_factory=dict)

    function_name = "evaluate"
    rows_per_call = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        codes = sorted(code for _, code in self.label_map.items() - UNKNOWN_LABEL.items())
        if codes != list(range(len(codes))):
            raise ValueError("label_map must number its labels 0, 1, 2 and so on, each once")

    def declares(self, text: str) -> bool:
        return text in self.label_map | UNKNOWN_LABEL or super().declares(text)

    def identity(self) -> object:
        labels = sorted(self.label_map.items())
        return super().identity(), labels, self.requires_rationale, self.columns

    def payload(self, observation: Observation) -> tuple[str, dict[str, Any]] | Skipped:
        answer = observation.answer
        if answer.text is None and answer.data is None:
            return answer.skip()
        columns = _DEFAULT_COLUMNS | self.columns
        return observation.id, {name: _cell(each, observation) for name, each in columns.items()}

    def payload_kind(self) -> object:
        return type(self), tuple(self.columns.items())

    def injected_names(self) -> dict[str, Any]:
        try:
            import numpy
            import pandas
        except ModuleNotFoundError:
            raise SetupError("this type needs pandas: pip install '.[dataframe]'") from None
        except ImportError:
            raise SetupError(
                f"pandas cannot load; is memory_mb ({self.memory_mb}) enough?"
            ) from None
        return {"pd": pandas, "np": numpy}

    def call(self, function: Function, arguments: list[Any]) -> list[list[Score] | Failed]:
        uids = [uid for uid, _ in arguments]
        if len(set(uids)) < len(uids):  # `df.loc` would give several rows for one id
            uids = [f"{uid}#{position}" for position, uid in enumerate(uids)]
        rows = _rows_by_uid(function(_frame(uids, [row for _, row in arguments])))
        return [self._outcome(rows.get(uid)) for uid in uids]

    def _outcome(self, row: tuple[Any, Any] | None) -> list[Score] | Failed:
        try:
            if row is None:
                raise InvalidResult("the result lacks this row; give it the index of df")
            score, rationale = row
            if self.requires_rationale and not rationale:
                raise InvalidResult("this row has no rationale, and requires_rationale is set")
            return [Score(OWN_NAME, self._labelled(as_value(score)), rationale or None)]
        except InvalidResult as error:
            return error.failure

    def _labelled(self, score: Value) -> Value:
        if not self.label_map:
            return score
        labels = self.label_map | UNKNOWN_LABEL
        for label, code in labels.items():
            if score in (label, code):  # 1.0 and True are equal to 1
                return label
        raise unexpected(f"a score among {sorted(labels.values())}", score)


def _cell(column: Field, observation: Observation) -> Any:
    """Prompts and answers come as text, without their envelopes."""
    match column.root, column.rest:
        case "answer", "":
            return text_of(observation.answer)
        case "input", "":
            return text_of(extract_question(observation.input))
        case "expected_output", "":
            return text_of(extract_answer(observation.expected_output))
    return column.read(observation)


def _frame(uids: list[str], rows: list[dict[str, Any]]) -> Any:
    import pandas

    columns = {}
    for name in rows[0]:
        cells = [row[name] for row in rows]
        kinds = set(map(type, cells))
        # Otherwise a cell would depend on its neighbours: None would turn NaN, and 3 into 3.0.
        inferred = len(kinds) == 1 or kinds == {int, float}
        columns[name] = pandas.Series(cells, dtype=None if inferred else object)
    return pandas.DataFrame(columns).set_axis(
        pandas.MultiIndex.from_arrays([uids], names=[INDEX_NAME])
    )


def _rows_by_uid(result: Any) -> dict[Any, tuple[Any, str]]:
    """Each row's score and rationale. The function may have reordered or dropped rows."""
    import pandas

    if not isinstance(result, pandas.DataFrame) or "score" not in result:
        raise unexpected("a DataFrame with the column score", result)
    if not (result.index.is_unique and result.columns.is_unique):
        raise InvalidResult("the result repeats a row or a column")
    uids = [key[0] if isinstance(key, tuple) else key for key in result.index]
    rationales = [""] * len(result)
    if "rationale" in result:
        given = zip(result["rationale"], result["rationale"].notna(), strict=True)
        rationales = [as_text(str(text)) if present else "" for text, present in given]
    return dict(zip(uids, zip(result["score"], rationales, strict=True), strict=True))
