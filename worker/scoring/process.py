"""The main process's handle on one scorer."""

import asyncio
import contextlib
import socket

from evalstream.evaluators.hosts.child import FRAME_LENGTH, kill_group, python_command
from evalstream.worker.errors import ConfigError, FatalError
from evalstream.worker.scoring.scorer import READY

# A busy scorer that sends no heartbeat for this long is killed.
SILENCE_SECONDS = 30
CLOSE_SECONDS = 1.0
START_ATTEMPTS = 3
START_RETRY_SECONDS = 1.0


class ScorerLost(Exception):
    pass


class ScorerProcess:
    def __init__(self, plan: bytes) -> None:
        self._plan = plan
        self._process: asyncio.subprocess.Process | None = None
        self.silent_seconds = 0  # 0 while idle

    @property
    def has_died(self) -> bool:
        return self._process is not None and self._process.returncode is not None

    async def ensure_started(self) -> None:
        """Raises FatalError: a scorer that cannot start says nothing about the waiting record."""
        for _ in range(START_ATTEMPTS):
            if self._process and not self.has_died:
                return
            await self.kill()
            try:
                await self._start()
                return
            except (ScorerLost, OSError) as error:  # the last for want of memory or descriptors
                cause = str(error)
                await asyncio.sleep(START_RETRY_SECONDS)
        raise FatalError(f"a scorer failed to start {START_ATTEMPTS} times in a row: {cause}")

    async def _start(self) -> None:
        ours, theirs = socket.socketpair()
        their_lifeline, self._lifeline = socket.socketpair()
        with theirs, their_lifeline:
            self._reader, self._writer = await asyncio.open_connection(sock=ours, limit=2**22)
            self._process = await asyncio.create_subprocess_exec(
                *python_command(f"{__package__}.scorer", theirs),
                stdin=their_lifeline.fileno(),  # for its guard
                stdout=asyncio.subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        if (reply := await self.call(self._plan)) != READY:
            await self.kill()
            raise ConfigError(reply.decode())

    async def close(self) -> None:
        if self._process:
            self._writer.close()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_SECONDS):
                    await self._process.wait()
            await self.kill()

    async def kill(self) -> None:
        process, self._process = self._process, None
        if process:
            self._writer.transport.abort()
            kill_group(process.pid)
            self._lifeline.close()
            await process.wait()

    async def call(self, request: bytes) -> bytes:
        """Raises ScorerLost."""
        try:
            self._writer.write(FRAME_LENGTH.pack(len(request)))
            self._writer.write(memoryview(request))  # or what is left to send is copied twice
            while True:
                header = await self._read(FRAME_LENGTH.size)
                if reply := await self._read(*FRAME_LENGTH.unpack(header)):
                    return reply
        except (TimeoutError, OSError, EOFError) as error:
            await self.kill()
            raise ScorerLost("stuck" if isinstance(error, TimeoutError) else "died") from None
        except asyncio.CancelledError:
            await self.kill()  # or its late reply would pass for the next batch's
            raise
        finally:
            self.silent_seconds = 0

    async def _read(self, size: int) -> bytes:
        """Counts seconds and reads no clock: if we were frozen, the scorer is not to blame."""
        for seconds in range(SILENCE_SECONDS):
            self.silent_seconds = seconds
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    return await self._reader.readexactly(size)
        raise TimeoutError
