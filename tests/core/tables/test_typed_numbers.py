"""A number that is stored as one keeps its value, whatever text stands beside it."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.core.tables.samples import as_xlsx, one_column
from wagwalsh import TableEncoder
from wagwalsh.errors import TableError
from wagwalsh.schema.decoder import Decoder
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.scoring.batch_decoder import BatchDecoder
from wagwalsh.tables.table import Table
from wagwalsh.training.prepare import prepare

GERMAN = ["1.234,5", "2,5", "2.500"]


@pytest.fixture(params=["xlsx", "json objects", "json lists", "frame"])
def typed(request, read):
    """`typed(cells)` is a table whose column `x` has these cells, each with its own type."""

    def typed(cells, **options):
        labels = ["ab"[row % 2] for row in range(len(cells))]
        rows = [["x", "y"], *zip(cells, labels, strict=True)]
        if request.param == "frame":
            return Table.from_frame({"x": cells, "y": labels}, ReadOptions(**options))
        if request.param == "json objects":
            rows = [{"x": x, "y": y} for x, y in rows[1:]]
        content = as_xlsx(data=rows) if request.param == "xlsx" else json.dumps(rows)
        return read(content, **options)

    return typed


@pytest.mark.parametrize("decimal", [None, ","])
def test_typed_numbers_keep_their_value_beside_decimal_commas(typed, decimal):
    table = typed([1.234, "1,5", -12.345, "2,25", 7], decimal=decimal)
    assert prepare(table, "y").values[:, 0].tolist() == [1.234, 1.5, -12.345, 2.25, 7]


def test_typed_numbers_do_not_settle_the_text_beside_them(typed):
    with pytest.raises(TableError, match=r"'x' has '2,345'.*`decimal`"):
        prepare(typed([1.234, "2,345", 2.5, 7]), "y")
    settled = prepare(typed([1.234, "2,345"] * 2, decimal=","), "y")
    assert settled.values[:, 0].tolist() == [1.234, 2.345] * 2
    assert typed([1.234, 2.5]).text()["x"].to_list() == ["1.234", "2.5"]


def test_text_with_thousands_points_is_not_taken_for_typed_numbers(typed):
    assert prepare(typed(["1.850.000", "850.125"] * 2), "y").values[1, 0] == 850_125


def test_prices_that_were_read_as_strings_are_numbers():
    prices = [form % (n / 10) for n in range(10, 60) for form in ("%g", "%.2f")]
    assert Table.from_frame({"x": prices * 2}).profile.columns[0].kind == "numeric"


def test_typed_numbers_keep_their_value_in_a_file_to_score(read, typed):
    schema = prepare(read(one_column(GERMAN, delimiter=";")), "y").schema
    table = typed([1.234, 2.5], kinds={"x": "categorical"})
    decoder = BatchDecoder(Decoder(schema), table, {"x": 0})
    decoded = decoder.decode(table.text().get_columns(), pl.Series([1, 2]), strict=False)
    assert decoded.values[:, 0].tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"x": pd.array([1.234, None], dtype="Float64")}),
        pd.DataFrame({"X": [1.234, "NA"]}),
        pl.DataFrame({"x": [1.234, None]}, {"x": pl.Float32}),
        pl.DataFrame({"x": [1.234, None]}, {"x": pl.Object}),
        pl.DataFrame({"x": [Decimal("1.234"), None]}),
        {"x": [1.234, None]},
    ],
)
def test_typed_numbers_keep_their_value_in_an_encoder_fitted_on_text(frame):
    encoder = TableEncoder("codes").fit({"x": GERMAN})
    np.testing.assert_array_equal(encoder.transform(frame)[:, 0], [1.234, np.nan])
    assert encoder.transform({"x": ["1.234"]})[0, 0] == 1234
