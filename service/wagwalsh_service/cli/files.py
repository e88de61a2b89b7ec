"""Sending local files and saving downloads, both in bounded memory."""

import codecs
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Bar, Json, note, plain, print_json, progress_bar
from wagwalsh_service.cli.failures import Failure, os_errors_as_failure

STANDARD_STREAM = "-"
NAMES_OF_STDOUT = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")

Output = Annotated[
    str,
    typer.Option("--output", "-o", metavar="FILE", help="Where to save it. - is standard output."),
]


def upload(api: Api, collection: str, source: str, fields: Json | None = None) -> Json:
    name = "stdin" if source == STANDARD_STREAM else Path(source).name
    with os_errors_as_failure(f"read {source}"), _open(source) as file, progress_bar() as bar:
        part = (os.fsencode(name).decode(errors="replace"), _ProgressReader(file, name, bar))
        return api.call("POST", collection, files={"file": part}, data=fields)


def _open(source: str) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if source == STANDARD_STREAM else Path(source).open("rb")


class _ProgressReader:
    """A file that moves a progress bar as it is read."""

    def __init__(self, file: BinaryIO, name: str, bar: Bar) -> None:
        self._file, self._name, self._bar = file, name, bar
        status = os.fstat(file.fileno())
        self._is_whole = stat.S_ISREG(status.st_mode) and file.tell() == 0
        self._size, self._sent = status.st_size if self._is_whole else 0, 0

    def fileno(self) -> int:
        if not self._is_whole:  # httpx would declare a pipe's length to be 0.
            raise OSError
        return self._file.fileno()

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        self._sent += len(chunk)
        stage = "uploading" if chunk else "the server is reading"
        self._bar(f"{stage} {self._name}", self._sent, self._size)
        return chunk


class Destination:
    """Where a download will go, checked before any work is done for it."""

    def __init__(self, api: Api, name: str, is_text: bool, source: str | None = None) -> None:
        # Treated as a path, /dev/stdout would replace a file that the shell appends to.
        self._api, self.name = api, STANDARD_STREAM if name in NAMES_OF_STDOUT else name
        if self.name == STANDARD_STREAM:
            if api.as_json:
                raise Failure("--json takes standard output, so name a file with --output.")
            if sys.stdout.isatty() and not is_text:
                raise Failure("This file is not text. Name a file to save it in with --output.")
            return
        with os_errors_as_failure(f"write {name}"):
            path = Path(name)
            if path.is_dir() or name.endswith(("/", os.sep)):
                raise Failure(f"{name} is a folder. --output takes the name of a file.")
            if source is not None and path.is_file() and _is_same_file(path, source):
                raise Failure(f"{name} is the input file. Give --output another name.")
            # Checked here, since a rename ignores the file's permissions.
            if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
                raise Failure(f"{name} is read-only. Give --output another name.")
            # A device or a pipe, such as /dev/null, is written to and never replaced.
            self._in_place = path.exists() and not path.is_file()
            self._path = path if self._in_place else Path(os.path.realpath(path))
            if not self._in_place:
                self._partial = self._path.with_name(f".wagwalsh-{secrets.token_hex(4)}.part")
                self._partial.touch()
                self._partial.unlink()

    def download(self, *path: str, **query: str) -> None:
        with self._api.stream("GET", *path, params=query) as reply:
            if self.name == STANDARD_STREAM:
                _print(reply.iter_bytes())
                return
            with os_errors_as_failure(f"write {self.name}"):
                self._save(reply.iter_bytes())

    def deliver(self, *path: str, **query: str) -> None:
        """Download, and say where to."""
        self.download(*path, **query)
        if self._api.as_json:
            print_json({"output": self.name})
        elif self.name != STANDARD_STREAM:
            note(f"Saved {self.name}.")

    def _save(self, chunks: Iterable[bytes]) -> None:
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


def _is_same_file(path: Path, source: str) -> bool:
    if source == STANDARD_STREAM:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    return Path(source).exists() and path.samefile(source)


def _print(chunks: Iterable[bytes]) -> None:
    if sys.stdout.isatty():
        for text in codecs.iterdecode(chunks, "utf-8-sig", errors="replace"):
            sys.stdout.write("\n".join(map(plain, text.replace("\r\n", "\n").split("\n"))))
        return
    with os_errors_as_failure("write to standard output"):
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
