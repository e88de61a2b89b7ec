"""`wagwalsh serve`: the API, and a worker beside it."""

import asyncio
import gc
import logging
import signal
import socket
from contextlib import ExitStack

import uvicorn

from wagwalsh_service.app import create_app
from wagwalsh_service.errors import StartupError
from wagwalsh_service.http.access.exposure import check_exposure
from wagwalsh_service.observability.logs import configure_logging, flush_lines
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings
from wagwalsh_service.worker.supervisor import Supervisor

logger = logging.getLogger(__name__)

# Longer than proxies keep an idle connection, so that they never send on one that is closing.
KEEP_ALIVE_SECONDS = 75


def serve(settings: Settings, with_worker: bool) -> None:
    check_exposure(settings)
    configure_logging(settings.log_level)
    services = Services(settings)
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(settings))
        services.open()
        supervisor = Supervisor(settings.data_dir) if with_worker else None
        if supervisor:
            stack.callback(supervisor.stop)
        # Having shut down, uvicorn raises the signal again, which would skip the cleanup.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, _exit_cleanly)
        _Server(services, supervisor).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, services: Services, supervisor: Supervisor | None) -> None:
        config = uvicorn.Config(
            create_app(services),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=services.settings.shutdown_seconds,
        )
        super().__init__(config)
        self._services, self._supervisor = services, supervisor
        self._background_tasks: list[asyncio.Task[None]] = []

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        assert sockets is not None
        url = _url(sockets[0]) + self._services.settings.root_path
        await super().startup(sockets)
        self._background_tasks.append(asyncio.create_task(self._services.sweep_periodically()))
        if self._supervisor:
            self._background_tasks.append(asyncio.create_task(self._supervisor.supervise()))
        # A full collection would otherwise walk every imported object, in the middle of a request.
        gc.freeze()
        logger.info("Serving on %s/", url)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.stopping = True
        for task in self._background_tasks:
            task.cancel()
        if self._supervisor:
            self._supervisor.ask_to_stop()
        await super().shutdown(sockets)
        flush_lines()
        self._services.close()


def _bind(settings: Settings) -> socket.socket:
    host, port = settings.listen_host, settings.listen_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        raise StartupError(
            f"It cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another address with --host and --port."
        ) from error


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _exit_cleanly(*_: object) -> None:
    raise SystemExit(0)
