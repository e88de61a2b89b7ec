"""Compressed storage of cells. A tile holds a run of consecutive rows for a few columns.

Each tile is a Parquet file of one column, in which the table's columns lie end to end. One ordinary
Parquet file would cost Polars kilobytes for each column of each row group: too much if it is wide.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from wagwalsh.common.notices import Notice
from wagwalsh.common.prefetch import map_ahead
from wagwalsh.errors import TableError

_TILE_CELLS = 32_000
# Tiles are unpacked several at a time, which is far quicker, up to this much memory.
_UNPACKED_BYTES = 12_000_000
_VIEW_BYTES = 16  # What Polars needs for a cell besides its text.
_INDEX, DESCRIPTION, _BLANK_LINES = "tiles.json", "table.json", "blank.parquet"


class Cells(NamedTuple):
    """Consecutive rows: all cells of the first column, then of the second, and so on."""

    text: pl.Series
    lines: pl.Series


class Run(BaseModel):
    """Consecutive rows, whose tiles have `band` columns each."""

    n_rows: int
    band: int
    tile_bytes: int = _UNPACKED_BYTES
    """The most memory that one of its tiles takes once it is unpacked."""


class SpareRows(BaseModel):
    """Rows that are no data to learn from, but that keep their place when a file is scored."""

    n_blank: int = 0
    closing: list[tuple[int, list[str]]] = []
    """The line and cells of the last rows, where they look like totals or notes."""
    notice: Notice | None = None
    """The table's warning about the closing rows."""
    n_empty_lines: int = 0
    """Lines among the rows that lack even separators, and so are no rows."""


class _Part(NamedTuple):
    """A file to unpack, and the memory that it will take."""

    name: str
    n_cells: int
    n_bytes: int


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

    @classmethod
    def of_runs(cls, runs: Iterable[Cells], width: int) -> Self:
        """Tile the runs on other threads, while the next is being read."""
        column_bytes, described = np.zeros(width, np.int64), []
        parts: dict[str, bytes] = {}
        for number, (run, sizes, files) in enumerate(map_ahead(_tiled, runs)):
            column_bytes += sizes
            described.append(run)
            parts |= {_name(number, tile): file for tile, file in files.items()}
        return cls(column_bytes.tolist(), described, parts)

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
        return _lines(pl.read_parquet(self._read(_BLANK_LINES)).to_series())

    def columns(self, positions: Sequence[int]) -> Iterator[list[pl.Series]]:
        """For each run, these columns in the order asked for, and then its lines."""
        width = len(self.column_bytes)
        wanted = {band: _by_tile(positions, band) for band in {run.band for run in self.runs}}
        tiles = self._unpacked(
            _Part(
                _name(n, tile), run.n_rows * min(run.band, width - tile * run.band), run.tile_bytes
            )
            for n, run in enumerate(self.runs)
            for tile in wanted[run.band]
        )
        steps = self._unpacked(
            _Part(_name(n, "lines"), run.n_rows, _VIEW_BYTES * run.n_rows)
            for n, run in enumerate(self.runs)
        )
        for run in self.runs:
            n_rows = run.n_rows
            found: dict[int, pl.Series] = {}
            for members, cells in zip(wanted[run.band].values(), tiles, strict=False):
                if len(members) * n_rows < len(cells):
                    starts = np.array(members) % run.band * n_rows
                    # `+ ""` forces a copy. A view would keep the whole tile in memory.
                    cells = cells.gather((starts[:, None] + np.arange(n_rows)).ravel()) + ""
                found |= {p: cells.slice(k * n_rows, n_rows) for k, p in enumerate(members)}
            yield [*(found[position] for position in positions), _lines(next(steps))]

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

    def _unpacked(self, parts: Iterable[_Part]) -> Iterator[pl.Series]:
        for group in _within_memory(parts):
            cells, start = pl.read_parquet([self._read(p.name) for p in group]).to_series(), 0
            for part in group:
                yield cells.slice(start, part.n_cells)
                start += part.n_cells


def _by_tile(positions: Sequence[int], band: int) -> dict[int, list[int]]:
    return {tile: [*ps] for tile, ps in groupby(sorted(set(positions)), lambda p: p // band)}


def _within_memory(parts: Iterable[_Part]) -> Iterator[list[_Part]]:
    group: list[_Part] = []
    n_bytes = 0
    for part in parts:
        if group and n_bytes + part.n_bytes > _UNPACKED_BYTES:
            yield group
            group, n_bytes = [], 0
        group.append(part)
        n_bytes += part.n_bytes
    if group:
        yield group


def _tiled(cells: Cells) -> tuple[Run, NDArray[np.int64], dict[int | str, bytes]]:
    """A run's description, the size of each column's text, and its files."""
    n_rows = len(cells.lines)
    band = max(_TILE_CELLS // n_rows, 1)
    files: dict[int | str, bytes] = {"lines": _packed_lines(cells.lines)}
    for tile, start in enumerate(range(0, len(cells.text), band * n_rows)):
        files[tile] = _packed(cells.text.slice(start, band * n_rows))
    sizes = cells.text.str.len_bytes().to_numpy().reshape(-1, n_rows).sum(axis=1, dtype=np.int64)
    in_memory = np.add.reduceat(sizes + _VIEW_BYTES * n_rows, range(0, len(sizes), band))
    return Run(n_rows=n_rows, band=band, tile_bytes=int(in_memory.max(initial=0))), sizes, files


def _name(run: int, tile: int | str) -> str:
    return f"{run}/{tile}.parquet"


def _packed_lines(lines: pl.Series) -> bytes:
    """Delta-encode line numbers: the differences are nearly all 1, and compress very well."""
    return _packed(pl.Series(np.diff(lines.to_numpy(), prepend=np.uint32(0))))


def _lines(steps: pl.Series) -> pl.Series:
    return pl.Series(steps.to_numpy().cumsum(dtype=np.uint32))


def _packed(cells: pl.Series) -> bytes:
    file = io.BytesIO()
    cells.to_frame("cells").write_parquet(file, compression_level=1, statistics=False)
    return file.getvalue()


def is_saved(path: Path) -> bool:
    """Whether `Tiles.save` wrote this file."""
    if not path.is_file():  # A pipe could not be read again.
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return {_INDEX, DESCRIPTION} <= {*archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
