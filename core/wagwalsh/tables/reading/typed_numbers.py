"""Keeps a number that was stored as one from being read by the convention of the text beside it.

Cells are held as text, and among decimal commas `1.234` is a thousand. `1.2340` never is.
"""

import math
import re
from collections.abc import Iterable
from typing import TypeVar

from wagwalsh.schema.cells import cell_text, clean
from wagwalsh.schema.numerals import number_candidates

_LIKE_THOUSANDS = re.compile(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")
_Key = TypeVar("_Key", int, str)


class NumberText(str):
    """A number of a JSON file, as it was written."""

    __slots__ = ()


def is_comma_number(cell: object) -> bool:
    """Whether a cell is text such as `1,5` or `1,234`."""
    if not isinstance(cell, str) or "," not in cell:
        return False
    return not all(map(math.isnan, number_candidates(clean(cell))))


def comma_columns(rows: Iterable[Iterable[tuple[_Key, object]]]) -> set[_Key]:
    """The columns that have such text, of rows given as pairs of column and cell."""
    found: set[_Key] = set()
    for row in rows:
        for key, cell in row:
            if type(cell) is str and "," in cell and key not in found and is_comma_number(cell):
                found.add(key)
    return found


def text_beside_commas(cell: object) -> str:
    """The cell's text, with one more zero if it is a typed number that could pass for thousands."""
    text = cell_text(cell)
    is_text = isinstance(cell, str | bytes) and not isinstance(cell, NumberText)
    return text + "0" if not is_text and _LIKE_THOUSANDS.match(text) else text
