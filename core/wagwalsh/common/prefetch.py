"""Work that runs ahead on other threads. Unlike `threads.py`, it loads no numerical library."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], n_threads: int = 2
) -> Generator[Result, None, None]:
    """`map`, with `work` on other threads while this one makes items and uses results.

    At most `n_threads` items are under way or waiting, which bounds the memory.
    """
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(n_threads, "wagwalsh") as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) >= n_threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
