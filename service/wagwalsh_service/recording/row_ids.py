"""A row's id, in one spelling however it was sent or saved."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from wagwalsh.schema.categories import marker_key
from wagwalsh.schema.cells import cell_text
from wagwalsh.schema.names import match_names, nested_names, unnested

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def id_text(cell: object) -> str:
    """`7`, `"7"`, `7.0` and `" 7 "` are one id, and `"007"` is another. Empty means none."""
    if type(cell) is int or (type(cell) is str and cell.isascii() and cell.isalnum()):
        return str(cell)
    if isinstance(cell, list | dict):
        return ""
    text = marker_key(cell_text(cell), keep_case=True)
    return text.lower() if _UUID.fullmatch(text) else text


def row_id(row: Mapping[str, Any], column: str) -> str:
    """The column is found as a model's are: whatever its case, and within nested objects."""
    if column in row:
        return id_text(row[column])
    if "." in column:
        row = unnested(row, nested_names([column]))
    name = sent_name(column, tuple(row))
    return "" if name is None else id_text(row[name])


def count_without_id(column: str, rows: Sequence[Any], names: Sequence[str] | None) -> int:
    """The rows are objects, or else lists of cells under these `names`."""
    if names is None:
        return [row_id(row, column) for row in rows].count("")
    if (name := sent_name(column, tuple(names))) is None:
        return len(rows)
    position = names.index(name)
    return [id_text(row[position]) for row in rows].count("")


@lru_cache(maxsize=8)
def sent_name(column: str, names: tuple[str, ...]) -> str | None:
    return match_names([column], names).get(column)
