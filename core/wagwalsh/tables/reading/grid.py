"""The cells of a table as text, kept compressed and handed out in batches of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

import numpy as np
import polars as pl

from wagwalsh.common.notices import Notice
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import Kind
from wagwalsh.tables.reading.tiles import Tiles

Row = tuple[int, list[str]]
"""A row's line in the file, from 1, and its cells."""

EMPTY_LINE = ["\n"]
"""The cells of a line with nothing on it, which is a row only in a table of one column."""

LINE = "line"
BATCH_CELLS = 1_000_000
BATCH_BYTES = 4_000_000
# Polars has a fixed cost for each column of a batch, so very wide tables get larger batches.
_MIN_ROWS, _MIN_COLUMN_BYTES = 800, 6400


def column_key(index: int) -> str:
    """Internal frames name columns by position: Polars would read names such as `*` as patterns."""
    return f"c{index}"


class CellStore:
    """Text columns and each row's line. `positions` gives each column's place in the tiles.

    A Polars frame would take 16 bytes or more for each cell: up to eight times a CSV file's size.
    """

    def __init__(self, tiles: Tiles, positions: Sequence[int] | None = None) -> None:
        self.tiles = tiles
        self.positions = list(range(len(tiles.column_bytes)) if positions is None else positions)
        self.n_rows = sum(run.n_rows for run in tiles.runs)

    @classmethod
    def from_frames(cls, frames: Iterable[pl.DataFrame], width: int) -> "CellStore":
        """Store frames that have `width` text columns, then `LINE`."""
        tiles = Tiles([0] * width)
        for frame in frames if width else ():
            n_runs = 1 + int(frame.estimated_size()) // (4 * BATCH_BYTES)
            for run in frame.iter_slices(frame.height // n_runs + 1):
                *columns, lines = run.get_columns()
                tiles.append(pl.concat(columns), lines)
        return cls(tiles)

    @classmethod
    def from_rows(cls, rows: Iterable[Row], width: int) -> "CellStore":
        """Store rows of exactly `width` cells, stripping whitespace."""
        tiles, max_rows = Tiles([0] * width), _run_rows(width)
        rows = iter(rows)  # Each pass of the loop takes the next run from it.
        while True:
            lines: list[int] = []
            by_row: list[str] = []
            n_characters = 0
            for line, cells in islice(rows, max_rows):
                lines.append(line)
                by_row += cells
                if (n_characters := n_characters + len("".join(cells))) >= BATCH_BYTES:
                    break
            if not lines:
                return cls(tiles)
            order = np.arange(len(by_row), dtype=np.uint32).reshape(len(lines), width).T.ravel()
            by_column = pl.Series(by_row, dtype=pl.String).str.strip_chars().gather(order)
            tiles.append(by_column, pl.Series(lines, dtype=pl.UInt32))

    @classmethod
    def from_columns(cls, columns: Iterable[pl.Series], n_rows: int, width: int) -> "CellStore":
        """Store about `width` whole columns of text, stripping whitespace."""
        stripped = (column.str.strip_chars() for column in columns)
        return cls(Tiles.of_columns(stripped, n_rows, _run_rows(width)))

    def only(self, indices: Sequence[int]) -> "CellStore":
        return CellStore(self.tiles, [self.positions[j] for j in indices])

    def n_bytes(self, index: int) -> int:
        return self.tiles.column_bytes[self.positions[index]]

    def batches(
        self, indices: Sequence[int], max_rows: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """Consecutive rows of these columns, followed by `LINE`."""
        max_rows = min(batch_rows(len(indices) + 1), max_rows or self.n_rows)
        max_bytes = max(BATCH_BYTES, _MIN_COLUMN_BYTES * len(indices))
        runs: list[pl.DataFrame] = []
        n_rows, n_bytes = 0, 0.0
        for number, run in enumerate(self.tiles.runs):
            if runs and (n_rows + run.n_rows > max_rows or n_bytes >= max_bytes):
                yield from _joined(runs).iter_slices(max_rows)
                n_rows, n_bytes = 0, 0.0
            runs.append(self._run(number, indices))
            n_rows, n_bytes = n_rows + run.n_rows, n_bytes + runs[-1].estimated_size()
        if runs:
            yield from _joined(runs).iter_slices(max_rows)

    def column_groups(self, indices: Sequence[int]) -> Iterator[list[int]]:
        """Split columns into groups of neighbours that fit in memory with all their rows."""
        group_of, group, filled = [], 0, 0.0
        for n_bytes in self.tiles.column_bytes:
            share = max(self.n_rows / BATCH_CELLS, n_bytes / (2 * BATCH_BYTES))
            if filled + share > 1:
                group, filled = group + 1, 0.0
            group_of.append(group)
            filled += share
        return (list(js) for _, js in groupby(indices, lambda j: group_of[self.positions[j]]))

    def _run(self, number: int, indices: Sequence[int]) -> pl.DataFrame:
        columns = self.tiles.columns(number, [self.positions[j] for j in indices])
        named = {column_key(k): text for k, text in enumerate(columns)}
        return pl.DataFrame(named | {LINE: self.tiles.lines(number)})


@dataclass
class Grid:
    """What each format's reader returns: columns of text. An unnamed column's name is empty."""

    names: list[str]
    cells: CellStore
    reading: Reading
    warnings: list[Notice] = field(default_factory=list)
    declared: dict[int, Kind] = field(default_factory=dict)
    text_numbers: set[int] = field(default_factory=set)
    """In a format that has types, the columns whose numbers may have been stored as text."""


def batch_rows(width: int) -> int:
    return max(BATCH_CELLS // width, _MIN_ROWS)


def _run_rows(width: int) -> int:
    return max(BATCH_CELLS // (width + 1), 1)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate the frames, and empty the list."""
    joined = pl.concat(frames)
    frames.clear()
    return joined
