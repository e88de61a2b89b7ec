"""Temporary folders that do not outlast a killed process for long."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "wagwalsh-"


class Scratch:
    """A folder is locked while it is in use. The kernel lets go of a dead process's locks."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def folder(self, name: str | None = None) -> Iterator[Path]:
        self.root.mkdir(exist_ok=True)
        with _opened(self.root) as root:
            fcntl.flock(root, fcntl.LOCK_SH)  # A sweep must not see the folder before its lock.
            path = self.root / f"{PREFIX}{name or secrets.token_hex(8)}"
            path.mkdir(mode=0o700)
            with _opened(path) as descriptor:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                fcntl.flock(root, fcntl.LOCK_UN)
                try:
                    yield path
                finally:
                    shutil.rmtree(path, ignore_errors=True)

    def sweep(self) -> list[str]:
        """Remove the folders of dead processes, and return their names."""
        removed = []
        with suppress(FileNotFoundError), _opened(self.root) as root:
            fcntl.flock(root, fcntl.LOCK_EX)
            paths = list(self.root.glob(f"{PREFIX}*"))
            fcntl.flock(root, fcntl.LOCK_UN)
            for path in paths:
                with suppress(OSError), _opened(path) as descriptor:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path)
                    removed.append(path.name.removeprefix(PREFIX))
        return removed


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
