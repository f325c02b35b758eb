"""A scorer process. The pool starts it with a socket, whose descriptor is its one argument.

The pool sends the pickled plan and gets back the reason why it cannot be started, or READY.
Then it sends batches of records and gets results.
In between, the scorer sends empty frames to show that it is alive.
"""

import contextlib
import os
import pickle
import threading
import time
import traceback

import msgspec
import structlog

from evalstream.evaluators.evaluator import SetupError
from evalstream.evaluators.hosts.child import Channel, kill_group, start_guard
from evalstream.worker.logs import configure_logging
from evalstream.worker.runtime import tune_memory_for_batches
from evalstream.worker.scoring.core import Core, Plan
from evalstream.worker.scoring.result import Request

READY = b"ready"
HEARTBEAT_SECONDS = 1.0
# Waiting on a judge takes no CPU time, and no batch needs this much: the scorer is spinning.
SPINNING_CPU_SECONDS = 120.0


class PoolLink:
    def __init__(self) -> None:
        self._channel = Channel.to_parent()
        self._guard = start_guard()  # with our input, and in the group that we lead
        self._sending = threading.Lock()
        self._busy_since_cpu: float | None = None

    def request(self) -> bytes:
        """Raises EOFError once the pool has hung up."""
        request = self._channel.receive()
        self._busy_since_cpu = time.process_time()
        return request

    def reply(self, frame: bytes) -> None:
        self._busy_since_cpu = None
        self._send(frame)

    def beat(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                time.sleep(HEARTBEAT_SECONDS)
                since = self._busy_since_cpu
                if since is not None and time.process_time() - since < SPINNING_CPU_SECONDS:
                    self._send(b"")

    def _send(self, frame: bytes) -> None:
        with self._sending:
            self._channel.send(frame)


def serve(pool: PoolLink) -> None:
    plan: Plan = pickle.loads(pool.request())
    try:
        try:
            plan.chains.start()
        except SetupError as error:
            pool.reply(str(error).encode())
            return
        pool.reply(READY)
        core = core_for(plan)
        tune_memory_for_batches()
        while True:
            pool.reply(_answer(core, Request.decoded(pool.request())))
    finally:
        plan.chains.close()


def core_for(plan: Plan) -> Core:
    if plan.grouping is None:
        return Core(plan)
    from evalstream.worker.scoring.grouping import GroupingCore

    return GroupingCore(plan, plan.grouping)


def _answer(core: Core, request: Request) -> bytes:
    if request.only_count:
        return msgspec.msgpack.encode(core.count(request.records))
    return msgspec.msgpack.encode(core.score(request.records, request.cut))


def main() -> None:
    configure_logging()
    pool = PoolLink()
    threading.Thread(target=pool.beat, daemon=True).start()
    try:
        serve(pool)
    except (ConnectionError, EOFError):
        pass  # the main process is gone
    except Exception as error:
        # Not its message, which may quote an observation.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.filename}:{frame.lineno}"
        structlog.get_logger().error("scorer failed", error=type(error).__name__, at=place)
    kill_group(os.getpid())  # with whatever evaluators have left running


if __name__ == "__main__":
    main()
