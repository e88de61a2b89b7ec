"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterable, Iterator

from wagwalsh.common.messages import counted, quoted
from wagwalsh.errors import TableError
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import Kind, ReadLimits
from wagwalsh.tables.reading.grid import CellStore, Grid, Row

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_START = re.compile(r"(?:\s*+%[^\n]*\n)*+\s*@(?:relation|attribute)\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,\t'\"%][^,\t]*+|) *+(?:(,|\t\s*,?)|%.*|$)")
_SPARSE_CELL = re.compile(rf"\s*(\d{{1,9}})\s+({_QUOTED}|[^,\s]+)\s*(?:,|$)")
_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def looks_like_arff(head: str) -> bool:
    return _START.match(head) is not None


def read_arff(lines: Iterable[str], reading: Reading, limits: ReadLimits) -> Grid:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, 1))
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    names: list[str] = []
    # Each column's value in a sparse row that omits it.
    defaults: list[str] = []
    declared: dict[int, Kind] = {}
    for number, line in content:
        if line.lower().startswith("@data"):
            reading.start_line, reading.separator = number, ","
            cells = CellStore.from_rows(_rows(content, defaults, limits), len(names))
            return Grid(names, cells, reading, declared=declared)
        if line.lower().startswith("@relation"):
            continue
        attribute = _ATTRIBUTE.fullmatch(line)
        if not attribute or attribute[2].lower().startswith("relational"):
            raise TableError(f"Line {number} is not a flat ARFF @attribute: {quoted(line)}.")
        if attribute[2].startswith("{"):
            declared[len(names)] = "categorical"
            defaults.append(_split(attribute[2][1:].rpartition("}")[0], number)[0])
        else:
            defaults.append("" if attribute[2].lower().startswith(("string", "date")) else "0")
        names.append(_unquoted(attribute[1]))
        limits.check_columns(len(names))
    raise TableError("The ARFF file has no @data line.")


def _rows(
    content: Iterator[tuple[int, str]], defaults: list[str], limits: ReadLimits
) -> Iterator[Row]:
    for n_rows, (number, line) in enumerate(content, 1):
        if line.endswith("}") and _WEIGHT.search(line):
            raise TableError(f"Line {number} gives its row a weight. Remove the weights.")
        if line.startswith("{"):
            limits.check_bytes(2 * n_rows * len(defaults), "With its zeros, the table")
            cells = _sparse_row(line[1:].removesuffix("}").strip(), defaults, number)
        else:
            cells = _split(line, number)
        if cells[len(defaults) :] == [""]:
            cells.pop()
        if len(cells) != len(defaults):
            raise TableError(
                f"The row at line {number} has {counted(len(cells), 'cell')}, "
                f"but the file declares {counted(len(defaults), 'attribute')}."
            )
        yield number, cells


def _split(line: str, number: int) -> list[str]:
    if not re.search(r"""['"%\t]""", line):
        return line.split(",") if "," in line else line.split() or [""]
    cells, position = [], 0
    while found := _CELL.match(line, position):
        cells.append(_unquoted(found[1].strip()))
        if not found[2]:
            return cells
        position = found.end()
    raise TableError(f"A quote at line {number} is not closed at the end of its cell.")


def _sparse_row(pairs: str, defaults: list[str], number: int) -> list[str]:
    cells, position = defaults.copy(), 0
    while position < len(pairs):
        found = _SPARSE_CELL.match(pairs, position)
        if not found or int(found[1]) >= len(cells):
            raise TableError(f"Line {number} is not a sparse row of attribute numbers and values.")
        cells[int(found[1])] = _unquoted(found[2])
        position = found.end()
    return cells


def _unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
