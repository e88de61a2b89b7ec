"""Protects typed numbers (in xlsx, JSON or a frame) that share a column with text such as `1,5`.

Cells are stored as text, and among decimal commas `1.234` would be read as 1234. So a typed 1.234
is stored as `1.2340`, which has only one meaning.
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
    """The columns that have an `is_comma_number` cell. Each row is (column, cell) pairs."""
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
