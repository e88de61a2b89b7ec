"""Heavy work runs in spawned children: they can be killed, and their memory goes with them.

A task is a module-level function, kept in a feature's `tasks.py`. The parent imports that module
to name it, so a task loads Polars or numba only as it runs, through `wagwalsh`'s lazy exports.
Its result comes back as JSON, which pydantic validates against its return annotation.
"""

import asyncio
import json
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

from wagwalsh.common import kernel_cache
from wagwalsh.common.cpus import available_cpus
from wagwalsh.common.progress import Progress, silent
from wagwalsh.errors import WagwalshError
from wagwalsh_service import errors
from wagwalsh_service.children.messages import ERRORS, result_adapter
from wagwalsh_service.children.resident import resident_bytes
from wagwalsh_service.settings import MEGABYTE, Settings

logger = logging.getLogger(__name__)

P = ParamSpec("P")
Result = TypeVar("Result")

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TOKIO_WORKER_THREADS",
)


def child_threads(settings: Settings) -> int:
    return settings.job_threads or available_cpus()


class Child:
    """One process, which runs one call at a time. Cancelling a call kills it."""

    def __init__(
        self,
        settings: Settings,
        priority: str,
        retire_above_bytes: int,
        progress: Progress = silent,
        allocator: Mapping[str, str] | None = None,
    ) -> None:
        try:
            self._socket, self._process = _spawn(settings, priority, allocator or {})
        except OSError as error:
            cause = errors.shortage(error) or f"The system says: {error.strerror}."
            logger.error("A child process did not start. %s", cause)
            raise errors.UnavailableError(
                f"The server cannot start a process for the work. {cause}"
            ) from error
        self._socket.setblocking(False)
        self._reported_bytes, self._retire_above_bytes = 0, retire_above_bytes
        self._progress, self._unread, self._retired = progress, bytearray(), False

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_usable(self) -> bool:
        """Between calls: False if it has died or crashed, or holds too much memory to be kept."""
        if self._retired or self._process.poll() is not None:
            return False
        return (resident_bytes(self.pid) or self._reported_bytes) <= self._retire_above_bytes

    async def run(self, task: Callable[P, Result], /, *args: P.args, **kwargs: P.kwargs) -> Result:
        try:
            if self._socket.fileno() < 0:  # It died in an earlier call, such as its warm-up.
                raise ConnectionResetError
            request = pickle.dumps((task, args, kwargs))
            await asyncio.get_running_loop().sock_sendall(self._socket, request)
            while "progress" in (reply := await self._receive()):
                self._progress(*reply["progress"])
        except ConnectionError:
            self.kill()
            raise _exit_error(await asyncio.to_thread(self._process.wait)) from None
        except BaseException:
            self.kill()
            raise
        self._reported_bytes = reply["memory_bytes"]
        self._retired = "crash" in reply
        if "result" not in reply:
            raise _reported_error(reply)
        return cast(Result, result_adapter(task).validate_python(reply["result"]))

    def kill(self) -> None:
        self._retired = True
        self._process.kill()
        self._socket.close()
        assert self._process.stdin is not None
        self._process.stdin.close()
        with suppress(RuntimeError):  # If no thread can start, the next `Popen` reaps it.
            threading.Thread(target=self._process.wait, daemon=True).start()

    async def _receive(self) -> Any:
        while b"\n" not in self._unread:
            if not (chunk := await asyncio.get_running_loop().sock_recv(self._socket, MEGABYTE)):
                raise ConnectionResetError
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        return json.loads(line)


def _spawn(
    settings: Settings, priority: str, allocator: Mapping[str, str]
) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    environment = {
        **allocator,
        **{name: value for name, value in os.environ.items() if not _is_secret(name)},
        # Each library would otherwise size its pool for the host, not for the container.
        **dict.fromkeys(THREAD_VARIABLES, str(child_threads(settings))),
    }
    if kernel_cache.writable_folder() is None:
        environment["NUMBA_CACHE_DIR"] = str(settings.data_dir / "numba")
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


def _exit_error(status: int) -> errors.ChildDiedError:
    if status == -signal.SIGKILL:
        return _out_of_memory("was killed, most likely because it ran out of memory")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return _out_of_memory(f"ended abruptly ({how}), perhaps because it ran out of memory")


def _out_of_memory(what_happened: str) -> errors.ChildDiedError:
    logger.error("A child process %s", what_happened)
    return errors.ChildDiedError(
        f"The process doing the work {what_happened}. Try again. If it happens again, give the "
        "server more memory, or use a smaller table or model."
    )


def _reported_error(reply: dict[str, Any]) -> Exception:
    if "error" in reply:
        error = ERRORS[reply["error"]](reply["message"])
        if isinstance(error, WagwalshError):
            error.fields = reply["fields"]
        return error
    if (kind := reply["crash"]) == "MemoryError":
        return _out_of_memory("ran out of memory")
    logger.error("Unexpected error in a child process\n%s", reply["trace"])
    return errors.ChildFailedError(
        f"The work ended in an unexpected {kind}. The log has its stack."
    )
