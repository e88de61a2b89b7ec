"""Cells that hold more than a plain value: times, bounds, lists and text."""

import datetime as dt
import itertools
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.tables.samples import as_csv, one_column, warning
from wagwalsh.errors import RowError
from wagwalsh.schema.cells import cell_text, clean
from wagwalsh.schema.compound import split_choices, split_numbers
from wagwalsh.schema.decoder import Decoder
from wagwalsh.schema.times import read_time, show_time
from wagwalsh.training.prepare import prepare

PICK = random.Random(0)
CHOSEN = [PICK.sample("abcdefgh", PICK.randint(1, 4)) for _ in range(200)] + [["a", "f"]] * 9
VECTORS = [[round(PICK.gauss(0, 1), 3) for _ in range(3)] for _ in range(40)]
LEVELS = [f"{0.4 + n / 20:.2f}" for n in range(40)]
FIRST_NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
LAST_NAMES = ["Smith", "Jones", "Khan", "Li", "Okafor", "Silva"]


@pytest.fixture
def fitted(read):
    """The column that these cells train, their values, and a strict decoder of one cell."""

    def fitted(cells, **options):
        data = prepare(read(one_column(cells), **options), "y", ["x"])
        decoder = Decoder(data.schema)
        (column,) = data.schema.columns

        def decode(cell, strict=True):
            return decoder.from_rows([{"x": cell}], strict).values.item()

        decode(column.example)
        sent = decoder.from_columns({"x": [*map(str, cells)]})
        np.testing.assert_array_equal(sent.values, data.values)
        return column, data.values[:, 0].tolist(), decode

    return fitted


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["13:45:20", "00:00:01.5", "9:05"], [49_520, 1.5, 32_700]),
        (["1:45 PM", "12:10 a.m.", "12pm", "13:45"], [49_500, 600, 43_200, 49_500]),
        (["13:45:20+02:00", "08:00:00Z"], [49_520, 28_800]),
        (["27:03:00", "-0:00:30", "100:00"], [97_380, -30, 360_000]),
        (["1 days 02:03:04", "-1 day, 23:00:00"], [93_784, -3600]),
        (["PT1H30M", "P1DT0.5S", "PT45S"], [5400, 86_400.5, 45]),
        (["1h 30m", "45m", "2 hours", "1 min 5 sec", "3d"], [5400, 2700, 7200, 65, 259_200]),
        (["59:30", "48:02", "1:02:03"], [3570, 2882, 3723]),
        (["19:30", "4:02", "1:02:03", "0"], [1170, 242, 3723, 0]),
        (["19:30", "4:02", "06:00:00"], [70_200, 14_520, 21_600]),
        (["13h45", "8:05 Uhr"], [49_500, 29_100]),
        (["1:23.45", "0:59.9", "2:01"], [83.45, 59.9, 121]),
    ],
    ids=str,
)
def test_times_and_durations_are_seconds(fitted, cells, seconds):
    column, values, _ = fitted(cells * 2)
    assert (column.kind, column.form, values) == ("numeric", "time", seconds * 2)


@pytest.mark.parametrize(
    "cells",
    [["1:10", "1:20", "1:50"], ["09:00-12:00", "13:00-17:00"], ["2D", "3D"], ["2:1", "0:0", "1:3"]],
    ids=str,
)
def test_ratios_spans_and_codes_are_no_times(fitted, cells):
    assert fitted(cells * 3)[0].kind == "categorical"


def test_a_clock_time_is_shown_and_sent_as_one(read, fitted):
    cells = ["08:00", "13:45:20", "6:30 PM"]
    profile = read(one_column(cells)).profile.columns[0]
    assert (profile.minimum, profile.maximum) == ("08:00:00", "18:30:00")
    column, _, decode = fitted(cells)
    assert (column.example, column.json_schema()["x-range"][1]) == ("13:45:20", "18:30:00")
    assert decode(dt.time(13, 45, 20)) == 49_520
    for cell in (13.5, "1345", "noonish", "25:30", "-3:00", "5 min", "1h 30m", "13:45.5"):
        with pytest.raises(RowError, match="is not a time"):
            decode(cell)


def test_a_duration_may_be_typed_or_a_number_of_seconds(fitted):
    _, _, decode = fitted(["27:03:00", "01:00:00"] * 2)
    sent = [dt.timedelta(hours=2), np.timedelta64(2, "h"), 7200, "7200", "2h"]
    assert [*map(decode, sent)] == [7200] * 5
    for cell in ("45:00.5", "1:45 PM"):
        with pytest.raises(RowError, match="is not a duration"):
            decode(cell)


@given(st.timedeltas(dt.timedelta(-9999), dt.timedelta(9999)))
def test_a_duration_survives_its_spellings(span):
    seconds = span.total_seconds()
    assert {*map(read_time, (str(span), cell_text(span), show_time(seconds)))} == {seconds}


@pytest.mark.parametrize("unit", ["", " mg/L", "%"])
def test_a_bound_is_its_number(fitted, unit):
    cells = [cell + unit for cell in [*LEVELS, *["<0.4", "> 2.5", "≤0.4", ">=2.5"] * 9]]
    column, values, decode = fitted(cells)
    scale = 0.01 if unit == "%" else 1
    assert (column.form, column.had_missing) == ("bounded", False)
    assert values[-4:] == pytest.approx([scale * bound for bound in (0.4, 2.5, 0.4, 2.5)])
    assert decode(f"<0.5{unit}") == 0.5 * scale


@pytest.mark.parametrize(
    "cells", [["1", "2", "3", ">3"], ["<18", "18-65", ">65"], ["<=50K", ">50K"]]
)
def test_the_open_ends_of_a_few_classes_are_categories(fitted, cells):
    assert sorted(fitted(cells * 5)[0].categories) == sorted(cells)


def test_a_bounded_label_is_a_class_of_its_own(read):
    labels = [*map(str, range(1, 13)), ">12"]
    table = read(as_csv([["x", "y"], *([n % 7, label] for n, label in enumerate(labels * 4))]))
    assert prepare(table, "y").classes == labels


@pytest.mark.parametrize("written", ["USD {:,.2f}", "{:,.2f} EUR", "CHF{:.2f}", "R$ {:,.2f}"])
def test_an_amount_with_its_currency_is_a_number(fitted, written):
    amounts = [1234, 20, -7, 1_000_000]
    column, values, _ = fitted([*map(written.format, amounts)])
    assert values == amounts
    assert column.unit in written


def test_letters_before_a_number_are_no_currency(fitted):
    for written in ("ABC {}", "CAD-{}", "MAD10{}", "eth{}", "PHP {}", "PHP 5.{}", "RM 11{}"):
        assert fitted([*map(written.format, range(6))] * 3)[0].kind == "categorical"
    assert fitted([f"GEL{n}" for n in range(1000, 1400, 7)] * 3)[0].is_coded
    assert fitted([f"Rs{n}" for n in range(800, 1200, 7)] * 3)[0].unit == "Rs"


def test_words_after_a_number_are_no_mixed_units(read):
    cells = [f"{n} {street}" for n in range(1, 9) for street in ("Main", "Oak", "Elm")]
    assert read(one_column(cells * 3)).profile.warnings == []


def test_up_to_two_numbered_choices_are_no_decimals(read):
    pairs = [f"{a},{b}" for a in range(1, 7) for b in range(a + 1, 7)]
    assert read(one_column([*pairs, "1", "6"] * 2)).profile.columns[0].form == "choices"
    assert read(one_column([*pairs, "1", "6,1"] * 2)).profile.columns[0].maximum == 6.1


@pytest.mark.parametrize("join", [";".join, ", ".join, "|".join, json.dumps, str])
def test_choices_are_found_and_may_be_sent_as_a_list(fitted, join):
    column, values, decode = fitted([*map(join, CHOSEN)])
    assert (column.kind, column.form) == ("text", "choices")
    for cell in (join(["f", "A"]), ["a", "f"], ("f", "a"), {"a", "f"}, np.array(["a", "f"])):
        assert decode(cell) == values[-1] >= 0
        assert {c.lower() for c in split_choices(clean(cell_text(cell)), column.separator)} == {
            *"af"
        }
    assert decode(["a", "z"], strict=False) == decode([]) == -1


def test_common_orders_of_the_same_choices_stay_apart(fitted):
    routes = [*map("|".join, itertools.permutations(["LHR", "JFK", "CDG", "AMS"], 2))]
    column, _, decode = fitted(routes * 5 + ["LHR|FRA"] * 3 + ["FRA|LHR"] * 3)
    assert (column.form, len(set(map(decode, routes)))) == ("choices", 12)
    assert decode(["jfk", "lhr"]) == decode("JFK|LHR") != decode("LHR|JFK")
    assert decode("FRA|LHR") == decode("LHR|FRA") >= 0


def test_choices_with_another_separator_are_refused(fitted):
    _, _, decode = fitted([*map(";".join, CHOSEN)])
    with pytest.raises(RowError, match="must have ';' between"):
        decode("a, f")
    assert decode("tea, with milk", strict=False) == -1


def test_a_choice_in_a_list_may_hold_any_character():
    choices = ["a, b", 'the "c"', "d [e]", "Zoë's; f"]
    for text in (cell_text(choices), json.dumps(choices)):
        assert [c.strip('"') for c in split_choices(text, ";")] == [c.strip('"') for c in choices]


@pytest.mark.parametrize(
    "cells",
    [
        [f"{last}, {first}" for last in LAST_NAMES for first in FIRST_NAMES],
        [f"{a}, {b}, and so on." for a in FIRST_NAMES for b in FIRST_NAMES],
        [f"{a},{b}" for a in range(6) for b in range(6)] + ["many"] * 90 + FIRST_NAMES,
        [f"{a}|{b}" for a in LAST_NAMES for b in FIRST_NAMES] + LAST_NAMES,
        ["(none)", "(other)", "[deleted]"],
        [*map(";".join, itertools.permutations("abcd"))],
    ],
    ids=["names", "sentences", "decimal commas", "paths", "brackets", "rankings"],
)
def test_other_cells_with_separators_are_no_choices(read, cells):
    assert read(one_column(cells * 2)).profile.columns[0].form is None


@pytest.mark.parametrize(
    "write",
    [
        str,
        lambda v: str(np.array(v)),
        lambda v: str(tuple(v)),
        lambda v: str(v)[1:-1],
        lambda v: str([*np.array(v)]),
    ],
    ids=["json", "numpy", "tuple", "bare", "numpy scalars"],
)
def test_lists_of_numbers_are_found_and_checked(fitted, write):
    column, _, decode = fitted([*map(write, VECTORS)])
    assert (column.kind, column.form, column.categories) == ("text", "numbers", [])
    for cell in (write(VECTORS[0]), VECTORS[0], np.array(VECTORS[0])):
        assert decode(cell) == -1
        assert split_numbers(clean(cell_text(cell)), column.separator) == VECTORS[0]
    gaps = split_numbers(cell_text([1, None, np.nan]), column.separator)
    np.testing.assert_array_equal(gaps, [1, np.nan, np.nan])
    for cell in ("red", ["a", 1], [[1, 2]], [1, np.inf], {"a": 1}):
        with pytest.raises(RowError, match="Column 'x'"):
            decode(cell)


def test_a_stray_cell_among_lists_of_numbers_is_missing_and_named(read):
    data = prepare(read(one_column([*map(str, VECTORS), "failed"])), "y")
    assert np.isnan(data.values[:, 0]).tolist() == [False] * 40 + [True]
    assert "lists of numbers but for 1 cell" in warning(data, "unreadable_cells")


def test_a_long_tail_keeps_its_common_values_and_no_rare_one(read, fitted):
    cells = ["Alder", "Birch"] * 28 + ["Cedar"] * 4 + [f"stall {n}" for n in range(45)]
    assert read(one_column(cells)).profile.columns[0].left_out is None
    column, _, decode = fitted(cells)
    assert (column.kind, column.categories) == ("text", ["Alder", "Birch"])
    assert [decode(cell) for cell in ("birch", "Cedar", "a new stall")] == [1, -1, -1]


def test_a_column_of_free_text_stores_none_of_it(read, fitted):
    cells = [f"Secret note {n}" for n in range(50)]
    table = read(one_column(cells))
    assert table.profile.columns[0].left_out == "free_text"
    assert "words if they help" in warning(table, "column_left_out")
    assert "secret" not in fitted(cells)[0].model_dump_json().lower()


def test_rare_values_of_text_are_still_groups_of_their_own(read):
    rows = [[f"Dear old customer number {n // 2}", n % 7, "ab"[n % 2]] for n in range(100)]
    data = prepare(read(as_csv([["who", "x", "y"], *rows])), "y", group_column="who")
    assert len(set(data.groups)) == 50
