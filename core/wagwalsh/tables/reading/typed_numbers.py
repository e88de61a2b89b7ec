"""Tells typed numbers (in xlsx, JSON or a frame) from text such as `1,5` or `850.000`.

Cells are stored as text, so a grid records which columns had such text. In those, `1.234` could be
read as 1234, so a typed 1.234 is stored as `1.2340`, which has only one meaning.
"""

import math
import re
from collections.abc import Iterable
from typing import TypeVar

from wagwalsh.schema.cells import cell_text, clean
from wagwalsh.schema.compound import without_bound
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.schema.units import split_unit

_LIKE_THOUSANDS = re.compile(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")
_MARKED = re.compile(r"^\D{0,8}[\d\s'\u2019]*[.,]\d")
_Key = TypeVar("_Key", int, str)


class NumberText(str):
    """A number of a JSON file, as it was written."""

    __slots__ = ()


def is_text_number(cell: object) -> bool:
    """Whether a cell is text whose point or comma may mark decimals or thousands."""
    if not isinstance(cell, str) or not ("." in cell or "," in cell):
        return False
    if isinstance(cell, NumberText) or not _MARKED.match(cell):
        return False
    bare, _ = split_unit(without_bound(clean(cell)))
    return not all(map(math.isnan, number_candidates(bare)))


def text_number_columns(rows: Iterable[Iterable[tuple[_Key, object]]]) -> set[_Key]:
    """The columns that have an `is_text_number` cell. Each row is (column, cell) pairs."""
    found: set[_Key] = set()
    for row in rows:
        for key, cell in row:
            is_marked = type(cell) is str and ("." in cell or "," in cell)
            if is_marked and key not in found and is_text_number(cell):
                found.add(key)
    return found


def unambiguous_text(cell: object) -> str:
    """The cell's text, with one more zero if it is a typed number that could pass for thousands."""
    text = cell_text(cell)
    is_text = isinstance(cell, str | bytes) and not isinstance(cell, NumberText)
    return text + "0" if not is_text and _LIKE_THOUSANDS.match(text) else text
