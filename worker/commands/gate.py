"""What `evalstream score --require` demands of a run."""

import operator
import re
from collections import Counter
from dataclasses import dataclass

from evalstream.worker.commands.summary import Summary

_THRESHOLD = re.compile(
    r"\s*(?P<name>.+?)\s*(?P<sign><=|>=|<|>)\s*(?P<bound>-?(?:\d+\.?\d*|\.\d+))(?P<pct>%?)\s*"
)
_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Threshold:
    text: str
    name: str
    sign: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        """Raises ValueError."""
        if not (match := _THRESHOLD.fullmatch(text)):
            raise ValueError(f"expected something like 'refusal_detected <= 5%', not {text!r}")
        return cls(text, match["name"], match["sign"], _number(match["bound"], match["pct"]))

    def holds_for(self, number: float) -> bool:
        return bool(_SIGNS[self.sign](number, self.bound))

    def why_missed(self, summary: Summary) -> str | None:
        figure = summary.figure(self.name)
        if figure is None:
            why = summary.why_absent(self.name) or "no such category (write score=category)"
            return f"{self.text}: {why}"
        if summary.errors:
            return f"{self.text}: cannot be judged, as evaluators failed"
        return None if self.holds_for(figure) else f"{self.text}: it is {figure:.4g}"


def parse_share(text: str) -> float:
    """Raises ValueError."""
    match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(%?)\s*", text)
    if not match or (share := _number(match[1], match[2])) > 1:
        raise ValueError(f"expected a share such as 2% or 0.02, not {text!r}")
    return share


def _number(digits: str, percent_sign: str) -> float:
    # Divided by 100, 0.7% would be a little less than 7 in 1,000.
    return float(f"{digits}e-2" if percent_sign else digits)


def why_not_covered(summary: Summary, allowed: float) -> str | None:
    """No threshold says anything about what was not checked."""
    reasons = Counter(summary.dead_letters)
    for (_, reason), times in summary.coverage.unchecked().items():
        reasons[reason] += times
    missed = reasons.total()
    whole = missed + summary.coverage.checked.total()
    if not missed or missed / whole <= allowed:
        return None
    why = ", ".join(f"{reason} {times:,}" for reason, times in reasons.most_common())
    return (
        f"{missed:,} of {whole:,} model calls and unreadable records were not checked ({why}); "
        "--allow-unscored sets the share that may be"
    )
