"""Sending local files and saving downloads, both in bounded memory."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeGuard

from wagwalsh.common.json_objects import Json
from wagwalsh.common.progress import Progress
from wagwalsh.errors import WagwalshError

if TYPE_CHECKING:
    from wagwalsh.client.api import Api

Source = str | os.PathLike[str] | BinaryIO
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv", ".arff", ".gz", ".zip")


def is_source(given: object) -> TypeGuard[Source]:
    """Open files share no base class: a temporary one, for example, is a wrapper."""
    if isinstance(given, str | os.PathLike):
        return True
    return hasattr(given, "seekable") and hasattr(given, "read") and given.read(0) == b""


def upload(api: "Api", collection: str, source: Source, fields: Json, progress: Progress) -> Json:
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return upload(api, collection, file, fields, progress)
    name = Path(os.fsencode(str(getattr(source, "name", "table"))).decode(errors="replace")).name
    reader = _ProgressReader(source, name.strip("<>"), progress)
    files = {"file": (reader.name, reader)}
    return api.call("POST", collection, files=files, data=fields, retry=reader.can_restart)


class _ProgressReader:
    """A file that reports as it is read. httpx seeks in it to learn its size and to start again."""

    def __init__(self, file: BinaryIO, name: str, progress: Progress) -> None:
        self._file, self.name, self._progress = file, name, progress
        self.can_restart = file.seekable() and file.tell() == 0 and _is_regular(file)
        self._size = self.seek(0, os.SEEK_END)  # httpx goes back to the start before it sends.

    def tell(self) -> int:
        if not self.can_restart:
            raise OSError
        return self._file.tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._sent = 0
        return self._file.seek(offset, whence) if self.can_restart else 0

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        self._sent += len(chunk)
        stage = "uploading" if chunk else "the server is reading"
        self._progress(f"{stage} {self.name}", self._sent, self._size)
        return chunk


def _is_regular(file: BinaryIO) -> bool:
    """A device can seek, but does not know its size."""
    try:
        return stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except (OSError, AttributeError):  # It is in memory, or in an archive.
        return True


def scored_format(output: str | os.PathLike[str], asked: str | None = None) -> str:
    ending = Path(output).suffix.lower()
    if asked is None and ending in OTHER_FORMATS:
        raise WagwalshError(
            f"A scored file is CSV or Parquet. End its name in .csv or .parquet: {output}"
        )
    return asked or ("parquet" if ending in (".parquet", ".pq") else "csv")


class OutputFile:
    """Where a download will go, checked before any work is done for it."""

    def __init__(self, name: str | os.PathLike[str], source: object = None) -> None:
        path = Path(name)
        if path.is_dir() or os.fspath(name).endswith(("/", os.sep)):
            raise WagwalshError(f"{name} is a folder. `output` takes the name of a file.")
        if path.is_file() and _is_same_file(path, source):
            raise WagwalshError(f"{name} is the input file. Give `output` another name.")
        # Checked here, since a rename ignores the file's permissions.
        if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise WagwalshError(f"{name} is read-only. Give `output` another name.")
        # A device or a pipe, such as /dev/null, is written to and never replaced.
        self._in_place = path.exists() and not path.is_file()
        self._path = path if self._in_place else Path(os.path.realpath(path))
        if not self._in_place:
            self._partial = self._path.with_name(f".wagwalsh-{secrets.token_hex(4)}.part")
            try:
                self._partial.touch()
            except OSError as error:  # It would name the partial file.
                raise OSError(error.errno, error.strerror, os.fspath(name)) from None
            self._partial.unlink()

    def save(self, chunks: Iterable[bytes]) -> None:
        if self._in_place:
            with self._path.open("wb") as file:
                file.writelines(chunks)
            return
        # A download that breaks off leaves an earlier file as it was.
        try:
            with self._partial.open("xb") as file:
                if self._path.exists():
                    shutil.copymode(self._path, self._partial)
                file.writelines(chunks)
            self._partial.replace(self._path)
        finally:
            self._partial.unlink(missing_ok=True)


def _is_same_file(path: Path, source: object) -> bool:
    try:
        found = os.stat(source.fileno() if hasattr(source, "fileno") else source)  # type: ignore[arg-type]  # noqa: PTH116
    except (OSError, TypeError, AttributeError):  # It is a frame, a dataset's id, or absent.
        return False
    return os.path.samestat(path.stat(), found)
