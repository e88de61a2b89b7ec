"""A table: its cells as text, and their profile."""

import zipfile
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.tables.options import Kind, ReadLimits, ReadOptions
from wagwalsh.tables.profile import TableProfile, no_such_column
from wagwalsh.tables.profiling.table_profiler import name_columns, profile_grid, resolve_kinds
from wagwalsh.tables.reading.formats.frames import read_frame
from wagwalsh.tables.reading.grid import CellStore, Grid
from wagwalsh.tables.reading.reader import read_grid
from wagwalsh.tables.reading.tiles import DESCRIPTION, Tiles

FORMAT = 1
"""The version of a saved table. It rises only when an earlier release would misread the file.

A new profile field or reading option does not raise it: give it a default. Earlier releases
ignore the fields that they do not know.
"""


class _Version(BaseModel):
    format: int = Field(default=1, ge=1)  # The first release wrote no version.


class _Description(_Version):
    """All that a saved table needs besides its cells, including what profiling it again needs."""

    profile: TableProfile
    options: ReadOptions
    reading_warnings: list[Notice] = Field(alias="reading_notices")
    declared: dict[int, Kind]
    positions: list[int]
    text_numbers: set[int] = set()


class Table:
    """Cells stay text, so that codes such as `007` survive and a column's kind can be changed."""

    def __init__(self, cells: CellStore, description: _Description) -> None:
        self.cells = cells
        self.profile = description.profile
        self.options = description.options
        self._description = description

    def __repr__(self) -> str:
        return f"<Table of {self.profile.n_rows:,} rows and {len(self.profile.columns):,} columns>"

    @classmethod
    def from_frame(
        cls, frame: Any, options: ReadOptions | None = None, *, with_index: bool = False
    ) -> Self:
        """Make a table of a pandas or Polars frame, or of a dict of columns.

        `with_index` makes a column of each level of the index that has a name.
        """
        options, grid = options or ReadOptions(), read_frame(frame, with_index)
        return cls._profiled(name_columns(grid, options), options, options.kinds)

    @classmethod
    def _profiled(cls, grid: Grid, options: ReadOptions, kinds: Mapping[str, Kind]) -> Self:
        options = options.model_copy(update={"kinds": resolve_kinds(kinds, grid.names)})
        description = _Description(
            format=FORMAT,
            profile=profile_grid(grid, options),
            options=options,
            reading_notices=grid.warnings,
            declared=grid.declared,
            text_numbers=grid.text_numbers,
            positions=grid.cells.positions,
        )
        return cls(grid.cells, description)

    def with_kinds(self, kinds: Mapping[str, Kind]) -> Self:
        """The same cells, with these columns understood as the given kinds."""
        names, described = self.profile.names, self._description
        reading, warnings = self.profile.reading, described.reading_warnings
        grid = Grid(
            names, self.cells, reading, warnings, described.declared, described.text_numbers
        )
        changed = resolve_kinds(ReadOptions(kinds=dict(kinds)).kinds, names)
        return self._profiled(grid, self.options, self.options.kinds | changed)

    def add_warning(self, warning: Notice) -> None:
        """One about how the file was read, which outlasts a change of kinds."""
        self._description.reading_warnings.append(warning)
        self.profile.warnings.append(warning)

    def has_typed_numbers(self, index: int) -> bool:
        """Whether any numbers in this column were stored as numbers, and not written as text."""
        style = self.profile.columns[index].number_style
        is_text = index in self._description.text_numbers or style not in (None, "1234.5")
        return self.profile.reading.format != "delimited" and not is_text

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `Table.open`. It must not be the file that the table is read from."""
        self.cells.tiles.save(Path(path), self._description.model_dump_json(by_alias=True))

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """Open a saved table. Cells are read when they are needed, so the file must stay."""
        try:
            archive = zipfile.ZipFile(path)
            stored = archive.read(DESCRIPTION)
            # The version comes first, since a later one may lay out everything else differently.
            if (version := _Version.model_validate_json(stored).format) > FORMAT:
                raise TableError(
                    f"The saved table has format {version}, and this version of wagwalsh reads up "
                    f"to format {FORMAT}. Upgrade wagwalsh to open it."
                )
            description = _Description.model_validate_json(stored, extra="ignore")
            tiles = Tiles.open(archive)
        except (zipfile.BadZipFile, KeyError, ValidationError):
            raise TableError("The file is not a saved table, or it is damaged.") from None
        return cls(CellStore(tiles, description.positions), description)

    def text(self, names: Sequence[str] | None = None) -> pl.DataFrame:
        """These columns, or all, as they were written. An empty cell is null."""
        names = self.profile.names if names is None else names
        position = {name: j for j, name in enumerate(self.profile.names)}
        if absent := [name for name in names if name not in position]:
            raise TableError(f"Check the name: {no_such_column(absent[0], self.profile.names)}")
        indices = [position[name] for name in names]
        frame = pl.concat(self.cells.batches(indices)).select(pl.col(pl.String).replace("", None))
        return pl.DataFrame(dict(zip(names, frame.get_columns(), strict=True)))


def read_table(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    limits: ReadLimits | None = None,
    filename: str | None = None,
) -> Table:
    """Read delimited text, a workbook (xlsx, xls, ods), Parquet, JSON, JSON Lines or ARFF.

    The format is told from the content, zipped or not. `filename` stands in for the path's name,
    whose suffix only decides whether broken JSON is reported as JSON. Raises `TableError` for a
    file that is unreadable or ambiguous, and `LimitError` for one that is too large.
    """
    options, limits = options or ReadOptions(), limits or ReadLimits()
    grid = read_grid(Path(path), filename or Path(path).name, options, limits)
    return Table._profiled(name_columns(grid, options), options, options.kinds)
