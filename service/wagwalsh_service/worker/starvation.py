"""Notices that a child at idle priority gets no processor time."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from wagwalsh_service.worker.usage import usage

Result = TypeVar("Result")

STARVED_SHARE = 0.1
MIN_STARVED_SECONDS = 4


class StarvedError(Exception):
    """The call was aborted, since restarting it at a higher priority will be quicker."""


async def abort_if_starved(pid: int, call: Coroutine[Any, Any, Result]) -> Result:
    """Await a call on the process `pid`. Linux only.

    A process may not raise its priority again, so a starved one is replaced and its work repeated.
    That happens once it has starved for as long as it had worked, so short bursts cost nothing.
    """
    task = asyncio.create_task(call)
    first = last = usage(pid).cpu_seconds
    starved_seconds = 0
    try:
        while (await asyncio.wait([task], timeout=1))[1]:
            before, last = last, usage(pid).cpu_seconds
            starved_seconds = starved_seconds + 1 if last - before < STARVED_SHARE else 0
            if starved_seconds >= max(MIN_STARVED_SECONDS, last - first):
                raise StarvedError
        return task.result()
    finally:
        task.cancel()
        await asyncio.wait([task])
