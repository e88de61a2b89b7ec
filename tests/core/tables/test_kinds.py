"""What a column is taken for, and which convention its numbers and dates follow."""

import datetime as dt
import random

import numpy as np
import polars as pl
import pytest

from tests.core.tables.samples import as_csv, as_xlsx, one_column, warning
from wagwalsh import read_table
from wagwalsh.errors import TableError
from wagwalsh.schema.columns import Schema
from wagwalsh.schema.dates import iso_date
from wagwalsh.schema.decoder import Decoder
from wagwalsh.tables.profiling import value_counts
from wagwalsh.tables.reading import grid
from wagwalsh.tables.table import Table
from wagwalsh.training.prepare import prepare

PICK = random.Random(0)
MEASURED = PICK.sample(range(100, 9000), 200)
LONG = [10**9 + n * 99_331 for n in MEASURED]


def values(table):
    return prepare(table, "y", ["x"]).values[:, 0].tolist()


def days(table):
    return [iso_date(value) for value in values(table)]


KINDS = {
    "distinct whole measurements": ("x", MEASURED, "numeric"),
    "sorted measurements": ("x", sorted(MEASURED), "numeric"),
    "a sweep": ("temperature", range(60), "numeric"),
    "a sweep from 1": ("Dose (mg)", range(1, 61), "numeric"),
    "a falling sweep with its unit": ("gap_mm", range(400, 200, -1), "numeric"),
    "anything counted from 0": ("Kunde", range(60), "id"),
    "things counted from 0": ("customer", range(60), "id"),
    "things counted from 1": ("Sr", range(1, 61), "id"),
    "long numbers of one length": ("LoanNr_ChkDgt", LONG, "id"),
    "those, repeating": ("account", LONG * 3, "categorical"),
    "long measurements": ("read_count", LONG, "numeric"),
    "long measurements in order": ("pop", sorted(LONG), "numeric"),
    "long counts": ("total_number_of_reads", LONG, "numeric"),
    "an identifier's name in lower case": ("respondentid", MEASURED, "id"),
    "large amounts": ("x", [n * n * 997 for n in MEASURED], "numeric"),
    "large round amounts": ("x", [10**8 + n * 1000 for n in MEASURED], "numeric"),
    "large amounts of one length": ("revenue", [10**8 + n * 997 for n in MEASURED], "numeric"),
    "seconds since 1970": ("x", [1_700_000_000 + n * 997 for n in MEASURED], "numeric"),
    "milliseconds since 1970": ("x", [17 * 10**11 + n * 997 for n in MEASURED], "numeric"),
    "days in digits": ("x", [20240100 + 100 * (n % 12) + n % 23 + 1 for n in MEASURED], "numeric"),
    "consecutive years": ("year", range(1990, 2025), "numeric"),
    "a row counter": ("x", range(1, 41), "id"),
    "a shuffled row counter": ("x", PICK.sample(range(200), 200), "id"),
    "a filtered row counter": ("x", [n for n in range(5000, 5300) if n % 7], "id"),
    "the counters of two joined files": ("Unnamed: 0", [*range(30), *range(20)], "id"),
    "ratios that are often infinite": ("x", ["inf", 0.5, 2] * 9, "numeric"),
    "numbers named as an identifier": ("customerID", MEASURED, "id"),
    "a name that only ends in id": ("paid", MEASURED, "numeric"),
    "a count": ("number_of_visits", MEASURED, "numeric"),
    "repeating numbers named as an identifier": ("shop_id", MEASURED[:9] * 9, "categorical"),
    "very long numbers": ("x", [10**17 + n for n in MEASURED], "id"),
    "codes with leading zeros": ("x", ["007", "012", "120"] * 9, "categorical"),
    "postal codes": ("x", [f"{n * 11:05d}" for n in MEASURED] * 3, "categorical"),
    "days of the month": ("x", [f"{n % 28 + 1:02d}" for n in MEASURED], "numeric"),
    "padded amounts": ("x", [f"{n:06d}" for n in [0, 0, 0, *MEASURED]], "numeric"),
    "thousands of repeating values": (
        "x",
        [f"shop {PICK.randrange(4000)}" for _ in range(8000)],
        "categorical",
    ),
    "a counter after a currency's letters": ("x", [f"PEN{n}" for n in range(500, 700)], "id"),
    "distinct words": ("x", [f"T{n}" for n in MEASURED], "id"),
    "sentences": ("x", [f"Rang about order {n}" for n in MEASURED], "text"),
    "short phrases": ("x", [f"stall {n}" for n in MEASURED], "text"),
    "Chinese": ("x", [f"订单{n}号没有收到" for n in MEASURED], "text"),
    "Thai": ("x", [f"สินค้า{n}ยังไม่มา" for n in MEASURED], "text"),
    "sentences that were sent twice": (
        "x",
        [f"I rang about my order {n}" for n in MEASURED] * 2,
        "text",
    ),
    "customers with three rows each": ("x", [f"{n}-VHVEG" for n in MEASURED] * 3, "categorical"),
    "a few distinct words": ("x", ["red", "green", "blue"], "categorical"),
    "counts with an open end": ("x", ["1", "2", "3", "4+"] * 9, "categorical"),
    "ranges": ("x", ["10-14", "15-19", "5-9"] * 9, "categorical"),
    "versions": ("x", ["1.2.10", "1.3.12", "2.1.11"] * 9, "categorical"),
    "percentages": ("x", [f"{n / 100}%" for n in MEASURED], "numeric"),
    "months": ("x", [f"2024-{n % 12 + 1:02d}" for n in MEASURED], "date"),
    "distinct times": ("x", [f"2024-01-01 10:{n:02d}:00" for n in range(60)], "date"),
    "a spreadsheet's day numbers": ("Start date", range(45000, 45300, 7), "date"),
    "compact dates": ("order_date", ["20240131", "20240201"] * 5, "date"),
    "compact dates saved as floats": ("due date", ["20240131.0", "", "20240201.0"] * 5, "date"),
    "a running total": ("sales to date", range(45000, 45300, 7), "numeric"),
    "compact dates up to which something runs": ("paid to date", ["20240131"] * 5, "date"),
}


@pytest.mark.parametrize("case", KINDS)
def test_a_column_gets_its_kind(read, case):
    name, cells, kind = KINDS[case]
    assert read(one_column(cells, name)).profile.columns[0].kind == kind


@pytest.mark.parametrize("cells", [MEASURED, [1, 2, 3] * 20, [4.5, 2, 3, 9, 1]])
def test_an_unparseable_word_leaves_a_column_numeric_and_is_named(read, cells):
    table = read(one_column([*cells[:3], "about 7", *cells[3:]]))
    assert (table.profile.columns[0].kind, table.profile.columns[0].n_missing) == ("numeric", 1)
    assert "'about 7' at line 5" in warning(table, "unreadable_cells")
    assert "the cell at line 5" in warning(prepare(table, "y"), "unreadable_cells")


def test_numbers_that_become_categories_say_so(read):
    table = read(one_column([1, 2, 3] * 20 + ["many"] * 4))
    assert table.profile.columns[0].kind == "categorical"
    assert "'many' at line 62" in warning(table, "mixed_values")


@pytest.mark.parametrize(
    ("cells", "why"),
    [(["same"] * 12, "constant"), ([""] * 12, "empty"), (["note"] + [""] * 11, "empty")],
)
def test_a_column_that_tells_nothing_is_left_out_and_named(read, cells, why):
    table = read(one_column(cells))
    assert table.profile.columns[0].left_out == why
    assert "'x'" in warning(table, "column_left_out")


def test_a_ticked_box_is_not_constant(read):
    assert read(one_column(["x", ""] * 6)).profile.columns[0].left_out is None


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["red", "Red ", "RED", "red", "blue"], ["blue", "red"]),
        (["2", "2.0", "10", "n"], ["2", "10", "n"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (list("abcdefghABCDEFGH"), list("AaBbCcDdEeFfGgHh")),
        (["M", "m", "M", "F", "f", "F"], ["F", "M"]),
        (["male", "female", "NA", "?", "null"], ["female", "male"]),
        (["EMEA", "APAC", "NA"], ["APAC", "EMEA", "NA"]),
        (["Nat", "Bo", "None", "-", "unknown"], ["-", "Bo", "Nat", "None", "unknown"]),
    ],
)
def test_spellings_become_categories(read, cells, categories):
    data = prepare(read(one_column(cells * 4)), "y")
    assert data.schema.columns[0].categories == categories
    assert not (data.values == -1).any()


def test_merged_spellings_are_named_and_can_be_kept_apart(read):
    content = one_column(["red", "Red", "blue"] * 3)
    assert "'red', 'Red'" in warning(read(content), "merged_spellings")
    assert len(set(values(read(content, case_sensitive=True)))) == 3


def test_missing_markers_can_be_given(read):
    numbers = read(one_column([4, -999, "-999.0", "NA", 7]), missing=["-999"])
    assert np.isnan(values(numbers)).tolist() == [False, True, True, True, False]
    assert numbers.profile.columns[0].minimum == 4
    words = read(one_column(["?", "red", "Unknown"] * 2), missing=["unknown"])
    assert words.profile.columns[0].value_counts == {"?": 2, "red": 2}


def test_kinds_can_be_given(read):
    assert values(read(one_column(["007", "012", "120"]), kinds={"x": "numeric"})) == [7, 12, 120]
    assert values(read(one_column([30, 4, 30]), kinds={"x": "categorical"})) == [1, 0, 1]
    serials = one_column(range(45322, 45352, 2))
    assert "2024-01-31" in warning(read(serials), "maybe_dates")
    assert days(read(serials, kinds={"x": "date"}))[0] == "2024-01-31"


def test_a_format_that_declares_categories_is_believed(read):
    arff = "@relation r\n@attribute x {1,2}\n@attribute y real\n@data\n1,1\n2,2\n"
    assert [column.kind for column in read(arff).profile.columns] == ["categorical", "numeric"]


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1,234", "2,5", "7"], ";", [1.234, 2.5, 7]),
        (["1,234", "0,125", "7"], ",", [1.234, 0.125, 7]),
        (["1,234", "2.5", "7"], ";", [1234, 2.5, 7]),
        (["1.234", "2,5", "7"], ";", [1234, 2.5, 7]),
        (["1.234", "1.234.567", "7"], ";", [1234, 1234567, 7]),
        (["1.234", "2.345", "7"], ",", [1.234, 2.345, 7]),
        (["1,5", "2.5", "7"], ";", [1.5, 2.5, 7]),
        (["12,34,567", "1,234", "7"], ",", [1234567, 1234, 7]),
        (["12%", "7.5 %", "0"], ",", [0.12, 0.075, 0]),
    ],
)
def test_a_column_settles_its_own_numbers(read, cells, delimiter, expected):
    assert values(read(one_column(cells, delimiter=delimiter))) == expected


@pytest.mark.parametrize(("other", "first"), [("2,5", 1.234), ("2.5", 1234)])
def test_a_later_column_settles_ambiguous_numbers(read, other, first):
    rows = [["x", "z", "y"], ["1,234", other, "a"], ["5,678", "1", "b"], ["7", "1", "a"]]
    assert values(read(as_csv(rows, ";")))[0] == first


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [(["7", "1,234", "9"], "\t"), (["7", "1.234", "9"], ";"), (["2.5", "1,234", "2,5"], ",")],
)
def test_numbers_that_nothing_settles_are_refused(read, cells, delimiter):
    content = one_column(cells, delimiter=delimiter)
    with pytest.raises(TableError, match=r"'x' has '1.234' at line 3.*`decimal`"):
        values(read(content))
    both = {values(read(content, decimal=mark))[1] for mark in ".,"}
    assert both == {1234, 1.234}


def test_thousands_in_a_comma_separated_file_are_assumed_aloud(read):
    table = read(one_column(["52,000", "950", "61,500"]))
    assert values(table) == [52000, 950, 61500]
    assert "`decimal`" in warning(table, "number_style_assumed")


def test_typed_numbers_never_have_thousands_points(read):
    rows = [["x", "z", "y"], [1.234, "2,5", "a"], [5.678, "1.234,5", "b"], [7, "1", "a"]]
    assert values(read(as_xlsx(data=rows))) == [1.234, 5.678, 7]


def test_mixed_units_are_named(read):
    assert "'12%' at line 3" in warning(read(one_column(["15", "12%", "9"])), "mixed_units")


def test_ambiguous_dates_are_refused_until_something_settles_them(read):
    cells = ["05/05/2024", "01/02/2024", "03/04/2024"]
    with pytest.raises(TableError, match=r"'x' has '01/02/2024' at line 3.*`date_order`"):
        days(read(one_column(cells)))
    assert days(read(one_column(cells), date_order="month_first"))[1] == "2024-01-02"
    assert days(read(one_column([*cells, "13/04/2024"])))[1] == "2024-02-01"
    assert days(read(one_column([*cells, "04/13/2024"])))[1] == "2024-01-02"
    assert days(read(one_column(cell.replace("/", ".") for cell in cells)))[1] == "2024-02-01"
    rows = [[cell, "04/13/2024", label] for cell, label in zip(cells, "aba", strict=True)]
    assert days(read(as_csv([["x", "z", "y"], *rows])))[1] == "2024-01-02"
    with pytest.raises(TableError, match="both orders"):
        days(read(one_column([*cells, "13/04/2024", "04/13/2024"])))


@pytest.mark.parametrize(
    ("form", "beside", "options"),
    [
        ("{}/{}/2024", "13/04/2024", {}),
        ("{}/{}/24", "13/04/2024", {}),
        ("{}/{}/2024", "2024-04-13", {"date_order": "day_first"}),
        ("Mon {}/{}/2024", "13/04/2024", {}),
        ("{}.{}.2024", "2024-04-13", {}),
    ],
)
def test_dates_that_read_alike_both_ways_keep_the_order_for_later_rows(read, form, beside, options):
    rows = [[form.format(day, day), beside, label] for day, label in (("01", "a"), ("02", "b"))]
    schema = prepare(read(as_csv([["x", "z", "y"], *rows * 5]), **options), "y", ["x"]).schema
    later = Decoder(schema).from_rows([{"x": form.format("01", "12")}, {"x": "2024-12-01"}])
    assert later.values[0] == later.values[1]


@pytest.mark.parametrize("beside", ["04.13.2024", "04/13/2024", "10.15.07"])
@pytest.mark.parametrize(("cell", "order"), [("01.01.2024", None), ("01.02.2024", "day_first")])
def test_no_other_column_puts_the_month_first_in_dates_with_points(read, cell, order, beside):
    table = read(as_csv([["x", "z", "y"], *[[cell, beside, label] for label in "abab"]]))
    assert table.profile.columns[0].date_order == order


def test_dates_with_points_say_so_if_another_column_has_the_month_first(read):
    def beside(other, **options):
        rows = [[f"01.0{n}.2024", other, "ab"[n % 2]] for n in range(1, 5)]
        return read(as_csv([["x", "z", "y"], *rows]), **options)

    assert "read as 2024-02-01, though" in warning(beside("04.13.2024"), "date_order_assumed")
    for settled in (beside("13.04.2024"), beside("04.13.2024", date_order="month_first")):
        assert "date_order_assumed" not in {each.code for each in settled.profile.warnings}


@pytest.mark.parametrize(("odd", "usual"), ["./", "/."])
@pytest.mark.parametrize(
    ("beside", "order"), [("13/04/2024", "day_first"), ("04/13/2024", None), ("2024-04-13", None)]
)
def test_dates_with_points_and_slashes_settle_nothing_for_each_other(
    read, odd, usual, beside, order
):
    cells = [mark.join([f"0{n + 2}", "01", "2024"]) for n, mark in enumerate(odd + usual * 7)]
    rows = [[cell, beside, "ab"[n % 2]] for n, cell in enumerate(cells)]
    column = read(as_csv([["x", "z", "y"], *rows])).profile.columns[0]
    assert (column.date_order, column.needs_option) == (order, None if order else "date_order")


@pytest.mark.parametrize(
    ("last", "order"),
    [("04/13/2024", None), ("04.13.2024", "month_first"), ("13/04/2024", "day_first")],
)
def test_only_a_date_with_points_puts_the_month_first_in_the_others(read, last, order):
    column = read(one_column([*(f"0{n}.01.2024" for n in range(2, 9)), last])).profile.columns[0]
    assert (column.date_order, column.needs_option) == (order, None if order else "date_order")


def test_a_weekday_does_not_hide_a_dates_points(read):
    rows = [["Mon 01.04.2024", "04/13/2024", "a"], ["Tue 02.04.2024", "04/13/2024", "b"]]
    assert days(read(as_csv([["x", "z", "y"], *rows * 3])))[:2] == ["2024-04-01", "2024-04-02"]


def test_a_short_year_may_come_first_in_dates_that_read_alike_both_ways(read):
    table = read(one_column(["12.12.05", "12.12.20", "12.12.27"] * 2))
    assert "`year_first`" in warning(table, "date_order_assumed")


def test_dates_with_the_year_first_take_no_order_from_others(read):
    rows = [["24-01-31", "13/04/2024", label] for label in "abab"]
    table = read(as_csv([["x", "z", "y"], *rows]), date_order="year_first")
    assert table.profile.columns[0].date_order == "year_first"


@pytest.mark.parametrize("cells", [[20240630] * 9, [20240131, 20240229, 20240301] * 3])
def test_numbers_that_could_be_dates_say_so(read, cells):
    assert "year, month and day" in warning(read(one_column(cells)), "maybe_dates")
    dates = read(one_column(cells), kinds={"x": "date"}).profile.columns[0]
    assert dates.minimum.replace("-", "") == str(cells[0])


def test_dates_that_read_alike_both_ways_need_no_option(read):
    table = read(one_column(["01/01/2023", "01/01/2024"] * 5))
    assert (days(table)[1], table.profile.columns[0].date_order) == ("2024-01-01", None)


def test_an_ambiguous_column_stops_only_the_training_that_uses_it(read):
    rows = [[f"0{n % 9 + 1}/10/2024", n % 5, "ab"[n % 2]] for n in range(20)]
    table = read(as_csv([["day", "x", "y"], *rows]))
    day = table.profile.columns[0]
    assert (day.kind, day.needs_option, day.minimum) == ("date", "date_order", None)
    assert "`date_order`" in warning(table, "ambiguous_column")
    assert prepare(table, "y", ["x"]).schema.names == ["x"]
    for use in (
        {"target": "y"},
        {"target": "day"},
        {"target": "y", "columns": ["x"], "time_column": "day"},
    ):
        with pytest.raises(TableError, match="`date_order`"):
            prepare(table, **use)


def test_two_digit_years_say_how_they_were_read(read):
    content = one_column(["24-01-31", "24-02-05", "24-03-09"])
    assert "2031-01-24" in warning(read(content), "date_order_assumed")
    assert days(read(content, date_order="year_first"))[0] == "2024-01-31"


@pytest.mark.parametrize(
    ("start", "step", "form"),
    [(2021, 9, "%y-%m-%d"), (1975, 101, "%y/%m/%d"), (2021, 9, "%d-%m-%y"), (2001, 71, "%d/%m/%y")],
)
def test_a_long_column_shows_whether_its_two_digit_year_is_first(read, start, step, form):
    dates = [dt.date(start, 1, 1) + dt.timedelta(step * n) for n in range(120)]
    table = read(one_column(date.strftime(form) for date in dates))
    assert days(table) == [*map(str, dates)]
    assert str(dates[0]) in warning(table, "date_order_assumed")


@pytest.mark.parametrize("last_year", [2029, 2031])
def test_one_day_of_the_month_over_many_years_is_not_the_year(read, last_year):
    dates = [dt.date(year, month, 15) for year in range(2002, last_year + 1) for month in (3, 6)]
    assert days(read(one_column(f"{date:%d/%m/%y}" for date in dates))) == [*map(str, dates)]


def test_year_first_leaves_other_columns_their_own_order(read):
    table = read(one_column(["27/01/2019", "10/01/2019"] * 2), date_order="year_first")
    assert days(table)[:2] == ["2019-01-27", "2019-01-10"]


def test_a_long_column_is_profiled_as_exactly_as_a_short_one(monkeypatch):
    rng = np.random.default_rng(0)
    n = 3000
    amounts = [f"{value:.2f}".replace(".", ",") for value in rng.uniform(0, 900, n)]
    amounts[2500], amounts[2600], amounts[2700], amounts[2800] = "oops", "n/a", "", "-5,5"
    frame = pl.DataFrame(
        {
            "counter": rng.permutation(n),
            "measured": rng.permutation(100 * n)[:n],
            "amount": amounts,
            "seen": (
                np.datetime64("2024-01-01T00:00:00")
                + rng.integers(10**8, size=n) * np.timedelta64(1, "s")
            ).astype(str),
            "ticket": [f"T{row}" if row != 2900 else "?" for row in range(n)],
            "few": rng.choice(["a", "b"], n),
        }
    )
    whole = Table.from_frame(frame).profile
    monkeypatch.setattr(value_counts, "MAX_DISTINCT", 300)
    monkeypatch.setattr(grid, "BATCH_CELLS", 1000)
    assert Table.from_frame(frame).profile == whole
    assert [column.n_missing for column in whole.columns] == [0, 0, 3, 0, 1, 0]


def test_a_frames_shuffled_index_is_an_identifier(read):
    body = "".join(f"{n * 37 % 150},{n % 7},{n % 2}\n" for n in range(120))
    assert read(",x,y\n" + body).profile.columns[0].kind == "id"
    assert read("weight,x,y\n" + body).profile.columns[0].kind == "numeric"
    assert read("column_1,column_2,y\n" + body).profile.columns[0].kind == "numeric"
    assert read(body).profile.columns[0].kind == "numeric"


def test_two_digit_years_of_birth_are_not_in_the_future(read):
    profile = read("born,y\n15-Mar-55,a\n03-Feb-68,b\n14-Jul-04,a\n").profile
    assert (profile.columns[0].minimum, profile.columns[0].maximum) == ("1955-03-15", "2004-07-14")
    assert [warning.code for warning in profile.warnings] == ["century_assumed"]
    assert read("born,y\n15-Mar-1955,a\n03-Feb-98,b\n").profile.warnings == []
    assert read("x,y\n15-Mar-1921,a\n03-Feb-22,b\n").profile.columns[0].maximum == "1922-02-03"


@pytest.mark.parametrize(
    ("name", "first", "last", "is_said"),
    [
        ("x", -97, -48, True),
        ("x", -115, -22, True),
        ("born", -106, -82, True),
        ("x", -45, 0, False),
        ("expires", -1, 19, True),
        ("x", -99, 0, True),
    ],
)
def test_two_digit_years_stay_in_one_run_which_the_model_keeps(read, name, first, last, is_said):
    years = [dt.date.today().year + offset for offset in range(first, last + 1)]
    cells = [f"15MAR{year % 100:02d}" for year in years]
    data = prepare(read(one_column(cells, name)), "y")
    assert [iso_date(value) for value in data.values[:, 0]] == [f"{year}-03-15" for year in years]
    assert ("century_assumed" in [each.code for each in data.warnings]) == is_said
    decoder = Decoder(Schema.model_validate_json(data.schema.model_dump_json()))
    for row in (0, -1):
        assert decoder.from_rows([{name: cells[row]}]).values.item() == data.values[row, 0]


def test_two_digit_years_in_a_request_fall_among_those_of_training(read):
    data = prepare(read(one_column(f"{year}-03-15" for year in range(1925, 1980))), "y")
    assert (
        iso_date(Decoder(data.schema).from_rows([{"x": "15MAR30"}]).values.item()) == "1930-03-15"
    )


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["True", "False", "True", "False", "1", "0"], ["False", "True"]),
        (["1", "0"] * 20 + ["TRUE", "false"], ["0", "1"]),
        (["yes", "no", "yes", "no", "Y", "N", "1.0", "0.0"], ["no", "yes"]),
    ],
)
def test_yes_and_no_in_several_vocabularies_are_two_values(read, cells, classes):
    table = read(as_csv([["x", "y"], *([cell, cell] for cell in cells * 3)]))
    data = prepare(table, "y")
    assert data.classes == data.schema.columns[0].categories == classes
    assert data.labels.tolist() == data.values[:, 0].tolist() == [1, 0] * (len(cells) * 3 // 2)
    decoded = Decoder(data.schema).from_rows([{"x": cell} for cell in cells], strict=True)
    assert decoded.values[:, 0].tolist() == [1, 0] * (len(cells) // 2)


def test_initials_without_their_words_are_codes(read):
    assert read(one_column(["Y", "N", "0", "T"] * 5)).profile.columns[0].n_distinct == 4


def test_a_running_total_is_not_a_date(read):
    table = read("sales_to_date,due_date\n12000,45322\n35000,45400\n41000,45322\n")
    assert [column.kind for column in table.profile.columns] == ["numeric", "date"]


@pytest.mark.parametrize(
    "codes", [["038.9", "38.9", "401.9"], ["038.9", "250.01", "486"], ["03.0", "3.1", "03.1"]]
)
def test_padded_codes_with_a_point_are_categories(read, codes):
    data = prepare(read(one_column(codes * 4)), "y")
    assert sorted(data.schema.columns[0].categories) == sorted(codes)
    assert len(np.unique(data.values)) == 3


def test_padded_codes_are_found_by_value_only_if_they_have_one_width(read):
    def found(codes, cell):
        decoder = Decoder(prepare(read(one_column(codes * 4)), "y").schema)
        return not decoder.from_rows([{"x": cell}]).warnings

    assert found(["038.9", "250.01"], 38.9)
    assert not found(["038.9", "38.9", "41.1"], "041.1")


def test_numbers_that_could_be_two_versions_are_named(read):
    assert "'1.10' at line 3" in warning(read(one_column(["1.1", "1.10", "1.2"])), "maybe_codes")
    assert read(one_column(["1.5", "1.50", "1.10"])).profile.warnings == []


def test_padded_amounts_stay_numbers_with_a_warning(read):
    data = prepare(read(one_column(["012.5", "103.0", "007.1"])), "y")
    assert data.values[:, 0].tolist() == [12.5, 103, 7.1]
    assert "the cell at line 2" in warning(data, "maybe_codes")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["2010-11", "2011-12", "2012-13"], "categorical"),
        (["1999-00", "2000-01", "2001-02", "2002-03", "2003-04"], "categorical"),
        (["2010-11", "2010-12", "2011-12"], "date"),
    ],
)
def test_seasons_are_not_months(read, cells, kind):
    assert read(one_column(cells)).profile.columns[0].kind == kind


def test_full_width_letters_are_the_same_category(tmp_path):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "Oslo")
    path = tmp_path / "cities.csv"
    path.write_text("city,n\n" + "Oslo,1\nBern,2\n" * 10 + f"{wide},3\n", encoding="utf-8")
    assert read_table(path).profile.columns[0].value_counts == {"Oslo": 11, "Bern": 10}
