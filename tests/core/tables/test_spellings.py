"""Cells with more than their value: a unit, a closing full stop, typeset punctuation."""

import pandas as pd
import polars as pl
import pytest

from tests.core.tables.samples import meaning, one_column, quick_model, warning
from wagwalsh import TableEncoder
from wagwalsh.errors import RowError
from wagwalsh.schema.decoder import Decoder
from wagwalsh.tables.file_scoring import score_table
from wagwalsh.tables.table import Table
from wagwalsh.training.prepare import prepare

WEIGHTS = [50 + n * 7 % 40 / 2 for n in range(40)]
IN_KILOGRAMS = [f"{weight:g} kg" for weight in WEIGHTS]


@pytest.mark.parametrize("unit", [" kg", "kg", "\xa0°C", " km/h", " m²", " m2", "GB", " years"])
@pytest.mark.parametrize("mark", ".,")
def test_numbers_that_share_a_unit_are_numbers(read, unit, mark):
    table = read(one_column([f"{weight:g}{unit}".replace(".", mark) for weight in WEIGHTS]))
    assert meaning(table, "y") == meaning(read(one_column(WEIGHTS)), "y")
    assert table.profile.columns[0].unit == unit.strip()


def test_the_unit_may_be_singular_absent_or_in_capitals(read):
    cells = ["1 year", "2 years", "3 YEARS", "4 years", "5", "n/a"]
    assert meaning(read(one_column(cells)), "y")[2]["x"][2] == [1, 2, 3, 4, 5, None]


@pytest.mark.parametrize(
    "cells",
    [
        ["3G", "4G", "5G"],
        ["3-star", "4-star", "5-star"],
        ["1. low", "2. low", "3. low"],
        ["4th", "5th", "6th"],
        ["50 kg", "60 kg", "70 kg", "120 lb"],
        ["1 m", "2 m", "3 m", "4 ms"],
        ["1.2k", "3k", "15k", "900"],
        ["1.5 million", "2 million", "3 million", "900,000"],
        ["2 years", "3 years", "4 years", "10+ years"],
        ["007 AB", "008 AB", "009 AB"],
        ["36 months", "60 months"],
    ],
    ids=" ".join,
)
def test_names_codes_and_mixed_units_stay_categories(read, cells):
    column = read(one_column(cells * 5)).profile.columns[0]
    assert (column.kind, column.unit, column.n_distinct) == ("categorical", None, len(cells))


def test_a_row_may_have_the_unit_or_none_but_no_other(read):
    decoder = Decoder(prepare(read(one_column(IN_KILOGRAMS)), "y").schema)
    rows = [{"x": cell} for cell in (55.5, "55.5", "55.5 kg", "55,5KG")]
    assert decoder.from_rows(rows).values.tolist() == [[55.5]] * 4
    for cell in ("120 lb", "55%", "0 days 23:00:00"):
        with pytest.raises(RowError, match="is not a number in kg"):
            decoder.from_rows([{"x": cell}])


def test_a_scored_file_and_a_frame_are_held_to_the_unit(read, tmp_path):
    model = quick_model(read(one_column(IN_KILOGRAMS)), "y")
    scored = []
    for cells in (IN_KILOGRAMS, WEIGHTS):
        score_table(model, read(one_column(cells)), tmp_path)
        scored.append(pl.read_parquet(tmp_path / "scored.parquet"))
    assert scored[0].equals(scored[1])
    with pytest.raises(RowError, match="line 2: '50 lb' is not a number in kg"):
        score_table(model, read(one_column(IN_KILOGRAMS).replace("kg", "lb")), tmp_path)
    encoder = TableEncoder("codes").fit({"x": IN_KILOGRAMS})
    assert encoder.transform({"x": IN_KILOGRAMS})[:, 0].tolist() == WEIGHTS


def test_durations_that_pandas_wrote_are_the_seconds_of_its_frame(read):
    waits = pd.to_timedelta([-3600, 82_800, 0.25, 200_000.5, None, 61] * 2, unit="s")
    frame = pd.DataFrame({"wait": waits, "y": ["a", "b"] * 6})
    assert meaning(read(frame.to_csv(index=False)), "y") == meaning(Table.from_frame(frame), "y")
    decoder = Decoder(prepare(Table.from_frame(frame), "y").schema)
    assert decoder.from_rows([{"wait": "0 days 23:00:00"}]).values.item() == 82_800


def test_a_closing_full_stop_makes_no_other_category_or_class(read):
    table = read("city,y\n" + "Paris,<=50K\nOslo,>50K\n" * 5 + "Paris.,<=50K.\n...,>50K.\n")
    data = prepare(table, "y")
    assert data.schema.columns[0].categories == ["...", "Oslo", "Paris"]
    assert data.classes == ["<=50K", ">50K"]
    assert {warning.column for warning in data.warnings} == {"city", "y"}
    assert Decoder(data.schema).from_rows([{"city": "oslo."}]).values.item() == 1


@pytest.mark.parametrize(
    ("plain", "typeset"),
    [("Children's", "Children\u2019s"), ('"A"', "\u201cA\u201d"), ("18-25", "18\u201325")],
)
def test_curled_quotes_and_long_dashes_make_no_other_category(read, plain, typeset):
    data = prepare(read(one_column([plain, "other"] * 5 + [typeset])), "y")
    assert set(data.schema.columns[0].categories) == {plain, "other"}
    assert Decoder(data.schema).from_rows([{"x": typeset}]).warnings == {}


def test_a_bad_cell_with_a_full_stop_does_not_make_its_number_missing(read):
    values = meaning(read(one_column([*WEIGHTS, "53.5."])), "y")[2]["x"][2]
    assert values == [*WEIGHTS, None]


def test_one_unparseable_word_in_the_first_row_is_no_second_header(read):
    table = read("name,age\nAnn,forty\n" + "".join(f"P{n}x,{20 + n % 9}\n" for n in range(30)))
    assert (table.profile.names, table.profile.n_rows) == (["name", "age"], 31)
    assert "'forty' at line 2" in warning(table, "unreadable_cells")


def test_labels_with_a_unit_keep_their_spelling(read):
    labels = ["1 year", "2 years", "3 years"]
    table = read("x,y\n" + "".join(f"{n % 7},{labels[n % 3]}\n" for n in range(30)))
    assert prepare(table, "y").classes == labels
