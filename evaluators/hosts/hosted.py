"""Calls a function in a user's file, which is loaded in another process: a host."""

import pickle
from abc import abstractmethod
from dataclasses import dataclass, field
from operator import is_
from pathlib import Path
from typing import Any, ClassVar

from evalstream.evaluators.evaluator import Evaluator
from evalstream.evaluators.hosts.limits import Limits
from evalstream.evaluators.hosts.self_contained import is_self_contained
from evalstream.evaluators.hosts.shared import SharedHost
from evalstream.evaluators.hosts.source import Function, Source, spells_out
from evalstream.evaluators.hosts.supervisor import Python, Runtime, Supervisor
from evalstream.evaluators.observation import Observation
from evalstream.evaluators.score import Failed, Outcome, Score, Skipped
from evalstream.evaluators.scorecard import Scorecard


@dataclass
class Packed:
    """The payloads of the present batch, which the next evaluator of the contract needs too."""

    cards: list[Scorecard] = field(default_factory=list)
    payloads: list[bytes] = field(default_factory=list)
    skipped: dict[int, Skipped] = field(default_factory=dict)  # by the card's position

    def is_of(self, cards: list[Scorecard]) -> bool:
        return len(cards) == len(self.cards) and all(map(is_, cards, self.cards))

    def clear(self) -> None:
        self.cards, self.payloads, self.skipped = [], [], {}


@dataclass(kw_only=True)
class HostedEvaluator(Limits, Evaluator):
    """A contract. `payload` and `pack` run in the scorer; `argument` and `call` in the host."""

    path: Path
    categories: list[str] = field(default_factory=list)
    source: Source = field(init=False, repr=False)
    _supervisor: Supervisor | None = field(init=False, default=None, repr=False)
    _shared: SharedHost | None = field(init=False, default=None, repr=False)
    _packed: Packed = field(init=False, default_factory=Packed, repr=False)

    function_name: ClassVar[str]
    rows_per_call: ClassVar[int] = 1
    # The attributes of what the function is given, if that is plain data. Else no host is shared.
    plain_fields: ClassVar[frozenset[str] | None] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.source = self.read_source()
        self._wording = "\n".join([*self.categories, self.source.wording])

    def read_source(self) -> Source:
        return Source.read(self.path)

    def __getstate__(self) -> dict[str, Any]:
        """A host gets the options and the source, and nothing of other evaluators or events."""
        return vars(self) | {"_supervisor": None, "_shared": None, "_packed": Packed()}

    def runtime(self) -> Runtime:
        return Python(self.path, pickle.dumps(self), self)

    @abstractmethod
    def payload(self, observation: Observation) -> object | Skipped:
        """What `call` needs to know of the observation."""

    def payload_kind(self) -> object:
        """Equal for evaluators that make the same payloads."""
        return type(self)

    def pack(self, payload: object) -> bytes:
        """Packed one by one, payloads share nothing that a call could change for the next."""
        return pickle.dumps(payload)

    def argument(self, payload: Any) -> Any:
        return payload

    def injected_names(self) -> dict[str, Any]:
        """What the file may use without importing it. Raises SetupError."""
        return {}

    @abstractmethod
    def call(self, function: Function, arguments: list[Any]) -> list[list[Score] | Failed]:
        """An outcome for each argument. Raises InvalidResult, and whatever the function does."""

    @property
    def default_name(self) -> str:
        return self.path.stem

    def declares(self, text: str) -> bool:
        return spells_out(self._wording, text)

    def identity(self) -> object:
        return self.source.digest, sorted(self.env)  # the variables' values may be secrets

    def share(self, common: dict[object, Any]) -> None:
        self._packed = common.setdefault((Packed, self.payload_kind()), Packed())
        if self.plain_fields is not None and is_self_contained(
            self.source.text, self.injected_names().keys(), self.plain_fields
        ):
            limits = self.timeout_seconds, self.memory_mb, frozenset(self.env.items())
            self._shared = common.setdefault((SharedHost, limits), SharedHost(self.path, self))
            self._shared.admit(self)

    def start(self) -> None:
        self._supervisor = Supervisor(self.runtime())
        if not (self._shared and self._shared.holds(self)):
            self._supervisor.start()

    def evaluate(self, cards: list[Scorecard]) -> list[Outcome]:
        assert self._supervisor, "not started"
        packed = self._packed_for(cards)
        outcomes = self._shared.run(self, packed.payloads) if self._shared else None
        if outcomes is None:
            outcomes = self._supervisor.run(packed.payloads, self.rows_per_call)
        for position, skipped in packed.skipped.items():
            outcomes.insert(position, skipped)
        return outcomes

    def forget_batch(self) -> None:
        self._packed.clear()
        if self._shared:
            self._shared.forget_batch()

    def close(self) -> None:
        for hosting in (self._supervisor, self._shared):
            if hosting:
                hosting.close()
        self._supervisor = self._shared = None

    def _packed_for(self, cards: list[Scorecard]) -> Packed:
        packed = self._packed
        if not packed.is_of(cards):
            made = [self.payload(card.observation) for card in cards]
            packed.payloads = [self.pack(each) for each in made if not isinstance(each, Skipped)]
            packed.skipped = {at: each for at, each in enumerate(made) if isinstance(each, Skipped)}
            packed.cards = list(cards)
        return packed
