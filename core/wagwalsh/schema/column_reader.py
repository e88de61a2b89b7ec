"""Cells to values. Training, requests and scored files all use this one definition."""

import math
import re
import struct
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from itertools import repeat
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.cells import (
    LISTS,
    NOT_SINGLE,
    Cells,
    CodedCells,
    OtherUnit,
    Unreadable,
    cell_text,
    clean,
)
from wagwalsh.schema.choices import Combinations, find_choices
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import SEPARATORS, split_choices, split_numbers, without_bound
from wagwalsh.schema.dates import iso_days, plain_iso_days, read_date, typed_days
from wagwalsh.schema.numerals import CURRENCIES, NumberStyle, read_number
from wagwalsh.schema.times import DURATION, read_time
from wagwalsh.schema.units import is_sign, split_unit, unit_key

UNSEEN = -1.0
NEW_CHOICE = -2.0
"""As UNSEEN, but with a warning: a choice that is none of those in training."""
_BOOLEANS = {"false": 0.0, "true": 1.0}
_SHORT_LIST = 100
_MORE_THAN_DIGITS = re.compile(r"[^-+0-9.,eE]")
# What is left where a cell has no one unit, as in `$5 kg` or `$5€`.
_WORD = re.compile(rf"[^\W\d_eE]|[{CURRENCIES}]")


class ColumnReader:
    """Reads one column's cells as numbers, seconds, days or category codes. NaN is missing.

    `were_numbers` says that cells which are text now were typed numbers in their file.
    """

    def __init__(self, column: Column, were_numbers: bool = False) -> None:
        self.column, self._were_numbers = column, were_numbers
        self.index = CategoryIndex(column.categories, column.synonyms)
        self.missing = missing = column.missing_rule()
        self.is_boolean = column.range == (0.0, 1.0)
        self.largest_plain = math.inf
        """Among percentages a plain number is a share, so one far too large has lost its sign."""
        if column.unit == "%" and column.range:
            self.largest_plain = max(1.0, 2 * max(map(abs, column.range)))
        has_markers = missing.numbers or missing.matches("inf") or missing.matches("-inf")
        self.keeps_numbers = column.takes_numbers and not has_markers and column.unit != "%"
        """Whether a cell that is an int or a float is its own value, and needs no parsing."""
        self._takes_any_date = column.takes_any_date
        self._separator = column.separator or ","
        # Longer text is neither a category nor a marker, which saves normalising a whole message.
        self._longest = 20 + 2 * max(map(len, [*column.categories, *column.missing]), default=0)

    @cached_property
    def known(self) -> dict[str | None, float]:
        """The values of the cells that need no parsing."""
        return {None: math.nan, **{text: float(code) for text, code in self.index.exact.items()}}

    def read(self, cell: object) -> float:
        """As `parse`, but a cell with a fault that training met too is missing."""
        try:
            return self.parse(cell)
        except Unreadable as why:
            if why.fault in self.column.unparseable and not isinstance(cell, (dict, *LISTS)):
                return math.nan
            raise

    def parse(self, cell: object) -> float:
        """The cell's value, or raise `Unreadable`."""
        if self._takes_any_date and type(cell) is str and (days := iso_days(cell)) is not None:
            return days
        column = self.column
        text = clean(cell_text(cell))
        if isinstance(cell, LISTS) and not column.holds_lists and text not in self.index.exact:
            raise Unreadable(NOT_SINGLE)
        is_text = isinstance(cell, str | bytes)
        if column.is_coded:
            return self._code(text, self._were_numbers or not is_text)
        if self.missing.matches(text):
            return math.nan
        if column.kind == "date":
            return read_date(
                text,
                column.date_order,
                column.serial_dates,
                column.first_year,
                column.mixed_conventions,
            )
        if column.form == "time" or (column.any_unit and " days " in text and not column.unit):
            seconds = read_time(text, column.unit if column.form else DURATION)
            if not math.isnan(seconds):
                return seconds
            if not column.takes_numbers:
                raise Unreadable("is not a time of day; write it like 13:45:20")
            if ":" in text:
                raise Unreadable(self._why_not(None))
        # Only text can follow the training file's style: a typed 1.234 is never 1234.
        return self._number(text, column.number_style if is_text else "1234.5")

    def _code(self, text: str, is_number: bool) -> float:
        form = self.column.form
        if form == "choices" and text not in self.index.exact:
            found = self._combination(text) if text else UNSEEN
            return math.nan if found < 0 and self.missing.matches(text) else found
        if len(text) <= self._longest or self.column.kind == "categorical":
            # A category wins over a marker: training may have found `NA` to mean Namibia.
            if (code := self.index.find(text, is_number)) is not None:
                return code
            if self.missing.matches(text):
                return math.nan
        if form == "numbers":
            split_numbers(text, self._separator)
        return UNSEEN

    def _combination(self, text: str) -> float:
        find = partial(find_choices, self._combinations.choices, text)
        chosen = find(self._separator)
        if chosen == (None,) and not self.column.mixed_conventions:
            for other in SEPARATORS:
                if other in text and None not in find(other):
                    raise Unreadable(f"must have {self._separator!r} between its choices")
        if None in chosen:
            return NEW_CHOICE if self.column.has_all_choices else UNSEEN
        code = self._combinations.find(chosen)
        return UNSEEN if code is None else code

    def new_choice(self, cell: object) -> str:
        """The first choice that made a cell NEW_CHOICE."""
        text = clean(cell_text(cell))
        chosen = find_choices(self._combinations.choices, text, self._separator)
        return split_choices(text, self._separator)[chosen.index(None)]

    @cached_property
    def _combinations(self) -> Combinations:
        return Combinations(self.column)

    def _number(self, text: str, style: NumberStyle) -> float:
        column = self.column
        if text.lower() in _BOOLEANS:
            if self.is_boolean:
                return _BOOLEANS[text.lower()]
            raise Unreadable("is not a number")
        if column.form == "bounded":
            text = without_bound(text)
        if _MORE_THAN_DIGITS.search(text):
            text, unit = split_unit(text)
            if not self._accepts(unit) or _WORD.search(text):
                raise (OtherUnit if unit else Unreadable)(self._why_not(unit))
        value = read_number(text, style, column.mixed_conventions)
        if value in self.missing.numbers:
            return math.nan
        if abs(value) > self.largest_plain and "%" not in text:
            raise OtherUnit(f"lacks the % of training; send {value:g}% or {value / 100:g}")
        return value

    def _accepts(self, unit: str | None) -> bool:
        own = self.column.unit
        if unit is None:
            return True
        return unit_key(unit) == unit_key(own) if own else self.column.any_unit and is_sign(unit)

    def _why_not(self, unit: str | None) -> str:
        if self.column.form == "time":
            return "is not a duration; write it like 27:03:00, or as a number of seconds"
        if self.column.unit:
            return f"is not a number in {self.column.unit}"
        if unit:
            return f"is not a plain number: it is in {unit}, and training had no unit"
        return "is not a finite number"

    def read_all(self, cells: Cells) -> Cells:
        """`read` for each cell, but faster. Infinite numbers pass, for the caller to refuse."""
        if isinstance(cells, CodedCells):
            return np.asarray(self.read_all(cells.distinct)).take(cells.codes)
        if isinstance(cells, np.ndarray):
            if cells.dtype.kind in ("fiub" if self.is_boolean else "fiu") and self.keeps_numbers:
                return cells
            is_dates = cells.dtype.kind == "M" and self._takes_any_date
            if is_dates and (days := typed_days(cells)) is not None:
                return days
            if cells.dtype.kind in "fiub" and len(cells) > _SHORT_LIST:
                distinct, codes = np.unique(cells, return_inverse=True)
                return self.read_all(CodedCells(list(distinct), codes))
            cells = cells.tolist() if cells.dtype.kind in "iubO" else list(cells)
        if self.keeps_numbers and (numbers := as_numbers(cells, self.is_boolean)) is not None:
            return numbers
        if self._takes_any_date and (days := plain_iso_days(cells)) is not None:
            return days
        if self.keeps_numbers:
            read = self._cached_read()
            return [cell if type(cell) is float else read(cell) for cell in cells]
        # Most requests spell every category as training did. Infinity marks the cells that do not.
        values = np.fromiter(map(self.known.get, cells, repeat(math.inf)), np.float64, len(cells))
        if others := np.flatnonzero(values == math.inf).tolist():
            read = self._cached_read()
            values[others] = [read(cells[row]) for row in others]
        return values

    def _cached_read(self) -> Callable[[Any], float]:
        """Parses each distinct cell once. `typed` keeps 1 and true apart."""
        cached = lru_cache(maxsize=None, typed=True)(self.read)
        # The decimals 1.1 and 1.10 are equal, but may be two codes.
        return lambda cell: self.read(cell) if type(cell) is Decimal else cached(cell)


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
    # It does take true for 1. Where zeros and ones are few, only those are worth checking.
    if len(cells) > _SHORT_LIST:
        [suspects] = ((numbers == 0) | (numbers == 1)).nonzero()
        if 2 * len(suspects) < len(cells):
            cells = [cells[i] for i in suspects.tolist()]
    return numbers if {bool, np.bool_}.isdisjoint(map(type, cells)) else None
