"""Runs a user's TypeScript or JavaScript function in Node. The other end is `node_host.cjs`."""

import contextlib
import hashlib
import json
import re
import resource
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from evalstream.evaluators.evaluator import SetupError
from evalstream.evaluators.hosts.limits import Limits
from evalstream.evaluators.hosts.results import (
    KEPT_BYTES,
    MAX_RESULT_BYTES,
    TOO_LARGE,
    InvalidResult,
    Printed,
    shorten,
)
from evalstream.evaluators.hosts.source import Source
from evalstream.evaluators.hosts.supervisor import OUT_OF_MEMORY_STATUS, Reply, Runtime
from evalstream.evaluators.score import Failed, Score

_HOST = Path(__file__).with_name("node_host.cjs")
_NEEDS_NODE = "needs Node 22.13 or later on PATH"
# Beside the heap that `memory_mb` bounds: the young objects, and the stacks of helper threads.
_YOUNG_MB, _SLACK_MB = 8, 96


class _Ending(msgspec.Struct):
    """How a call ended. The result is JSON text, which may hold half an emoji."""

    printed: bytes
    result: bytes = b"null"
    reason: str | None = None
    detail: bytes = b""


_decode_ending = msgspec.json.Decoder(_Ending).decode


def read_script(path: Path) -> Source:
    """Raises ValueError."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise ValueError(f"{path}: not a TypeScript or JavaScript file in UTF-8") from None
    return Source(path, text, hashlib.sha256(text.encode()).hexdigest(), wording=text)


class Node(Runtime):
    # Node 24 does not start with less, though it touches little of it.
    reserved_mb = 1024
    # V8 aborts at the heap's limit, and traps where the system refuses it memory.
    out_of_memory_statuses = (OUT_OF_MEMORY_STATUS, -signal.SIGABRT, -signal.SIGTRAP)

    def __init__(
        self, source: Source, name: str, limits: Limits, scores_of: Callable[[Any], list[Score]]
    ) -> None:
        """`scores_of` reads what the function of that name returns, and raises InvalidResult."""
        program = {
            "path": str(source.path.absolute()),
            "text": source.text,
            "name": name,
            "needsNode": _NEEDS_NODE,
            "keptCharacters": KEPT_BYTES,
            "maxResultBytes": MAX_RESULT_BYTES,
            "outOfMemoryStatus": OUT_OF_MEMORY_STATUS,
        }
        super().__init__(source.path, json.dumps(program).encode(), limits)
        self._scores_of = scores_of

    def command(self, connection: socket.socket) -> list[str]:
        if not (node := shutil.which("node", path=self.limits.environment()["PATH"])):
            raise SetupError(f"{self.path}: {_NEEDS_NODE}, and there is no node")
        heap = f"--max-old-space-size={self.limits.memory_mb}", f"--max-semi-space-size={_YOUNG_MB}"
        return [node, "--no-warnings", *heap, str(_HOST), str(connection.fileno())]

    def loaded(self, pid: int) -> None:
        """Bounds buffers too, which lie outside the heap, now that Node's own need is known."""
        if sys.platform == "linux":
            with contextlib.suppress(OSError, ValueError):  # it has ended, or has less already
                (kib,) = re.findall(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                most = int(kib) * 1024 + (self.limits.memory_mb + _SLACK_MB) * 2**20
                resource.prlimit(pid, resource.RLIMIT_DATA, (most, most))

    def request(self, calls: list[list[bytes]]) -> bytes:
        return b"\n".join(payload for (payload,) in calls)

    def reply(self, frame: bytes) -> Reply:
        ending = _decode_ending(frame)
        if ending.reason == TOO_LARGE.reason:
            return TOO_LARGE
        if ending.reason:
            failure = Failed(ending.reason, shorten(ending.detail.decode()))
        else:
            try:
                return [self._scores_of(_parsed(ending.result))]
            except InvalidResult as error:
                failure = error.failure
        printed = Printed()
        printed.write(ending.printed)
        return Failed(failure.reason, printed.after(failure.detail or ""))


def _parsed(result: bytes) -> Any:
    try:
        return json.loads(result)
    except RecursionError:
        raise InvalidResult("the result is nested too deeply") from None
