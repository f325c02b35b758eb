"""Gets calls through a host, the process in which a user's file is loaded.

The scorer sends the program and gets back why it cannot be loaded, or an empty frame. Then it sends
lists of calls, each a list of payloads, and gets one `Reply` for each call as soon as that is done.
"""

import contextlib
import pickle
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar

import msgspec

from evalstream.evaluators.evaluator import SetupError
from evalstream.evaluators.hosts.child import Channel, ProcessGroup, describe_exit, python_command
from evalstream.evaluators.hosts.limits import SUSPENDED, Limits, Suspension
from evalstream.evaluators.score import Failed, Outcome, Score

LOAD_SECONDS = 60.0

# An outcome for each payload, or the failure of the whole call.
Reply = list[list[Score] | Failed] | Failed

# A host that is out of memory may be unable to say so in any other way.
OUT_OF_MEMORY_STATUS = 113

_decode_reply = msgspec.msgpack.Decoder(Reply).decode


@dataclass
class Runtime(ABC):
    """What differs between the hosts of different languages."""

    path: Path
    program: bytes  # the first frame
    limits: Limits

    # What a process reserves for itself, beyond `memory_mb`.
    reserved_mb: ClassVar[int] = 0
    out_of_memory_statuses: ClassVar[tuple[int, ...]] = (OUT_OF_MEMORY_STATUS,)

    @abstractmethod
    def command(self, connection: socket.socket) -> list[str]:
        """Raises SetupError."""

    def loaded(self, pid: int) -> None:  # noqa: B027
        """Runs before a new host's first call."""

    @abstractmethod
    def request(self, calls: list[list[bytes]]) -> bytes: ...

    @abstractmethod
    def reply(self, frame: bytes) -> Reply:
        """Raises msgspec.DecodeError."""


class Python(Runtime):
    """The other end is in `host.py`. The program is a pickled evaluator, or several by id."""

    def command(self, connection: socket.socket) -> list[str]:
        return python_command(f"{__package__}.host", connection)

    def request(self, calls: list[list[bytes]]) -> bytes:
        return pickle.dumps(calls)

    def reply(self, frame: bytes) -> Reply:
        return _decode_reply(frame)


class HostLost(Exception):
    """The host died or was killed during a call."""

    def __init__(self, failure: Failed, seconds: float) -> None:
        self.failure = failure
        self.seconds = seconds  # spent on the call, and to be spent on loading a new host


class HostProcess:
    """The scorer's handle on one host."""

    def __init__(self, runtime: Runtime) -> None:
        """Loads the program. Raises SetupError."""
        path, limits = runtime.path, runtime.limits
        self._runtime, self._limits = runtime, limits
        started = time.monotonic()
        try:
            self._spawn()
        except OSError as error:
            raise SetupError(f"{path}: cannot start a process: {error}") from None
        allowed = max(LOAD_SECONDS, limits.timeout_seconds)
        try:
            self._channel.wait_at_most(allowed)
            self._channel.send(runtime.program)
            problem = self._channel.receive().decode()
        except TimeoutError:
            self.kill()
            raise SetupError(f"{path}: still loading after {allowed:g} seconds") from None
        except (OSError, EOFError):
            raise SetupError(f"{path}: while loading, {self._cause_of_death().detail}") from None
        if problem:
            self.kill()
            raise SetupError(problem)
        runtime.loaded(self._group.process.pid)
        self._channel.wait_at_most(limits.timeout_seconds)
        self._load_seconds = time.monotonic() - started

    @property
    def alive(self) -> bool:
        return self._group.process.poll() is None

    def replies(self, request: bytes) -> Iterator[Reply]:
        """As many as the caller takes, each within its own time limit. Raises HostLost."""
        started = time.monotonic()
        try:
            self._channel.send(request)
            while True:
                yield self._runtime.reply(self._channel.receive())
                started = time.monotonic()
        except TimeoutError:
            self.kill()
            failure = self._limits.timed_out()
        except (OSError, EOFError, msgspec.DecodeError):
            failure = self._cause_of_death()
        raise HostLost(failure, time.monotonic() - started + self._load_seconds)

    def kill(self) -> int:
        status = self._group.kill()
        self._channel.close()
        return status

    def _spawn(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as on_failure:
            self._channel = on_failure.enter_context(contextlib.closing(Channel(ours)))
            self._group = ProcessGroup(
                self._runtime.command(theirs),
                self._limits,
                reserved_mb=self._runtime.reserved_mb,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
            on_failure.pop_all()

    def _cause_of_death(self) -> Failed:
        status = self.kill()
        if status in self._runtime.out_of_memory_statuses:
            return self._limits.out_of_memory()
        return Failed("crashed", describe_exit(status))


# After losing a host to a call of many rows, so that further bad rows do not cost two hosts each.
ROW_BY_ROW_SECONDS = 60.0
REST_AFTER_FAILED_LOAD_SECONDS = 30.0
# Waking for a reply costs more than a quick call does, so the scorer lets the host get ahead.
_REPLIES_PER_PAUSE, _PAUSE_SECONDS = 64, 0.0007


class Batch:
    """Payloads on their way to outcomes. A call is a range of their positions."""

    def __init__(self, payloads: list[bytes], rows_per_call: int) -> None:
        self._payloads = payloads
        self.outcomes: list[Outcome] = [SUSPENDED] * len(payloads)
        rows = range(len(payloads))
        self.calls = deque(rows[start : start + rows_per_call] for start in rows[::rows_per_call])

    def request(self) -> list[list[bytes]]:
        return [self._payloads[call.start : call.stop] for call in self.calls]

    def settle_next_call(self, reply: Reply) -> None:
        call = self.calls.popleft()
        if not isinstance(reply, Failed):
            self.outcomes[call.start : call.stop] = reply
        elif len(call) == 1:
            self.outcomes[call.start] = reply
        else:
            self.calls.extend(range(row, row + 1) for row in call)

    def split_calls(self) -> None:
        self.calls = deque(range(row, row + 1) for call in self.calls for row in call)


class Supervisor:
    """Gets a batch through a host, so that a failure costs only the observation behind it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._host: HostProcess | None = None
        self._suspension = Suspension(runtime.limits.timeout_seconds)
        self._row_by_row_until = 0.0

    def start(self) -> None:
        """Loads the program. Raises SetupError."""
        self._living_host()

    def run(self, packed: list[bytes], rows_per_call: int) -> list[Outcome]:
        batch = Batch(packed, 1 if time.monotonic() < self._row_by_row_until else rows_per_call)
        while batch.calls and not self._suspension.active:
            try:
                calls = batch.request()
                replies = self._living_host().replies(self._runtime.request(calls))
                for reply in islice(replies, len(calls)):
                    batch.settle_next_call(reply)
                    if batch.calls and len(batch.calls) % _REPLIES_PER_PAUSE == 0:
                        time.sleep(_PAUSE_SECONDS)
            except HostLost as loss:
                self._blame(batch, loss)
            except SetupError as error:
                batch.settle_next_call(Failed("cannot_start", str(error)))
                self._suspension.begin(REST_AFTER_FAILED_LOAD_SECONDS)
        return batch.outcomes

    def close(self) -> None:
        if self._host:
            self._host.kill()

    def _living_host(self) -> HostProcess:
        if not (self._host and self._host.alive):
            self.close()
            self._host = HostProcess(self._runtime)
        return self._host

    def _blame(self, batch: Batch, loss: HostLost) -> None:
        if len(batch.calls[0]) == 1:
            batch.settle_next_call(loss.failure)
            self._suspension.record_failure(loss.seconds)
        else:
            batch.split_calls()
            self._row_by_row_until = time.monotonic() + ROW_BY_ROW_SECONDS
