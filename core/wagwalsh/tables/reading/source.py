"""An input file's bytes and text, plain, gzipped or in a zip archive."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from wagwalsh.common.messages import listed, quoted
from wagwalsh.errors import LimitError, TableError, WagwalshError
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.reading.encodings import GARBLED, WESTERN, detect_encoding

ZIP = b"PK\x03\x04"
ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError
"""What zipfile and gzip raise for bad offsets, names, checksums, methods and passwords."""
BOM = "\ufeff"
_BLOCK = 2**18
_MAX_LINE = 2**23
_UNDECODED = re.compile("[\udc80-\udcff]")
_PACKED_WORKBOOK = re.compile(r"\bworkbook\.(?:xml|bin)$|^content\.xml$", re.IGNORECASE)
_HIDDEN = re.compile(r"(?:^|/)(?:\.|__MACOSX/)|/$")
_NOTES = re.compile(r"(?i)(?:^|/)(?:readme|licen[cs]e|notes|index)(?:\.txt)?$|\.(?:md|pdf|names)$")


class Source:
    """A file that is known to be within the size limit, also once it is unpacked."""

    def __init__(self, path: Path, limits: ReadLimits) -> None:
        if path.is_fifo():
            raise TableError(f"{path} is a pipe, which can be read only once. Save it as a file.")
        limits.check_bytes(path.stat().st_size, "The file")
        self.path = path
        with path.open("rb") as file:
            magic = file.read(4)
        self.gzip = magic.startswith(b"\x1f\x8b")
        self.head = b""
        # For detecting the encoding: the first block, and the first that is not ASCII, if any.
        self._sample = b""
        self._may_be_garbled = False
        try:
            self.member = _only_table(path) if magic == ZIP else None
            self._scan(limits)
        except WagwalshError:
            raise
        except ZIP_ERRORS as error:
            what = "gzip file" if self.gzip else "workbook or zip archive"
            raise TableError(f"The {what} is damaged, protected or cut short: {error}.") from None

    def _scan(self, limits: ReadLimits) -> None:
        with self.open() as file:
            while (self.gzip or self.member or not self._sample) and (block := file.read(_BLOCK)):
                if not self._sample and (not block.isascii() or b"\0" in (self.head or block)):
                    self._sample = self.head + block + file.readline(_BLOCK)
                self.head = self.head or block
                limits.check_bytes(file.tell())

    def open(self) -> IO[bytes]:
        if self.member:
            with zipfile.ZipFile(self.path) as archive:  # Its file stays open for the member.
                return archive.open(self.member)
        return cast(IO[bytes], gzip.GzipFile(self.path)) if self.gzip else self.path.open("rb")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For libraries that need random access, which is slow in a compressed stream."""
        with self.open() as file:
            yield io.BytesIO(file.read()) if self.gzip or self.member else file

    def detect_encoding(self) -> tuple[str, bool]:
        """The likeliest encoding, and whether it is in doubt."""
        encoding, in_doubt = detect_encoding(self._sample)
        self._may_be_garbled = encoding == WESTERN
        return encoding, in_doubt

    def non_ascii_words(self, encoding: str) -> list[str]:
        text = self._sample.decode(encoding, errors="ignore").lstrip(BOM)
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
                        raise _too_long(number)
                    if not line.isascii():
                        self._check_decoded(line, number, encoding)
                        line = line.lstrip(BOM)  # Concatenated files repeat their BOM.
                    yield line
        except UnicodeError:
            raise _undecodable(number + 1, encoding) from None

    def blocks(self, encoding: str) -> Iterator[str]:
        """The text in pieces, however long its lines are."""
        pieces = (text for _, text in self._pieces(encoding, lambda file: file.read(_BLOCK)))
        if first := next(pieces, "").lstrip(BOM):
            yield first
            yield from pieces

    def whole_lines(self, encoding: str, size: int) -> Iterator[tuple[int, str]]:
        """The text in pieces of about `size` that end with a line, and where each one starts."""

        def read(file: IO[str]) -> str:
            return file.read(size) + file.readline(_MAX_LINE)

        for line, text in self._pieces(encoding, read):
            if len(text) - text.rfind("\n", 0, -1) > _MAX_LINE:
                raise _too_long(line + text.count("\n", 0, -1))
            yield line, text

    def _pieces(self, encoding: str, read: Callable[[IO[str]], str]) -> Iterator[tuple[int, str]]:
        line = 1
        try:
            with io.TextIOWrapper(self.open(), encoding, errors="surrogateescape") as file:
                while text := read(file):
                    if not text.isascii():
                        self._check_decoded(text, line, encoding)
                    yield line, text
                    line += text.count("\n")
        except UnicodeError:
            raise _undecodable(line, encoding) from None

    def _check_decoded(self, text: str, line: int, encoding: str) -> None:
        if self._may_be_garbled and (bad := GARBLED.search(text)):
            line += text.count("\n", 0, bad.start())
            word = re.findall(r"\w*$", text[max(bad.start() - 20, 0) : bad.start()])[0] + bad[0]
            raise TableError(
                f"Read as {encoding}, line {line} has {quoted(word)}: the file is in another "
                "encoding, or in two. Set `encoding`, or save all of it as UTF-8."
            )
        if bad := _UNDECODED.search(text):
            raise _undecodable(line + text.count("\n", 0, bad.start()), encoding)


def _only_table(path: Path) -> str | None:
    """The name of an archive's table, or None if the archive is a workbook."""
    with zipfile.ZipFile(path) as archive:
        files = [member for member in archive.infolist() if not _HIDDEN.search(member.filename)]
    if any(_PACKED_WORKBOOK.search(member.filename) for member in files):
        return None
    tables = [member for member in files if not _NOTES.search(member.filename)]
    if len(tables) != 1:
        names = listed([member.filename for member in tables or files], 20)
        count = "several files" if tables else "no table"
        raise TableError(f"The zip archive holds {count}: {names}. Send one table by itself.")
    # zipfile would unpack a block of bzip2 or LZMA whole, whatever it swells to.
    if tables[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise TableError("The zip archive has an unusual compression. Unpack it, or use gzip.")
    return tables[0].filename


def _too_long(line: int) -> LimitError:
    return LimitError(f"Line {line} is longer than the limit of {_MAX_LINE:,} characters.")


def _undecodable(line: int, encoding: str) -> TableError:
    return TableError(
        f"The file is not {encoding} text from line {line} on. "
        "Set `encoding` to the one that it was saved in, or save it as UTF-8."
    )
