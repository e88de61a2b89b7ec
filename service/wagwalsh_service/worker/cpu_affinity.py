"""Keeps a job off one core while the API beside it is busy. Linux only.

Idle priority serves a request that wakes the API. But an API that seldom sleeps uses up its time
slice, and the job then has that core until the scheduler's next tick, up to 10 ms later.
"""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wagwalsh.common.cpus import available_cpus
from wagwalsh_service.worker.usage import usage

CHECK_SECONDS = 0.1
# The API's share of one core. Past the first, the job would get little of that core anyway.
BUSY_SHARE, QUIET_SHARE = 0.5, 0.3


@contextmanager
def reserving_api_core(api_pid: int | None, job_pid: int) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    # Under a CPU quota the cores are the whole host's, and are shared with other containers.
    if api_pid is None or not 1 < len(cores) <= available_cpus():
        yield
        return
    watch = asyncio.create_task(_watch(api_pid, job_pid, cores))
    try:
        yield
    finally:
        watch.cancel()
        _set_affinity(job_pid, cores)


async def _watch(api_pid: int, job_pid: int, cores: set[int]) -> None:
    allowed, last, then = cores, usage(api_pid), time.monotonic()
    while True:
        await asyncio.sleep(CHECK_SECONDS)
        latest, now = usage(api_pid), time.monotonic()
        share = (latest.cpu_seconds - last.cpu_seconds) / (now - then)
        last, then = latest, now
        if share < QUIET_SHARE:
            allowed = cores
        elif share > BUSY_SHARE and allowed == cores:
            allowed = cores - {latest.last_core}
        _set_affinity(job_pid, allowed)


def _set_affinity(pid: int, cores: set[int]) -> None:
    """Affinity is per thread. The process or any thread may end meanwhile."""
    with suppress(OSError):
        for thread in [int(entry.name) for entry in Path(f"/proc/{pid}/task").iterdir()]:
            with suppress(OSError):
                if os.sched_getaffinity(thread) != cores:
                    os.sched_setaffinity(thread, cores)
