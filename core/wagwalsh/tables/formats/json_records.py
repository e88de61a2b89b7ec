"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from wagwalsh.errors import TableError
from wagwalsh.tables.cells import cell_text, listed, quoted
from wagwalsh.tables.grid import Cells, Grid, Row
from wagwalsh.tables.limits import check_bytes, check_columns
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.profile import Reading
from wagwalsh.tables.rows import grid_from_rows
from wagwalsh.tables.typed_numbers import NumberText, comma_columns, text_beside_commas

Records = Callable[[], Iterable[tuple[int, Any]]]
"""Gives each record with its line or position. It is called twice: for names, then for cells."""

_SPACE = re.compile(r"\s*")
_START = re.compile(r'\s*(?:(?:```\w*|//[^\n]*)\n\s*)*(?=\{\s*["}]|\[\s*[\[{\]])')
_END = re.compile(r"\s*(?:```\s*)?\Z")
_SHAPES = (
    "Give a list of objects, one object on each line, an object with `columns` and `data`, "
    "or an object with a list for each column."
)


def looks_like_json(head: str) -> bool:
    return _START.match(head) is not None


def read_json(text: str, reading: Reading, options: ReadOptions, limits: ReadLimits) -> Grid:
    start = found.end() if (found := _START.match(text)) else _skip(text, 0)
    try:
        if text.startswith("[", start) and not text.startswith("[", _skip(text, start + 1)):
            return _from_records(lambda: _array_items(text, start), reading, options, limits)
        document, end = _DECODER.raw_decode(text, start)
        if _END.match(text, end) and (records := _records_within(document)) is not None:
            return _from_records(lambda: enumerate(records, 1), reading, options, limits)
        reading.format = "jsonl"
        return _from_records(lambda: _line_items(text, start), reading, options, limits)
    except json.JSONDecodeError as error:
        raise TableError(
            f"The JSON is not valid at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except RecursionError:
        raise TableError(f"The JSON is nested too deeply to be a table. {_SHAPES}") from None
    except UnicodeEncodeError:
        raise TableError("The JSON has a \\u escape that is half of a character.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise TableError(f"A JSON object has the key {quoted(key)} twice. Rename or remove one.")
    return record


# Numbers stay as they were written, like those of a CSV file.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=NumberText, parse_int=str, parse_constant=str
)


def _skip(text: str, position: int) -> int:
    return found.end() if (found := _SPACE.match(text, position)) else position


def _array_items(text: str, start: int) -> Iterator[tuple[int, Any]]:
    """Parse an array one item at a time: all at once takes ten times the file's size."""
    position, number = _skip(text, start + 1), 0
    while not text.startswith("]", position):
        item, position = _DECODER.raw_decode(text, position)
        yield (number := number + 1), item
        position = _skip(text, position)
        if text.startswith(",", position):
            position = _skip(text, position + 1)
        elif not text.startswith("]", position):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
    if not _END.match(text, position + 1):
        raise json.JSONDecodeError("Extra data", text, _skip(text, position + 1))


def _line_items(text: str, position: int) -> Iterator[tuple[int, Any]]:
    line, counted_to = 1, 0
    while not _END.match(text, position):
        line += text.count("\n", counted_to, position)
        counted_to = position
        item, position = _DECODER.raw_decode(text, position)
        yield line, item
        position = _skip(text, position + text.startswith(",", position))


def _records_within(document: Any) -> list[Any] | None:
    """The rows of a whole document, or None if it is itself one row."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise TableError(f"The JSON is not a table. {_SHAPES}")
    names, data = document.get("columns"), document.get("data", document.get("rows"))
    if isinstance(names, list) and isinstance(data, list) and all(type(r) is list for r in data):
        keys = [_text(name) for name in names]
        for number, row in enumerate(data, 1):
            if len(row) != len(keys):
                raise TableError(f"Row {number} has {len(row)} values for {len(keys)} `columns`.")
        return [_object(list(zip(keys, row, strict=True))) for row in data]

    values = list(document.values())
    lists = [key for key, value in document.items() if _holds_objects(value)]
    if len(lists) > 1:
        raise TableError(f"The JSON holds several tables: {listed(lists)}. Keep one of them.")
    if lists:
        return list(document[lists[0]])
    if values and all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise TableError(f"The JSON's lists are not all of one length. {_SHAPES}")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        return _from_pandas_mapping(document)
    return None


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _from_pandas_mapping(document: dict[str, dict[str, Any]]) -> list[Any]:
    """pandas writes {column: {row: cell}} by default, and {row: {column: cell}} on request."""
    inner = list(dict.fromkeys(key for value in document.values() for key in value))
    outer_numbered, inner_numbered = (all(map(str.isdigit, keys)) for keys in (document, inner))
    if outer_numbered == inner_numbered:
        raise TableError(f"It is not clear which keys of the JSON name columns. {_SHAPES}")
    if outer_numbered:
        return list(document.values())
    return [{name: cells[row] for name, cells in document.items() if row in cells} for row in inner]


def _from_records(
    records: Records, reading: Reading, options: ReadOptions, limits: ReadLimits
) -> Grid:
    if isinstance(next(iter(records()), (0, None))[1], list):
        return grid_from_rows(_list_rows(records, reading), reading, options, limits)
    names: dict[str, Any] = {}
    with_commas: set[str] = set()
    for n_rows, (line, record) in enumerate(records(), 1):
        if not isinstance(record, dict):
            raise TableError(f"The JSON at {reading.place(line)} is not an object. {_SHAPES}")
        cells = _flat(record)
        names |= cells
        with_commas |= comma_columns([cells.items()])
        check_columns(len(names), limits)
        check_bytes(n_rows * len(names), limits, "With a cell for every key, the table")
    "".join(names).encode()
    flat = ((line, _flat(record)) for line, record in records())
    columns = [(name, name in with_commas) for name in names]
    rows = (
        (line, [_text(record.get(name), beside_commas) for name, beside_commas in columns])
        for line, record in flat
    )
    return Grid(list(names), Cells.from_rows(rows, len(names)), reading)


def _list_rows(records: Records, reading: Reading) -> Iterator[Row]:
    with_commas = comma_columns(enumerate(row) for _, row in records() if isinstance(row, list))
    for line, record in records():
        if not isinstance(record, list):
            raise TableError(f"The JSON at {reading.place(line)} is not a list like the first.")
        yield line, [_text(cell, j in with_commas) for j, cell in enumerate(record)]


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
    return _object(pairs)


def _text(value: Any, beside_commas: bool = False) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    text = text_beside_commas(value) if beside_commas else cell_text(value)
    if not text.isascii():
        text.encode()  # Refuses a lone surrogate.
    return str(text)
