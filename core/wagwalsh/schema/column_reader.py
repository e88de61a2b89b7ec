"""Cells to values. Training, requests and scored files all use this one definition."""

import math
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.cells import Cells, Unreadable, cell_text, clean
from wagwalsh.schema.columns import Column
from wagwalsh.schema.dates import read_date
from wagwalsh.schema.numerals import read_number
from wagwalsh.schema.units import without_unit

UNSEEN = -1.0
_BOOLEANS = {"false": 0.0, "true": 1.0}
_SHORT_LIST = 100
_WORD = re.compile(r"[^\W\d_eE]|%")


class ColumnReader:
    """Reads one column's cells as numbers, days or category codes. NaN is missing."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.index = CategoryIndex(column.categories)
        self.missing = missing = column.missing_rule()
        self.is_boolean = column.range == (0.0, 1.0)
        self.keeps_numbers = column.kind == "numeric" and not (
            missing.numbers or missing.matches("inf") or missing.matches("-inf")
        )
        """Whether a cell that is an int or a float is its own value, and needs no parsing."""

    def read(self, cell: object) -> float:
        """The cell's value, or raise `Unreadable`."""
        text = clean(cell_text(cell))
        column = self.column
        if column.is_coded:
            # A category wins over a marker: training may have found `NA` to mean Namibia.
            code = self.index.find(text)
            if code is not None:
                return code
            return math.nan if self.missing.matches(text) else UNSEEN
        if self.missing.matches(text):
            return math.nan
        if column.kind == "date":
            return read_date(text, column.date_order, column.serial_dates)
        if text.lower() in _BOOLEANS:
            if self.is_boolean:
                return _BOOLEANS[text.lower()]
            raise Unreadable("is not a number")
        if column.unit:
            text = without_unit(text, column.unit)
            if _WORD.search(text):
                raise Unreadable(f"is not a number in {column.unit}")
        # Only text can follow the training file's style: a typed 1.234 is never 1234.
        value = read_number(
            text, column.number_style if isinstance(cell, str | bytes) else "1234.5"
        )
        return math.nan if value in self.missing.numbers else value

    def read_all(self, cells: Cells) -> Cells:
        """`read` for each cell, but faster. Infinite numbers pass, for the caller to refuse."""
        if isinstance(cells, np.ndarray):
            if self.keeps_numbers and cells.dtype.kind in "fiu":
                return cells
            cells = cells.tolist() if cells.dtype.kind in "iubO" else list(cells)
        if self.keeps_numbers and (numbers := as_numbers(cells, self.is_boolean)) is not None:
            return numbers
        if exact := self.index.exact:
            with suppress(KeyError):  # Most requests spell every category as training did.
                return list(map(exact.__getitem__, cells))
        # Parse each distinct cell once. `typed` keeps 1 and true apart.
        read = lru_cache(maxsize=None, typed=True)(self.read) if len(cells) > 1 else self.read
        if self.keeps_numbers:
            return [cell if type(cell) is float else read(cell) for cell in cells]
        return list(map(read, cells))


def as_numbers(cells: Sequence[Any], allow_booleans: bool = False) -> Doubles | None:
    """The cells as an array, if each is a number or None (which becomes NaN)."""
    # Three times as fast as np.array, and it does not take the text "007" for a number.
    pack = struct.Struct(f"{len(cells)}d").pack
    try:
        try:
            numbers = np.frombuffer(pack(*cells))
        except struct.error:
            numbers = np.frombuffer(pack(*[math.nan if cell is None else cell for cell in cells]))
    except (struct.error, OverflowError):
        return None
    if allow_booleans:
        return numbers
    # It does take true for 1. In a long list, only the zeros and ones are worth checking.
    if len(cells) > _SHORT_LIST:
        cells = [cells[i] for i in np.flatnonzero((numbers == 0) | (numbers == 1)).tolist()]
    return numbers if {bool, np.bool_}.isdisjoint(map(type, cells)) else None
