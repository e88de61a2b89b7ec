"""What calamine does not tell of a workbook: the memory that it will take, and unsaved formulas."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

import xlrd

from wagwalsh.errors import LimitError, TableError
from wagwalsh.tables.options import ReadLimits

Formulas = Counter[bytes]
"""A number of formulas for each column's letters."""

# calamine holds a sheet as a full rectangle at this cost for a cell, however few are filled.
_BYTES_PER_CELL = 32
# A larger rectangle is only built if one in so many of its cells is filled.
_SMALL_SHEET, _MAX_SPARSITY = 1_000_000, 100
_CELL = rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]{1,8})(\d{1,9})["'][^>]*(?<!/)>"""
_FILLED_CELL = re.compile(_CELL)
_FORMULA = re.compile(
    _CELL + rb"\s*<(?:\w+:)?f\b[^>]*>[^<]*(?:</[\w:]*f>\s*)?(?:<(?:\w+:)?v>([^<]*))?"
)
_SHARED_CELL = re.compile(rb"""\bt=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_BLOCK = 2**20


def _check_span(n_rows: int, n_columns: int, n_filled: int, limits: ReadLimits) -> None:
    limits.check_columns(n_columns)
    area = n_rows * n_columns
    is_large = area * _BYTES_PER_CELL > limits.max_bytes
    if is_large or area > max(_SMALL_SHEET, _MAX_SPARSITY * n_filled):
        why = f"is too much for its {n_filled:,} filled cells"
        why = f"unpacks to more than the limit of {limits.max_bytes:,} bytes" if is_large else why
        raise LimitError(
            f"A sheet spans {n_rows:,} rows and {n_columns:,} columns, which {why}. "
            "Delete any stray cells far from the table, or save it as CSV."
        )


def scan_xlsx(archive: zipfile.ZipFile, limits: ReadLimits) -> dict[str, Formulas]:
    """Refuse what would unpack past the limit. Return each sheet's formulas that have no value."""
    string_sizes: list[int] = []
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            string_sizes += map(len, _STRING_END.split(archive.read(name)))
    # XlsxWriter saves 0 for every formula, and asks for a calculation when the file is opened.
    books = (name for name in archive.namelist() if name.lower().endswith("workbook.xml"))
    is_uncalculated = b'fullCalcOnLoad="1"' in archive.read(next(books))
    shared_bytes, unsaved = 0, {}
    for member in archive.infolist():
        # Reading each part to its end also verifies the size that it declares.
        with archive.open(member) as part:
            n_bytes, formulas = _scan_sheet(part, string_sizes, is_uncalculated, limits)
        limits.check_bytes(shared_bytes := shared_bytes + n_bytes)
        if formulas:
            unsaved[_sheet_name(archive, member.filename)] = formulas
    return unsaved


def _scan_sheet(
    part: IO[bytes], string_sizes: list[int], is_uncalculated: bool, limits: ReadLimits
) -> tuple[int, Formulas]:
    """The size of the cells' shared strings, and the formulas that have no value."""
    columns: set[bytes] = set()
    n_rows = n_filled = shared_bytes = 0
    by_value: dict[bytes, Formulas] = {value: Counter() for value in (b"", b"0", b"other")}
    for text in _whole_cells(part):
        if cells := _FILLED_CELL.findall(text):
            letters, numbers = zip(*cells, strict=True)
            columns.update(letters)
            n_rows, n_filled = max(n_rows, *map(int, set(numbers))), n_filled + len(cells)
        indices = map(int, _SHARED_CELL.findall(text))
        shared_bytes += sum(string_sizes[i] for i in indices if i < len(string_sizes))
        for found in _FORMULA.finditer(text) if re.search(rb"[<:]f[ >]", text) else ():
            value = found[3] or b""
            is_saved = value not in by_value or b't="str"' in found[0]
            by_value[b"other" if is_saved else value][found[1]] += 1
    if columns:
        positions = [*map(column_number, columns)]
        _check_span(n_rows, max(positions) - min(positions) + 1, n_filled, limits)
    are_zeros_unsaved = is_uncalculated and not by_value[b"other"]
    return shared_bytes, by_value[b""] + (by_value[b"0"] if are_zeros_unsaved else Counter())


def _whole_cells(part: IO[bytes]) -> Iterator[bytes]:
    """The part in pieces, each cut after a cell if it has one."""
    rest = b""
    while block := part.read(_BLOCK):
        text = rest + block
        cut = max(text.rfind(b"c>") + 2, len(text) - _BLOCK // 16)
        yield text[:cut]
        rest = text[cut:]
    yield rest


def _sheet_name(archive: zipfile.ZipFile, part: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {e.get("Id") for e in links if part.endswith(e.get("Target", "?").lstrip("/"))}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    return next((e.get("name", "") for e in sheets if ids.intersection(e.attrib.values())), "")


def column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def check_xls(content: bytes, limits: ReadLimits) -> None:
    """calamine builds all sheets as it opens the file. xlrd can hold one, without its gaps."""
    n_bytes = 0
    for rows in _xls_sheets(content):
        width, n_filled = max(map(len, rows), default=0), sum(len(r) - r.count("") for r in rows)
        _check_span(len(rows), width, n_filled, limits)
        n_bytes += sum(len(cell) for row in rows for cell in row if isinstance(cell, str))
        limits.check_bytes(n_bytes := n_bytes + len(rows) * width * _BYTES_PER_CELL)


def _xls_sheets(content: bytes) -> Iterator[list[list[object]]]:
    try:
        book = xlrd.open_workbook(
            file_contents=content, logfile=io.StringIO(), on_demand=True, ragged_rows=True
        )
        for index, sheet in enumerate(book):
            yield [sheet.row_values(row) for row in range(sheet.nrows)]
            book.unload_sheet(index)
    except Exception as error:  # xlrd meets damage with assertions and errors of any kind.
        raise TableError(
            f"The file is a damaged or protected workbook, or another Office document: {error}."
        ) from None


def check_ods(archive: zipfile.ZipFile, limits: ReadLimits) -> None:
    """Refuse sheets whose repeated rows, cells and spaces would unpack past the limit."""
    row = column = n_down = n_copies = n_rows = n_columns = n_filled = n_bytes = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, n_down, n_copies, n_rows, n_columns, n_filled
        if tag == "table:table":
            count(n_rows * n_columns * _BYTES_PER_CELL, 1)  # calamine holds all sheets at once.
            row = n_rows = n_columns = n_filled = 0
        elif tag == "table:table-row":
            n_down = abs(int(attributes.get("table:number-rows-repeated", 1)))
            row, column = row + n_down, 0
        elif tag.endswith("table-cell"):
            n_across = abs(int(attributes.get("table:number-columns-repeated", 1)))
            column, n_copies = column + n_across, n_across * n_down
            if any(name.startswith(("office:", "table:formula")) for name in attributes):
                n_rows, n_columns, n_filled = row, max(n_columns, column), n_filled + n_copies
                _check_span(n_rows, n_columns, n_filled, limits)
                count(len(attributes.get("office:string-value", "")), n_copies)
        elif tag == "text:s":
            count(abs(int(attributes.get("text:c", 1))), n_copies)

    def count(size: int, times: int) -> None:
        nonlocal n_bytes
        limits.check_bytes(n_bytes := n_bytes + size * times)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.CharacterDataHandler = lambda text: count(len(text), n_copies)
    with archive.open("content.xml") as part:
        parser.ParseFile(part)
