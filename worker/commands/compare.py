"""`evalstream score --compare`: whether one variant's answers go wrong more often than the rest.

The test is Wald's, on which side the bad answers fall. The chart's rules sum the same evidence
minute by minute.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.table import Table

from evalstream.worker.commands.gate import Threshold
from evalstream.worker.commands.summary import Summary, plain_table
from evalstream.worker.errors import ConfigError
from evalstream.worker.scoring.tally import REFUSAL, Slice, Tally, Traffic
from evalstream.worker.terminal import printable

# Between equals, the evidence ever gets this high with a chance of e⁻³, which is under 5%.
DECISIVE = 3.0
FACTOR = 2.0

Verdict = Literal["worse", "passed", "undecided"]


@dataclass
class Counts:
    answers: int = 0
    bad: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.answers + other.answers, self.bad + other.bad)

    def __str__(self) -> str:
        return f"{self.bad:,} of {self.answers:,} ({self.bad / self.answers:.1%})"


def evidence(canary: Counts, control: Counts, factor: float = FACTOR) -> float:
    """The log-likelihood ratio of a canary that is `factor` times as bad to an equal one."""
    if not (canary.answers and control.answers):
        return 0
    both = canary + control
    share = canary.answers / both.answers
    return canary.bad * math.log(factor) - both.bad * math.log1p(share * (factor - 1))


def verdict(total: float, tests: int = 1) -> Verdict:
    """Several tests share the 5%."""
    if total >= DECISIVE + math.log(tests):
        return "worse"
    return "passed" if total <= -DECISIVE else "undecided"


class Fault:
    """What makes an answer bad: `score`, `score=value`, or a number's `score < bound`."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        try:
            self.threshold = Threshold.parse(text) if "<" in text or ">" in text else None
        except ValueError:
            raise ConfigError(
                f"--bad takes a bound such as 'token_f1 < 0.5', not {text!r}"
            ) from None
        self.name = self.threshold.name if self.threshold else self.text

    def count(self, traffic: Traffic) -> Counts:
        if self.threshold:
            numbers = traffic.numbers.get(self.name, [])
            return Counts(len(numbers), sum(map(self.threshold.holds_for, numbers)))
        score, asked, wanted = self.name.partition("=")
        counts = Counts()
        for (name, value), times in traffic.labels.items():
            if name == score:
                is_boolean = value in ("true", "false")
                is_bad = value == ((wanted.lower() if is_boolean else wanted) if asked else "true")
                counts += Counts(times, times * is_bad)
        return counts


class Comparison:
    """One value of a label against all its others, within each service and environment."""

    def __init__(
        self, canary: str, labels: Iterable[str], bad: Sequence[str], factor: float | None
    ) -> None:
        self._label, _, self._canary = (part.strip() for part in canary.partition("="))
        known = ["model", *labels]
        if not self._canary:
            raise ConfigError(
                f"--compare takes a label and value, as in variant=v2, not {canary!r}"
            )
        if self._label not in known:
            example = f"labels: {{{self._label}: metadata.prompt_version}}"
            raise ConfigError(
                f"--compare: the config has no such label; use {' or '.join(known)}, "
                f"or add `{example}` to it"
            )
        self._position = 2 + known.index(self._label)  # after the service and the environment
        self._faults = [Fault(text) for text in dict.fromkeys(bad or [REFUSAL])]
        self._factor = factor or FACTOR
        # Each pair holds the canary, and then the control.
        self._summaries = (Summary(), Summary())
        self._counts: dict[Fault, dict[Slice, list[Counts]]] = {
            fault: defaultdict(lambda: [Counts(), Counts()]) for fault in self._faults
        }
        self._controls: Counter[str] = Counter()

    def add(self, tally: Tally) -> None:
        for labels, traffic in tally.traffic.items():
            is_control = labels[self._position] != self._canary
            if is_control:
                self._controls[labels[self._position]] += traffic.observations
            self._summaries[is_control].add_traffic(traffic)
            for fault, places in self._counts.items():
                places[labels[:2]][is_control] += fault.count(traffic)

    def table(self) -> Table:
        canary, control = self._summaries
        table = plain_table(printable(self._label), *map(printable, self._names()), right=())
        table.add_row("answers", f"{canary.observations:,}", f"{control.observations:,}")
        results = canary.results(), control.results()
        for score in results[0] | results[1]:
            table.add_row(*map(printable, [score, *(each.get(score, "-") for each in results)]))
        return table

    def verdicts(self, summary: Summary) -> list[tuple[Verdict, str]]:
        """Each with its reason. `summary` is of the whole run."""
        if not self._summaries[0].observations:
            return [("undecided", f"no answer has the {self._label} {self._canary}")]
        if not self._controls:
            return [("undecided", f"every answer has the {self._label} {self._canary}")]
        return [self._judge(fault, summary) for fault in self._faults]

    def _judge(self, fault: Fault, summary: Summary) -> tuple[Verdict, str]:
        if why := self._why_not_judged(fault, summary):
            return "undecided", f"{fault.text}: {why}"
        pairs = self._comparable(fault)
        total = sum(evidence(canary, control, self._factor) for canary, control in pairs)
        found = verdict(total, len(self._faults))
        often = "twice as often" if self._factor == 2 else f"{self._factor:g} times as often"
        meaning = {
            "worse": "more often than chance explains",
            "passed": f"not {often}",
            "undecided": f"too few bad answers to tell whether they come {often}",
        }[found]
        canary, control = (sum(side, Counts()) for side in zip(*pairs, strict=True))
        return found, f"{fault.text}: {canary} against {control}, {meaning}; evidence {total:+.1f}"

    def _why_not_judged(self, fault: Fault, summary: Summary) -> str | None:
        counts = [side for pair in self._counts[fault].values() for side in pair]
        if summary.errors:
            return "cannot be judged, as evaluators failed"
        if summary.figure(fault.name) is None or not any(side.answers for side in counts):
            forms = "a boolean's name, score=category, or 'score < number'"
            return summary.why_absent(fault.name) or f"the score has no such value (write {forms})"
        if not self._comparable(fault):
            return "no service has this score for both sides in one environment"
        return None

    def _comparable(self, fault: Fault) -> list[list[Counts]]:
        return [pair for pair in self._counts[fault].values() if all(s.answers for s in pair)]

    def _names(self) -> tuple[str, str]:
        others = [name for name, _ in self._controls.most_common(3)]
        more = len(self._controls) - len(others)
        return self._canary, ", ".join(others) + (f" and {more:,} more" if more else "")
