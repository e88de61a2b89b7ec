"""The cells of a table as text, kept compressed and handed out in batches of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import polars as pl

from wagwalsh.common.notices import Notice
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import Kind
from wagwalsh.tables.reading.tiles import Cells, Tiles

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

        def runs() -> Iterator[Cells]:
            for frame in frames if width else ():
                n_runs = 1 + int(frame.estimated_size()) // (4 * BATCH_BYTES)
                yield from map(_by_column, frame.iter_slices(frame.height // n_runs + 1))

        return cls(Tiles.of_runs(runs(), width))

    @classmethod
    def from_rows(cls, rows: Iterable[Row | pl.DataFrame], width: int) -> "CellStore":
        """Store rows of exactly `width` cells, stripping whitespace.

        Among them may be frames of stripped rows, with the columns that `from_frames` takes.
        """
        return cls(Tiles.of_runs(_runs(rows, width), width))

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
        keys = [*map(column_key, range(len(indices))), LINE]
        unpacked = self.tiles.columns([self.positions[j] for j in indices])
        for run in self.tiles.runs:
            if runs and (n_rows + run.n_rows > max_rows or n_bytes >= max_bytes):
                yield from _joined(runs).iter_slices(max_rows)
                n_rows, n_bytes = 0, 0.0
            runs.append(pl.DataFrame(dict(zip(keys, next(unpacked), strict=True))))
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


def _runs(rows: Iterable[Row | pl.DataFrame], width: int) -> Iterator[Cells]:
    max_rows = _run_rows(width)
    run = _RunBuilder(width)
    for item in rows:
        if isinstance(item, tuple):
            run.add_row(*item)
        else:
            while item.height > (room := max_rows - run.n_rows):
                run.add_frame(item[:room])
                yield run.take()
                item = item[room:]
            run.add_frame(item)
        if run.n_rows == max_rows or run.size >= BATCH_BYTES:
            yield run.take()
    if run.n_rows:
        yield run.take()


class _RunBuilder:
    """Collects single rows and frames. `size` is about that of their text."""

    def __init__(self, width: int) -> None:
        self.n_rows = self.size = 0
        self._keys = [*map(column_key, range(width))]
        self._frames: list[pl.DataFrame] = []
        self._lines: list[int] = []
        self._by_row: list[str] = []

    def add_row(self, line: int, cells: list[str]) -> None:
        self._lines.append(line)
        self._by_row += cells
        self.n_rows += 1
        self.size += len("".join(cells))

    def add_frame(self, frame: pl.DataFrame) -> None:
        self._frame_rows()
        self._frames.append(frame)
        self.n_rows += frame.height
        self.size += int(frame.estimated_size())

    def take(self) -> Cells:
        self.n_rows = self.size = 0
        if not self._frames:
            return self._take_rows()
        self._frame_rows()
        return _by_column(_joined(self._frames))

    def _take_rows(self) -> Cells:
        lines, by_row, self._lines, self._by_row = self._lines, self._by_row, [], []
        order = np.arange(len(by_row), dtype=np.uint32).reshape(len(lines), -1).T.ravel()
        text = pl.Series(by_row, dtype=pl.String).str.strip_chars().gather(order)
        return Cells(text, pl.Series(lines, dtype=pl.UInt32))

    def _frame_rows(self) -> None:
        if n_rows := len(self._lines):
            text, lines = self._take_rows()
            columns = {key: text.slice(j * n_rows, n_rows) for j, key in enumerate(self._keys)}
            self._frames.append(pl.DataFrame(columns | {LINE: lines}))


def _by_column(frame: pl.DataFrame) -> Cells:
    *columns, lines = frame.get_columns()
    return Cells(pl.concat(columns), lines)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate the frames, and empty the list."""
    joined = pl.concat(frames)
    frames.clear()
    return joined
