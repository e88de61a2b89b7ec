"""Python's collector of cycles, which takes a quarter of the time of importing or compiling."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def resume_collection() -> None:
    """End a process's start. No collection will walk all that it imported, in the midst of work."""
    gc.freeze()
    # At the usual 700, a request of 1,000 rows has its own objects walked a dozen times.
    gc.set_threshold(20_000)
    gc.enable()
