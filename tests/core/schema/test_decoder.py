"""Requests are held to the schema, and a cell means the same however it is sent."""

import datetime as dt
import json
import math
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest

from tests.core.tables.samples import one_column
from wagwalsh.errors import LimitError, RowError
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.decoder import Decoder
from wagwalsh.training.prepare import prepare

AGE = Column(name="age", kind="numeric", range=(20, 60), example=40)
FLAG = Column(name="flag", kind="numeric", range=(0, 1), example=0)
COLOUR = Column(name="colour", kind="categorical", categories=["blue", "red"], example="red")
JOINED = Column(name="joined", kind="date", range=(19000, 20000), example="2024-01-31")
SCHEMA = Schema(columns=[AGE, COLOUR, JOINED, FLAG])
ROW = {"age": 30, "colour": "red", "joined": "2024-01-31", "flag": 1}
VALUES = [30, 1, 19753, 1]


def by_rows(decoder, rows, **options):
    return decoder.from_rows(rows, **options)


def by_matrix(decoder, rows, **options):
    names = list(rows[0])[::-1]
    return decoder.from_matrix(names, [[row[name] for name in names] for row in rows], **options)


def by_array(decoder, rows, **options):
    array = np.empty((len(rows), len(rows[0])), dtype=object)
    for index, row in enumerate(rows):
        for j, cell in enumerate(row.values()):
            array[index, j] = cell
    return decoder.from_matrix(list(rows[0]), array, **options)


def by_columns(decoder, rows, **options):
    return decoder.from_columns({name: [row[name] for row in rows] for name in rows[0]}, **options)


@pytest.fixture(params=[by_rows, by_matrix, by_array, by_columns])
def send(request):
    return request.param


@pytest.fixture(params=[1, 300], ids=["few", "many"])
def before(request):
    """Ordinary rows to go first: a large request takes another path than a small one."""
    return request.param


@pytest.fixture
def decode(send, before):
    """Send ROW with some cells changed, and give that row's values and warnings."""

    def decode(strict=False, **cells):
        decoded = send(Decoder(SCHEMA), [ROW] * before + [ROW | cells], strict=strict)
        assert decoded.values[:before].tolist() == [VALUES] * before
        assert set(decoded.warnings) <= {before}
        return decoded.values[-1].tolist(), decoded.warnings.get(before, [])

    return decode


def test_every_spelling_of_a_row_gives_the_same_values(decode):
    for cells in [
        {},
        {"age": 30.0, "colour": " RED ", "joined": "31 Jan 2024", "flag": True},
        {"age": " 3e1", "joined": "2024-01-30T19:00:00-05:00", "flag": "true"},
        {"age": b"30,0", "colour": b"red", "joined": dt.date(2024, 1, 31), "flag": np.float32(1)},
        {"joined": "31/01/2024"},
        {"joined": 20240131},
        {"joined": "20240131.0"},
    ]:
        assert decode(strict=True, **cells) == (VALUES, [])


def test_an_unusual_value_is_scored_with_a_warning_or_refused_if_strict(decode, before):
    for column, cell, code, part in [
        ("age", None, "missing_value", "never happened"),
        ("age", math.nan, "missing_value", "no value"),
        ("age", "n/a", "missing_value", "no value"),
        ("colour", "", "missing_value", "no value"),
        ("joined", None, "missing_value", "no value"),
        ("colour", "teal", "unseen_category", "'teal'"),
        ("colour", 1, "unseen_category", "1"),
        ("age", 101, "out_of_range", "20 to 60"),
        ("age", -1e300, "out_of_range", "-1e+300"),
        ("joined", "1999-01-01", "out_of_range", "1999-01-01"),
    ]:
        _, (warning,) = decode(**{column: cell})
        assert (warning.code, warning.column) == (code, column)
        assert part in warning.message
        with pytest.raises(RowError, match=rf"`strict` refuses row {before} .*'{column}'"):
            decode(strict=True, **{column: cell})
    assert decode(age=100)[1] == []


def test_an_unreadable_value_names_its_row_and_column(decode, before):
    for column, cell in [
        *(("age", cell) for cell in ["old", "1_0", "1,234", True, [1], math.inf, "1e999", 10**400]),
        *(("colour", cell) for cell in [{"a": 1}, ["red"], b"\xff"]),
        *(("joined", cell) for cell in ["2024-02-30", "01/02/2024", 19753, 45322.0, "soon"]),
    ]:
        with pytest.raises(RowError, match=rf"Column '{column}', row {before} "):
            decode(**{column: cell})


def test_columns_match_by_name_and_extra_ones_are_ignored(send):
    row = {"notes": [1], "FLAG": 1, "joined ": "2024-01-31", "Age": 99, "colour": "red", "age": 30}
    assert send(Decoder(SCHEMA), [row]).values.tolist() == [VALUES]


def test_a_missing_column_is_named_with_the_nearest_that_was_sent(send):
    row = {"notes": 1, "color": "red"} | {name: ROW[name] for name in ("age", "joined", "flag")}
    with pytest.raises(RowError, match=r"lacks the column 'colour' \(the nearest .* 'color'\)"):
        send(Decoder(SCHEMA), [row])
    del row["color"]
    with pytest.raises(RowError, match=r"lacks the column 'colour'\. "):
        send(Decoder(SCHEMA), [row])


def test_a_request_of_the_wrong_shape_is_refused():
    decoder, names, cells = Decoder(SCHEMA), list(ROW), list(ROW.values())
    for call, match in [
        (lambda: decoder.from_rows([ROW, {"age": 1}]), "Row 1 .* lacks the columns 'colour'"),
        (lambda: decoder.from_rows([ROW, cells]), "object .* row 1"),
        (lambda: decoder.from_matrix(names, [cells, cells[1:]]), "4 values.* row 1"),
        (lambda: decoder.from_matrix(names, [cells, "abcd"]), "row 1"),
        (lambda: decoder.from_matrix(names, np.zeros((2, 3))), r"shape \[2, 3\]"),
        (lambda: decoder.from_matrix([*names, "age"], [[*cells, 5]]), "'age' was sent more"),
        (lambda: decoder.from_columns({n: [c] for n, c in ROW.items()} | {"age": []}), "has 0"),
        (lambda: decoder.from_columns(ROW), "'age' must be a flat list"),
    ]:
        with pytest.raises(RowError, match=match):
            call()


@pytest.mark.parametrize("n_rows", [1, 20, 300])
def test_a_model_of_numbers_alone_reads_cells_by_the_same_rules(send, n_rows):
    names = [f"x{j}" for j in range(6)]
    columns = [FLAG, *(Column(name=name, kind="numeric", range=(0, 9)) for name in names)]
    decoder, row = Decoder(Schema(columns=columns)), {"flag": 0} | dict.fromkeys(names, 1)
    for cells, expected in [
        ({"flag": True, "x0": 2.5}, [1, 2.5]),
        ({"x0": None}, [0, np.nan]),
        ({"x0": "n/a"}, [0, np.nan]),
        ({"x0": "7"}, [0, 7]),
    ]:
        values = send(decoder, [row] * n_rows + [row | cells]).values
        np.testing.assert_array_equal(values[:, :2], [[0, 1]] * n_rows + [expected])
    for cell in [True, math.inf, 10**400, [1]]:
        with pytest.raises(RowError, match=f"Column 'x3', row {n_rows} "):
            send(decoder, [row] * n_rows + [row | {"x3": cell}])


def test_no_rows_give_no_values():
    assert Decoder(SCHEMA).from_rows([]).values.shape == (0, 4)


def test_a_flood_of_warnings_is_refused(send):
    rows = [ROW | {"age": None}] * 3
    assert len(send(Decoder(SCHEMA), rows, max_warnings=3).warnings) == 3
    with pytest.raises(LimitError, match="column 'age'"):
        send(Decoder(SCHEMA), rows, max_warnings=2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_a_numeric_tensor_is_matched_by_name_and_checked(dtype):
    floor = Column(name="floor", kind="categorical", categories=["1", "2", "3"])
    data = np.array([[3, 1, 30], [7, 0, 500]], dtype)
    numeric = Decoder(Schema(columns=[AGE, FLAG])).from_matrix(["floor", "flag", "age"], data)
    assert (numeric.values.tolist(), list(numeric.warnings)) == ([[30, 1], [500, 0]], [1])
    mixed = Decoder(Schema(columns=[floor, AGE])).from_matrix(["floor", "flag", "age"], data)
    assert mixed.values.tolist() == [[2, 30], [-1, 500]]


@pytest.mark.parametrize(
    ("categories", "cell", "found"),
    [
        (["007", "07", "7"], 7, "7"),
        (["007", "07", "7"], "07", "07"),
        (["007", "07", "7"], "0007", None),
        (["007", "012"], 7, "007"),
        (["007", "012"], "07", None),
        (["007", "07"], 7, None),
        (["7", "12"], "07", "7"),
        (["0,5", "1.50"], 0.5, "0,5"),
        (["0,5", "1.50"], 1.5, "1.50"),
        (["0.1", "x"], np.float32(0.1), "0.1"),
        (["1.1", "1.10"], "1.10", "1.10"),
        (["90071992547409931", "90071992547409932"], 90071992547409932, "90071992547409932"),
        (["FALSE", "TRUE"], 1.0, "TRUE"),
        (["no", "yes"], False, "no"),
        (["NO", "SE"], False, None),
        (["AA", "Aa", "aa"], " Aa", "Aa"),
        (["AA", "Aa", "aa"], "aA", None),
        (["NA", "NO"], "NA", "NA"),
        (["Mild", "Severe"], "None", None),
    ],
)
def test_a_cell_finds_only_the_category_that_it_must_mean(categories, cell, found):
    column = Column(name="x", kind="categorical", categories=categories)
    (value,) = Decoder(Schema(columns=[column])).from_rows([{"x": cell}]).values[0]
    assert value == (-1 if found is None else categories.index(found))


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["1.234", "2,5", "1.234,5"], {}),
        (["1,234", "2,5", "7"], {}),
        (["1,234", "2.5", "(7)"], {}),
        (["01/02/2024", "13/02/2024", "2024-03-01"], {}),
        (["45322", "45323.5", "1 Feb 2024"], {"kinds": {"x": "date"}}),
        (["4", "8", "-999", "oops", "2", "9", "?"], {"missing": ["-999"]}),
        (["red", "Red", "NA", "blue", "none"], {"missing": ["none"]}),
    ],
)
def test_a_training_cell_means_the_same_in_a_request(read, send, cells, options):
    data = prepare(read(one_column(cells, delimiter=";"), **options), "y")
    schema = Schema.model_validate_json(data.schema.model_dump_json())
    decoded = send(Decoder(schema), [{"x": cell} for cell in cells])
    np.testing.assert_array_equal(decoded.values, data.values)


def test_a_typed_number_ignores_the_training_files_style_but_not_its_markers(read, send):
    table = read(one_column(["1.234", "2,5", "-999"], delimiter=";"), missing=["-999"])
    rows = [{"x": 1.234}, {"x": -999.0}, {"x": "1.234"}]
    decoded = send(Decoder(prepare(table, "y").schema), rows)
    np.testing.assert_array_equal(decoded.values[:, 0], [1.234, np.nan, 1234])


def test_the_json_schema_describes_a_row_and_its_example_is_one():
    described = SCHEMA.json_schema()
    assert described["required"] == list(ROW)
    assert described["properties"]["age"]["type"] == ["number", "null"]
    assert described["properties"]["colour"]["enum"] == ["blue", "red", None]
    assert described["properties"]["joined"]["x-range"] == ["2022-01-08", "2024-10-04"]
    decoded = Decoder(SCHEMA).from_rows(described["examples"], strict=True)
    assert decoded.values.tolist() == [[40, 1, 19753, 0]]


def test_nested_rows_are_read_as_in_training(read):
    rows = [
        {"address": {"city": "Oslo", "geo": {"lat": 59.9}}, "y": "a"},
        {"address": {"city": "Rome", "geo": {"lat": 41.9}}, "y": "b"},
        {"address": {"city": "Rome", "geo": None}, "y": "b"},
        {"address": None, "y": "a"},
    ]
    data = prepare(read(json.dumps(rows)), "y")
    decoder = Decoder(data.schema)
    flat = {"Address.City": "Oslo", "address.geo.lat": 59.9}
    decoded = decoder.from_rows([flat, *rows, flat])
    np.testing.assert_array_equal(decoded.values, data.values[[0, 0, 1, 2, 3, 0]])
    with pytest.raises(RowError, match=r"'address.city' \(the nearest name sent is 'address.cty'"):
        decoder.from_rows([{"address": {"cty": "Oslo", "geo": {"lat": 1}}}])


@pytest.mark.parametrize("cell", [True, np.True_])
@pytest.mark.parametrize("n_rows", [1, 60, 300])
def test_true_is_no_age_however_many_rows_there_are(send, cell, n_rows):
    with pytest.raises(RowError, match="is not a number"):
        send(Decoder(Schema(columns=[AGE])), [{"age": cell}] * n_rows)


def test_equal_decimals_stay_two_codes_among_many_rows(send):
    code = Column(name="code", kind="categorical", categories=["1.1", "1.10"], example="1.1")
    rows = [{"code": Decimal(text)} for text in code.categories] * 30
    assert send(Decoder(Schema(columns=[code])), rows).values[:, 0].tolist() == [0, 1] * 30


@pytest.mark.parametrize("seed", range(4))
def test_each_of_many_wide_rows_gets_the_warnings_that_it_would_alone(seed):
    rng = np.random.default_rng(seed)
    columns = [
        c.model_copy(update={"name": f"{c.name}{j}"}) for j in range(35) for c in (AGE, COLOUR)
    ]
    decoder = Decoder(Schema(columns=columns))
    # Rows come from a few patterns, and then some differ in one cell.
    cells = rng.choice(np.array([0, 1]), (5, 70), p=[0.6, 0.4])[rng.integers(5, size=200)]
    cells[rng.integers(200, size=60), rng.integers(70, size=60)] = rng.integers(4, size=60)
    choices = [[30, None, 1e6, 2e6], ["red", None, "pink", "teal"]]
    data = [[choices[j % 2][kind] for j, kind in enumerate(row)] for row in cells]

    together = decoder.from_matrix(decoder.schema.names, data).warnings

    alone = [decoder.from_matrix(decoder.schema.names, [row]).warnings[0] for row in data]
    assert [*together.values()] == alone
    assert together.counts() == Counter((w.code, w.column) for found in alone for w in found)


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_an_array_of_dates_is_read_as_their_text_is(unit):
    nanoseconds = np.random.default_rng(0).integers(-(2**62), 2**62, 200)
    moments = nanoseconds.astype("datetime64[ns]").astype(f"datetime64[{unit}]")
    moments[3] = np.datetime64("NaT", unit)
    decoder = Decoder(Schema(columns=[JOINED]))
    typed, as_text = (decoder.from_columns({"joined": c}) for c in (moments, moments.astype(str)))
    np.testing.assert_array_equal(typed.values, as_text.values)
    assert typed.warnings == as_text.warnings


def test_a_date_that_marks_a_missing_one_stays_missing(send):
    marked = Schema(columns=[JOINED.model_copy(update={"missing": ["1900-01-01"]})])
    assert np.isnan(send(Decoder(marked), [{"joined": "1900-01-01"}] * 50).values).all()


@pytest.mark.parametrize("odd", ["2024-02-29", "1 Feb 2024", None, "", "2024-01-31T06:00"])
def test_a_long_column_of_dates_is_read_as_each_is_alone(send, odd):
    dates = [
        *map(str, np.datetime64("1969-12-01") + 400 * np.arange(60) * np.timedelta64(1, "D")),
        odd,
    ]
    rows, decoder = [ROW | {"joined": date} for date in dates], Decoder(SCHEMA)
    alone = np.vstack([decoder.from_rows([row]).values for row in rows])
    np.testing.assert_array_equal(send(decoder, rows).values, alone)


@pytest.mark.parametrize("bad", ["2023-02-29", "0000-01-01", "2024-13-01"])
def test_a_day_that_does_not_exist_is_refused_among_many_that_do(send, bad):
    with pytest.raises(RowError, match="row 60"):
        send(Decoder(SCHEMA), [ROW] * 60 + [ROW | {"joined": bad}])
