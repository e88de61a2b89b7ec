"""Hypothesis on the reader: what is written is read back, and nothing else can crash it."""

import datetime as dt
import gzip
import json
import math
from contextlib import suppress

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from tests.core.tables.samples import as_csv, as_parquet, as_xlsx, people_frame, spelled
from wagwalsh.errors import WagwalshError
from wagwalsh.schema.cells import Unreadable
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.dates import read_date
from wagwalsh.schema.decoder import Decoder
from wagwalsh.schema.numerals import read_number
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.vectorised import read_cells
from wagwalsh.training.prepare import prepare

STYLES = st.sampled_from(["1234.5", "1,234.5", "1234,5", "1.234,5"])
WORDS = st.text(
    st.characters(categories=["L", "P", "S", "Zs"]) | st.sampled_from('\n",;'), max_size=8
)
NUMBER_LIKE = st.from_regex(
    r"[-+($]?[0-9]{0,4}([., ][0-9]{0,4}){0,2}(e-?[0-9]{1,3})?[%)]?", fullmatch=True
)
WITH_UNIT = st.from_regex(
    r"(\$|USD ?)?-?[0-9]{1,4}([.,][0-9]{1,3})?( ?(kg|%|W|USD|\$))?", fullmatch=True
)
DATE_LIKE = st.from_regex(
    r"([12]0[0-9]{2}-[01][0-9]-[0-3][0-9]|[0-3]?[0-9]/[01]?[0-9]/20[0-9]{2})"
    r"([T ][0-2][0-9]:[0-6][0-9]:[0-6][0-9]Z?)?",
    fullmatch=True,
)
CELLS = st.sampled_from(["", "NA", "?", "a", "A", "007", "7", "1,234", "true"]) | NUMBER_LIKE
COMPOUND = st.from_regex(
    r"[<>]=?[0-9]\.?[0-9]|[0-9]{1,2}(:[0-5][0-9]){1,2}|[1-9][hm]|[0-3][0-9]/01/[0-9]{2}"
    r"|[abc]([;,][abc]){0,2}|\[([0-9](, [0-9.]{1,3}){0,2})?\]",
    fullmatch=True,
)
CELLS |= DATE_LIKE | WORDS | WITH_UNIT | COMPOUND
SMALL = spelled()[:7]
FILES = [
    as_csv(SMALL).encode(),
    as_csv(SMALL, "\t").encode("utf-16"),
    gzip.compress(as_csv(SMALL).encode(), mtime=0),
    json.dumps(people_frame().head(6).to_dicts(), default=str).encode(),
    b"@relation r\n@attribute a real\n@attribute 'b c' {x,'y z'}\n@data\n1,x\n{0 2,1 'y z'}\n",
    as_parquet(people_frame().head(6)),
    as_xlsx(data=SMALL),
]


def read_or_refuse(read, content):
    """The only acceptable failure is one of our own errors."""
    with suppress(WagwalshError):
        table = read(content, ReadLimits(max_bytes=10**7))
        profile = json.loads(table.profile.model_dump_json())
        assert profile["n_rows"] == table.text().height > 0
        assert len(set(table.profile.names)) == len(profile["columns"])
        data = prepare(table, table.profile.names[-1])
        assert not np.isinf(data.values).any()


@given(
    st.lists(st.tuples(st.floats(-1e12, 1e12), st.dates(), WORDS), min_size=1, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_is_written_is_read_back(read, rows, separator, line_end, encoding):
    labelled = [[*row, "ab"[n % 2]] for n, row in enumerate(rows * 4)]
    content = as_csv([["amount", "when", "note", "y"], *labelled], separator, line_end)
    table = read(content.encode(encoding), decimal=".", quote="double")
    assert table.profile.names == ["amount", "when", "note", "y"]
    assert table.text(["note"]).to_series().to_list() == [r[2].strip() or None for r in labelled]
    amount, when = table.profile.columns[:2]
    assert (amount.minimum, amount.n_distinct) == (min(rows)[0], len({row[0] for row in rows}))
    assert when.maximum == max(row[1] for row in rows).isoformat()


@given(st.lists(st.lists(CELLS, max_size=4), max_size=12), st.sampled_from(",;\t "))
def test_any_rows_are_read_or_refused(read, rows, separator):
    read_or_refuse(read, as_csv(rows, separator))


@given(st.binary(max_size=60) | st.text(",;\t\"'\n\r 1a.{}[]:@#\\\0", max_size=60))
def test_any_bytes_are_read_or_refused(read, content):
    read_or_refuse(read, content)


@given(st.sampled_from(FILES), st.floats(0, 1), st.integers(0, 8), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(read, content, where, n_cut, inserted):
    start = int(where * len(content))
    read_or_refuse(read, content[:start] + inserted + content[start + n_cut :])


@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | CELLS,
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["a", "0", "", "data", "columns"]), inner, max_size=3)
        ),
        max_leaves=12,
    )
)
def test_any_json_is_read_or_refused(read, document):
    read_or_refuse(read, json.dumps(document))


@given(
    st.lists(CELLS, min_size=2, max_size=6), st.lists(st.integers(0, 5), min_size=6, max_size=20)
)
def test_any_training_cell_means_the_same_in_a_request(read, cells, picks):
    sent = [cells[pick % len(cells)] for pick in picks]
    rows = [{"x": cell, "z": n % 3, "y": "ab"[n % 2]} for n, cell in enumerate(sent)]
    table = read(json.dumps(rows), decimal=",", date_order="month_first")
    data = prepare(table, "y")
    np.testing.assert_array_equal(Decoder(data.schema).from_rows(rows).values, data.values)
    if "x" in data.schema.names:
        known = data.values[:, 0][~np.isnan(data.values[:, 0])]
        found = table.profile.columns[0]
        assert (found.n_missing, found.n_distinct) == (len(rows) - len(known), len(set(known)))


@given(
    st.lists(NUMBER_LIKE | DATE_LIKE | WITH_UNIT, max_size=30),
    st.sampled_from(["numeric", "date"]),
    st.fixed_dictionaries(
        {
            "number_style": STYLES,
            "unit": st.sampled_from([None, "$", "%", "kg", "USD", "W"]),
            "range": st.sampled_from([None, (0, 0.5)]),
            "any_unit": st.booleans(),
            "mixed_conventions": st.booleans(),
        }
    ),
)
def test_a_column_is_read_like_its_cells_one_by_one(cells, kind, written):
    reader = ColumnReader(Column(name="x", kind=kind, missing=["1"], **written))
    expected, unreadable = [], set()
    for cell in cells:
        try:
            expected.append(reader.read(cell))
        except Unreadable:
            expected.append(math.nan)
            unreadable.add(cell)
    values, refused = read_cells(pl.Series(cells, dtype=pl.String), reader)
    np.testing.assert_array_equal(values, expected)
    assert set(refused) == unreadable


@given(st.decimals(-(10**9), 10**9, places=3) | st.decimals(-2000, 2000, places=0), STYLES)
def test_a_number_survives_its_style(number, style):
    text = f"{number:,f}" if len(style) > 6 else f"{number:f}"
    if style.endswith(",5"):
        text = text.translate(str.maketrans(",.", ".,"))
    assert read_number(text, style) == float(number)


@given(
    st.datetimes(dt.datetime(1000, 1, 2), dt.datetime(9999, 1, 1)),
    st.integers(-12 * 60, 14 * 60),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S%z", "%d/%m/%Y %I:%M:%S %p %z", "%a, %d %b %Y %H:%M:%S %z"]),
)
def test_a_moment_survives_its_spelling(moment, offset, form):
    moment = moment.replace(microsecond=0, tzinfo=dt.timezone(dt.timedelta(minutes=offset)))
    assert read_date(moment.strftime(form), "day_first") == moment.timestamp() / 86400


@given(
    st.lists(
        CELLS | st.floats() | st.integers() | st.booleans() | st.none(), min_size=3, max_size=3
    )
)
def test_a_row_decodes_the_same_alone_and_among_many(cells):
    columns = [
        Column(name="a", kind="numeric", range=(0, 9)),
        Column(name="b", kind="categorical", categories=["7", "a", "true"]),
        Column(name="c", kind="date"),
    ]
    for column, cell in zip(columns, cells, strict=True):
        decoder, outcomes = Decoder(Schema(columns=[column])), []
        for others in (0, 300):
            try:
                values, warnings = decoder.from_matrix([column.name], [[cell]] + [[None]] * others)
                outcomes.append((repr(values[0, 0]), warnings.get(0)))
            except WagwalshError as error:
                outcomes.append(str(error).rpartition(" is ")[2])
        assert outcomes[0] == outcomes[1]
