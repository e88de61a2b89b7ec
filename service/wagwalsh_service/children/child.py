"""Heavy work runs in spawned children: they can be killed, and their memory goes with them.

A task is a module-level function, kept in a feature's `tasks.py`. The parent imports that module
to name it, so a task loads Polars or numba only as it runs, through `wagwalsh`'s lazy exports.
"""

import asyncio
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from wagwalsh.common.cpus import available_cpus
from wagwalsh.common.progress import Progress, silent
from wagwalsh_service import errors
from wagwalsh_service.children.messages import LENGTH, Crash, Outcome, ProgressUpdate, encode
from wagwalsh_service.settings import MEGABYTE, Settings

logger = logging.getLogger(__name__)

P = ParamSpec("P")
Result = TypeVar("Result")

RETIRE_ABOVE_BYTES = 600 * MEGABYTE
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TOKIO_WORKER_THREADS",
)


class ChildFailedError(errors.InvalidRequestError):
    """The child died, or raised an unexpected error."""


def child_threads(settings: Settings) -> int:
    return settings.job_threads or available_cpus()


class Child:
    """One process, which runs one call at a time. Cancelling a call kills it."""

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
        self._retired = False

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_usable(self) -> bool:
        """False once it has died, crashed or passed `RETIRE_ABOVE_BYTES`."""
        return not self._retired and self._process.poll() is None

    async def run(self, task: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs) -> Result:
        result: Result = await self._exchange(encode((task, args, kwargs, False)), silent)
        return result

    async def run_with_progress(
        self,
        progress: Progress,
        task: Callable[Concatenate[Progress, P], Result],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Result:
        """The task's first argument is a callback whose calls are relayed to `progress`."""
        result: Result = await self._exchange(encode((task, args, kwargs, True)), progress)
        return result

    def kill(self) -> None:
        self._retired = True
        self._process.kill()
        self._socket.close()
        assert self._process.stdin is not None
        self._process.stdin.close()
        with suppress(RuntimeError):  # If no thread can start, the next `Popen` reaps it.
            threading.Thread(target=self._process.wait, daemon=True).start()

    async def _exchange(self, request: bytes, progress: Progress) -> Any:
        try:
            if self._socket.fileno() < 0:  # It died in an earlier call, such as its warm-up.
                raise ConnectionResetError
            await asyncio.get_running_loop().sock_sendall(self._socket, request)
            while isinstance(message := await self._receive(), ProgressUpdate):
                progress(*message)
        except ConnectionError:
            self.kill()
            status = await asyncio.to_thread(self._process.wait)
            raise _exit_error(status) from None
        except BaseException:
            self.kill()
            raise
        self._retired = message.peak_memory_bytes > RETIRE_ABOVE_BYTES
        if isinstance(message.error, Crash):
            self._retired = True
            raise _crash_error(message.error)
        if message.error is not None:
            raise message.error
        return message.result

    async def _receive(self) -> ProgressUpdate | Outcome:
        (size,) = LENGTH.unpack(await self._read(LENGTH.size))
        message: ProgressUpdate | Outcome = pickle.loads(await self._read(size))
        return message

    async def _read(self, size: int) -> bytearray:
        data, loop = bytearray(), asyncio.get_running_loop()
        while len(data) < size:
            if not (chunk := await loop.sock_recv(self._socket, min(size - len(data), MEGABYTE))):
                raise ConnectionResetError
            data += chunk
        return data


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


def _exit_error(status: int) -> ChildFailedError:
    if status == -signal.SIGKILL:
        return _out_of_memory("was killed, most likely because it ran out of memory")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return _out_of_memory(f"ended abruptly ({how}), perhaps because it ran out of memory")


def _out_of_memory(what_happened: str) -> ChildFailedError:
    return ChildFailedError(
        f"The process doing the work {what_happened}. Give the server more memory, "
        "or use a smaller table or model."
    )


def _crash_error(crash: Crash) -> ChildFailedError:
    if crash.kind == "MemoryError":
        return _out_of_memory("ran out of memory")
    logger.error("Unexpected error in a child process\n%s", crash.trace)
    return ChildFailedError(f"The work ended in an unexpected {crash.kind}. The log has its stack.")
