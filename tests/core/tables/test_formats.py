"""Formats other than plain text, and the types that they declare."""

import datetime as dt
import io
import json
import struct
import zipfile
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.core.tables.samples import (
    as_csv,
    as_ods,
    as_parquet,
    as_xlsx,
    as_zip,
    meaning,
    quick_model,
    spelled,
    warning,
)
from wagwalsh import Table, train
from wagwalsh.errors import LimitError, TableError

MORNING = dt.datetime(2024, 1, 5, 4, tzinfo=dt.UTC)
SPAN = dt.timedelta(hours=27, minutes=3)
CSV = as_csv(spelled())


def arrow_parquet(cells, **options):
    file = io.BytesIO()
    pq.write_table(pa.table({"odd": cells, "y": ["a"] * len(cells)}), file, **options)
    return file.getvalue()


def as_xls(rows):
    """A compound file whose one stream is a workbook in BIFF8."""

    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def cell(row, column, value):
        place = struct.pack("<3H", row, column, 0)
        if isinstance(value, str):
            return record(0x204, place + struct.pack("<HB", len(value), 0) + value.encode())
        return record(0x203, place + struct.pack("<d", value))

    def start(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def book(sheet_offset):
        return (
            start(5) + record(0x85, struct.pack("<IHH", sheet_offset, 0, 4) + b"data") + record(10)
        )

    cells = [
        cell(i, j, value) for i, row in enumerate(rows) for j, value in enumerate(row) if value
    ]
    stream = b"".join([book(len(book(0))), start(16), *cells, record(10)]).ljust(4096, b"\0")

    def entry(name, kind, child, sector, size):
        fields = 2 * len(name) + 2, kind, 1, -1, -1, child, sector, size
        return struct.pack("<64sHBB3i36xiQ", name.encode("utf-16-le"), *fields)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x9i", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    chain = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    folder = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    return (
        header.ljust(512, b"\xff") + chain.ljust(512, b"\xff") + folder.ljust(512, b"\0") + stream
    )


@pytest.mark.parametrize(("kind", "save"), [("xls", as_xls), ("ods", as_ods)])
def test_older_and_open_workbooks_are_read(read, kind, save):
    table = read(save([["size", "y"], [1.5, "a"], [2, "b"]]))
    assert table.text().to_dict(as_series=False) == {"size": ["1.5", "2"], "y": ["a", "b"]}
    assert (table.profile.reading.format, table.profile.reading.workbook) == ("xlsx", kind)


def test_an_xls_sheet_with_a_far_cell_is_refused(read):
    with pytest.raises(LimitError, match="65,536 rows and 256 columns"):
        read(as_xls([["x"], *[[]] * 65_534, [None] * 255 + [1]]))


@pytest.mark.parametrize("content", [CSV.encode("cp1252"), as_xlsx(data=spelled())], ids=len)
def test_a_zip_of_one_table_is_that_table(read, clean, content):
    clutter = {"__MACOSX/d/._people": "x", "d/.DS_Store": "x", "d/README.txt": "Notes", "d/": ""}
    table = read(as_zip(clutter | {"d/people": content}))
    assert meaning(table) == clean
    assert table.profile.reading.zip_member == "d/people"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_zip({"train.csv": CSV, "test.csv": CSV}), "several files: 'train.csv', 'test.csv'"),
        (as_zip({"paper.pdf": "x"}), "no table: 'paper.pdf'"),
        (as_zip({"inner.zip": as_zip({"a.csv": CSV})}), "compressed twice"),
        (as_zip({"a.csv": CSV}, zipfile.ZIP_BZIP2), "unusual compression"),
        (as_zip({"a.csv": CSV})[:-30], "cut short"),
        (as_zip({"xl/workbook.bin": "x"}), "xlsb"),
        ("1 1:0.5 3:2\n-1 2:1e-3\n0\n1 qid:4 1:1 # note\n", "LIBSVM"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_not_one_table_is_refused_by_name(read, content, cause):
    with pytest.raises(TableError, match=cause):
        read(content)


def test_formulas_with_no_saved_value_are_named(read):
    rows = [[None, "size", "double", "y"], *([None, n, f"=B{n}*2", "a"] for n in (2, 3, 4))]
    book = as_xlsx(plain=[["a", "y"], [1, "p"]], data=rows)
    assert "3 formulas with no saved value, in 'double'" in warning(
        read(book, sheet="data"), "unsaved_formulas"
    )

    def saved_as(*values):
        with zipfile.ZipFile(io.BytesIO(book)) as archive:
            parts = {
                name: archive.read(name).replace(b"<v />", b"<v></v>")
                for name in archive.namelist()
            }
        for value in values:
            sheet = "xl/worksheets/sheet2.xml"
            parts[sheet] = parts[sheet].replace(b"<v></v>", b"<v>%d</v>" % value, 1)
        return as_zip(parts)

    for content, sheet, is_named in [
        (book, "plain", False),
        (saved_as(4, 0, 8), "data", False),
        (saved_as(0, 0, 0), "data", True),
    ]:
        codes = [each.code for each in read(content, sheet=sheet).profile.warnings]
        assert ("unsaved_formulas" in codes) == is_named


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        (pa.array([MORNING], pa.timestamp("s", "+05:30")), "2024-01-05T09:30:00+05:30"),
        (pa.array([MORNING], pa.timestamp("s", "-03:30")), "2024-01-05T00:30:00-03:30"),
        (pa.array([MORNING], pa.timestamp("us", "Asia/Tokyo")), "2024-01-05T13:00:00+09:00"),
        (pa.array([Decimal("9" * 70 + ".5")], pa.decimal256(76, 1)), "9" * 70 + ".5"),
        (pa.array(['{"a": 1}'], pa.json_()), '{"a": 1}'),
        (pa.array([[0.5, None]], pa.list_(pa.float32(), 2)), "[0.5, null]"),
        (pa.array([["a", "f"]], pa.list_view(pa.string())), '["a", "f"]'),
        (pa.array([{"a": 1}]), "{'a': 1}"),
        (pa.array([dt.time(13, 45, 20)]), "13:45:20"),
        (pa.array([SPAN]), "1 days 03:03:00"),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_a_parquet_column_of_any_type_is_read(read, cells, text):
    assert read(arrow_parquet(cells)).text().row(0) == (text, "a")


def test_rare_parquet_encodings_are_read(read):
    cells = pa.array([Decimal("1.50")], pa.decimal128(20, 2))
    split = arrow_parquet(cells, use_dictionary=False, column_encoding={"odd": "BYTE_STREAM_SPLIT"})
    assert read(split).text().row(0) == ("1.50", "a")
    in_groups = arrow_parquet(pa.array([["a"], ["b"], ["c"]]), row_group_size=2)
    assert read(in_groups).text()["odd"].to_list() == ['["a"]', '["b"]', '["c"]']


def test_a_parquet_interval_is_a_duration(read):
    cells = pa.array([struct.pack("<3I", 0, 1, 10_980_000)], pa.binary(12))
    content = arrow_parquet(cells, store_schema=False)
    # pyarrow writes no intervals, so the footer's column gets the converted type 21 by hand.
    size = int.from_bytes(content[-8:-4], "little")
    footer = content[-8 - size : -8].replace(b"\x03odd\x00", b"\x03odd\x25\x2a\x00", 1)
    content = content[: -8 - size] + footer + struct.pack("<I", len(footer)) + b"PAR1"
    assert read(content).text().row(0) == ("1 days 03:03:00", "a")


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "W", "W-TUE", "D", "h", "min", "s"])
def test_a_period_reads_alike_from_a_frame_and_its_file(read, frequency):
    frame = pd.DataFrame({"when": pd.period_range("1969-12-31", periods=3, freq=frequency)})
    assert read(frame.to_parquet()).text().equals(Table.from_frame(frame).text())


def test_a_column_that_cannot_be_read_is_left_out_and_named(read, tmp_path):
    far = pa.array([{"at": 10**12}] * 40, pa.struct({"at": pa.timestamp("s")}))
    columns = {"odd": far, "x": [n % 7 + 0.5 for n in range(40)], "y": ["a", "b"] * 20}
    pq.write_table(pa.table(columns), tmp_path / "odd.parquet")
    for table in (
        read((tmp_path / "odd.parquet").read_bytes()),
        Table.from_frame(columns | {"odd": [object()] * 40}),
    ):
        assert table.profile.names == ["x", "y"]
        assert "'odd' is left out" in warning(table, "unreadable_column")
    spec = {"target": "y", "algorithm": "wagged_slp", "cv_folds": 2, "params": {"n_members": 4}}
    model = train(tmp_path / "odd.parquet", spec, n_jobs=1).model
    assert "'odd'" in warning(model.info, "unreadable_column")


def test_a_zoned_time_keeps_its_hour():
    for frame in (
        pl.DataFrame({"at": [MORNING]}).select(pl.all().dt.convert_time_zone("Asia/Kolkata")),
        pd.DataFrame({"at": pd.Series([MORNING]).dt.tz_convert("+05:30")}),
    ):
        assert Table.from_frame(frame).text().item() == "2024-01-05T09:30:00+05:30"


def test_lists_and_times_read_alike_in_every_format(read):
    lists = {"v": [[0.5, 1.2], [3, -1]], "tags": [["a", "f"], []]}
    records = [{"v": v, "tags": tags} for v, tags in zip(*lists.values(), strict=True)]
    polars = pl.DataFrame(lists, strict=False)
    for table in (
        *map(Table.from_frame, [lists, polars, pd.DataFrame(lists)]),
        *map(read, [as_parquet(polars), json.dumps(records)]),
    ):
        assert table.text().rows() == [("[0.5, 1.2]", '["a", "f"]'), ("[3, -1]", "[]")]
    times = {"at": [dt.time(13, 45, 20)], "took": [SPAN]}
    for table in (
        *map(Table.from_frame, [pl.DataFrame(times), pd.DataFrame(times)]),
        read(as_xlsx(data=[list(times), [dt.time(13, 45, 20), SPAN]])),
    ):
        assert [column.maximum for column in table.profile.columns] == ["13:45:20", "27:03:00"]


def test_declared_categories_of_numbers_stay_categories(read):
    codes = [n * 7 % 300 for n in range(900)]
    frame = pd.DataFrame({"odd": pd.Categorical(codes)})
    for table in (
        Table.from_frame(frame),
        read(frame.to_parquet()),
        read(arrow_parquet(pa.array(codes).dictionary_encode())),
    ):
        assert table.profile.columns[0].kind == "categorical"
    assert read(arrow_parquet(pa.array(codes))).profile.columns[0].kind == "numeric"


AMOUNTS = [f"{n * 37 % 1000 / 4}" for n in range(300)]


@pytest.mark.parametrize(
    ("cells", "beside", "kind", "n_distinct"),
    [
        (["1.1", "1.10", "1.2"] * 100, str, "categorical", 3),
        (["10", "20", "30"] * 100, float, "categorical", 3),
        (["10", "20", "30"] * 100, str, "numeric", 3),
        (["4", "4.0", "4.5"] * 100, str, "numeric", 2),
        (["10", "20", "?"] * 100, float, "numeric", 2),
        (["1,5", "2,5", "3"] * 100, float, "numeric", 3),
        ([" ", *AMOUNTS[1:]], float, "numeric", 299),
    ],
)
def test_strings_of_digits_are_codes_unless_they_are_amounts(read, cells, beside, kind, n_distinct):
    columns = {"x": cells, "other": [*map(beside, AMOUNTS)]}
    frames = [columns, pd.DataFrame(columns), pl.DataFrame(columns)]
    for table in (*map(Table.from_frame, frames), read(as_parquet(frames[2]))):
        found = table.profile.columns[0]
        assert (found.kind, found.n_distinct) == (kind, n_distinct)


@pytest.mark.parametrize(
    ("declared", "cell", "text"),
    [
        ('"MM/dd/yyyy"', "01/02/2024", "2024-01-02"),
        ("dd/MM/yyyy", "01/02/2024", "2024-02-01"),
        ("'yyMMdd'", "240201", "01-Feb-24"),
        ('"yyyy-MM-dd kk:mm"', "'2024-02-01 17:07'", "2024-02-01 17:07"),
        ("\"yyyy-MM-dd'T'HH:mm:ssZ\"", "2024-02-01T09:30:00+0530", "2024-02-01T09:30:00+05:30"),
        ('"d MMM yyyy h:mm a"', "'1 Feb 2024 5:07 PM'", "2024-02-01T17:07:00"),
        ('"HH:mm"', "17:07", "17:07:00"),
    ],
)
def test_an_arff_date_follows_its_declared_format(read, declared, cell, text):
    head = f"@relation r\n@attribute day date {declared}\n@attribute y {{a}}\n@data\n"
    assert read(f"{head}{cell},a\n?,a\n").text()["day"].to_list() == [text, None]


def test_an_arff_date_in_another_format_is_refused(read):
    with pytest.raises(TableError, match=r"Line 3 has '13/02/2024'.*declared format"):
        read("@attribute day date MM/dd/yyyy\n@data\n13/02/2024\n")


def test_arff_strings_of_digits_may_be_codes(read):
    (column,) = read("@attribute v string\n@data\n1.1\n1.10\n?\n1.2\n").profile.columns
    assert (column.kind, column.n_distinct) == ("categorical", 3)


def test_a_declared_na_is_a_value(read):
    head = "@relation r\n@attribute pool {NA,good}\n@attribute y {N/A,yes}\n@data\n"
    table = read(head + "NA,N/A\ngood,yes\n" * 10 + "?,yes\nNA,?\n")
    assert [column.n_missing for column in table.profile.columns] == [1, 1]
    model = quick_model(table, "y")
    (answer,) = model.predict([{"pool": "NA"}])
    assert (answer["label"], answer["warnings"]) == ("N/A", [])
