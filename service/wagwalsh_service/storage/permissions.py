"""Keeps what the service writes from the machine's other users."""

import logging
import os
import stat
from collections.abc import Iterable
from pathlib import Path

logger = logging.getLogger(__name__)

_SHARED = stat.S_ISGID | stat.S_IWGRP


def make_private(folders: Iterable[Path], written: Iterable[Path]) -> None:
    """Set the umask of this process and its children, and apply it to what was `written` before.

    If one of the `folders` is set up for a group to share, the group keeps its rights.
    """
    is_shared = any(_mode(folder) & _SHARED == _SHARED for folder in folders)
    mask = stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG
    os.umask(os.umask(mask) | mask)
    for path in written:
        try:
            _restrict(path, mask)
        except OSError as error:
            fields = {"path": str(path), "cause": error.strerror}
            logger.warning("Other users can read this, and its mode cannot be set", extra=fields)


def _restrict(path: Path, mask: int) -> None:
    """A folder comes last, so one that is private already need not be searched."""
    if not (mode := _mode(path)) & mask:
        return
    try:
        for entry in path.iterdir() if stat.S_ISDIR(mode) else ():
            if not entry.is_symlink() and entry.lstat().st_uid == os.geteuid():
                _restrict(entry, mask)
    finally:
        path.chmod(stat.S_IMODE(mode) & ~mask)


def _mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except OSError:
        return 0
