"""Feeds files through the scorers, in order and in constant memory."""

import asyncio
import contextlib
import os
import stat
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from rich.progress import Progress

from evalstream.worker.commands.own_process import OwnProcess
from evalstream.worker.config.load import Setup
from evalstream.worker.errors import FatalError
from evalstream.worker.formats.readers.splitting import read_records
from evalstream.worker.formats.record import Record
from evalstream.worker.scoring.core import Notes
from evalstream.worker.scoring.pool import MAX_BATCH_BYTES, ScorerPool
from evalstream.worker.scoring.result import Result
from evalstream.worker.stream.window import Window
from evalstream.worker.terminal import make_console, printable

STDIN = "-"
# A pipe that has gone quiet gets its answers without waiting for a batch to fill.
_QUIET_SECONDS = 0.05
# Built-in checks get through about this many records in the time that a scorer takes to start.
_FEW_RECORDS = 5000


class FileRun:
    """One pass over files, which tells the person at the terminal how it goes."""

    def __init__(self, names: Sequence[str]) -> None:
        self.console = make_console(stderr=True)
        self.unreadable = 0
        self._reader = _FileReader(names, self._report_unreadable)

    def say(self, text: str) -> None:
        self.console.print(printable(text), soft_wrap=True)

    async def score(self, setup: Setup, notes: Notes, on_result: Callable[[Result], None]) -> None:
        # A bar would tear the score events where both go to the terminal.
        hidden = sys.stdout.isatty() or not self.console.is_terminal
        bar = Progress(console=self.console, transient=True, disable=hidden, redirect_stdout=False)
        task = bar.add_task("scoring", total=self._reader.total_bytes)

        async def finish(results: list[Result]) -> None:
            for result in results:
                for letter in result.dead_letters:
                    self._report_unreadable(f"{letter.position}: {letter.explanation}")
                if result.notes:
                    self.say("\n".join(result.notes))
                on_result(result)
            bar.update(task, completed=self._reader.bytes_taken)

        schemas = setup.schemas()
        self._reader.start()
        async with await self._scorers(setup, notes) as pool:
            with bar:
                source, attach = setup.config.input, schemas.attach if schemas else None
                groups = None
                if source.group:
                    from evalstream.worker.commands.file_groups import FileGroups

                    groups = FileGroups(source, source.group, pool, finish)
                await self._reader.feed(pool, groups.add if groups else finish, attach)
                for remark in await groups.end() if groups else ():
                    self.say(remark)

    async def _scorers(
        self, setup: Setup, notes: Notes
    ) -> contextlib.AbstractAsyncContextManager[ScorerPool | OwnProcess]:
        plan, size = setup.plan(notes), setup.config.processes
        if size == "auto" and plan.chains.are_built_in and await self._reader.is_short():
            return contextlib.nullcontext(OwnProcess(plan))
        return ScorerPool(plan, size)

    def _report_unreadable(self, problem: str) -> None:
        self.unreadable += 1
        self.say(problem)


class _FileReader:
    """Reads in a thread, because a pipe can block for as long as it likes."""

    def __init__(self, names: Sequence[str], on_problem: Callable[[str], None]) -> None:
        self._names = names
        self._on_problem = on_problem
        self._records: deque[Record] = deque()
        self._waiting_bytes = 0
        self._changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None
        self.bytes_taken = 0

    @property
    def total_bytes(self) -> int | None:
        """None where any input is not a plain file."""
        if STDIN in self._names:
            return None
        statuses = [Path(name).stat() for name in self._names]
        plain = all(stat.S_ISREG(status.st_mode) for status in statuses)
        return sum(status.st_size for status in statuses) if plain else None

    def start(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()

    async def is_short(self) -> bool:
        """Whether all the input is there already, which also means that it has few bytes."""
        await asyncio.to_thread(self._take, 0)
        return self._ended and len(self._records) <= _FEW_RECORDS

    async def feed(
        self,
        pool: ScorerPool | OwnProcess,
        finish: Callable[[list[Result]], Awaitable[None]],
        attach_schemas: Callable[[list[Record]], Awaitable[None]] | None,
    ) -> None:
        window = Window(pool.size)
        try:
            while not self._ended or self._records:
                await window.wait_for_room()
                if batch := await asyncio.to_thread(self._take, pool.batch_records):
                    if attach_schemas:
                        await attach_schemas(batch)
                    window.submit(partial(pool.score, batch), finish, sum(map(_size, batch)))
            await window.drain(None)
        finally:
            window.abandon()
        if self._error:
            raise self._error

    def _take(self, most: int) -> list[Record]:
        with self._changed:
            self._changed.wait_for(lambda: self._ended or self._is_full(), _QUIET_SECONDS)
            batch = [self._records.popleft() for _ in range(min(most, len(self._records)))]
            size = sum(map(_size, batch))
            self._waiting_bytes -= size
            self.bytes_taken += size
            self._changed.notify_all()
        return batch

    def _is_full(self) -> bool:
        return self._waiting_bytes > MAX_BATCH_BYTES

    def _read(self) -> None:
        try:
            for record in all_records(self._names, self._on_problem):
                with self._changed:
                    while self._is_full():
                        self._changed.notify_all()
                        self._changed.wait()
                    self._records.append(record)
                    self._waiting_bytes += _size(record)
        except Exception as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()


def all_records(names: Sequence[str], on_problem: Callable[[str], None]) -> Iterator[Record]:
    for name in names:
        shown = "stdin" if name == STDIN else os.fsencode(name).decode(errors="replace")
        try:
            with _open(name) as stream:
                yield from read_records(stream, shown)
        except OSError as error:
            on_problem(f"{shown}: {error.strerror}")
        except FatalError as error:
            on_problem(str(error))


def _size(record: Record) -> int:
    return len(record.value or b"") + 1


def _open(name: str) -> contextlib.AbstractContextManager[BinaryIO]:
    if name == STDIN:
        # Not `sys.stdin`: Python aborts at exit if a thread is still reading from that.
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return Path(name).open("rb")
