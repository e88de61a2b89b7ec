"""Shares the cores between the API and a job that runs at idle priority. Linux only."""

import asyncio
import os
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from wagwalsh.common.cpus import available_cpus
from wagwalsh_service.children.child import Result

CHECK_SECONDS = 0.1
# The API's share of one core. Past the first, the job would get little of that core anyway.
BUSY_SHARE, QUIET_SHARE = 0.5, 0.3
STARVED_SHARE = 0.1
MIN_STARVED_SECONDS = 4


class Usage(NamedTuple):
    cpu_seconds: float
    last_core: int


def usage(pid: int) -> Usage:
    """From /proc. Zeros if the process has just died, which the call that awaits it reports."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return Usage(0, 0)
    return Usage((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[36]))


@contextmanager
def reserving_api_core(api_pid: int | None, job_pid: int) -> Iterator[None]:
    """Keep the job off one core while the API is busy.

    Idle priority serves a request that wakes the API. But an API that seldom sleeps uses up its
    time slice, and the job then has that core until the scheduler's next tick, up to 10 ms later.
    """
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


class StarvedError(Exception):
    """The call was aborted, since restarting it at a higher priority will be quicker."""


async def abort_if_starved(pid: int, call: Coroutine[Any, Any, Result]) -> Result:
    """Await a call on the process `pid`, unless that gets no processor time.

    A process may not raise its priority again, so a starved one is replaced and its work repeated.
    That happens once it has starved for as long as it had worked, so short bursts cost nothing.
    """
    task = asyncio.create_task(call)
    first = last = usage(pid).cpu_seconds
    starved_seconds = 0
    try:
        while (await asyncio.wait([task], timeout=1))[1]:
            before, last = last, usage(pid).cpu_seconds
            starved_seconds = starved_seconds + 1 if last - before < STARVED_SHARE else 0
            if starved_seconds >= max(MIN_STARVED_SECONDS, last - first):
                raise StarvedError
        return task.result()
    finally:
        task.cancel()
        await asyncio.wait([task])
