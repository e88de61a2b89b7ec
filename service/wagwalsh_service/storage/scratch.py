"""Temporary folders. `sweep` removes those that a killed process left behind."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "wagwalsh-"


class Scratch:
    """A folder is locked while it is in use. The kernel releases a dead process's locks."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def folder(self, name: str | None = None) -> Iterator[Path]:
        self.root.mkdir(exist_ok=True)
        with opened(self.root) as root:
            fcntl.flock(root, fcntl.LOCK_SH)  # A sweep must not see the folder before its lock.
            path = self.root / f"{PREFIX}{name or secrets.token_hex(8)}"
            path.mkdir(mode=0o700)
            with opened(path) as descriptor:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                fcntl.flock(root, fcntl.LOCK_UN)
                try:
                    yield path
                finally:
                    shutil.rmtree(path, ignore_errors=True)

    def sweep(self) -> list[str]:
        """Remove the folders of dead processes, and return their names."""
        removed = []
        with suppress(FileNotFoundError), opened(self.root) as root:
            fcntl.flock(root, fcntl.LOCK_EX)
            paths = list(self.root.glob(f"{PREFIX}*"))
            fcntl.flock(root, fcntl.LOCK_UN)
            for path in paths:
                with suppress(OSError), opened(path) as descriptor:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path)
                    removed.append(path.name.removeprefix(PREFIX))
        return removed


@contextmanager
def opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # A stray pipe must not block a sweep.
    try:
        yield descriptor
    finally:
        os.close(descriptor)
