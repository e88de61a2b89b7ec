"""The files that commands read and write, for which `-` is a standard stream."""

import codecs
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from wagwalsh.client.files import OutputFile, Source
from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import plain
from wagwalsh_service.cli.display import note, print_json
from wagwalsh_service.cli.failures import Failure, os_errors_as_failure
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.server import Server

STANDARD_STREAM = "-"
NAMES_OF_STDOUT = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")

Data = Annotated[
    str,
    typer.Argument(metavar="DATA", help="A table's file, - for standard input, or a dataset's id."),
]
Reading = Annotated[Json, Flags(OPTIONS["reading"])]
Output = Annotated[
    str,
    typer.Option("--output", "-o", metavar="FILE", help="Where to save it. - is standard output."),
]


def source(name: str) -> Source:
    if name != STANDARD_STREAM:
        return name
    if sys.stdin is None:
        raise Failure("Standard input is closed.")
    return sys.stdin.buffer


class Destination:
    """Where a download will go, checked before any work is done for it."""

    def __init__(
        self, server: Server, name: str, is_text: bool, data: Source | None = None
    ) -> None:
        # Treated as a path, /dev/stdout would replace a file that the shell appends to.
        self._server, self.name = server, STANDARD_STREAM if name in NAMES_OF_STDOUT else name
        if self.name != STANDARD_STREAM:
            with os_errors_as_failure(f"write {name}"):
                self._file = OutputFile(name, data)
        elif server.as_json:
            raise Failure("--json takes standard output, so name a file with --output.")
        elif sys.stdout.isatty() and not is_text:
            raise Failure("This file is not text. Name a file to save it in with --output.")

    def download(self, *path: str, **query: str) -> None:
        with self._server.api.stream(*path, **query) as chunks:
            if self.name == STANDARD_STREAM:
                _print(chunks)
                return
            with os_errors_as_failure(f"write {self.name}"):
                self._file.save(chunks)

    def deliver(self, *path: str, **query: str) -> None:
        """Download, and say where to."""
        self.download(*path, **query)
        if self._server.as_json:
            print_json({"output": self.name})
        elif self.name != STANDARD_STREAM:
            note(f"Saved {self.name}.")


def _print(chunks: Iterable[bytes]) -> None:
    if sys.stdout.isatty():
        for text in codecs.iterdecode(chunks, "utf-8-sig", errors="replace"):
            sys.stdout.write("\n".join(map(plain, text.replace("\r\n", "\n").split("\n"))))
        return
    with os_errors_as_failure("write to standard output"):
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
