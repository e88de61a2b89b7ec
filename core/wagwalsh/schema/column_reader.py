"""One cell to one number. Training, requests and scored files all go through this."""

import math
import re

from wagwalsh.schema.categories import CategoryIndex, marker_key
from wagwalsh.schema.cells import NEVER_A_VALUE, NO_NUMBER, Unreadable, cell_text, clean
from wagwalsh.schema.columns import Column
from wagwalsh.schema.dates import read_date
from wagwalsh.schema.numerals import number_candidates, read_number
from wagwalsh.schema.units import without_unit

UNSEEN = -1.0
_FLAGS = {"false": 0.0, "true": 1.0}
_WORD = re.compile(r"[^\W\d_eE]|%")


def marker_values(markers: list[str]) -> list[float]:
    """The numbers among missing markers: `-999` also marks `-999.0`."""
    candidates = (number_candidates(clean(marker)) for marker in markers)
    values = (comma if math.isnan(point) else point for point, comma in candidates)
    return [value for value in values if not math.isnan(value)]


class ColumnReader:
    """Reads the cells of one column, whatever their type. NaN is missing, and -1 is unseen."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.index = CategoryIndex(column.categories)
        self.missing_numbers = marker_values(column.missing) if column.kind == "numeric" else []
        usual = NEVER_A_VALUE | {"na"} if column.kind == "categorical" else NO_NUMBER
        self._missing = usual.union(map(marker_key, column.missing)) if column.missing else usual
        self.infinity_is_missing = not self._missing.isdisjoint(("inf", "-inf"))
        self.is_flag = column.range == (0.0, 1.0)

    def read(self, cell: object) -> float:
        """The cell's value, or raise `Unreadable`."""
        text = clean(cell_text(cell))
        column = self.column
        if column.kind == "categorical":
            code = self.index.find(text)
            if code is not None:
                return code
            return math.nan if self._is_missing(text) else UNSEEN
        if self._is_missing(text):
            return math.nan
        if column.kind == "date":
            return read_date(text, column.date_order, column.serial_dates)
        if text.lower() in _FLAGS:
            if self.is_flag:
                return _FLAGS[text.lower()]
            raise Unreadable("is not a number")
        if column.unit:
            text = without_unit(text, column.unit)
            if _WORD.search(text):
                raise Unreadable(f"is not a number in {column.unit}")
        # Only text can follow the training file's style: a typed 1.234 is never 1234.
        value = read_number(
            text, column.number_style if isinstance(cell, str | bytes) else "1234.5"
        )
        return math.nan if value in self.missing_numbers else value

    def _is_missing(self, text: str) -> bool:
        return marker_key(text) in self._missing
