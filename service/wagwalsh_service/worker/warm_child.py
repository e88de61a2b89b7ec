"""A child that has done its imports and loaded its kernels before a job needs it."""

import asyncio
import logging
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from wagwalsh.common.progress import Progress
from wagwalsh.errors import WagwalshError
from wagwalsh_service.children.child import Child, P, Result, child_threads
from wagwalsh_service.errors import ServiceError
from wagwalsh_service.settings import MEGABYTE, Settings
from wagwalsh_service.worker import tasks
from wagwalsh_service.worker.scheduling import StarvedError, abort_if_starved, reserving_api_core

logger = logging.getLogger(__name__)

CHECK_SECONDS = 2
RAISED_PRIORITY_SECONDS = 300
# More than for the API's children, as this one holds the kernels and takes longer to replace.
RETIRE_ABOVE_BYTES = 600 * MEGABYTE


class WarmChild:
    """Replaces its child whenever that is killed, retired or starved."""

    def __init__(self, settings: Settings, api_pid: int | None, progress: Progress) -> None:
        self._settings, self._api_pid, self._progress = settings, api_pid, progress
        self._raised_until = 0.0
        self._in_use = asyncio.Lock()
        self._call_ended = asyncio.Event()
        self._child: Child | None = None
        self._priority = self._wanted_priority()
        self._warming = asyncio.create_task(self._warm_up())
        self._monitor = asyncio.create_task(self._keep_warm())

    @property
    def is_ready(self) -> bool:
        return self._warming.done() and self._child is not None and self._child.is_usable

    async def ready(self) -> None:
        await asyncio.wait([self._warming])
        if not self.is_ready:
            self._replace()
            await asyncio.wait([self._warming])

    async def run(self, task: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs) -> Result:
        """Cancelling the call kills the child."""
        try:
            async with self._in_use:
                while True:
                    await self.ready()
                    with suppress(StarvedError):
                        return await self._run(task, *args, **kwargs)
        finally:
            self._call_ended.set()

    def close(self) -> None:
        self._monitor.cancel()
        self._warming.cancel()
        self._discard()

    def _wanted_priority(self) -> str:
        return "low" if time.monotonic() < self._raised_until else self._settings.job_priority

    def _started(self) -> Child:
        """Only a call starts a child, so that a failure to start is that call's error."""
        if self._child is None:
            self._priority = self._wanted_priority()
            self._child = Child(self._settings, self._priority, RETIRE_ABOVE_BYTES, self._progress)
        return self._child

    def _discard(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child = None

    def _replace(self) -> None:
        self._discard()
        self._warming = asyncio.create_task(self._warm_up())

    async def _run(self, task: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs) -> Result:
        child = self._started()
        call = child.run(task, *args, **kwargs)
        if self._priority != "idle" or sys.platform != "linux":
            return await call
        try:
            with reserving_api_core(self._api_pid, child.pid):
                return await abort_if_starved(child.pid, call)
        except StarvedError:
            logger.warning("No core is idle, so the work starts again at a higher priority")
            self._raised_until = time.monotonic() + RAISED_PRIORITY_SECONDS
            raise

    async def _warm_up(self) -> bool:
        try:
            async with self._helped():
                await self._run(tasks.warm_up)
        except StarvedError:
            self._discard()
            return await self._warm_up()
        except (ServiceError, WagwalshError) as error:
            logger.warning("The child for jobs did not warm up. %s", error)
            return False
        logger.info("Ready for jobs", extra={"pid": self._started().pid})
        return True

    @asynccontextmanager
    async def _helped(self) -> AsyncIterator[None]:
        """If the kernels must be compiled, do some on another core for as long as this lasts."""
        if await self._run(tasks.has_kernels) or child_threads(self._settings) == 1:
            yield
            return
        helper = asyncio.create_task(self._compile_ahead())
        try:
            yield
        finally:
            helper.cancel()

    async def _compile_ahead(self) -> None:
        with suppress(ServiceError, WagwalshError):  # The warm-up does whatever this leaves.
            helper = Child(self._settings, self._priority, RETIRE_ABOVE_BYTES)
            try:
                await helper.run(tasks.compile_ahead)
            finally:
                helper.kill()

    async def _keep_warm(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS):
                    await self._call_ended.wait()
            self._call_ended.clear()
            # One that cannot even warm up is tried again only when a job comes.
            if not self._warming.done() or not self._warming.result() or self._in_use.locked():
                continue
            if not self.is_ready or self._priority != self._wanted_priority():
                self._replace()
