"""An input file's bytes and text, gzipped or not."""

import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

import chardet

from wagwalsh.errors import LimitError, TableError
from wagwalsh.tables.options import ReadLimits

_BLOCK = 2**18
_MAX_LINE = 2**23
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252"] + [
    f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")
]
_UNDECODED = re.compile("[\udc80-\udcff]")


class Source:
    """A file that is known to be within the size limit, also once it is unpacked."""

    def __init__(self, path: Path, limits: ReadLimits) -> None:
        limits.check_bytes(path.stat().st_size, "The file")
        self.path = path
        with path.open("rb") as file:
            self.gzip = file.read(2) == b"\x1f\x8b"
        self.head = b""
        # For detecting the encoding: the first block, and the first that is not ASCII, if any.
        self._sample = b""
        try:
            self._scan(limits)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TableError(f"The gzip file is damaged or cut short: {error}.") from None

    def _scan(self, limits: ReadLimits) -> None:
        with self.open() as file:
            while (self.gzip or not self._sample) and (block := file.read(_BLOCK)):
                if not self._sample and (not block.isascii() or b"\0" in (self.head or block)):
                    self._sample = self.head + block + file.readline(_BLOCK)
                self.head = self.head or block
                limits.check_bytes(file.tell())

    def open(self) -> io.BufferedReader | gzip.GzipFile:
        return gzip.GzipFile(self.path) if self.gzip else self.path.open("rb")

    def path_or_bytes(self) -> Path | bytes:
        """For libraries that need random access, which a gzip stream lacks."""
        if not self.gzip:
            return self.path
        with self.open() as file:
            return file.read()

    def detect_encoding(self) -> str:
        found = chardet.detect(self._sample, include_encodings=_ENCODINGS, max_bytes=3 * _BLOCK)
        if found["encoding"] is None:
            raise TableError(
                f"The file is not a table: it holds binary data ({found['mime_type']}). Use CSV, "
                "TSV, xlsx, Parquet, JSON, JSON Lines or ARFF. If it is text, set `encoding`."
            )
        return found["encoding"].lower()

    def non_ascii_words(self, encoding: str) -> list[str]:
        text = self._sample.decode(encoding, errors="ignore").lstrip("\ufeff")
        words = (word[:40] for word in re.split(r'[\s,;|"]+', text) if not word.isascii())
        return list(dict.fromkeys(words))[:5]

    def lines(self, encoding: str) -> Generator[str, None, None]:
        """Each line, ending in a newline whichever line end the file has."""
        number = 0
        try:
            with io.TextIOWrapper(self.open(), encoding, errors="surrogateescape") as text:
                while line := text.readline(_MAX_LINE):
                    number += 1
                    if len(line) == _MAX_LINE:
                        raise LimitError(
                            f"Line {number} is longer than the limit of {_MAX_LINE:,} characters."
                        )
                    if not line.isascii():
                        if _UNDECODED.search(line):
                            raise _undecodable(number, encoding)
                        line = line.lstrip("\ufeff")  # Concatenated files repeat their BOM.
                    yield line
        except UnicodeError:
            raise _undecodable(number + 1, encoding) from None

    def blocks(self, encoding: str) -> Iterator[str]:
        """The text in pieces, however long its lines are."""
        line = 1
        try:
            with io.TextIOWrapper(self.open(), encoding, errors="surrogateescape") as file:
                text = file.read(_BLOCK).lstrip("\ufeff")
                while text:
                    if not text.isascii() and (bad := _UNDECODED.search(text)):
                        raise _undecodable(line + text.count("\n", 0, bad.start()), encoding)
                    line += text.count("\n")
                    yield text
                    text = file.read(_BLOCK)
        except UnicodeError:
            raise _undecodable(line, encoding) from None


def _undecodable(line: int, encoding: str) -> TableError:
    return TableError(
        f"The file is not {encoding} text from line {line} on. "
        "Set `encoding` to the one that it was saved in, or save it as UTF-8."
    )
