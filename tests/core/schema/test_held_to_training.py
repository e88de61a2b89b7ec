"""A model holds each request to the units, conventions and categories of its training."""

import copy
import io
import pickle

import joblib
import numpy as np
import pytest

from tests.core.tables.samples import one_column, quick_model, warning
from wagwalsh import TableEncoder
from wagwalsh.errors import RowError
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.decoder import Decoder
from wagwalsh.tables.inputs import fit_column
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.training.prepare import prepare

AMOUNTS = [100 + 10 * n for n in range(40)]


@pytest.fixture
def trained(read):
    """A function that decodes one cell, after training on these cells."""

    def trained(cells, **options):
        schema = prepare(read(one_column(cells, delimiter=";"), **options), "y").schema
        decoder = Decoder(Schema.model_validate_json(schema.model_dump_json()))
        return lambda cell, strict=False: decoder.from_rows([{"x": cell}], strict).values.item()

    return trained


@pytest.mark.parametrize(
    ("written", "same", "others"),
    [
        ("{} mW", ["200 mW", "200mw", 200], ["200 MW", "200 W", "$200"]),
        ("{} MB", ["200 MB", "200 mb", "200"], ["200 Mb"]),
        ("{} ml", ["200 ML", "200 mL"], ["200 l"]),
        ("{} mbar", ["200 MBAR"], ["200 Mbar"]),
        ("{} mM", ["200mM"], ["200 mm"]),
        ("{} Pa", ["200 PA"], ["200 pA"]),
        ("{} cal", ["200 CAL"], ["200 Cal"]),
        ("{} kg", ["200 KG", "200 Kg"], ["200 g", "200%", "$200 kg"]),
        ("${}", ["$200", "$ 200.00", "200$", 200], ["¥200", "\uffe5200", "€200", "200%", "R$200"]),
        ("{} €", ["€200", "200,00 €"], ["$200", "200 USD"]),
        ("USD {}", ["200 USD", "usd 200", "USD200", 200], ["EUR 200", "200 EUR", "£200"]),
        ("{},00 EUR", ["EUR 200"], ["200,00 CHF"]),
        ("{}", ["200", "2e2"], ["200%", "200\uff05", "$200", "200 kg", "<200", "0 days 00:03:20"]),
    ],
)
def test_a_number_has_the_unit_of_training_or_none(trained, written, same, others):
    decode = trained(map(written.format, AMOUNTS))
    assert [decode(cell, strict=True) for cell in same] == [200] * len(same)
    for cell in others:
        with pytest.raises(RowError, match="is not a"):
            decode(cell)


def test_a_percentage_is_sent_with_its_sign_or_as_a_share(trained):
    decode = trained(f"{n}%" for n in range(30, 70))
    assert decode("55%") == decode(0.55) == decode("0.55") == 0.55
    for cell in (55, "55"):
        with pytest.raises(RowError, match=r"send 55% or 0\.55"):
            decode(cell)


@pytest.mark.parametrize(
    "forms",
    [
        ("{} mW", "{} MW"),
        ("${}", "€{}"),
        ("{}", "{}%"),
        ("USD {}.00", "EUR {}.00"),
        ("{} kg", "{} lb"),
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("n_values", [6, 60])
def test_a_column_of_mixed_units_is_no_number_and_says_so(read, forms, n_values):
    table = read(one_column(forms[n % 2].format(1 + n // 2 % n_values) for n in range(120)))
    column = table.profile.columns[0]
    assert (column.minimum, column.n_distinct) == (None, 2 * n_values)
    assert "at line" in warning(table, "mixed_units")


@pytest.mark.parametrize("units", [("GB", "gb"), ("ml", "ML"), ("MHz", "mhz"), ("Mbps", "mbps")])
def test_careless_case_is_no_other_unit(read, units):
    data = prepare(read(one_column(f"{n} {units[n % 9 == 0]}" for n in AMOUNTS)), "y")
    assert (data.values[:, 0].tolist(), data.warnings) == (AMOUNTS, [])


def test_a_category_is_found_with_either_decimal_mark(trained):
    decode = trained(["0.5", "1.5", "2.25"] * 4, kinds={"x": "categorical"})
    assert [decode(cell, strict=True) for cell in ("0,5", "2,25")] == [0, 2]


def test_one_cell_in_another_unit_is_missing_and_named(read):
    data = prepare(read(one_column([f"${n}" for n in AMOUNTS] + ["€300"])), "y")
    np.testing.assert_array_equal(data.values[:, 0], [*AMOUNTS, np.nan])
    assert "the cell at line 42" in warning(data, "mixed_units")


def test_a_column_that_recorded_no_sign_takes_any():
    decoder = Decoder(Schema(columns=[Column(name="x", kind="numeric")]))
    rows = [{"x": cell} for cell in ("$5", "¥5", "500%", "0 days 00:00:05")]
    assert decoder.from_rows(rows).values.tolist() == [[5]] * 4


def test_a_profile_that_recorded_no_sign_gets_it_from_the_cells(read):
    table = read(one_column(f"${n}" for n in AMOUNTS))
    stored = table.profile.columns[0].model_dump(exclude={"unit", "any_unit"})
    column, values = fit_column(ColumnProfile(**stored), table.text(["x"]).to_series(), [])
    assert (column.unit, column.any_unit, values.tolist()) == ("$", False, AMOUNTS)


def test_text_finds_no_category_by_its_value_or_in_another_unit(trained):
    decode = trained(["1", "1.1", "2.50", "5 mW"] * 4, kinds={"x": "categorical"})
    assert [decode(cell) for cell in ("1,000", "1.000", "1.10", "2.5", "5 MW")] == [-1] * 5
    assert trained(["1.125", "1.5"] * 4, kinds={"x": "categorical"})("1,125") == -1
    assert [decode(cell, strict=True) for cell in (1.0, 1.1, 2.5, "5 mw")] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("cells", "contrary"),
    [
        (["13/01/2024", "02/03/2024"], "03/13/2024"),
        (["01/13/2024", "02/03/2024"], "13/03/2024 10:00"),
        (["2024-01-13", "2024-03-02"], "24-01-31"),
        (["2024-01-13", "2024-03-02"], "01.02.2024"),
        (["1.850.000", "850.000"], "2.5"),
        (["1.850.000", "850.000"], "1,850,000"),
        (["1,850,000", "850,000"], "2,5"),
        (["1.5", "2.25"], "1.234,5"),
    ],
)
def test_a_cell_in_another_convention_is_refused(trained, cells, contrary):
    with pytest.raises(RowError, match=r"as in training|could mean"):
        trained(cells * 2)(contrary)


def test_a_model_whose_training_mixed_the_orders_takes_both(trained):
    decode = trained(["13/01/2024", "01/14/2024", "02/03/2024"], date_order="day_first")
    assert decode("03/13/2024") == decode("13/03/2024") == decode("2024-03-13")


def test_a_later_date_is_no_surprise(trained):
    decode = trained(["2024-01-01", "2024-02-01"] * 2)
    assert decode("2070-01-01", strict=True) > decode("2025-01-01", strict=True)
    for cell in ("2020-01-01", "2204-01-01"):
        with pytest.raises(RowError, match="far outside"):
            decode(cell, strict=True)


def by_joblib(thing):
    joblib.dump(thing, file := io.BytesIO())
    file.seek(0)
    return joblib.load(file)


@pytest.mark.parametrize(
    "clone", [lambda it: pickle.loads(pickle.dumps(it)), copy.deepcopy, by_joblib]
)
@pytest.mark.parametrize(
    "cells", [AMOUNTS, ["red", "blue", "green"] * 10, ["a;b", "b;c", "c", "c;a", "b"] * 8]
)
def test_what_has_decoded_rows_can_be_copied(read, clone, cells):
    model, rows = quick_model(read(one_column(cells)), "y"), [{"x": cell} for cell in cells * 20]
    answers = model.predict(rows, include=["contributions"])
    assert clone(model).predict(rows, include=["contributions"]) == answers
    encoder = TableEncoder().fit({"x": cells})
    encoded = encoder.transform({"x": cells})
    np.testing.assert_array_equal(clone(encoder).transform({"x": cells}), encoded)
