"""A host process. A scorer starts it with a socket, whose descriptor is its one argument."""

import os
import pickle
import signal
import sys
import time
from collections.abc import Iterable
from typing import Any

import msgspec

from evalstream.evaluators.evaluator import SetupError
from evalstream.evaluators.hosts.child import STOP_SIGNALS, Channel
from evalstream.evaluators.hosts.hosted import HostedEvaluator
from evalstream.evaluators.hosts.results import (
    MAX_RESULT_BYTES,
    TOO_LARGE,
    InvalidResult,
    Printed,
    encodable,
    shorten,
)
from evalstream.evaluators.hosts.self_contained import passing_on_memory_errors
from evalstream.evaluators.hosts.source import (
    Code,
    line_in,
    load_function,
    move_in,
    users_traceback,
)
from evalstream.evaluators.hosts.supervisor import OUT_OF_MEMORY_STATUS
from evalstream.evaluators.score import Failed, Score

_MAX_TYPE_NAME = 60
# A shared host reports this often, so that only a slow call looks like a timeout.
_REPORT_SECONDS = 0.005

_encode = msgspec.msgpack.Encoder().encode


class LoadedFile:
    def __init__(self, evaluator: HostedEvaluator, code: Code, printed: Printed) -> None:
        """Raises SetupError."""
        self._evaluator, self._printed = evaluator, printed
        self._function = load_function(
            evaluator.source, code, evaluator.function_name, evaluator.injected_names()
        )
        self.contract = type(evaluator)

    def unpack(self, payload: bytes) -> Any:
        return self._evaluator.argument(pickle.loads(payload))

    def reply_to(self, arguments: Iterable[Any]) -> list[msgspec.Raw | Failed] | Failed:
        self._printed.tail.clear()
        try:
            return list(map(_bounded, self._evaluator.call(self._function, list(arguments))))
        except MemoryError:
            raise
        except InvalidResult as error:
            failure = error.failure
        except BaseException as error:  # `sys.exit` too
            failure = self._failure(error)
        return Failed(failure.reason, self._printed.after(failure.detail or ""))

    def _failure(self, error: BaseException) -> Failed:
        source = self._evaluator.source
        kind, line = encodable(type(error).__name__[:_MAX_TYPE_NAME]), line_in(source, error)
        reason = f"{kind} at line {line}" if line else kind
        return Failed(reason, shorten(users_traceback(source, error)))


def _bounded(outcome: list[Score] | Failed) -> msgspec.Raw | Failed:
    encoded = _encode(outcome)
    return msgspec.Raw(encoded) if len(encoded) <= MAX_RESULT_BYTES else TOO_LARGE


def serve(channel: Channel) -> None:
    program = pickle.loads(channel.receive())
    printed = Printed()
    sys.stdout, sys.stderr = printed.as_text_stream(), printed.as_text_stream()
    try:
        if isinstance(program, dict):
            files = {
                key: LoadedFile(each, passing_on_memory_errors(each.source.text), printed)
                for key, each in program.items()
            }
            _serve_shared(channel, files)
        else:
            move_in(program.source)
            _serve_alone(channel, LoadedFile(program, program.source.text, printed))
    except SetupError as error:
        channel.send(shorten(str(error)).encode())


def _serve_alone(channel: Channel, file: LoadedFile) -> None:
    channel.send(b"")
    while True:
        for call in pickle.loads(channel.receive()):
            channel.send(_encode(file.reply_to(map(file.unpack, call))))


def _serve_shared(channel: Channel, files: dict[int, LoadedFile]) -> None:
    """A self-contained file cannot change its argument, so one copy serves them all."""
    arguments: dict[type, list[Any]] = {}
    channel.send(b"")
    while True:
        key, payloads = pickle.loads(channel.receive())
        file = files[key]
        if payloads is not None:
            arguments.pop(file.contract, None)  # so that two batches are never held at once
            arguments[file.contract] = list(map(file.unpack, payloads))
        _report_in_bulk(channel, file, arguments[file.contract])


def _report_in_bulk(channel: Channel, file: LoadedFile, arguments: list[Any]) -> None:
    unsent: list[msgspec.Raw | Failed] = []
    due = time.monotonic() + _REPORT_SECONDS
    for argument in arguments:
        reply = file.reply_to((argument,))
        unsent += [reply] if isinstance(reply, Failed) else reply
        if time.monotonic() > due:
            channel.send(_encode(unsent))
            unsent, due = [], time.monotonic() + _REPORT_SECONDS
    if unsent:
        channel.send(_encode(unsent))


def main() -> None:
    channel = Channel.to_parent()

    def disown() -> None:
        """A fork of the user's must not answer in the host's place, or hide its death."""
        channel.close()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    os.register_at_fork(after_in_child=disown)
    status = 1
    try:
        serve(channel)
    except MemoryError:
        status = OUT_OF_MEMORY_STATUS
    finally:
        os._exit(status)  # without waiting for the user's threads


if __name__ == "__main__":
    main()
