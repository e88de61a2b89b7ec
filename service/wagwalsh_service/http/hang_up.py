"""Noticing that a caller has hung up while its upload is being read."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

Result = TypeVar("Result")


class Caller:
    """The sender of a request whose whole body has been received."""

    def __init__(self, request: Request) -> None:
        # After the body, the only message that can come is the disconnect.
        self._hung_up = asyncio.ensure_future(request.receive())

    async def waits_for(self, work: Awaitable[Result]) -> Result:
        """The work's result. If the caller hangs up first, the work is cancelled."""
        task = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task, self._hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            if task.cancel():
                await asyncio.wait([task])
        if task.cancelled():
            raise ClientDisconnect
        return task.result()

    def check_present(self) -> None:
        """Safe in any thread, so that it can be the last step before a commit."""
        if self._hung_up.done():
            raise ClientDisconnect

    def close(self) -> None:
        self._hung_up.cancel()
