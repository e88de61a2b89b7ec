"""Files past a limit are refused, also small ones that unpack to something large."""

import gzip
import io
import json
import os
import zipfile

import openpyxl
import polars as pl
import pytest

from tests.core.tables.samples import as_csv, as_ods, as_parquet, as_xlsx, as_zip
from wagwalsh.errors import LimitError, TableError
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.table import read_table

MEGABYTE = ReadLimits(max_bytes=10**6)
LONG = "x" * 30_000


def table_of(width):
    names, row = [f"x{j}" for j in range(width)], list(range(2, width + 2))
    return {
        "csv": as_csv([names, row]),
        "xlsx": as_xlsx(data=[names, row]),
        "parquet": as_parquet(pl.DataFrame([row], names, orient="row")),
        "json": json.dumps([dict(zip(names, row, strict=True))]),
        "arff": "".join(f"@attribute {name} real\n" for name in names) + "@data\n" + as_csv([row]),
    }


def with_far_cell(address):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[address] = "x"
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def with_shared_string(n_cells):
    """A workbook in which every cell refers to one long string."""
    cells = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, n_cells))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{LONG}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{cells}</sheetData>")
    return file.getvalue()


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "json", "arff"])
def test_the_column_limit_is_exact(read, form):
    limits = ReadLimits(max_columns=4)
    assert len(read(table_of(4)[form], limits).profile.columns) == 4
    with pytest.raises(LimitError, match="5 columns, more than the limit of 4"):
        read(table_of(5)[form], limits)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_is_exact(read, pack):
    content = b"x,y\n" + b"1,a\n" * 100
    assert read(pack(content), ReadLimits(max_bytes=len(content))).profile.n_rows == 100
    with pytest.raises(LimitError, match="limit of 403 bytes"):
        read(pack(content), ReadLimits(max_bytes=len(content) - 1))


SWELLING = {
    "gzip": lambda: gzip.compress(b"x,y\n" + b"1,a\n" * 10**6),
    "zip": lambda: as_zip({"a.csv": b"x,y\n" + b"1,a\n" * 10**6}),
    "ods with repeated rows": lambda: as_ods([[1, 2]], repeats=10**6),
    "ods with repeated text": lambda: as_ods([[LONG]], repeats=100),
    "xlsx": lambda: as_xlsx(data=[[f"{n}{LONG}"] for n in range(50)]),
    "xlsx with a far cell": lambda: with_far_cell("GJH1048576"),
    "xlsx with a shared string": lambda: with_shared_string(100),
    "parquet of many rows": lambda: as_parquet(pl.select(x=pl.repeat(1, 10**6))),
    "parquet of one long cell": lambda: as_parquet(pl.DataFrame({"x": [LONG * 100]})),
    "parquet with a dictionary": lambda: as_parquet(
        pl.select(x=pl.repeat(LONG, 1000).cast(pl.Categorical))
    ),
    "parquet with a dictionary in lists": lambda: as_parquet(
        pl.select(x=pl.repeat(LONG, 1000).cast(pl.Categorical).implode())
    ),
    "parquet of long lists": lambda: as_parquet(pl.select(x=pl.repeat(1, 2 * 10**6).implode())),
    "json with a key for each row": lambda: json.dumps([{f"k{n}": 1} for n in range(2000)]),
    "sparse arff": lambda: (
        "".join(f"@attribute x{j} real\n" for j in range(1000)) + "@data\n" + "{}\n" * 1000
    ),
}


@pytest.mark.parametrize("case", SWELLING)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(read, case):
    content = SWELLING[case]()
    assert len(content) < 100_000
    with pytest.raises(LimitError, match="1,000,000 bytes"):
        read(content, MEGABYTE)


@pytest.mark.parametrize("address", ["GJH1048576", "AD1048576"])
def test_a_far_cell_is_refused_at_the_default_limits(read, address):
    with pytest.raises(LimitError, match="1,048,576 rows"):
        read(with_far_cell(address))


def test_an_archive_that_understates_its_size_is_refused(read):
    content = bytearray(SWELLING["xlsx"]())
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        true_size = max(member.file_size for member in archive.infolist())
    content = content.replace(true_size.to_bytes(4, "little"), (1000).to_bytes(4, "little"))
    with pytest.raises(TableError, match="damaged"):
        read(bytes(content), MEGABYTE)


def test_an_endless_line_is_refused(read):
    with pytest.raises(LimitError, match="Line 2 is longer"):
        read(gzip.compress(b"x,y\n" + b"1," * 2**23))


def test_a_pipe_is_refused_as_one():
    reader, writer = os.pipe()
    os.write(writer, b"a,b\n1,2\n")
    os.close(writer)
    with os.fdopen(reader), pytest.raises(TableError, match="is a pipe"):
        read_table(f"/dev/fd/{reader}")
