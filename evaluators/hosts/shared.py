"""One host for several self-contained files. The other end is in `host.py`.

A request is a member's id and its payloads, or None for those that its contract last had.
Replies hold the outcomes in order, many at a time. Nobody is blamed here: the member that was
running when the host was lost leaves, and its batch is run again in a host of its own.
"""

import pickle
from pathlib import Path

from evalstream.evaluators.evaluator import Evaluator, SetupError
from evalstream.evaluators.hosts.limits import Limits
from evalstream.evaluators.hosts.supervisor import HostLost, HostProcess, Python
from evalstream.evaluators.score import Failed, Outcome


class SharedHost:
    def __init__(self, path: Path, limits: Limits) -> None:
        self._path, self._limits = path, limits
        self._members: dict[int, Evaluator] = {}  # by id, as two evaluators may be equal
        self._host: HostProcess | None = None
        self._sent: dict[type, list[bytes]] = {}

    def admit(self, member: Evaluator) -> None:
        """Before the first use."""
        self._members[id(member)] = member

    def holds(self, member: Evaluator) -> bool:
        """Loads the members if need be. If any fails to load, all leave, to be loaded apart."""
        if id(member) in self._members and not (self._host and self._host.alive):
            self.close()
            try:
                self._host = HostProcess(
                    Python(self._path, pickle.dumps(self._members), self._limits)
                )
            except SetupError:
                self._members.clear()
        return id(member) in self._members

    def run(self, member: Evaluator, payloads: list[bytes]) -> list[Outcome] | None:
        """None once the member has left."""
        if not self.holds(member):
            return None
        outcomes: list[Outcome] = []
        if not payloads:
            return outcomes
        assert self._host
        is_new = self._sent.get(type(member)) is not payloads
        self._sent[type(member)] = payloads
        replies = self._host.replies(pickle.dumps((id(member), payloads if is_new else None)))
        try:
            while len(outcomes) < len(payloads):
                reply = next(replies)
                assert not isinstance(reply, Failed)
                outcomes += reply
        except HostLost:
            del self._members[id(member)]
            return None
        return outcomes

    def forget_batch(self) -> None:
        self._sent.clear()

    def close(self) -> None:
        if self._host:
            self._host.kill()
        self._host = None
        self.forget_batch()
