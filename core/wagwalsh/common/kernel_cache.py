"""Where compiled kernels are kept between processes: a file each, named for all it depends on.

numba's own cache ignores the files that a kernel calls into, and two processes that write to it
at once can leave one kernel under another's name.
"""

import hashlib
import os
import re
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Kernels that came with the installation, as in the container image. Never written to.
SHIPPED = Path(sys.prefix, "share", "wagwalsh-kernels")
UNUSED_SECONDS = 30 * 24 * 3600
_IMPORT = re.compile(r"^from wagwalsh\.([\w.]+) import", re.MULTILINE)


def writable_folder() -> Path | None:
    """This user's folder of kernels, which is made if need be."""
    with suppress(OSError, RuntimeError):  # The second if the user has no home.
        parent = os.getenv("NUMBA_CACHE_DIR") or os.getenv("XDG_CACHE_HOME")
        folder = Path(parent or Path.home() / ".cache", "wagwalsh-kernels")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return None


@cache
def source_digest(file: Path) -> str:
    """A hash of a module, and of all in this package that it imports, directly or not."""
    texts: dict[Path, str] = {}
    unread = [file]
    while unread:
        if (file := unread.pop()) not in texts:
            texts[file] = file.read_text("utf-8")
            for module in _IMPORT.findall(texts[file]):
                path = PACKAGE.joinpath(*module.split("."))
                unread += path.glob("*.py") if path.is_dir() else [path.with_suffix(".py")]
    return digest(sorted(texts.values()))


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


def find(pattern: str) -> list[Path]:
    folders = filter(None, [SHIPPED, writable_folder()])
    return [file for folder in folders for file in folder.glob(pattern)]


def read(name: str) -> bytes | None:
    """A kernel is code, so a file counts only if it is whole and no other user could write it."""
    for path in find(name):
        with suppress(OSError), path.open("rb") as file:
            status = os.fstat(file.fileno())
            if os.name == "posix" and (
                status.st_uid not in (0, os.geteuid()) or status.st_mode & 0o022
            ):
                continue
            checksum, content = file.read(32), file.read()
            if checksum == _checksum(name, content):
                return content
    return None


def write(name: str, content: bytes) -> None:
    """Never fails: without a cache, the next process compiles again."""
    if (folder := writable_folder()) is None:
        return
    with suppress(OSError):
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(_checksum(name, content) + content)
        Path(file.name).replace(folder / name)
        for other in folder.iterdir():
            if other.stat().st_atime < time.time() - UNUSED_SECONDS:
                other.unlink()


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()
