"""Compressed storage of cells. A tile holds a run of consecutive rows for a few columns.

Each tile is a Parquet file of one column, in which the table's columns lie end to end. One ordinary
Parquet file would cost Polars kilobytes for each column of each row group: too much if it is wide.
"""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError

_TILE_CELLS = 32_000
_INDEX, DESCRIPTION, _BLANK_LINES = "tiles.json", "table.json", "blank.parquet"


class Run(BaseModel):
    """Consecutive rows, whose tiles have `band` columns each."""

    n_rows: int
    band: int


class SpareRows(BaseModel):
    """Rows that are no data to learn from, but that keep their place when a file is scored."""

    n_blank: int = 0
    closing: list[tuple[int, list[str]]] = []
    """The line and cells of the last rows, where they look like totals or notes."""
    notice: Notice | None = None
    """The table's warning about the closing rows."""
    n_empty_lines: int = 0
    """Lines among the rows that lack even separators, and so are no rows."""


class _Index(BaseModel):
    runs: list[Run]
    column_bytes: list[int]
    spare: SpareRows = SpareRows()


@dataclass(eq=False, repr=False)
class Tiles:
    """The tiles of a table, in memory or in a zip file."""

    column_bytes: list[int]
    """The size of each column's text."""
    runs: list[Run] = field(default_factory=list)
    _parts: dict[str, bytes] | zipfile.ZipFile = field(default_factory=dict)
    spare: SpareRows = field(default_factory=SpareRows)

    @classmethod
    def of_columns(cls, columns: Iterator[pl.Series], n_rows: int, run_rows: int) -> Self:
        """Tile whole columns as they come, with rows numbered from 1."""
        band, starts = max(_TILE_CELLS // run_rows, 1), range(0, n_rows, run_rows)
        column_bytes, runs, parts = [], [], {}
        for number, start in enumerate(starts):
            lines = pl.int_range(start, min(start + run_rows, n_rows), dtype=pl.UInt32, eager=True)
            runs.append(Run(n_rows=len(lines), band=band))
            parts[_name(number, "lines")] = _packed_lines(lines + 1)
        for tile, members in enumerate(iter(lambda: [*islice(columns, band)], [])):
            column_bytes += [int(column.estimated_size()) for column in members]
            for number, start in enumerate(starts):
                cells = pl.concat([column.slice(start, run_rows) for column in members])
                parts[_name(number, tile)] = _packed(cells)
        return cls(column_bytes, runs, parts)

    def append(self, by_column: pl.Series, lines: pl.Series) -> None:
        """Add a run, given as all cells of the first column, then of the second, and so on."""
        assert isinstance(self._parts, dict)
        number, n_rows = len(self.runs), len(lines)
        run = Run(n_rows=n_rows, band=max(_TILE_CELLS // n_rows, 1))
        self._parts[_name(number, "lines")] = _packed_lines(lines)
        for tile, start in enumerate(range(0, len(by_column), run.band * n_rows)):
            self._parts[_name(number, tile)] = _packed(by_column.slice(start, run.band * n_rows))
        sizes = by_column.str.len_bytes().to_numpy().reshape(-1, n_rows).sum(axis=1, dtype=np.int64)
        self.column_bytes = (sizes + self.column_bytes).tolist()
        self.runs.append(run)

    def set_aside(self, blank_lines: Sequence[int], spare: SpareRows) -> None:
        assert isinstance(self._parts, dict)
        self.spare = spare.model_copy(update={"n_blank": len(blank_lines)})
        if blank_lines:
            self._parts[_BLANK_LINES] = _packed_lines(
                pl.Series(np.sort(np.asarray(blank_lines, np.uint32)))
            )

    def blank_lines(self) -> pl.Series:
        """The lines of the rows whose cells are all empty."""
        if not self.spare.n_blank:
            return pl.Series(dtype=pl.UInt32)
        return self._unpacked(_BLANK_LINES).cum_sum()

    def lines(self, number: int) -> pl.Series:
        return self._unpacked(_name(number, "lines")).cum_sum()

    def columns(self, number: int, positions: Sequence[int]) -> Iterator[pl.Series]:
        """These columns of a run, in the order asked for."""
        n_rows, band = self.runs[number].n_rows, self.runs[number].band
        wanted: dict[int, list[int]] = {}
        for position in sorted(set(positions)):
            wanted.setdefault(position // band, []).append(position)
        found: dict[int, pl.Series] = {}
        for tile, members in wanted.items():
            cells = self._unpacked(_name(number, tile))
            if len(members) * n_rows < len(cells):
                starts = np.array(members) % band * n_rows
                # `+ ""` forces a copy. A view would keep the whole tile in memory.
                cells = cells.gather((starts[:, None] + np.arange(n_rows)).ravel()) + ""
            found |= {p: cells.slice(k * n_rows, n_rows) for k, p in enumerate(members)}
        return (found[position] for position in positions)

    def save(self, path: Path, description: str) -> None:
        opened_from = None if isinstance(self._parts, dict) else self._parts.filename
        if opened_from and path.exists() and path.samefile(opened_from):
            raise TableError("A table cannot be saved over the file that it is read from.")
        names = self._parts if isinstance(self._parts, dict) else self._parts.namelist()
        index = _Index(runs=self.runs, column_bytes=self.column_bytes, spare=self.spare)
        with path.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(DESCRIPTION, description)
            archive.writestr(_INDEX, index.model_dump_json())
            for name in names:
                if name not in (DESCRIPTION, _INDEX):
                    archive.writestr(name, self._read(name))

    @classmethod
    def open(cls, archive: zipfile.ZipFile) -> Self:
        index = _Index.model_validate_json(archive.read(_INDEX))
        return cls(index.column_bytes, index.runs, archive, index.spare)

    def _read(self, name: str) -> bytes:
        try:
            return self._parts[name] if isinstance(self._parts, dict) else self._parts.read(name)
        except zipfile.BadZipFile:
            raise TableError("The saved table is damaged.") from None

    def _unpacked(self, name: str) -> pl.Series:
        return pl.read_parquet(self._read(name)).to_series()


def _name(run: int, tile: int | str) -> str:
    return f"{run}/{tile}.parquet"


def _packed_lines(lines: pl.Series) -> bytes:
    """Delta-encode line numbers: the differences are nearly all 1, and compress very well."""
    return _packed(pl.Series(np.diff(lines.to_numpy(), prepend=np.uint32(0))))


def _packed(cells: pl.Series) -> bytes:
    file = io.BytesIO()
    cells.to_frame("cells").write_parquet(file, compression_level=1, statistics=False)
    return file.getvalue()
