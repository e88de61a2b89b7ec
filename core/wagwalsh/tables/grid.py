"""The cells of a table as text, kept compressed and handed out in batches of bounded size."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from wagwalsh.errors import TableError
from wagwalsh.notices import Notice
from wagwalsh.tables.options import Kind
from wagwalsh.tables.profile import Reading
from wagwalsh.tables.writing import write_parquet

Row = tuple[int, list[str]]
"""A row's line in the file, from 1, and its cells."""

LINE = "line"
BATCH_CELLS = 1_000_000
_PYTHON_CELLS = 100_000


def column_key(index: int) -> str:
    """Columns are stored by position: Polars would read names such as `*` as patterns."""
    return f"c{index}"


class Cells:
    """Text columns and each row's line, in a Parquet file or in Parquet parts in memory.

    Polars needs 16 bytes for each cell of text, which is up to eight times a CSV file's size.
    """

    def __init__(self, source: Path | list[bytes], keys: list[str], n_rows: int) -> None:
        self._source = source
        self.keys = keys
        self.n_rows = n_rows

    @classmethod
    def from_frames(cls, frames: Iterable[pl.DataFrame], width: int) -> "Cells":
        """Store frames that have `LINE` and a text column for each key."""
        parts, n_rows = [], 0
        for frame in frames:
            part = io.BytesIO()
            frame.write_parquet(part, compression="zstd", compression_level=1, statistics=False)
            parts.append(part.getvalue())
            n_rows += frame.height
            del frame  # Or it would live on while the next one is built.
        return cls(parts, [column_key(j) for j in range(width)], n_rows)

    @classmethod
    def from_rows(cls, rows: Iterable[Row], width: int) -> "Cells":
        """Store rows of exactly `width` cells, without their padding."""
        return cls.from_frames(_frames(rows, width), width)

    def only(self, indices: Sequence[int]) -> "Cells":
        return Cells(self._source, [self.keys[j] for j in indices], self.n_rows)

    def batches(
        self, indices: Sequence[int], most_rows: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """Consecutive rows of these columns, followed by `LINE`."""
        keys = [*(self.keys[j] for j in indices), LINE]
        if isinstance(self._source, Path):
            scan = pl.scan_parquet(self._source, glob=False).select(keys)
            step = batch_rows(len(keys))
            frames = (scan.slice(start, step).collect() for start in range(0, self.n_rows, step))
        else:
            frames = (pl.read_parquet(part, columns=keys) for part in self._source)
        for frame in frames:
            yield from frame.iter_slices(most_rows) if most_rows else [frame]

    def column_groups(self, indices: Sequence[int]) -> Iterator[Sequence[int]]:
        """Split columns into groups that fit in memory with all their rows."""
        step = 1 if 2 * self.n_rows > BATCH_CELLS else 2 * BATCH_CELLS // max(self.n_rows, 1)
        return (indices[start : start + step] for start in range(0, len(indices), step))

    def save(self, path: Path, metadata: dict[str, str]) -> None:
        if isinstance(self._source, Path) and path.exists() and path.samefile(self._source):
            raise TableError("A table cannot be saved over the file that it is read from.")
        renamed = [pl.col(key).alias(column_key(j)) for j, key in enumerate(self.keys)]
        scan = pl.scan_parquet(self._source, glob=False, low_memory=True).select(*renamed, LINE)
        write_parquet(scan, path, batch_rows(len(self.keys) + 1), metadata)


@dataclass
class Grid:
    """What a format gives: named columns of text. An empty name is a column that has none."""

    names: list[str]
    cells: Cells
    reading: Reading
    notices: list[Notice] = field(default_factory=list)
    declared: dict[int, Kind] = field(default_factory=dict)


def batch_rows(width: int) -> int:
    """Rows in a batch. Very wide tables get more cells, as each column of each costs kilobytes."""
    return max(BATCH_CELLS // width, 800)


def _frames(rows: Iterable[Row], width: int) -> Iterator[pl.DataFrame]:
    lines: list[int] = []
    loose: list[str] = []
    packed: list[pl.Series] = []

    def pack() -> None:
        packed.append(pl.Series(loose, dtype=pl.String).str.strip_chars())
        loose.clear()

    def frame() -> pl.DataFrame:
        pack()
        n_rows = len(lines)
        by_column = np.arange(n_rows * width, dtype=np.uint32).reshape(n_rows, width).T.ravel()
        flat = pl.concat(packed).gather(by_column)
        packed.clear()
        columns = {column_key(j): flat.slice(j * n_rows, n_rows) for j in range(width)}
        columns[LINE] = pl.Series(lines, dtype=pl.UInt32)
        lines.clear()
        return pl.DataFrame(columns)

    most_rows = batch_rows(width + 1)
    for line, cells in rows:
        lines.append(line)
        loose += cells
        if len(lines) == most_rows:
            yield frame()
        elif len(loose) >= _PYTHON_CELLS:
            pack()
    if lines:
        yield frame()
