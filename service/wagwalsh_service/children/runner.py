"""The main loop of a child: run each call that the parent sends, and send back its outcome."""

import json
import os
import pickle
import resource
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from wagwalsh.errors import WagwalshError
from wagwalsh_service.children.messages import ERRORS, relayed_progress, result_adapter
from wagwalsh_service.children.parent_watch import exit_with_parent
from wagwalsh_service.children.resident import resident_bytes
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


def send(connection: socket.socket, message: dict[str, Any]) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def run(requests: BinaryIO, connection: socket.socket) -> dict[str, Any]:
    last_sent = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last_sent
        if time.monotonic() - last_sent >= PROGRESS_INTERVAL_SECONDS or done == total:
            last_sent = time.monotonic()
            send(connection, {"progress": [stage, int(done), int(total)]})

    try:
        task, args, kwargs = pickle.load(requests)
        result = task(*(progress if arg is relayed_progress else arg for arg in args), **kwargs)
        return {"result": result_adapter(task).dump_python(result, mode="json")}
    except (WagwalshError, ServiceError) as error:
        name = next(kind.__name__ for kind in type(error).__mro__ if kind.__name__ in ERRORS)
        return {"error": name, "message": str(error), "fields": getattr(error, "fields", [])}
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        if is_disk_full(error):
            return {"error": DiskFullError.__name__, "message": None}
        # NumPy raises a subclass with another name.
        kind = MemoryError if isinstance(error, MemoryError) else type(error)
        return {"crash": kind.__name__, "trace": trace_without_text(error)}


def memory_bytes() -> int:
    """What this process holds now. Without /proc, the most that it has held."""
    if resident := resident_bytes(os.getpid()):
        return resident
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def main(descriptor: int, priority: str) -> None:
    # A service manager signals every process at once. The parent decides when this one stops.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lower_priority(priority)
    exit_with_parent(signal.SIGKILL)
    connection = socket.socket(fileno=descriptor)
    requests = connection.makefile("rb")
    while requests.peek():
        send(connection, run(requests, connection) | {"memory_bytes": memory_bytes()})


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
