"""The CSV and Parquet files of a scored table."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from wagwalsh.model.scored_columns import scored_names
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.names import unused_name
from wagwalsh.schema.numerals import decimal_mark
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.scoring.batch_scorer import ScoredBatch
from wagwalsh.tables.scoring.result import CSV_NAME, PARQUET_NAME
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import read_cells
from wagwalsh.tables.writing import write_csv

# Without Arrow's own schema, readers get plain strings and not the views that Polars holds.
_PARQUET_OPTIONS = {"compression": "zstd", "write_statistics": False, "store_schema": False}


class ScoredRows(NamedTuple):
    """A batch as each file takes it."""

    csv: bytes
    typed: pl.DataFrame


class ScoredFiles:
    """Puts batches into the files' form, on any thread, and writes them."""

    def __init__(self, table: Table, used: Mapping[int, Column], classes: list[str]) -> None:
        """`used` has the model's columns as they were read, by their place in the table."""
        inputs = table.profile.columns
        self._inputs = [_as_numbers(table, j, used.get(j)) for j in range(len(inputs))]
        self._classes = pl.Series(classes, dtype=pl.String)
        self._input_names, self._scored_names = table.profile.names, scored_names(classes)

    def rows(self, batch: ScoredBatch, included: list[pl.Series]) -> ScoredRows:
        """The `included` columns come last, under their own names."""
        texts, _, probabilities, labels, warnings = batch
        taken = set(self._input_names)
        added = self._scored_names + [column.name for column in included]
        names = self._input_names + [unused_name(name, taken) for name in added]
        answers = [
            self._classes.gather(labels),
            pl.Series(probabilities[np.arange(len(labels)), labels]),
            *map(pl.Series, probabilities.T),
            pl.Series(warnings.texts(), dtype=pl.String).gather(warnings.codes),
            *included,
        ]
        cells = pl.DataFrame({str(j): text for j, text in enumerate(texts)})
        as_written = cells.select(pl.when(pl.all() != "").then(pl.all())).get_columns()
        write_csv(_frame(names, as_written + answers), csv := io.BytesIO(), header=False)
        typed = [
            written if column is None else _typed(column, text)
            for column, text, written in zip(self._inputs, texts, as_written, strict=True)
        ]
        return ScoredRows(csv.getvalue(), _frame(names, typed + answers))

    @contextmanager
    def writing(self, out_dir: Path) -> Iterator[Callable[[ScoredRows], None]]:
        """Gives a function that appends rows. The files appear only if the block ends well."""
        out_dir.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out_dir) as scratch:
            with ExitStack() as files:
                csv, parquet = (
                    files.enter_context(Path(scratch, name).open("wb"))
                    for name in (CSV_NAME, PARQUET_NAME)
                )
                writer = None  # Polars cannot append to a Parquet file.

                def append(rows: ScoredRows) -> None:
                    nonlocal writer
                    if writer is None:
                        write_csv(rows.typed.clear(), csv)
                    csv.write(rows.csv)
                    typed = pa.RecordBatchReader.from_stream(rows.typed).read_all()
                    writer = writer or files.enter_context(
                        pq.ParquetWriter(parquet, typed.schema, **_PARQUET_OPTIONS)
                    )
                    writer.write_table(typed)

                yield append
            for name in (CSV_NAME, PARQUET_NAME):
                Path(scratch, name).replace(out_dir / name)


def _frame(names: list[str], columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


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


def _typed(column: ColumnProfile, text: pl.Series) -> pl.Series:
    if column.is_integer:
        if column.missing_markers:  # One may be a number, such as -999.
            text = text.replace(list(column.missing_markers), None)
        return text.cast(pl.Int64, strict=False)
    as_read = column.as_values(list(column.missing_markers))
    return pl.Series(read_cells(text, ColumnReader(as_read))[0], nan_to_null=True)
