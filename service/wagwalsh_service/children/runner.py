"""The main loop of a child: call functions as the parent asks, one JSON line each way."""

import importlib
import json
import os
import resource
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from wagwalsh.errors import WagwalshError
from wagwalsh_service.children.parent_watch import end_with_parent
from wagwalsh_service.errors import ServiceError, means_disk_full, trace_without_text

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


class Channel:
    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._last_sent = 0.0

    def send(self, **message: Any) -> None:
        print(json.dumps(message), file=self._stream, flush=True)

    def progress(self, stage: str, done: int, total: int) -> None:
        moment = time.monotonic()
        if moment - self._last_sent >= PROGRESS_INTERVAL_SECONDS or done == total:
            self._last_sent = moment
            self.send(progress=[stage, int(done), int(total)])


def answer(call: dict[str, Any], channel: Channel) -> dict[str, Any]:
    module, name = call["function"].split(":")
    extra = {"progress": channel.progress} if call["progress"] else {}
    try:
        function = getattr(importlib.import_module(module), name)
        return {"result": function(**call["arguments"], **extra)}
    except (WagwalshError, ServiceError) as error:
        return {"error": type(error).__name__, "message": str(error)}
    except MemoryError:
        return {"error": "MemoryError"}
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        if means_disk_full(error):
            return {"error": "DiskFullError", "message": None}
        return {"error": type(error).__name__, "trace": trace_without_text(error)}


def peak_memory_bytes() -> int:
    # Linux's ru_maxrss starts from the parent's peak, so a large server's children would all
    # look worn out.
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def main(descriptor: int, priority: str) -> None:
    # A service manager signals every process at once. The parent decides when this one stops.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lower_priority(priority)
    end_with_parent(signal.SIGKILL)
    connection = socket.socket(fileno=descriptor)
    channel = Channel(connection.makefile("w"))
    for line in connection.makefile("r"):
        channel.send(**answer(json.loads(line), channel), peak_memory=peak_memory_bytes())


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
