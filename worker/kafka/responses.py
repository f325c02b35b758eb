"""Gathers a broker's response from the socket with one copy."""

import asyncio
from collections import deque

from aiokafka import conn

_NUDGE = b"."


class Protocol(conn.AIOKafkaProtocol):  # type: ignore[misc]
    """The pieces go past the reader, which only tells when enough are here or the stream ends.

    Nothing stops the socket: a broker sends only what it was asked for.
    """

    def __init__(self, closed: object, reader: asyncio.StreamReader, **options: object) -> None:
        super().__init__(closed, reader, **options)
        self._pieces = _Pieces(reader)
        reader.readexactly = self._pieces.take  # type: ignore[method-assign, assignment]

    def data_received(self, data: bytes) -> None:
        if self._pieces.add(data):
            super().data_received(_NUDGE)


class _Pieces:
    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self._queue: deque[memoryview] = deque()
        self._held = self._wanted = 0

    def add(self, data: bytes) -> bool:
        """Gives whether that completes what is waited for."""
        was_short = self._held < self._wanted
        self._queue.append(memoryview(data))
        self._held += len(data)
        return was_short and self._held >= self._wanted

    async def take(self, size: int) -> bytes:
        self._wanted = size
        while self._held < size:
            if not await self._reader.read(len(_NUDGE)):
                raise asyncio.IncompleteReadError(b"", size)
        self._wanted, taken = 0, []
        while size > 0:
            if len(piece := self._queue.popleft()) > size:
                self._queue.appendleft(piece[size:])
            taken.append(piece := piece[:size])
            size -= len(piece)
            self._held -= len(piece)
        return b"".join(taken)
