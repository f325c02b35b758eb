"""Chooses each observation's chain of steps, and runs it."""

import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from evalstream.evaluators.answer.fields import Field
from evalstream.evaluators.builtin.pii import KINDS, mask
from evalstream.evaluators.chain.conditions import Condition, Reference
from evalstream.evaluators.evaluator import OWN_NAME, Check, Evaluator, SetupError, short_hash
from evalstream.evaluators.score import Domain, Failed, Outcome, Score
from evalstream.evaluators.scorecard import Author, Scorecard

DEFAULT_CHAIN = "default"


@dataclass(frozen=True)
class StepOptions:
    """The config keys that every type of evaluator takes."""

    name: str | None = None
    when: Condition | None = None
    field: Field | None = None
    version: str | None = None

    def __post_init__(self) -> None:
        if self.name == "" or self.version == "":
            raise ValueError("name and version cannot be empty")


class Step:
    """An evaluator in its place in a chain: named, versioned, gated and pointed at a field."""

    def __init__(self, kind: str, evaluator: Evaluator, options: StepOptions | None = None) -> None:
        options = options or StepOptions()
        self.evaluator = evaluator
        self.when = options.when
        self.field = options.field
        name, version = evaluator.default_name or kind, evaluator.version(kind)
        if self.field:
            name = f"{name}_{self.field.last_part}"
            version = f"{version}-{short_hash(self.field)}"
        self.name = options.name or name
        self.author = Author(self.name, options.version or version)
        # Scores of another field must not pass for the answer's.
        prefixed = self.field or (evaluator.name_prefixes_scores and self.name != kind)
        self._prefix = f"{self.name}." if prefixed else ""

    @property
    def domains(self) -> dict[str, Domain | None]:
        """Of the scores that it is known to give, by name."""
        names = self.evaluator.score_names or ()
        return {self._full_name(name): self.evaluator.domain(name) for name in names}

    @property
    def score_names(self) -> tuple[str, ...] | None:
        """None where only running it tells."""
        return None if self.evaluator.score_names is None else tuple(self.domains)

    def references(self) -> Iterator[Reference]:
        if self.when:
            yield from self.when.references()
        yield from (Reference("score", name) for name in self.evaluator.needed_scores)

    def run(self, cards: list[Scorecard]) -> None:
        """Record this step's outcome on every card."""
        if self.when:
            cards = [card for card in cards if self._admits(card, self.when)]
        subjects = cards
        if self.field:
            cards, subjects = self._pointed_at(self.field, cards)
        if not cards:
            return
        for card, outcome in zip(cards, self._evaluate(subjects), strict=True):
            card.record(self.author, outcome)

    def _evaluate(self, cards: list[Scorecard]) -> list[Outcome]:
        try:
            outcomes = self.evaluator.evaluate(cards)
            if not (self._prefix or self.evaluator.may_quote):
                return outcomes
            publishable = self._masker() if self.evaluator.may_quote else self._prefixed
            return [
                list(map(publishable, outcome)) if isinstance(outcome, list) else outcome
                for outcome in outcomes
            ]
        except Exception as error:  # an error on one card must cost no other score
            if len(cards) == 1:
                return [Failed(type(error).__name__, traceback.format_exc())]
        return [outcome for card in cards for outcome in self._evaluate([card])]

    def _prefixed(self, score: Score) -> Score:
        return replace(score, name=self._full_name(score.name))

    def _masker(self) -> Callable[[Score], Score]:
        """For one batch, in which names, categories and many comments repeat."""
        masked, declares = cache(mask), cache(self.evaluator.declares)

        def publishable(score: Score) -> Score:
            name = masked(score.name)
            value = masked(score.value) if isinstance(score.value, str) else score.value
            comment = score.comment and masked(score.comment)
            metadata = score.metadata and _masked(score.metadata, masked)
            score = Score(self._full_name(name), value, comment, metadata, score.free_text)
            if metadata:
                kinds = (kind for kind in score.kinds if not (kind in KINDS or declares(kind)))
                score.undeclared = tuple(kinds)
            if not (name == OWN_NAME or declares(name)):
                score.undeclared += (score.name,)
            if isinstance(value, str) and not (score.free_text or declares(value)):
                score.undeclared += (value,)
            return score

        return publishable

    def _full_name(self, score_name: str) -> str:
        return self.name if score_name == OWN_NAME else self._prefix + score_name

    def _admits(self, card: Scorecard, when: Condition) -> bool:
        if when.test(card):
            return True
        card.skipped[self.name] = "condition"
        return False

    def _pointed_at(
        self, field: Field, cards: list[Scorecard]
    ) -> tuple[list[Scorecard], list[Scorecard]]:
        having, subjects = [], []
        for card in cards:
            if observation := field.as_output(card.observation):
                having.append(card)
                subjects.append(replace(card, observation=observation))
            else:
                card.skipped[self.name] = "no_field"
        return having, subjects


def _masked(value: Any, masked: Callable[[str], str], key: str = "") -> Any:
    if isinstance(value, dict):
        named = ((masked(str(name)), item) for name, item in value.items())
        return {name: _masked(item, masked, name) for name, item in named}
    if isinstance(value, list):
        return [_masked(item, masked, key) for item in value]
    if type(value) not in (str, int):
        return value
    # Under a key such as `phone`, bare digits are PII too.
    label = f"{key}: " if key else ""
    text = masked(f"{label}{value}").removeprefix(label)
    return value if text == str(value) else text


@dataclass(eq=False)
class Chain:
    name: str
    steps: list[Step]


@dataclass
class Chains:
    default: Chain
    overrides: list[tuple[Condition, Chain]]

    def __post_init__(self) -> None:
        self.all = [self.default, *(chain for _, chain in self.overrides)]
        # Overrides share the steps that they leave alone.
        self.steps = list(dict.fromkeys(step for chain in self.all for step in chain.steps))

    @property
    def are_built_in(self) -> bool:
        """Whether no step calls a judge or runs a user's code."""
        return all(isinstance(step.evaluator, Check) for step in self.steps)

    def divide_among(self, scorers: int) -> int:
        """Make this one scorer's copy. Gives the smallest batch that keeps every step busy."""
        return max((step.evaluator.divide_among(scorers) for step in self.steps), default=1)

    def start(self) -> None:
        common: dict[object, Any] = {}
        for step in self.steps:
            step.evaluator.share(common)
        for step in self.steps:
            try:
                step.evaluator.start()
            except SetupError as error:
                raise SetupError(f"evaluator {step.name}: {error}") from None

    def close(self) -> None:
        for step in self.steps:
            step.evaluator.close()

    def choose(self, card: Scorecard) -> Chain:
        for when, chain in self.overrides:
            if when.test(card):
                return chain
        return self.default

    def run(self, cards: list[Scorecard]) -> tuple[list[Chain], dict[str, float]]:
        """Fill in the cards. Returns each card's chain, and the seconds spent by evaluator.

        A step takes all its cards at once, so that it can batch them or work concurrently.
        """
        chosen = [self.choose(card) for card in cards]
        cards_by_chain = defaultdict(list)
        for card, chain in zip(cards, chosen, strict=True):
            cards_by_chain[chain].append(card)
        seconds: dict[str, float] = defaultdict(float)
        for chain, its_cards in cards_by_chain.items():
            for step in chain.steps:
                started = time.perf_counter()
                step.run(its_cards)
                seconds[step.name] += time.perf_counter() - started
            for step in chain.steps:
                step.evaluator.forget_batch()
        return chosen, seconds
