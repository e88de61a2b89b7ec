"""Bodies and replies on their way: in memory while the budget has room, and otherwise on disk."""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, aclosing, closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, cast

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from wagwalsh_service.http.budget import FREE_BYTES, Budget, Claim
from wagwalsh_service.settings import MEGABYTE

logger = logging.getLogger(__name__)

PIECE_BYTES = 128 * 1024
MAX_IN_MEMORY = 16 * MEGABYTE


class Spool:
    """Written once, then read once. Its files are handled on threads, as a busy disk blocks."""

    def __init__(self, budget: Budget) -> None:
        self.size = self._read_to = 0
        self._scratch, self._claim = budget.scratch, Claim(budget)
        self._file: BinaryIO = BytesIO()
        self._path: Path | None = None
        self._opened = ExitStack()

    async def aclose(self) -> None:
        with closing(self._claim):
            if self._path:
                await asyncio.to_thread(self._opened.close)
            self._file.close()

    async def fill(self, chunks: AsyncIterator[bytes]) -> None:
        async for chunk in chunks:
            await self.write(chunk)

    async def write(self, data: bytes) -> None:
        size = self.size + len(data)
        may_stay = self._path is None and size <= MAX_IN_MEMORY
        if may_stay and (size <= FREE_BYTES or self._claim.try_memory(size)):
            self._file.write(data)
        else:
            await self._write_to_disk(data)
        self.size = size

    async def path(self) -> Path:
        """Its file, in a scratch folder that may take other files too."""
        return await self._write_to_disk(b"")

    async def read(self, size: int = -1) -> bytes:
        """The next `size` bytes, or all that are left."""
        self._file.seek(self._read_to)
        read = self._file.read
        data = await asyncio.to_thread(read, size) if self._path else read(size)
        self._read_to += len(data)
        return data

    async def _write_to_disk(self, data: bytes) -> Path:
        self._claim.grow_on_disk(self.size + len(data), is_arriving=bool(data))
        path = await asyncio.to_thread(self._append, data)
        self._claim.release_memory()
        return path

    def _append(self, data: bytes) -> Path:
        if self._path is None:
            self._path = self._opened.enter_context(self._scratch.folder()) / "body"
            with self._file as held:
                self._file = self._opened.enter_context(self._path.open("w+b"))
                held.seek(0)
                shutil.copyfileobj(held, self._file)
        self._file.write(data)
        self._file.flush()
        return self._path


async def spooled(budget: Budget, response: Response) -> Response:
    """The same reply, charged to the budget until its client has taken it."""
    if not isinstance(response, StreamingResponse) and len(response.body) <= FREE_BYTES:
        return response
    spool = Spool(budget)
    try:
        if isinstance(response, StreamingResponse):
            await spool.fill(cast(AsyncIterator[bytes], response.body_iterator))
        else:
            await spool.write(bytes(response.body))
    except BaseException:
        await spool.aclose()
        raise
    return _SpooledResponse(response, spool, budget.stall_seconds)


class _SpooledResponse(Response):
    def __init__(self, response: Response, spool: Spool, stall_seconds: float) -> None:
        self.status_code, self.raw_headers = response.status_code, response.raw_headers
        self.body, self.background = b"", None
        self._spool, self._stall_seconds = spool, stall_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A client that stops reading has its connection closed, as the reply is not complete."""
        start = {"status": self.status_code, "headers": self.raw_headers}
        async with aclosing(self._spool) as spool:
            try:
                await self._send(send, type="http.response.start", **start)
                for left in range(spool.size, 0, -PIECE_BYTES):
                    piece, more = await spool.read(PIECE_BYTES), left > PIECE_BYTES
                    await self._send(send, type="http.response.body", body=piece, more_body=more)
            except TimeoutError:
                logger.warning("A client stopped reading its reply (WAGWALSH_MAX_STALL_SECONDS)")

    async def _send(self, send: Send, **message: object) -> None:
        async with asyncio.timeout(self._stall_seconds):
            await send(message)
