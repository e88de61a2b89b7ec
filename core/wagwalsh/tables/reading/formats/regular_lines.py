"""Lets Polars split the regular lines of delimited text. Python splits all the others.

A line is regular if it is one whole row in strict CSV, which every reader splits alike.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wagwalsh.common.arrays import Mask
from wagwalsh.common.prefetch import map_ahead
from wagwalsh.errors import WagwalshError
from wagwalsh.tables.reading.grid import LINE, Row, column_key
from wagwalsh.tables.reading.row_filter import RowFilter
from wagwalsh.tables.reading.source import BOM, Source
from wagwalsh.tables.writing import MAY_BE_ESCAPED

_BLOCK = 2_000_000
# Polars has a fixed cost for each column, so Python is quicker for fewer rows than these.
_MIN_ROWS = 400
_CONTROLS = r"\x00-\x08\x0a-\x1f"
# Strict CSV that Python changes: a formula's apostrophe, a BOM, and a drawn table's borders.
_REWRITTEN = MAY_BE_ESCAPED, rf"^(?:{BOM}|```|[-|+: ]*\n)"


class _Block(NamedTuple):
    first_line: int
    lines: pl.Series
    stretches: dict[int, pl.DataFrame]
    """Consecutive ordinary rows, by the line above them, which is an ordinary row too."""

    def numbered(self, start: int, stop: int | None = None) -> Iterator[tuple[int, str]]:
        lines = self.lines[start - self.first_line : stop and stop - self.first_line]
        return enumerate(lines.str.strip_chars_start(BOM).to_list(), start)


class BulkReader:
    """Gives Python the `numbered` lines of a file, but for those that `fill_in` takes."""

    def __init__(self, separator: str, quote: str | None, row_filter: RowFilter) -> None:
        self._separator, self._quote, self._filter = separator, quote, row_filter
        self._offered: dict[int, pl.DataFrame] = {}

    def numbered(self, source: Source, encoding: str) -> Generator[tuple[int, str], None, None]:
        line = 1
        try:
            for block in map_ahead(self._parse, source.whole_lines(encoding, _BLOCK)):
                for above, stretch in block.stretches.items():
                    self._offered = {above: stretch}
                    yield from block.numbered(line, above + 1)
                    line = above + 1 + (0 if self._offered else stretch.height)
                yield from block.numbered(line)
                line = block.first_line + len(block.lines)
        except WagwalshError:
            # Go on line by line, so that the fault to be named is the file's first.
            with closing(source.lines(encoding)) as lines:
                yield from islice(enumerate(lines, 1), line - 1, None)

    def fill_in(self, rows: Iterator[Row]) -> Iterator[Row | pl.DataFrame]:
        """The rows that Python splits from `numbered`, and the stretches between them.

        A stretch is taken only if a row starts just above it. So it is not inside a quoted cell,
        and that row has settled whatever the filter was holding back.
        """
        for row in rows:
            yield row
            if row[0] in self._offered:
                yield self._offered.pop(row[0])

    def _parse(self, block: tuple[int, str]) -> _Block:
        first_line, text = block
        lines = _lines(text)
        numbers = np.arange(first_line, first_line + len(lines), dtype=np.uint32)
        if len(lines) <= _MIN_ROWS:
            return _Block(first_line, lines, {})
        fits = self._have_width(text)
        is_regular, is_padded = self._classify(lines, fits & (numbers > self._filter.last_sampled))
        if not _long_ranges(numbers := numbers[is_regular]):
            return _Block(first_line, lines, {})
        rows = self._split(text if is_regular.all() else lines.filter(is_regular).str.join().item())
        if is_padded:
            rows = rows.select(pl.all().str.strip_chars())
        is_ordinary = self._filter.are_ordinary(rows)
        rows = rows.with_columns(pl.Series(LINE, numbers))
        stretches = {}
        for first, n_below in _long_ranges(numbers[is_ordinary]):
            stretches[first] = rows.slice(int(numbers.searchsorted(first)) + 1, n_below)
        return _Block(first_line, lines, stretches)

    def _have_width(self, text: str) -> Mask:
        """Which lines have as many cells as the table, judged by their separators and quotes."""
        kept = f"\n{self._separator}{self._quote or ''}".encode()
        marks = text.encode().translate(None, bytes(set(range(256)) - set(kept))).decode()
        separator, quote = _escaped(self._separator), _escaped(self._quote or '"')
        cell = f"(?:{quote}{separator}*{quote})*"
        row = rf"^{cell}(?:{separator}{cell}){{{self._filter.width - 1}}}\n"
        # The last line may have no line end, and then no mark at all.
        return _lines(marks if text.endswith("\n") else marks + ".").str.contains(row).to_numpy()

    def _classify(self, lines: pl.Series, among: Mask) -> tuple[Mask, bool]:
        """Which of these lines are regular, and whether any of their cells need stripping."""
        for pattern in _REWRITTEN:
            among = among & ~lines.str.contains(pattern).to_numpy()
        is_regular = among & lines.str.contains(self._pattern(padded=False)).to_numpy()
        rest = among & ~is_regular
        is_regular[rest] = lines.filter(rest).str.contains(self._pattern(padded=True)).to_numpy()
        return is_regular, bool(is_regular[rest].any())

    def _pattern(self, padded: bool) -> str:
        separator, quote = _escaped(self._separator), _escaped(self._quote or "")

        def text(banned: str, other: str = "") -> str:
            inner, edge = (f"(?:[^{banned}{_CONTROLS}{space}]{other})" for space in ("", r"\s"))
            return f"{inner}*" if padded else f"(?:{edge}(?:{inner}*{edge})?)?"

        cell = text(separator + quote)
        if quote:
            cell = f"(?:{cell}|{quote}{text(quote, f'|{quote}{quote}')}{quote})"
        return rf"^{cell}(?:{separator}{cell})*\n"

    def _split(self, lines: str) -> pl.DataFrame:
        return pl.read_csv(
            b"\n" + lines.encode(),  # Polars would take text that starts with `x^` for compressed.
            has_header=False,
            skip_lines=1,
            separator=self._separator,
            quote_char=self._quote,
            schema={column_key(j): pl.String for j in range(self._filter.width)},
            empty_string_is_null=False,
        )


def _lines(text: str) -> pl.Series:
    return pl.Series([text]).str.split("\n", inclusive=True).explode()


def _long_ranges(numbers: NDArray[np.uint32]) -> list[tuple[int, int]]:
    """Where enough numbers count up by one: the first of them, and how many follow it."""
    follows = np.diff(numbers) == 1
    starts, ends = np.flatnonzero(np.diff(follows, prepend=False, append=False)).reshape(-1, 2).T
    is_long = ends - starts >= _MIN_ROWS
    return [*zip(numbers[starts[is_long]].tolist(), (ends - starts)[is_long].tolist(), strict=True)]


def _escaped(characters: str) -> str:
    """ASCII characters as a pattern, in a form that also holds between square brackets."""
    return "".join(rf"\x{ord(character):02x}" for character in characters)
