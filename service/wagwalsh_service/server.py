"""`wagwalsh serve`: the API, in this process or in several others, and a worker beside it."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from wagwalsh.common.garbage import resume_collection
from wagwalsh_service.children.supervisor import Supervisor
from wagwalsh_service.errors import StartupError
from wagwalsh_service.http.access.exposure import check_exposure
from wagwalsh_service.observability.logs import configure_logging
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.scratch import Scratch

logger = logging.getLogger(__name__)

STOP_SECONDS = 10
SHARED_MEMORY = Path("/dev/shm")


def serve(settings: Settings, with_worker: bool) -> None:
    check_exposure(settings)
    configure_logging(settings.log_level)
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(settings.listen_host, settings.listen_port))
        supervisors = []
        if with_worker:
            arguments = ["worker", "--supervised", "--data-dir", settings.data_dir]
            supervisors.append(Supervisor(arguments, STOP_SECONDS))
            stack.callback(supervisors[0].stop)
        # Only now, so that the worker does its own imports meanwhile.
        from wagwalsh_service.services import Services

        services = Services(settings)
        services.make_private()
        services.open()
        announce = partial(logger.info, "Serving on %s/", _url(listener) + settings.root_path)
        if settings.processes == 1:
            from wagwalsh_service.api_process import run_api

            run_api(services, listener, announce, supervisors)
            return
        services.close()
        # The processes map its files, and a mapped file on a full disk would kill them.
        scratch = Scratch(SHARED_MEMORY) if os.access(SHARED_MEMORY, os.W_OK) else services.scratch
        scratch.sweep()
        shared = stack.enter_context(scratch.folder())
        listeners = _spread(listener, settings)
        for own in listeners:
            supervisors.append(_api_process(settings, own, shared))
            stack.callback(supervisors[-1].stop)
        # Closed first: connections are refused only once every process has closed the socket.
        for own in listeners:
            stack.enter_context(own)
        asyncio.run(_supervise(supervisors, announce))


def _api_process(settings: Settings, listener: socket.socket, shared: Path) -> Supervisor:
    from prometheus_client.multiprocess import mark_process_dead

    return Supervisor(
        ["api", listener.fileno(), shared, "--data-dir", settings.data_dir],
        settings.shutdown_seconds + STOP_SECONDS,
        on_death=partial(mark_process_dead, path=shared),
        pass_fds=[listener.fileno()],
        env=os.environ | {"PROMETHEUS_MULTIPROC_DIR": str(shared)},
    )


async def _supervise(supervisors: list[Supervisor], announce: Callable[[], None]) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGINT, stop.set)
    # Not the loop's handler, whose removal lets a SIGTERM kill the process for a moment.
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(stop.set))
    tasks = [asyncio.create_task(supervisor.supervise()) for supervisor in supervisors]
    resume_collection()
    announce()
    await stop.wait()
    # Once the loop had closed, another would cut the cleanup short.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for task, supervisor in zip(tasks, supervisors, strict=True):
        task.cancel()
        supervisor.ask_to_stop()


def _spread(listener: socket.socket, settings: Settings) -> list[socket.socket]:
    """A socket for each process. From one, the first to wake takes a whole burst of connections."""
    if sys.platform != "linux":  # Others do not deal connections among a port's sockets.
        return [listener] * settings.processes
    port = listener.getsockname()[1]
    listener.close()  # It has shown that no other server has the port.
    return [_bind(settings.listen_host, port, reuse_port=True) for _ in range(settings.processes)]


def _bind(host: str, port: int, reuse_port: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, dualstack_ipv6=host == "::", reuse_port=reuse_port
        )
    except OSError as error:
        raise StartupError(
            f"It cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another address with --host and --port."
        ) from error


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
