"""What an evaluator is. Checks, contracts and judges all follow this one protocol."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, ClassVar, NewType, TypeVar

from evalstream.evaluators.observation import Observation
from evalstream.evaluators.score import BOOLEAN, Domain, Outcome
from evalstream.evaluators.scorecard import Scorecard

T = TypeVar("T")

# As a score's name: the name that the config gives the evaluator.
OWN_NAME = ""

# Option types that the config reader fills in by itself.
ConfigFolder = NewType("ConfigFolder", Path)  # the folder of the config file
OtherKeys = NewType("OtherKeys", dict[str, Any])  # the keys that are no option


class SetupError(Exception):
    """The evaluator cannot start. The message is one line that says why."""


class Evaluator(ABC):
    """A dataclass whose fields are its config options.

    It is built in the main process, where `__post_init__` reads its files and raises ValueError,
    naming the option, for a bad one. It is then pickled to each scorer, which starts it, feeds it
    batches and closes it.
    """

    __slots__ = ()

    # Whether its scores may repeat the observation's text, and so have their PII masked.
    may_quote: ClassVar[bool] = True
    # Whether a name from the config goes before its scores' names, as in `brief.answer_words`.
    name_prefixes_scores: ClassVar[bool] = False

    @property
    def default_name(self) -> str | None:
        """The name to use where the config gives none, if there is a better one than the type."""
        return None

    @property
    def score_names(self) -> tuple[str, ...] | None:
        """None where only running it tells."""
        return (OWN_NAME,)

    @property
    def needed_scores(self) -> tuple[str, ...]:
        return ()

    def domain(self, score_name: str) -> Domain | None:
        """What this score can be; None where only running it tells."""
        return None

    def declares(self, text: str) -> bool:
        """Whether its config or source spells this out, so that it may be a metric label."""
        return False

    @abstractmethod
    def identity(self) -> object:
        """The source and options that decide its scores, and no path or secret.

        The `repr` of this is hashed into the evaluator's version. The order of a dict's keys does
        not count; pass a list through `unordered` if its order does not either.
        """

    def version(self, kind: str) -> str:
        return short_hash((kind, _with_sorted_keys(self.identity())))

    def divide_among(self, scorers: int) -> int:
        """Take one scorer's share of the worker's limits. Gives the batch size that fills it."""
        return 1

    def share(self, common: dict[object, Any]) -> None:  # noqa: B027
        """Before any starts, a scorer's evaluators may keep here what they can use together."""

    def start(self) -> None:  # noqa: B027
        """Load the user's code. Raises SetupError."""

    @abstractmethod
    def evaluate(self, cards: list[Scorecard]) -> list[Outcome]:
        """One outcome for each card, in order. Changes no card.

        If it raises, each card is tried again alone.
        """

    def forget_batch(self) -> None:  # noqa: B027
        """Every step has run, so drop what was kept of the cards for later steps."""

    def close(self) -> None:  # noqa: B027
        """End the processes and threads that it started."""


class Check(Evaluator):
    """A built-in evaluator, which scores one observation at a time.

    No observation makes a check raise, and its comments never quote the observation.
    """

    __slots__ = ()

    may_quote = False
    name_prefixes_scores = True

    # Goes up whenever the same input and options can give another score.
    revision: ClassVar[int]
    # Of the scores that are not boolean.
    domains: ClassVar[Mapping[str, Domain]] = {}

    @property
    @abstractmethod
    def score_names(self) -> tuple[str, ...]: ...

    @abstractmethod
    def __call__(self, observation: Observation, /) -> Outcome: ...

    def evaluate(self, cards: list[Scorecard]) -> list[Outcome]:
        return [self(card.observation) for card in cards]

    def domain(self, score_name: str) -> Domain:
        return self.domains.get(score_name, BOOLEAN)

    def identity(self) -> dict[str, Any]:
        """Options left at their defaults stay out, so that a new option changes no version.

        A check's lists are sets: neither order nor repeats count.
        """
        changed = {}
        for option in fields(self):  # type: ignore[arg-type]
            factory = option.default_factory
            default = option.default if factory is MISSING else factory()
            if option.init and (value := _as_set(getattr(self, option.name))) != _as_set(default):
                changed[option.name] = value
        return changed

    def version(self, kind: str) -> str:
        options = self.identity()
        return f"{self.revision}-{short_hash(options)}" if options else str(self.revision)


def short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def unordered(items: Iterable[T]) -> list[T]:
    """The same list, whatever the order of the items."""
    return sorted(items, key=repr)


def _as_set(option: Any) -> Any:
    option = _with_sorted_keys(option)
    if isinstance(option, list):
        return unordered({repr(each): each for each in option}.values())
    return option


def _with_sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_sorted_keys(value[key]) for key in sorted(value, key=str)}
    if type(value) in (list, tuple):
        return type(value)(map(_with_sorted_keys, value))
    return value
