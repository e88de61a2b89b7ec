"""Batches of a table's text to a model's values.

Each column's kind comes from the model. Its decimal mark and date order come from the table.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import RowError
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.dates import DateOrder
from wagwalsh.schema.decoder import Decoded, Decoder, unreadable_cell
from wagwalsh.schema.names import are_positional
from wagwalsh.schema.numerals import NumberStyle, decimal_mark
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import read_cells


class BatchDecoder:
    """`positions` gives the place in the table of each column of the decoder's schema."""

    def __init__(self, decoder: Decoder, table: Table, positions: Mapping[str, int]) -> None:
        self._decoder, self._table = decoder, table
        schema, found = decoder.schema, table.profile.columns
        self._positions = [positions[name] for name in schema.names]
        self._readers = [
            ColumnReader(self._as_written(column, found[j]))
            for column, j in zip(schema.columns, self._positions, strict=True)
        ]
        self.warnings: list[Notice] = []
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

        values = np.empty((len(lines), len(self._readers)))
        for j, reader in enumerate(self._readers):
            text = texts[self._positions[j]]
            values[:, j], refused = read_cells(text, reader)
            for cell, why in refused.items():
                error = unreadable_cell(reader.column, place(text.index_of(cell) or 0), cell, why)
                raise RowError(f"{error} {_advice(reader.column)}")
        cells_of = cache(lambda j: texts[self._positions[j]].to_list())
        return self._decoder.check(values, cells_of, strict, place=place)

    def _as_written(self, column: Column, found: ColumnProfile) -> Column:
        update: dict[str, object] = {
            "missing": column.missing + (self._table.options.missing or [])
        }
        if column.kind == "numeric":
            update["number_style"] = self._number_style(column, found)
        elif column.kind == "date":
            update["date_order"] = self._date_order(column, found)
            update["serial_dates"] = column.serial_dates or found.serial_dates
        return column.model_copy(update=update)

    def _number_style(self, column: Column, found: ColumnProfile) -> NumberStyle:
        if found.number_style is None:
            if self._table.profile.reading.format != "delimited":
                return "1234.5"  # Its numbers may be typed, and then follow no convention.
            # The column has no style of its own here, so go by the table's other columns.
            styles = {c.number_style for c in self._table.profile.columns if c.number_style}
            differs = set(map(decimal_mark, styles)) - {decimal_mark(column.number_style)}
            return min(styles, key=len) if differs else column.number_style
        contradicted = ("1.234,5",) if found.number_style == "1234.5" else ("1.234,5", "1234,5")
        if found.style_assumed and column.number_style in contradicted:
            raise RowError(
                f"Column {quoted(found.name)} had decimal commas in training, and its numbers here "
                "can be read either way. Read the file again with `decimal` set to `.` or `,`."
            )
        return found.number_style

    def _date_order(self, column: Column, found: ColumnProfile) -> DateOrder | None:
        if given := self._table.options.date_order:
            return given
        if column.date_order == "year_first":
            return column.date_order
        orders = {c.date_order for c in self._table.profile.columns if c.date_order}
        return found.date_order or (orders.pop() if len(orders) == 1 else column.date_order)


def _advice(column: Column) -> str:
    advice = "If it marks a missing value, read the file again with it in `missing`."
    if column.kind == "date":
        advice += " For a spreadsheet's day numbers, set the column to date in `kinds`."
    return advice
