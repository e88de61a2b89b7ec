"""Weka's ARFF, dense and sparse."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator

from wagwalsh.common.messages import counted, quoted
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import cell_text
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.reading.formats.frames import Declared, declared_kinds
from wagwalsh.tables.reading.grid import CellStore, Grid, Row

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_START = re.compile(r"(?:\s*+%[^\n]*\n)*+\s*@(?:relation|attribute)\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,\t'\"%][^,\t]*+|) *+(?:(,|\t\s*,?)|%.*|$)")
_SPARSE_CELL = re.compile(rf"\s*(\d{{1,9}})\s+({_QUOTED}|[^,\s]+)\s*(?:,|$)")
_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# A date's format is in the notation of Java's SimpleDateFormat.
_DATE_FORMAT = re.compile(rf"{_QUOTED}|[^\s%]+")
_DATE_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_DATE_CODES = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "''": "'", "%": "%%"}
_DATE_CODES |= {java: f"%{c}" for java, c in zip("yMdDHhmsSaEZXz", "YmdjHIMSfpazzZ", strict=True)}


def looks_like_arff(head: str) -> bool:
    return _START.match(head) is not None


def read_arff(lines: Iterable[str], reading: Reading, limits: ReadLimits) -> Grid:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, 1))
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    names: list[str] = []
    # Each column's value in a sparse row that omits it.
    defaults: list[str] = []
    types: list[Declared] = []
    date_formats: dict[int, str] = {}
    for number, line in content:
        if line.lower().startswith("@data"):
            reading.start_line, reading.separator = number, ","
            rows = _with_iso_dates(_rows(content, defaults, limits), date_formats)
            cells = CellStore.from_rows(rows, len(names))
            return Grid(names, cells, reading, declared=declared_kinds(types, cells))
        if line.lower().startswith("@relation"):
            continue
        attribute = _ATTRIBUTE.fullmatch(line)
        if not attribute or attribute[2].lower().startswith("relational"):
            raise TableError(f"Line {number} is not a flat ARFF @attribute: {quoted(line)}.")
        declared = attribute[2]
        if declared.startswith("{"):
            types.append("categories")
            defaults.append(_split(declared[1:].rpartition("}")[0], number)[0])
        elif declared.lower().startswith("date"):
            types.append(None)
            defaults.append("")
            java = _unquoted(given[0]) if (given := _DATE_FORMAT.search(declared, 4)) else ""
            # Dates in a format that `strptime` lacks are read like those of any other file.
            if java and all(part in _DATE_CODES for part in _DATE_PART.findall(java) if part):
                date_formats[len(names)] = java
        else:
            is_string = declared.lower().startswith("string")
            types.append("strings" if is_string else "numbers")
            defaults.append("" if is_string else "0")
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
        if "?" in line:
            cells = ["" if cell.strip() == "?" else cell for cell in cells]
        yield number, cells


def _with_iso_dates(rows: Iterator[Row], formats: dict[int, str]) -> Iterator[Row]:
    patterns = {j: _DATE_PART.sub(_strptime_code, java) for j, java in formats.items()}
    for number, cells in rows:
        for j, pattern in patterns.items():
            if not (cell := cells[j].strip()):
                continue
            try:
                moment = dt.datetime.strptime(cell, pattern)
            except (ValueError, re.error):
                raise TableError(
                    f"Line {number} has {quoted(cell)}, which is not a date in the declared "
                    f"format {quoted(formats[j])}. Mend one, or remove the format."
                ) from None
            if "%y" in pattern:  # The century is settled with the whole column in view.
                cells[j] = moment.strftime("%d-%b-%y %H:%M:%S%z").removesuffix(" 00:00:00")
            else:
                cells[j] = cell_text(moment if re.search("%[YmbBdj]", pattern) else moment.time())
        yield number, cells


def _strptime_code(part: re.Match[str]) -> str:
    return _DATE_CODES.get(part[0]) or _DATE_CODES.get(part[1]) or part[0].strip("'")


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
