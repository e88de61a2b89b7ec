"""The CSV and Parquet files of a scored table."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.model.scored_columns import scored_names
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.names import unused_name
from wagwalsh.schema.numerals import decimal_mark
from wagwalsh.schema.row_warnings import RowWarnings
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.reading.grid import batch_rows
from wagwalsh.tables.scoring.result import CSV_NAME, PARQUET_NAME
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import read_cells
from wagwalsh.tables.writing import write_csv, write_parquet


class ScoredFiles:
    """Writes the result files by batch. Parquet cannot be appended to, so its parts are joined."""

    def __init__(
        self, folder: Path, table: Table, used: Mapping[int, Column], classes: list[str]
    ) -> None:
        """`used` has the model's columns as they were read, by their place in the table."""
        self._folder, inputs = folder, table.profile.columns
        self._inputs = [_as_numbers(table, j, used.get(j)) for j in range(len(inputs))]
        self._classes = pl.Series(classes, dtype=pl.String)
        taken = {column.name for column in inputs}
        added = scored_names(classes)
        self._names = [c.name for c in inputs] + [unused_name(name, taken) for name in added]
        self._parts: list[Path] = []

    def append(
        self,
        texts: list[pl.Series],
        labels: Indices,
        probabilities: Doubles,
        warnings: RowWarnings,
    ) -> None:
        answers = [
            self._classes.gather(labels),
            pl.Series(probabilities[np.arange(len(labels)), labels]),
            *map(pl.Series, probabilities.T),
            pl.Series(warnings.texts(), dtype=pl.String).gather(warnings.codes),
        ]
        as_written = [text.replace("", None) for text in texts]
        with (self._folder / CSV_NAME).open("ab") as file:
            write_csv(self._frame(as_written + answers), file, header=not self._parts)
        typed = [_typed(*pair) for pair in zip(self._inputs, texts, strict=True)]
        self._parts.append(self._folder / f"{len(self._parts)}.parquet")
        write_parquet(self._frame(typed + answers).lazy(), self._parts[-1], len(labels))

    def finish(self, out_dir: Path) -> None:
        parts = pl.scan_parquet(self._parts, glob=False, hive_partitioning=False)
        write_parquet(parts, self._folder / PARQUET_NAME, batch_rows(len(self._names)))
        for name in (CSV_NAME, PARQUET_NAME):
            (self._folder / name).replace(out_dir / name)

    def _frame(self, columns: list[pl.Series]) -> pl.DataFrame:
        return pl.DataFrame(dict(zip(self._names, columns, strict=True)))


def _as_numbers(table: Table, index: int, used: Column | None) -> ColumnProfile | None:
    """How to read a column as numbers for Parquet, or None if that could change a cell."""
    found = table.profile.columns[index]
    if found.minimum is None or found.kind == "date" or found.form or found.unreadable:
        return None
    if found.is_integer:
        return found
    if found.kind != "numeric":
        return None
    if table.has_typed_numbers(index):
        return found
    if used is None:
        warnings = table.profile.warnings
        may_be_codes = any(w.code == "maybe_codes" and w.column == found.name for w in warnings)
        return None if found.style_assumed or may_be_codes else found
    if not used.takes_numbers:
        return None
    if decimal_mark(used.number_style) == decimal_mark(found.number_style or "1234.5"):
        return found
    return found.model_copy(update={"number_style": used.number_style})


def _typed(column: ColumnProfile | None, text: pl.Series) -> pl.Series:
    if column is None:
        return text.replace("", None)
    if column.is_integer:
        return text.replace(["", *column.missing_markers], None).cast(pl.Int64, strict=False)
    as_read = column.as_values(list(column.missing_markers))
    return pl.Series(read_cells(text, ColumnReader(as_read))[0], nan_to_null=True)
