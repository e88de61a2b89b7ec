"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import LimitError, TableError, WagwalshError
from wagwalsh.schema.cells import cell_text, fold
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.reading.grid import Grid, Row
from wagwalsh.tables.reading.row_filter import grid_from_rows
from wagwalsh.tables.reading.source import Source
from wagwalsh.tables.reading.typed_numbers import comma_columns, text_beside_commas

# calamine holds a sheet as a full rectangle at this cost for a cell, however few are filled.
_BYTES_PER_CELL = 32
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d{1,9})["'][^>]*(?<!/)>""")
_SHARED_CELL = re.compile(rb"""\bt=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_BLOCK = 2**20
# What zipfile and calamine raise for bad offsets, names, checksums, methods and passwords.
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
)


def read_workbook(
    source: Source, reading: Reading, options: ReadOptions, limits: ReadLimits
) -> Grid:
    content = source.path_or_bytes()
    try:
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            _check_unpacked(file, limits)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                reading.sheets = book.sheet_names
                sheet, warnings = _choose_sheet(book, options.sheet)
    except WagwalshError:
        raise
    except _DAMAGE as error:
        raise TableError(f"The workbook is damaged or protected: {error}.") from None
    reading.sheet = sheet.name
    if sheet.start is None:
        raise TableError(
            f"The sheet {quoted(sheet.name)} is empty. "
            f"`sheet` chooses among {listed(reading.sheets)}."
        )
    grid = grid_from_rows(_rows(sheet), reading, options, limits)
    grid.warnings[:0] = warnings
    return grid


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    with_commas = comma_columns(map(enumerate, sheet.iter_rows()))
    # Rows are counted from the top of the sheet, empty ones included.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = [*map(cell_text, cells)]
        for j in with_commas:
            texts[j] = text_beside_commas(cells[j])
        yield number, texts


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[CalamineSheet, list[Notice]]:
    """The sheet that was asked for, or else the first that is at least a third of the largest."""
    names = book.sheet_names
    if wanted is not None:
        known = {str(number): name for number, name in enumerate(names, 1)}
        known |= {fold(name): name for name in names}
        if fold(wanted) not in known:
            raise TableError(f"There is no `sheet` {quoted(wanted)}; there are {listed(names)}.")
        return book.get_sheet_by_name(known[fold(wanted)], load_merged_cells=False), []

    shapes = {}
    for entry in book.sheets_metadata:
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(entry.name, load_merged_cells=False)
            shapes[entry.name] = sheet.height, sheet.width
    if not shapes:
        raise TableError(f"The workbook shows no sheet. Set `sheet` to one of {listed(names)}.")
    tables = {name: h * w for name, (h, w) in shapes.items() if h > 1 and w > 1}
    chosen = next(
        (name for name, size in tables.items() if 3 * size >= max(tables.values())),
        max(shapes, key=lambda name: shapes[name]),
    )
    if sheet.name != chosen:
        sheet = book.get_sheet_by_name(chosen, load_merged_cells=False)
    if others := [name for name in tables if name != chosen]:
        message = f"Read the sheet {quoted(chosen)}, not {listed(others)}. `sheet` chooses another."
        return sheet, [Notice(code="other_sheets", message=message)]
    return sheet, []


def _check_unpacked(file: IO[bytes], limits: ReadLimits) -> None:
    """Refuse a workbook that would unpack past the limit, before calamine builds it in memory."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if not any(member.filename.lower().endswith("workbook.xml") for member in members):
            raise TableError(
                "The file is a zip archive, but not an xlsx workbook. "
                "Unpack it, or save it as xlsx or CSV. A table may also be gzipped."
            )
        limits.check_bytes(sum(member.file_size for member in members))
        string_sizes: list[int] = []
        for member in members:
            if member.filename.lower().endswith("sharedstrings.xml"):
                string_sizes += map(len, _STRING_END.split(archive.read(member)))
        shared_bytes = 0
        for member in members:
            # Reading each part to its end also verifies the size that it declares.
            with archive.open(member) as part:
                shared_bytes += _check_sheet(part, string_sizes, limits)
            limits.check_bytes(shared_bytes)


def _check_sheet(part: IO[bytes], string_sizes: list[int], limits: ReadLimits) -> int:
    """Check the rectangle that the cells span, and return the size of their shared strings."""
    columns: set[bytes] = set()
    n_rows = shared_bytes = 0
    overlap = b""
    while block := part.read(_BLOCK):
        text = overlap + block
        overlap = text[-200:]
        if cells := _FILLED_CELL.findall(text):
            letters, numbers = zip(*cells, strict=True)
            columns.update(letters)
            n_rows = max(n_rows, *map(int, set(numbers)))
        indices = map(int, _SHARED_CELL.findall(text))
        shared_bytes += sum(string_sizes[i] for i in indices if i < len(string_sizes))
    if columns:
        positions = [_column_number(letters[:8]) for letters in columns]
        n_columns = max(positions) - min(positions) + 1
        limits.check_columns(n_columns)
        if n_rows * n_columns * _BYTES_PER_CELL > limits.max_bytes:
            raise LimitError(
                f"A sheet spans {n_rows:,} rows and {n_columns:,} columns, which unpacks to more "
                f"than the limit of {limits.max_bytes:,} bytes. Delete any stray cells far from "
                "the table, or save it as CSV."
            )
    return shared_bytes


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number
