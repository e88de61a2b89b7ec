"""The rows or columns that a JSON file holds, as cells of text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from wagwalsh.errors import TableError
from wagwalsh.schema.cells import cell_text
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.reading.formats.json_cursor import unique_keys
from wagwalsh.tables.reading.grid import CellStore, Grid, Row
from wagwalsh.tables.reading.row_filter import grid_from_rows
from wagwalsh.tables.reading.typed_numbers import (
    NumberText,
    is_text_number,
    text_number_columns,
    unambiguous_text,
)

Records = Callable[[], Iterable[tuple[int, Any]]]
"""Gives each record with its line or position. It is called again for each pass over them."""

SHAPES = (
    "Give a list of objects, one object on each line, an object with `columns` and `data`, "
    "or an object with a list for each column."
)


def grid_from_records(
    records: Records, reading: Reading, options: ReadOptions, limits: ReadLimits
) -> Grid:
    if isinstance(next(iter(records()), (0, None))[1], list):
        places = text_number_columns(enumerate(r) for _, r in records() if isinstance(r, list))
        grid = grid_from_rows(_list_rows(records, places, reading), reading, options, limits)
        grid.text_numbers = places
        return grid
    names: dict[str, Any] = {}
    as_text: set[str] = set()
    for n_rows, (line, record) in enumerate(records(), 1):
        if not isinstance(record, dict):
            raise TableError(f"The JSON at {reading.place(line)} is not an object. {SHAPES}")
        cells = _flat(record)
        names |= cells
        as_text |= text_number_columns([(p for p in cells.items() if p[0] not in as_text)])
        _check_size(n_rows, len(names), limits)
    "".join(names).encode()  # Refuses a lone surrogate.
    flat = ((line, _flat(record)) for line, record in records())
    columns = [(name, name in as_text) for name in names]
    rows = (
        (line, [_text(record.get(name), beside_text) for name, beside_text in columns])
        for line, record in flat
    )
    places = {j for j, name in enumerate(names) if name in as_text}
    return Grid(list(names), CellStore.from_rows(rows, len(names)), reading, text_numbers=places)


def grid_from_columns(
    columns: Iterable[tuple[str, list[Any]]],
    shape: tuple[int, int],
    reading: Reading,
    limits: ReadLimits,
) -> Grid:
    """`shape` is the number of rows and of columns, before nested objects are flattened."""
    names: list[str] = []
    as_text: set[int] = set()

    def texts() -> Iterator[pl.Series]:
        for key, nested in columns:
            for name, cells in _flat_columns(key, nested):
                names.append(name)
                _check_size(len(cells), len(names), limits)
                if beside_text := any(map(is_text_number, cells)):
                    as_text.add(len(names) - 1)
                yield pl.Series([_text(cell, beside_text) for cell in cells], dtype=pl.String)

    _check_size(*shape, limits)
    cells = CellStore.from_columns(texts(), *shape)
    "".join(names).encode()  # Refuses a lone surrogate.
    return Grid(names, cells, reading, text_numbers=as_text)


def _check_size(n_rows: int, width: int, limits: ReadLimits) -> None:
    limits.check_columns(width)
    limits.check_bytes(n_rows * width, "With a cell for every key, the table")


def _list_rows(records: Records, as_text: set[int], reading: Reading) -> Iterator[Row]:
    for line, record in records():
        if not isinstance(record, list):
            raise TableError(f"The JSON at {reading.place(line)} is not a list like the first.")
        yield line, [_text(cell, j in as_text) for j, cell in enumerate(record)]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Give the keys of nested objects names such as `address.city`."""
    if dict not in set(map(type, record.values())):
        return record
    pairs = []
    for key, value in record.items():
        if isinstance(value, dict):
            pairs += [(f"{key}.{inner}", cell) for inner, cell in _flat(value).items()]
        else:
            pairs.append((key, value))
    return unique_keys(pairs)


def _flat_columns(key: str, cells: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    if dict not in set(map(type, cells)):
        yield key, cells
        return
    records = [_flat({key: cell}) for cell in cells]
    for name in dict.fromkeys(name for record in records for name in record):
        yield name, [record.get(name) for record in records]


def _text(value: Any, beside_text: bool = False) -> str:
    if isinstance(value, str) and value.isascii() and not beside_text:
        return value
    if isinstance(value, list | dict):
        value = _json(value)
    text = unambiguous_text(value) if beside_text else cell_text(value)
    if not text.isascii():
        text.encode()  # Refuses a lone surrogate.
    return str(text)


def _json(value: Any) -> str:
    """`json.dumps`, which would put quotes around numbers that are kept as they were written."""
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(key)}: {_json(cell)}" for key, cell in value.items()) + "}"
    is_number = isinstance(value, NumberText) or re.fullmatch(r"0|-?[1-9][0-9]*", str(value))
    return str(value) if is_number else json.dumps(value, ensure_ascii=False)
