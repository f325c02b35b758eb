"""Sums up the scores of a whole run, for a person and for `--require`."""

from collections import Counter, defaultdict
from difflib import get_close_matches

from rich.table import Table

from evalstream.worker.scoring.agreement import Verdicts, accuracies
from evalstream.worker.scoring.coverage import Coverage
from evalstream.worker.scoring.result import Result
from evalstream.worker.scoring.tally import Traffic
from evalstream.worker.terminal import one_line

_SHOWN_VALUES = 5
_SHOWN_SERVICES = 10
# Keeps memory constant when an evaluator gives every observation a category of its own.
_MAX_VALUES = 1000


class Summary:
    def __init__(self) -> None:
        self.observations = 0
        self.errors: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self.passed_over: Counter[str] = Counter()
        self.coverage = Coverage()
        self.dead_letters: Counter[str] = Counter()  # by reason
        self.compared: Counter[Verdicts] = Counter()
        self._given: Counter[str] = Counter()
        self._sums: dict[str, float] = defaultdict(float)
        self._values: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, result: Result) -> None:
        tally = result.tally
        self.coverage.add(tally)
        self.compared.update(result.compared)
        self.dead_letters.update(letter.reason for letter in result.dead_letters)
        self.passed_over.update(tally.passed_over)
        for traffic in tally.traffic.values():
            self.add_traffic(traffic)

    def add_traffic(self, traffic: Traffic) -> None:
        self.observations += traffic.observations
        for (evaluator, outcome), times in traffic.evaluations.items():
            if outcome != "scored":
                (self._skipped if outcome == "skipped" else self.errors)[evaluator] += times
        for (score, value), times in traffic.labels.items():
            self._given[score] += times
            if value in self._values[score] or len(self._values[score]) < _MAX_VALUES:
                self._values[score][value] += times
        for score, numbers in traffic.numbers.items():
            self._given[score] += len(numbers)
            self._sums[score] += sum(numbers)

    def results(self) -> dict[str, str]:
        return {score: self._result(score) for score in self._given}

    def figure(self, name: str) -> float | None:
        """A numeric score's mean, a boolean's share of true, or the share of `score=value`."""
        if name in self._sums:
            return self._sums[name] / self._given[name]
        score, asked, value = name.partition("=")
        seen = self._values.get(score)
        if seen is None:
            return None
        if self._is_boolean(score):
            value = value.lower() if asked else "true"
            understood = value in ("true", "false")
        else:
            # A category may well never occur, but a misspelt one would pass every upper bound.
            misspelt = value not in seen and get_close_matches(value.lower(), map(str.lower, seen))
            understood = bool(asked) and not misspelt
        return seen[value] / self._given[score] if understood else None

    def why_absent(self, name: str) -> str | None:
        """None if the score of `name`, or of `name=value`, was given."""
        if self._given.keys() & {name, name.partition("=")[0]}:
            return None
        return (
            "no such score was given; check its name, that `evaluators` lists its evaluator, "
            "and that this was not skipped"
        )

    def coverage_table(self) -> Table | None:
        """The worst services come first."""
        checked, unchecked = self.coverage.checked, Counter[str]()
        for (service, _), times in self.coverage.unchecked().items():
            unchecked[service] += times
        if not (calls := checked + unchecked):
            return None
        table = plain_table("service", "model calls", "checked", right=(1, 2))
        worst = sorted(calls, key=lambda name: (checked[name] / calls[name], -calls[name]))
        for name in worst[:_SHOWN_SERVICES]:
            table.add_row(one_line(name), f"{calls[name]:,}", _share(checked[name], calls[name]))
        if len(calls) > 1:
            total = _share(checked.total(), calls.total())
            table.add_row(f"all {len(calls):,}", f"{calls.total():,}", total)
        return table

    def table(self) -> Table:
        table = plain_table("score", "given", "result", right=(1,))
        for score, given in self._given.items():
            table.add_row(one_line(score), f"{given:,}", one_line(self._result(score)))
        return table

    def accuracy_table(self) -> Table:
        table = plain_table("expected", "labelled", "precision", "recall", right=(1, 2, 3))
        for name, labelled, *shares in accuracies(self.compared):
            shown = ("-" if share is None else f"{share:.1%}" for share in shares)
            table.add_row(one_line(name), f"{labelled:,}", *shown)
        return table

    def remarks(self) -> list[str]:
        kinds = {"skipped": self._skipped, "failed": self.errors, "passed over": self.passed_over}
        return [
            f"{kind}: {', '.join(f'{name} {times:,}' for name, times in counts.items())}"
            for kind, counts in kinds.items()
            if counts
        ]

    def _is_boolean(self, score: str) -> bool:
        return self._values[score].keys() <= {"true", "false"}

    def _result(self, score: str) -> str:
        given, values = self._given[score], self._values.get(score)
        if values is None:
            return f"mean {self._sums[score] / given:,.3f}"
        boolean = self._is_boolean(score)
        shown = [("true", values["true"])] if boolean else values.most_common(_SHOWN_VALUES)
        return ", ".join(f"{times:,} {value} ({times / given:.1%})" for value, times in shown)


def _share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part * 1000 // whole / 10:.1f}%"


def plain_table(*headings: str, right: tuple[int, ...]) -> Table:
    table = Table(*headings, box=None, pad_edge=False)
    for column in right:
        table.columns[column].justify = "right"
    return table
