"""One process of the API: the application under uvicorn."""

import asyncio
import logging
import os
import resource
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FrameType

import uvicorn

from wagwalsh.common.garbage import resume_collection
from wagwalsh_service.app import create_app
from wagwalsh_service.children.parent_watch import follow_supervisor
from wagwalsh_service.children.supervisor import Supervisor
from wagwalsh_service.http import allocator
from wagwalsh_service.http.upgrades import DecliningUpgrades
from wagwalsh_service.observability.logs import configure_logging, flush_lines
from wagwalsh_service.recording import segments
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings

logger = logging.getLogger(__name__)


def run_one_of_several(settings: Settings, descriptor: int, shared: Path) -> None:
    """The parent has bound the socket, set up the storage, and made the folder `shared`."""
    follow_supervisor()
    configure_logging(settings.log_level)
    announce = partial(logger.info, "API process started", extra={"pid": os.getpid()})
    run_api(Services(settings, shared), socket.socket(fileno=descriptor), announce)


def run_api(
    services: Services,
    listener: socket.socket,
    announce: Callable[[], None],
    supervisors: Sequence[Supervisor] = (),
) -> None:
    # Having shut down, uvicorn raises the signal again, which would skip the caller's cleanup.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _exit_cleanly)
    allocator.use_one_arena()
    # A connection takes a descriptor, and three more while its body is on disk.
    with suppress(ValueError, OSError):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    _Server(services, announce, supervisors).run([listener])


class _Server(uvicorn.Server):
    def __init__(
        self, services: Services, announce: Callable[[], None], supervisors: Sequence[Supervisor]
    ) -> None:
        self._app = create_app(services)
        config = uvicorn.Config(
            self._app,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            http=DecliningUpgrades,
            ws="none",
            timeout_keep_alive=services.settings.keep_alive_seconds,
            timeout_graceful_shutdown=services.settings.shutdown_seconds,
        )
        super().__init__(config)
        self._services, self._announce, self._supervisors = services, announce, supervisors
        self._signalled = asyncio.Event()
        self._background_tasks: list[asyncio.Task[None]] = []

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        services, loop = self._services, asyncio.get_running_loop()
        services.notices.listen(partial(loop.call_soon_threadsafe, services.wake_waiters))
        work = [supervisor.supervise() for supervisor in self._supervisors]
        state = self._app.state
        work += [
            services.sweep_periodically(segments.tidy),
            state.metrics.share_usage(),
            state.traffic.write_periodically(),
        ]
        self._background_tasks = [asyncio.create_task(each) for each in work]
        resume_collection()
        self._announce()

    async def main_loop(self) -> None:
        """As uvicorn's, which sets the date header each second, but wakes ten times in it."""
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._signalled.wait()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        asyncio.get_running_loop().call_soon_threadsafe(self._signalled.set)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.stopping = True
        self._services.wake_waiters()
        for task in self._background_tasks:
            task.cancel()
        for supervisor in self._supervisors:
            supervisor.ask_to_stop()
        await super().shutdown(sockets)
        await self._app.state.traffic.write()
        await self._app.state.recorder.close()
        flush_lines()
        self._services.close()


def _exit_cleanly(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Another would cut the cleanup short.
    raise SystemExit(0)
