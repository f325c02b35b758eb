"""How the worker's processes run: tasks side by side, threads, signals, and memory."""

import asyncio
import gc
import signal
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

import structlog

T = TypeVar("T")


async def until_first_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """When one job ends, cancel the others and let them clean up. Raises the first error."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    for task in tasks:
        if not task.cancelled():
            task.result()


def in_background(work: Callable[[], T]) -> Future[T]:
    """Not in an executor, whose threads hold up the exit for as long as a server keeps silent."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()  # so that one who stops waiting cannot cancel it

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


async def stop_signal() -> None:
    """Returns on SIGTERM or SIGINT. Further signals are ignored, so that the drain can finish."""
    received = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, received.set)
    await received.wait()
    structlog.get_logger().info("stopping")


def tune_memory_for_batches() -> None:
    """A batch is thousands of objects and a few large buffers, which all die together."""
    # Scanning the objects meanwhile costs a tenth.
    gc.freeze()
    gc.set_threshold(50_000)
    # glibc keeps twice the largest block that it has seen freed. With less, the buffers' pages go
    # back to the system after each batch, and getting them again costs up to a tenth more.
    bytes(16 * 2**20)
