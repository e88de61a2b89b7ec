"""A child that has done its imports and loaded its kernels before a job needs it."""

import asyncio
import logging

from wagwalsh.errors import WagwalshError
from wagwalsh_service.errors import ServiceError
from wagwalsh_service.processes.children import Child
from wagwalsh_service.settings import Settings

logger = logging.getLogger(__name__)

WORK = "wagwalsh_service.jobs.work"
CHECK_SECONDS = 0.2


class WarmChild:
    """Replaces its child whenever that is killed or worn out."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._start()
        self._keeper = asyncio.create_task(self._keep())

    @property
    def is_ready(self) -> bool:
        return self._warming.done() and self._child.is_usable

    async def ready(self) -> Child:
        await asyncio.wait([self._warming])
        if not self._child.is_usable:
            self._replace()
            await asyncio.wait([self._warming])
        return self._child

    def close(self) -> None:
        self._keeper.cancel()
        self._warming.cancel()
        self._child.kill()

    def _start(self) -> None:
        self._child = Child(self._settings, self._settings.job_priority)
        self._warming = asyncio.create_task(self._warm_up(self._child))

    def _replace(self) -> None:
        self._child.kill()
        self._start()

    async def _warm_up(self, child: Child) -> bool:
        try:
            await child.call(f"{WORK}:warm_up")
        except (ServiceError, WagwalshError) as error:
            logger.warning("The child for jobs did not warm up. %s", error)
            return False
        logger.info("Ready for jobs", extra={"pid": child.pid})
        return True

    async def _keep(self) -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            # One that cannot even warm up is tried again only when a job comes.
            was_warm = self._warming.done() and self._warming.result()
            if was_warm and not self._child.is_busy and not self._child.is_usable:
                self._replace()
