"""JSON and JSON Lines: where in the text the table is, and whether it runs by row or by column."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from wagwalsh.common.messages import listed
from wagwalsh.errors import TableError
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.reading.formats.json_cursor import JsonCursor, unique_keys
from wagwalsh.tables.reading.formats.json_records import (
    SHAPES,
    Records,
    grid_from_columns,
    grid_from_records,
)
from wagwalsh.tables.reading.grid import Grid

Start = Callable[[], JsonCursor]
"""Gives a new cursor, at the start of the JSON."""

_LIST_ON_EACH_LINE = r'\[\s*["0-9-][^\n\[\]]*\],?[ \t]*\n\s*\['
_START = re.compile(
    rf'\s*(?:(?:```\w*|//[^\n]*)\n\s*)*(?=\{{\s*["}}]|\[\s*[\[{{\]]|(?P<lines>{_LIST_ON_EACH_LINE}))'
)


def looks_like_json(head: str) -> bool:
    return _START.match(head) is not None


def read_json(
    blocks: Callable[[], Iterator[str]], reading: Reading, options: ReadOptions, limits: ReadLimits
) -> Grid:
    """Read the text that each call of `blocks` gives anew, holding one row or column at a time."""
    found = _START.match(next(blocks()))

    def start() -> JsonCursor:
        return JsonCursor(blocks(), found.end() if found else 0)

    try:
        if start().peek() == "{":
            if grid := _read_object(start, reading, options, limits):
                return grid
        elif not (found and found["lines"]):
            return grid_from_records(partial(_list_items, start), reading, options, limits)
        reading.format = "jsonl"
        return grid_from_records(partial(_line_items, start), reading, options, limits)
    except RecursionError:
        raise TableError(f"The JSON is nested too deeply to be a table. {SHAPES}") from None
    except UnicodeEncodeError:
        raise TableError("The JSON has a \\u escape that is half of a character.") from None


def _list_items(start: Start) -> Iterator[tuple[int, Any]]:
    cursor = start()
    yield from enumerate(cursor.each_item(), 1)
    if not cursor.at_end():
        raise cursor.error("Extra data")


def _line_items(start: Start) -> Iterator[tuple[int, Any]]:
    cursor = start()
    while not cursor.at_end():
        yield cursor.line(), cursor.value()
        cursor.take(",")


@dataclass(frozen=True, slots=True)
class _Outline:
    """The type of a value. Of a list, also its length and what its items are."""

    kind: type
    length: int = 0
    of_objects: bool = False
    of_lists: bool = False


def _outline(cursor: JsonCursor, inner_keys: dict[str, None]) -> _Outline:
    """Read past a value. The keys of an object are added to `inner_keys`."""
    if cursor.is_at_plain_list():
        return _Outline(list, len(cursor.value(shape_only=True)))
    if cursor.peek() != "[":
        value = cursor.value(shape_only=True)
        inner_keys |= dict.fromkeys(value if isinstance(value, dict) else ())
        return _Outline(type(value))
    length, of_objects, of_lists = 0, False, True
    for length, item in enumerate(cursor.each_item(shape_only=True), 1):
        of_objects |= length == 1 and isinstance(item, dict)
        of_lists &= isinstance(item, list)
    return _Outline(list, length, of_objects, of_lists)


def _read_object(
    start: Start, reading: Reading, options: ReadOptions, limits: ReadLimits
) -> Grid | None:
    """The table within the first object, or None if that object is itself one row."""
    cursor = start()
    inner: dict[str, None] = {}
    outlines: dict[str, _Outline] = unique_keys(
        [(key, _outline(cursor, inner)) for key in cursor.each_key()]
    )
    if not cursor.at_end():
        return None
    kinds = {outline.kind for outline in outlines.values()}
    if records := _rows_under_a_key(start, outlines):
        return grid_from_records(records, reading, options, limits)
    if kinds == {list}:
        n_rows, *other_lengths = {outline.length for outline in outlines.values()}
        if other_lengths:
            raise TableError(f"The JSON's lists are not all of one length. {SHAPES}")
        return grid_from_columns(_members(start), (n_rows, len(outlines)), reading, limits)
    if kinds != {dict}:
        return None
    # pandas writes {column: {row: cell}} by default, and {row: {column: cell}} on request.
    outer_numbered, inner_numbered = (all(map(str.isdigit, keys)) for keys in (outlines, inner))
    if outer_numbered == inner_numbered:
        raise TableError(f"It is not clear which keys of the JSON name columns. {SHAPES}")
    if outer_numbered:
        return grid_from_records(
            lambda: enumerate((row for _, row in _members(start)), 1), reading, options, limits
        )
    columns = ((name, [*map(cells.get, inner)]) for name, cells in _members(start))
    return grid_from_columns(columns, (len(inner), len(outlines)), reading, limits)


def _rows_under_a_key(start: Start, outlines: dict[str, _Outline]) -> Records | None:
    data = "data" if "data" in outlines else "rows"
    absent = _Outline(type(None))
    if outlines.get("columns", absent).kind is list and outlines.get(data, absent).of_lists:
        return partial(_named_rows, start, data)
    tables = [key for key, outline in outlines.items() if outline.of_objects]
    if len(tables) > 1:
        raise TableError(f"The JSON holds several tables: {listed(tables)}. Keep one of them.")
    return (lambda: enumerate(_at_key(start, tables[0]).each_item(), 1)) if tables else None


def _named_rows(start: Start, data: str) -> Iterator[tuple[int, Any]]:
    names = _at_key(start, "columns").value()
    keys = [str(name) if isinstance(name, str) else json.dumps(name) for name in names]
    for number, row in enumerate(_at_key(start, data).each_item(), 1):
        if len(row) != len(keys):
            raise TableError(f"Row {number} has {len(row)} values for {len(keys)} columns.")
        yield number, unique_keys(list(zip(keys, row, strict=True)))


def _members(start: Start) -> Iterator[tuple[str, Any]]:
    cursor = start()
    return ((key, cursor.value()) for key in cursor.each_key())


def _at_key(start: Start, wanted: str) -> JsonCursor:
    cursor = start()
    for key in cursor.each_key():
        if key == wanted:
            break
        _outline(cursor, {})
    return cursor
