"""Parallel work on threads, with results that do not depend on how many there are."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from wagwalsh.common.cpus import available_cpus

Item = TypeVar("Item")
Result = TypeVar("Result")

# On blocks of fewer cells, NumPy's calls are so short that threads queue for the GIL.
BLOCK_CELLS = 1 << 19


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is one thread, -1 all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    return n_jobs if n_jobs > 0 else max(1, available_cpus() + 1 + n_jobs)


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Even blocks of rows for `parallel_map`. They do not depend on the number of threads."""
    n_blocks = max(1, -(-n_rows // max(64, BLOCK_CELLS // max(1, width))))
    cuts = [n_rows * index // n_blocks for index in range(n_blocks + 1)]
    return [slice(start, stop) for start, stop in pairwise(cuts)]


@cache
def _loaded_libraries(has_scipy: bool) -> Any:
    """SciPy brings a BLAS of its own, which a program that only predicts never loads."""
    return ThreadpoolController()


class _BlasLimit:
    """BLAS's thread count belongs to the process, so overlapping fits share one limit."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._limited: Any = None
        self._limits = ExitStack()

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            libraries = _loaded_libraries("scipy.linalg" in sys.modules)
            if not self._holders or libraries is not self._limited:
                self._limits.enter_context(libraries.limit(limits=1, user_api="blas"))
                self._limited = libraries
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limits.close()


single_threaded_blas = _BlasLimit().hold
"""A context in which sums run in one order, whatever the machine's size."""


# Starting threads takes as long as a whole step of a small fit, so pools wait here between steps,
# by size and by process: threads do not survive a fork.
_idle_pools: defaultdict[tuple[int, int], list[ThreadPoolExecutor]] = defaultdict(list)


@contextmanager
def _own_pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that no one else is using, so that nested and overlapping work cannot deadlock."""
    idle = _idle_pools[size, os.getpid()]
    try:
        pool = idle.pop()
    except IndexError:
        pool = ThreadPoolExecutor(size, "wagwalsh")
    try:
        yield pool
    except BaseException:
        pool.shutdown(cancel_futures=True)
        raise
    idle.append(pool)


def parallel_map(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    cancel: Callable[[BaseException], None] = lambda error: None,
) -> Iterator[Result]:
    """Yield `work(item)` for each item, in order, computed on up to `n_jobs` threads.

    An error or an interrupt waits for the items under way, which `cancel` may cut short.
    """
    threads = thread_count(n_jobs)
    with single_threaded_blas():
        if min(threads, len(items)) <= 1:
            yield from map(work, items)
            return
        # joblib's dispatcher polls every 10 ms, which is longer than many whole fits.
        with _own_pool(threads) as pool:
            try:
                yield from pool.map(work, items)
            except BaseException as error:
                cancel(error)
                raise
