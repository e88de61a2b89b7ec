"""Heavy work runs in spawned children: they can be killed, and their memory goes with them."""

import asyncio
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

import wagwalsh.errors
from wagwalsh.common.cpus import available_cpus
from wagwalsh.common.progress import Progress
from wagwalsh_service import errors
from wagwalsh_service.settings import MEGABYTE, Settings

logger = logging.getLogger(__name__)

RETIRE_ABOVE_BYTES = 600 * MEGABYTE
IDLE_SECONDS = 60
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TOKIO_WORKER_THREADS",
)


class ChildFailedError(errors.InvalidRequestError):
    """The child died, or met an error that the library does not name."""


def child_threads(settings: Settings) -> int:
    return settings.job_threads or available_cpus()


class Child:
    """One process, which runs one call at a time. Use it from one event loop that lasts."""

    def __init__(self, settings: Settings, priority: str) -> None:
        environment = {
            "NUMBA_CACHE_DIR": str(settings.data_dir / "numba"),
            **{name: value for name, value in os.environ.items() if not _is_secret(name)},
            # Each library would otherwise size its pool for the host, not for the container.
            **dict.fromkeys(THREAD_VARIABLES, str(child_threads(settings))),
        }
        try:
            self._socket, self._process = _spawn(priority, environment)
        except OSError as error:
            cause = errors.shortage(error) or f"The system says: {error.strerror}."
            logger.error("A child process did not start. %s", cause)
            raise errors.UnavailableError(
                f"The server cannot start a process for the work. {cause}"
            ) from error
        self._socket.setblocking(False)
        self._unread = bytearray()
        self._worn = False

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_usable(self) -> bool:
        """False once it has died, or has grown so large that a new one is the better start."""
        return not self._worn and self._process.poll() is None

    async def call(self, function: str, progress: Progress | None = None, **arguments: Any) -> Any:
        """Run `module:name` with JSON arguments. Cancelling the call kills the child."""
        call = {"function": function, "arguments": arguments, "progress": progress is not None}
        try:
            if self._socket.fileno() < 0:  # It died in an earlier call, such as its warm-up.
                raise ConnectionResetError
            line = json.dumps(call).encode() + b"\n"
            await asyncio.get_running_loop().sock_sendall(self._socket, line)
            while "progress" in (reply := await self._receive()):
                assert progress is not None
                progress(*reply["progress"])
        except ConnectionError:
            self.kill()
            raise ChildFailedError(_death(await asyncio.to_thread(self._process.wait))) from None
        except BaseException:
            self.kill()
            raise
        self._worn = reply["peak_memory"] > RETIRE_ABOVE_BYTES
        if "error" not in reply:
            return reply["result"]
        self._worn |= "message" not in reply
        raise _rebuilt(reply)

    def kill(self) -> None:
        self._worn = True
        self._process.kill()
        self._socket.close()
        assert self._process.stdin is not None
        self._process.stdin.close()
        with suppress(RuntimeError):  # With no thread to be had, the next `Popen` reaps it.
            threading.Thread(target=self._process.wait, daemon=True).start()

    async def _receive(self) -> dict[str, Any]:
        while (end := self._unread.find(b"\n")) < 0:
            chunk = await asyncio.get_running_loop().sock_recv(self._socket, MEGABYTE)
            if not chunk:
                raise ConnectionResetError
            self._unread += chunk
        message: dict[str, Any] = json.loads(self._unread[:end])
        del self._unread[: end + 1]
        return message


class ChildPool:
    """The API's children: a few at most, started on demand and stopped when they fall idle."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._turns = asyncio.Semaphore(settings.max_children)
        self._idle: dict[Child, asyncio.TimerHandle] = {}

    async def call(self, function: str, **arguments: Any) -> Any:
        async with self._turns:
            child = self._take()
            seconds = self._settings.max_child_seconds
            try:
                async with asyncio.timeout(seconds):
                    return await child.call(function, **arguments)
            except TimeoutError:
                raise ChildFailedError(
                    f"The work was stopped after {seconds:g} s (WAGWALSH_MAX_CHILD_SECONDS). "
                    "Send less at a time."
                ) from None
            finally:
                if child.is_usable:
                    loop = asyncio.get_running_loop()
                    self._idle[child] = loop.call_later(IDLE_SECONDS, self._retire, child)
                else:
                    child.kill()

    def close(self) -> None:
        for child in list(self._idle):
            self._retire(child)

    def _take(self) -> Child:
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            if child.is_usable:
                return child
            child.kill()
        # A client is waiting, so this work yields to predictions but is never starved by jobs.
        return Child(self._settings, "normal" if self._settings.job_priority == "normal" else "low")

    def _retire(self, child: Child) -> None:
        self._idle.pop(child).cancel()
        child.kill()


def _spawn(
    priority: str, environment: dict[str, str]
) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    ours, theirs = socket.socketpair()
    runner = ["-P", "-m", "wagwalsh_service.children.runner"]
    with theirs:
        try:
            return ours, subprocess.Popen(
                [sys.executable, *runner, str(theirs.fileno()), priority],
                stdin=subprocess.PIPE,
                # A library's warnings and panics may quote cells.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=environment,
            )
        except OSError:
            ours.close()
            raise


def _is_secret(variable: str) -> bool:
    return variable.upper().startswith(("WAGWALSH_", "AWS_"))


def _death(status: int) -> str:
    if status == -signal.SIGKILL:
        return _out_of_memory("was killed, most likely because it ran out of memory")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return _out_of_memory(f"ended abruptly ({how}), perhaps because it ran out of memory")


def _out_of_memory(what_happened: str) -> str:
    return (
        f"The process doing the work {what_happened}. Give the server more memory, "
        "or use a smaller table or model."
    )


def _rebuilt(reply: dict[str, Any]) -> Exception:
    name = reply["error"]
    if "message" in reply:
        kind = getattr(errors, name, None) or getattr(wagwalsh.errors, name, None)
        error: Exception = (kind or wagwalsh.errors.WagwalshError)(reply["message"])
        return error
    if name == "MemoryError":
        return ChildFailedError(_out_of_memory("ran out of memory"))
    logger.error("Unexpected error in a child process\n%s", reply["trace"])
    return ChildFailedError(f"The work ended in an unexpected {name}. The log has its stack.")
