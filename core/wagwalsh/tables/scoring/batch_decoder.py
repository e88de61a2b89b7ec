"""Batches of a table's text to a model's values. Each column's kind comes from the model."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import RowError
from wagwalsh.schema.cells import OtherConvention, Unreadable
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.decoder import Decoded, Decoder, unreadable_cell
from wagwalsh.schema.names import are_positional
from wagwalsh.tables.profiling.value_counts import count_columns
from wagwalsh.tables.scoring.file_conventions import FileConventions
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import read_cells

MIN_JUDGED_ROWS = 10


class BatchDecoder:
    """`positions` gives the place in the table of each column of the decoder's schema."""

    def __init__(self, decoder: Decoder, table: Table, positions: Mapping[str, int]) -> None:
        self._decoder, self._table = decoder, table
        schema, found = decoder.schema, table.profile.columns
        self._positions = [positions[name] for name in schema.names]
        conventions = FileConventions(
            table, dict(zip(self._positions, schema.columns, strict=True))
        )
        self.columns = {j: conventions.as_written(j) for j in self._positions}
        """The model's columns as the table writes them, by their place in it."""
        self._readers = [_reader(table, j, column) for j, column in self.columns.items()]
        self.warnings = conventions.warnings(self.columns.values())
        if are_positional(table.profile.names) and len(found) + 1 == schema.headerless_width:
            message = (
                "The table has no header and one column fewer than in training. "
                f"That was taken to be the target, {quoted(schema.target)}."
            )
            self.warnings.append(Notice(code="matched_by_position", message=message))

    def decode(self, texts: Sequence[pl.Series], lines: pl.Series, strict: bool) -> Decoded:
        """Decode rows given as every column of the table, and the line of each row."""

        def place(row: int) -> str:
            return self._table.profile.reading.place(lines[row])

        values = np.empty((len(lines), len(self._readers)), order="F")
        for j, reader in enumerate(self._readers):
            text = texts[self._positions[j]]
            values[:, j], refused = read_cells(text, reader)
            for cell, why in refused.items():
                error = unreadable_cell(reader.column, place(text.index_of(cell) or 0), cell, why)
                raise RowError(f"{error} {_advice(reader.column, why)}")
        cells_of = cache(lambda j: texts[self._positions[j]].to_list())
        return self._decoder.check(values, cells_of, strict, place=place)


def _reader(table: Table, index: int, column: Column) -> ColumnReader:
    """A few stray cells are missing, as in training. A column of them is refused."""
    were_numbers = table.has_typed_numbers(index) and table.profile.columns[index].kind == "numeric"
    if column.unparseable and table.profile.n_rows >= MIN_JUDGED_ROWS:
        strict = ColumnReader(column.model_copy(update={"unparseable": []}), were_numbers)
        [(_, counts)] = count_columns(table.cells, [index])
        refused = counts.text.is_in([*read_cells(counts.text, strict)[1]]).to_numpy()
        if counts.rows[refused].sum() > counts.n_cells / 2:
            return strict
    return ColumnReader(column, were_numbers)


def _advice(column: Column, why: Unreadable) -> str:
    if isinstance(why, OtherConvention):
        option = "date_order" if column.kind == "date" else "decimal"
        return f"Or read the file again with `{option}` set."
    advice = "If it marks a missing value, read the file again with it in `missing`."
    if column.kind == "date":
        advice += " For a spreadsheet's day numbers, set the column to date in `kinds`."
    return advice
