"""The main loop of a child: run each call that the parent sends, and send back its outcome."""

import os
import pickle
import resource
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from wagwalsh.errors import WagwalshError
from wagwalsh_service.children.messages import LENGTH, Crash, Outcome, ProgressUpdate, encode
from wagwalsh_service.children.parent_watch import exit_with_parent
from wagwalsh_service.errors import DiskFullError, ServiceError, is_disk_full, trace_without_text

PROGRESS_INTERVAL_SECONDS = 0.1


def lower_priority(priority: str) -> None:
    """Must run before any thread starts: on Linux, threads inherit it but do not share it."""
    if priority != "normal":
        os.nice(5)
    if sys.platform == "linux":
        if priority == "idle":
            # Unlike a nice process, an idle one gives up its core the moment a request arrives.
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        # When memory runs out, the kernel should kill this process and not the server.
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


class ProgressSender:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._last_sent = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now - self._last_sent >= PROGRESS_INTERVAL_SECONDS or done == total:
            self._last_sent = now
            self._connection.sendall(encode(ProgressUpdate(stage, int(done), int(total))))


def run(request: bytes, progress: ProgressSender) -> tuple[Any, Exception | Crash | None]:
    try:
        task, args, kwargs, takes_progress = pickle.loads(request)
        leading = [progress] if takes_progress else []
        return task(*leading, *args, **kwargs), None
    except (WagwalshError, ServiceError) as error:
        return None, error
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        if is_disk_full(error):
            return None, DiskFullError()
        # NumPy raises a subclass with another name.
        kind = MemoryError if isinstance(error, MemoryError) else type(error)
        return None, Crash(kind.__name__, trace_without_text(error))


def peak_memory_bytes() -> int:
    # Linux's ru_maxrss starts from the parent's peak, so a large server's children would all
    # look oversized.
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def main(descriptor: int, priority: str) -> None:
    # A service manager signals every process at once. The parent decides when this one stops.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lower_priority(priority)
    exit_with_parent(signal.SIGKILL)
    connection = socket.socket(fileno=descriptor)
    requests, progress = connection.makefile("rb"), ProgressSender(connection)
    while header := requests.read(LENGTH.size):
        request = requests.read(LENGTH.unpack(header)[0])
        connection.sendall(encode(Outcome(*run(request, progress), peak_memory_bytes())))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
