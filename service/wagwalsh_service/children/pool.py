"""The API's children."""

import asyncio
from collections.abc import Callable

from wagwalsh_service.children.child import Child, P, Result
from wagwalsh_service.errors import InvalidRequestError
from wagwalsh_service.settings import MEGABYTE, Settings

IDLE_SECONDS = 60
# An allocator takes a moment to give back what a call has freed.
SETTLE_SECONDS = 1
# Threads keep much of what they free, so a parser that was used again would grow with each file.
RETIRE_ABOVE_BYTES = 190 * MEGABYTE
# They keep less if they share an arena.
ONE_ARENA = {"MALLOC_ARENA_MAX": "1", "_RJEM_MALLOC_CONF": "narenas:1"}  # glibc's, and Polars'.


class ChildPool:
    """At most `max_children` processes, started on demand and stopped when they fall idle."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(settings.max_children)
        self._idle: dict[Child, asyncio.TimerHandle] = {}

    async def run(self, task: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs) -> Result:
        async with self._slots:
            child = self._acquire()
            seconds = self._settings.max_child_seconds
            try:
                async with asyncio.timeout(seconds):
                    return await child.run(task, *args, **kwargs)
            except TimeoutError:
                raise InvalidRequestError(
                    f"The work was stopped after {seconds:g} s (WAGWALSH_MAX_CHILD_SECONDS). "
                    "Send less at a time."
                ) from None
            finally:
                loop = asyncio.get_running_loop()
                self._idle[child] = loop.call_later(SETTLE_SECONDS, self._keep_if_usable, child)

    def close(self) -> None:
        for child in list(self._idle):
            self._retire(child)

    def _acquire(self) -> Child:
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            if child.is_usable:
                return child
            child.kill()
        # A client is waiting, so this work yields to predictions but is never starved by jobs.
        priority = "normal" if self._settings.job_priority == "normal" else "low"
        return Child(self._settings, priority, RETIRE_ABOVE_BYTES, allocator=ONE_ARENA)

    def _keep_if_usable(self, child: Child) -> None:
        seconds = IDLE_SECONDS if child.is_usable else 0
        self._idle[child] = asyncio.get_running_loop().call_later(seconds, self._retire, child)

    def _retire(self, child: Child) -> None:
        self._idle.pop(child).cancel()
        child.kill()
