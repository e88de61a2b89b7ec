"""Decodes a request's rows into the values that a model takes, and checks them."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import counted, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import LimitError, RowError
from wagwalsh.schema.cells import Cells, Unreadable
from wagwalsh.schema.column_reader import NEW_CHOICE, UNSEEN, ColumnReader, as_numbers
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.names import describe_absent, match_names, nested_names, unnested
from wagwalsh.schema.row_warnings import RowWarnings, first_alike, missing_warning, unusual_warning

# Up to these sizes, a Python loop over the cells beats NumPy's fixed cost for a call or a column.
_FEW_CELLS = 100
_FEW_ROWS = 25
_DAYS_AHEAD = 50 * 365.25

CellsOf = Callable[[int], Cells]
"""The cells of the schema's column at a position, as they were sent."""
_Found = tuple[int, int, float]
"""A cell's row, column and value."""


class TooManyWarningsError(LimitError):
    """The rows would get `count` warnings, which is more than the caller allows."""

    def __init__(self, message: str, *, count: int = 0) -> None:
        super().__init__(message)
        self.count = count


class Decoded(NamedTuple):
    """Values of shape (rows, columns and any derived inputs), and warnings by row number."""

    values: Doubles
    warnings: RowWarnings


def _unextended(values: Doubles, _: CellsOf) -> Doubles:
    return values


def request_row(row: int) -> str:
    return f"row {row} (counting from 0)"


class Decoder:
    """Matches columns by name and reads each cell on its own, so no row affects another.

    A missing value, an unseen category or a value far outside the training range gives a warning,
    or with `strict` a `RowError`. A missing column or an unreadable cell is always a `RowError`.
    More than `max_warnings` warnings are a `LimitError`. Without `warn`, none are made.
    `extend` appends the inputs that a model derives from the values and cells.
    """

    def __init__(
        self,
        schema: Schema,
        warn: bool = True,
        extend: Callable[[Doubles, CellsOf], Doubles] = _unextended,
    ) -> None:
        self.schema = schema
        self._warn, self._extend = warn, extend
        self._names = schema.names
        self._pick = _picker(self._names)
        self._nested = nested_names(self._names)
        self._readers = [ColumnReader(column) for column in schema.columns]
        self._ranges = [_usual_range(column) for column in schema.columns]
        self._low, self._high = np.array(self._ranges).T
        self._missing_warnings = [missing_warning(column) for column in schema.columns]
        self._with_all_choices = [j for j, c in enumerate(schema.columns) if c.has_all_choices]
        self._keeps_numbers = all(reader.keeps_numbers for reader in self._readers)
        self._all_boolean = all(reader.is_boolean for reader in self._readers)
        # For each column, the range of numbers and the texts that need no parsing and no warning.
        self._usual = [
            (*(_usual_range(r.column) if r.keeps_numbers else (math.inf, -math.inf)), r.index.exact)
            for r in self._readers
        ]

    def from_rows(
        self,
        rows: Sequence[Mapping[str, Any]],
        strict: bool = False,
        max_warnings: int | None = None,
    ) -> Decoded:
        """Decode rows that map column names to cells."""
        records = []
        exact = pick = self._pick
        if type(rows) is list and len(rows) > _FEW_ROWS and type(rows[0]) is dict:
            # Parsed rows share their keys, and a dict finds the very same object twice as fast.
            own = {key: key for key in rows[0]}
            exact = _picker([own.get(name, name) for name in self._names])
        for number, row in enumerate(rows):
            if type(row) is not dict and not isinstance(row, Mapping):
                raise RowError(
                    f"Expected an object of column names and values as {request_row(number)}, "
                    f"but got {quoted(row)}."
                )
            try:
                records.append(exact(row))
            except KeyError:
                flat = unnested(row, self._nested) if self._nested else row
                try:  # Try the names that matched the previous row.
                    records.append(pick(flat))
                except KeyError:
                    pick = _picker(self._match(flat, request_row(number).capitalize()))
                    records.append(pick(flat))
        return self._from_records(records, strict, max_warnings)

    def from_matrix(
        self,
        names: Sequence[str],
        data: Cells,
        strict: bool = False,
        max_warnings: int | None = None,
    ) -> Decoded:
        """Decode a list of lists, or a 2-D array, whose columns have these names."""
        order = None if list(names) == self._names else self._positions(names)
        if isinstance(data, np.ndarray):
            if data.ndim != 2 or data.shape[1] != len(names):
                raise RowError(
                    f"The data has shape {list(data.shape)}, but {counted(len(names), 'column')} "
                    f"need shape [rows, {len(names)}]."
                )
            matrix = data if order is None else data[:, order]
            if matrix.dtype.kind in "fiu" and self._keeps_numbers:
                values = matrix.astype(np.float64, order="C")
                return self.check(values, matrix.T.__getitem__, strict, max_warnings)
            return self._from_columns(list(matrix.T), strict, max_warnings)
        if not set(map(type, data)) <= {list, tuple} or not set(map(len, data)) <= {len(names)}:
            for number, row in enumerate(data):
                if not isinstance(row, list | tuple | np.ndarray) or len(row) != len(names):
                    raise RowError(
                        f"Expected a list of {counted(len(names), 'value')}, one for each column, "
                        f"as {request_row(number)}, but got {quoted(row)}."
                    )
        return self._from_records(
            data if order is None else [*map(_picker(order), data)], strict, max_warnings
        )

    def from_columns(
        self, columns: Mapping[str, Cells], strict: bool = False, max_warnings: int | None = None
    ) -> Decoded:
        """Decode one sequence or 1-D array for each column."""
        picked = [columns[name] for name in self._match(columns, "The input")]
        for name, cells in zip(self._names, picked, strict=True):
            if np.ndim(cells) != 1 if isinstance(cells, np.ndarray) else not _is_list(cells):
                raise RowError(f"Column {quoted(name)} must be a flat list of values.")
            if len(cells) != len(picked[0]):
                raise RowError(
                    f"Column {quoted(name)} has {counted(len(cells), 'value')}, but column "
                    f"{quoted(self._names[0])} has {len(picked[0]):,}."
                )
        if len(picked[0]) <= _FEW_ROWS and all(type(cells) is list for cells in picked):
            return self._from_records([*zip(*picked, strict=True)], strict, max_warnings)
        return self._from_columns(picked, strict, max_warnings)

    def check(
        self,
        values: Doubles,
        cells_of: CellsOf,
        strict: bool = False,
        max_warnings: int | None = None,
        place: Callable[[int], str] = request_row,
    ) -> Decoded:
        """Warn of missing, unseen and outlying values."""
        usual = (values >= self._low) & (values <= self._high)
        if usual.all():
            return Decoded(self._extend(values, cells_of), RowWarnings.of({}, len(values)))
        if strict:
            usual[usual.all(axis=1).argmin() + 1 :] = True  # Only the first bad row matters.
        elif not self._warn:
            usual = ~np.isinf(values)
        elif (
            max_warnings is not None
            and (n := usual.size - int(np.count_nonzero(usual))) > max_warnings
        ):
            name = self._names[int(usual.sum(axis=0).argmin())]
            raise TooManyWarningsError(
                f"The rows have {n:,} missing, unseen or far-off values, most of them in column "
                f"{quoted(name)}, and a reply holds at most {max_warnings:,} warnings. Check the "
                "order of the columns, or send fewer rows.",
                count=n,
            )
        columns = np.flatnonzero(~usual.all(axis=0))
        unusual = ~usual[:, columns]
        firsts = first_alike(unusual, unusual & np.isnan(values[:, columns]))
        cells = _cells_at(values, unusual & (firsts == np.arange(len(values)))[:, None], columns)
        warnings = RowWarnings.of(self._warnings(cells, cells_of, strict, place), len(values))
        return Decoded(self._inputs(values, cells_of), warnings.take(firsts))

    def _inputs(self, values: Doubles, cells_of: CellsOf) -> Doubles:
        for j in self._with_all_choices:  # To a model, a new choice is as any rare one.
            values[values[:, j] == NEW_CHOICE, j] = UNSEEN
        return self._extend(values, cells_of)

    def _warnings(
        self,
        unusual: Iterable[_Found],
        cells_of: CellsOf,
        strict: bool,
        place: Callable[[int], str] = request_row,
    ) -> dict[int, list[Notice]]:
        warnings: dict[int, list[Notice]] = {}
        for row, j, value in unusual:
            column = self.schema.columns[j]
            if math.isinf(value):
                raise unreadable_cell(column, place(row), value, "is not a finite number")
            if math.isnan(value):
                warning = self._missing_warnings[j]
            elif value == NEW_CHOICE and column.has_all_choices:
                warning = unusual_warning(
                    column, value, self._readers[j].new_choice(cells_of(j)[row])
                )
            else:
                warning = unusual_warning(column, value, cells_of(j)[row])
            if strict:
                raise RowError(
                    f"`strict` refuses {place(row)}. {warning.message}", fields=["strict"]
                )
            warnings.setdefault(row, []).append(warning)
        return warnings

    def _match(self, sent: Iterable[str], subject: str) -> list[str]:
        matched = match_names(self._names, sent)
        if len(matched) < len(self._names):
            raise RowError(
                f"{subject} lacks {describe_absent(self._names, sent)}. "
                "Send every column of the model, with null where a value is unknown."
            )
        return [matched[name] for name in self._names]

    def _positions(self, names: Sequence[str]) -> list[int]:
        if not all(isinstance(name, str) for name in names):
            raise RowError("Column names must be text.")
        counts = Counter(names)
        matched = self._match(counts, "The input")
        if twice := [name for name in matched if counts[name] > 1]:
            raise RowError(f"The column {quoted(twice[0])} was sent more than once.")
        position = {name: index for index, name in enumerate(names)}
        return [position[name] for name in matched]

    def _from_records(self, records: Cells, strict: bool, max_warnings: int | None) -> Decoded:
        """Decode rows whose cells are in the schema's order."""
        width = len(self._names)
        if self._keeps_numbers and len(records) * width > _FEW_CELLS:
            numbers = as_numbers(_flattened(records), self._all_boolean)
            if numbers is not None:
                values = numbers.reshape(-1, width).copy()
                return self.check(values, values.T.__getitem__, strict, max_warnings)
        if len(records) <= _FEW_ROWS:
            return self._from_few_records(records, strict, max_warnings)
        cells = _flattened(records)
        return self._from_columns([cells[j::width] for j in range(width)], strict, max_warnings)

    def _from_few_records(self, records: Cells, strict: bool, max_warnings: int | None) -> Decoded:
        """The hot path of one-row requests, where usual cells need no call at all."""
        flat: list[float] = []
        unusual: list[_Found] = []
        for record in records:
            for cell, (low, high, codes) in zip(record, self._usual, strict=True):
                kind = type(cell)
                if (kind is float or kind is int) and low <= cell <= high:
                    flat.append(cell)
                elif kind is str and cell in codes:
                    flat.append(codes[cell])
                else:
                    row, j = divmod(len(flat), len(record))
                    flat.append(value := math.nan if cell is None else self._read(row, j, cell))
                    if not self._ranges[j][0] <= value <= self._ranges[j][1]:
                        unusual.append((row, j, value))
        values = np.array(flat, dtype=np.float64).reshape(-1, len(self._names))

        def cells_of(j: int) -> Cells:
            return [record[j] for record in records]

        if not self._warn or (max_warnings is not None and len(unusual) > max_warnings):
            return self.check(values, cells_of, strict, max_warnings)
        warnings = RowWarnings.of(self._warnings(unusual, cells_of, strict), len(records))
        return Decoded(self._inputs(values, cells_of), warnings)

    def _from_columns(
        self, columns: Sequence[Cells], strict: bool, max_warnings: int | None
    ) -> Decoded:
        values = np.empty((len(columns[0]), len(columns)), order="F")
        for j, cells in enumerate(columns):
            try:
                values[:, j] = self._readers[j].read_all(cells)
            except (Unreadable, TypeError):  # A bad or unhashable cell. Find its row.
                values[:, j] = [self._read(row, j, cell) for row, cell in enumerate(cells)]
        return self.check(values, columns.__getitem__, strict, max_warnings)

    def _read(self, row: int, j: int, cell: object) -> float:
        try:
            return self._readers[j].read(cell)
        except Unreadable as why:
            raise unreadable_cell(self.schema.columns[j], request_row(row), cell, why) from None


def unreadable_cell(column: Column, place: str, cell: object, why: object) -> RowError:
    message = f"Column {quoted(column.name)}, {place}: {quoted(cell)} {why}."
    return RowError(message, fields=[f"rows.{column.name}"])


def _cells_at(values: Doubles, chosen: Mask, columns: Indices) -> Iterable[_Found]:
    """Row by row. `chosen` is a mask over some `columns` of the values."""
    rows, places = np.nonzero(chosen)
    found = rows, columns[places]
    return zip(found[0].tolist(), found[1].tolist(), values[found].tolist(), strict=True)


def _flattened(records: Cells) -> list[Any]:
    cells: list[Any] = []
    for record in records:
        cells.extend(record)
    return cells


def _is_list(cells: object) -> bool:
    return isinstance(cells, Sequence) and not isinstance(cells, str | bytes)


def _picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else partial(_pick_one, keys[0])


def _pick_one(key: Any, row: Any) -> Sequence[Any]:
    return (row[key],)


def _usual_range(column: Column) -> tuple[float, float]:
    """The values that get no warning: the training range, extended by its width on each side."""
    largest = sys.float_info.max
    if column.is_coded:
        return UNSEEN + (column.kind == "categorical"), largest
    if column.range is None:
        return -largest, largest
    low, high = column.range
    margin = high - low or max(abs(high), 1.0)
    # Rows to predict come after the rows that were trained on, so a later date is no surprise.
    ahead = max(margin, _DAYS_AHEAD) if column.kind == "date" else margin
    return max(low - margin, -largest), min(high + ahead, largest)
