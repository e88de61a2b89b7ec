"""Workbooks: Excel's xlsx and xls, and OpenDocument's ods."""

import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError, WagwalshError
from wagwalsh.schema.cells import cell_text, fold
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.reading.formats.workbook_scan import (
    Formulas,
    check_ods,
    check_xls,
    column_number,
    scan_xlsx,
)
from wagwalsh.tables.reading.grid import Grid, Row
from wagwalsh.tables.reading.row_filter import grid_from_rows
from wagwalsh.tables.reading.source import ZIP, ZIP_ERRORS, Source
from wagwalsh.tables.reading.typed_numbers import text_number_columns, unambiguous_text


def read_workbook(
    source: Source, reading: Reading, options: ReadOptions, limits: ReadLimits
) -> Grid:
    unsaved: dict[str, Formulas] = {}
    try:
        with source.seekable() as file:
            if source.head.startswith(ZIP):
                with zipfile.ZipFile(file) as archive:
                    reading.workbook, unsaved = _scan(archive, limits)
            else:
                reading.workbook = "xls"
                check_xls(file.read(), limits)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                reading.sheets = book.sheet_names
                sheet, warnings = _choose_sheet(book, options.sheet)
    except WagwalshError:
        raise
    except (CalamineError, ExpatError, ParseError, KeyError, *ZIP_ERRORS) as error:
        raise TableError(f"The workbook is damaged or protected: {error}.") from None
    reading.sheet = sheet.name
    if sheet.start is None:
        raise TableError(
            f"The sheet {quoted(sheet.name)} is empty. "
            f"`sheet` chooses among {listed(reading.sheets)}."
        )
    as_text = text_number_columns(map(enumerate, sheet.iter_rows()))
    grid = grid_from_rows(_rows(sheet, as_text), reading, options, limits)
    grid.text_numbers = as_text
    if formulas := unsaved.get(sheet.name):
        warnings.append(_unsaved_warning(formulas, grid.names, sheet.start[1]))
    grid.warnings[:0] = warnings
    return grid


def _scan(archive: zipfile.ZipFile, limits: ReadLimits) -> tuple[str, dict[str, Formulas]]:
    """The kind of workbook, and by sheet the formulas that were never calculated."""
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    names = archive.namelist()
    if any(name.lower().endswith("workbook.xml") for name in names):
        return "xlsx", scan_xlsx(archive, limits)
    if "content.xml" in names:
        check_ods(archive, limits)
        return "ods", {}
    if "xl/workbook.bin" in names:
        raise TableError("The file is a binary workbook (xlsb). Save it as xlsx or CSV.")
    raise TableError("The file is compressed twice. Unpack it once.")


def _unsaved_warning(formulas: Formulas, names: list[str], first_column: int) -> Notice:
    named = dict(enumerate(names, first_column + 1))
    columns = [named.get(column_number(letters)) or letters.decode() for letters in formulas]
    message = (
        f"The sheet has {counted(formulas.total(), 'formula')} with no saved value, in "
        f"{listed(columns, 20)}, read as missing or as 0. Open the workbook in a spreadsheet "
        "program, which calculates them, and save it again."
    )
    return Notice(code="unsaved_formulas", message=message)


def _rows(sheet: CalamineSheet, as_text: set[int]) -> Iterator[Row]:
    # Rows are counted from the top of the sheet, empty ones included.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = [*map(cell_text, cells)]
        for j in as_text:
            texts[j] = unambiguous_text(cells[j])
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
