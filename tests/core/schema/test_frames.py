"""A frame's column means the same to training, to `predict` and to `TableEncoder`."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from wagwalsh import Table, TableEncoder, train
from wagwalsh.errors import TableError
from wagwalsh.tables.options import ReadOptions

MOMENTS = [dt.datetime(2024, 1, 31, 23, 30), dt.datetime(2024, 6, 1), None]
SPANS = [dt.timedelta(seconds=1.234), dt.timedelta(days=2), None]
COLUMNS = {
    "polars float32": pl.Series([0.1, 1.234, None], dtype=pl.Float32),
    "polars large integers": pl.Series([2**60 + 1, 2**61, None]),
    "polars integers": pl.Series([3, 4, None], dtype=pl.UInt8),
    "polars text": pl.Series(["a", "b", None]),
    "polars booleans": pl.Series([True, False, None]),
    "polars decimals": pl.Series([Decimal("1.234"), Decimal("2.500"), None]),
    "polars dates": pl.Series(MOMENTS).dt.date(),
    "polars zoned times": pl.Series(MOMENTS).dt.replace_time_zone("Europe/Oslo"),
    "polars clock times": pl.Series([dt.time(1, 2, 3, 400_000), dt.time(12), None]),
    "polars durations": pl.Series(SPANS),
    "polars enum": pl.Series(["1", "2", None], dtype=pl.Enum(["1", "2"])),
    "polars lists": pl.Series([[1, 2], [3], None]),
    "polars text as bytes": pl.Series([b"a", b"b", None]),
    "polars bytes": pl.Series([b"\xff", b"b", None]),
    "polars objects": pl.Series([1.234, "1,5", None], dtype=pl.Object),
    "pandas float32": pd.Series([0.1, 1.234, None], dtype="float32"),
    "pandas nullable integers": pd.Series([3, 4, None], dtype="Int64"),
    "pandas nullable float32": pd.Series([0.1, 1.234, None], dtype="Float32"),
    "pandas nullable booleans": pd.Series([True, False, None], dtype="boolean"),
    "pandas objects": pd.Series([True, False, None], dtype=object),
    "pandas lists": pd.Series([[1, 2], [3], None]),
    "pandas times": pd.Series(MOMENTS),
    "pandas text": pd.Series(["a", "b", None]),
    "pandas categories": pd.Series([1, 2, None], dtype="category"),
    "pandas zoned times": pd.Series(MOMENTS).dt.tz_localize("Europe/Oslo"),
    "pandas durations": pd.Series(SPANS),
}


@pytest.mark.parametrize("kinds", [{}, {"x": "categorical"}], ids=["inferred", "categorical"])
@pytest.mark.parametrize("column", COLUMNS)
def test_every_way_in_reads_a_column_alike(column, kinds):
    cells, labels = COLUMNS[column], ["a", "b", "b"] * 10
    if isinstance(cells, pl.Series):
        frame = pl.DataFrame({"x": cells.gather([0, 1, 2] * 10), "y": labels})
    else:
        frame = pd.DataFrame({"x": pd.concat([cells] * 10, ignore_index=True), "y": labels})

    encoder = TableEncoder("codes", columns=["x"], kinds=kinds)
    values = encoder.fit_transform(frame)
    assert values[0, 0] != values[1, 0]
    assert np.isnan(values[:3, 0]).tolist() == [False, False, True]
    np.testing.assert_array_equal(encoder.transform(frame), values)

    spec = {"target": "y", "columns": ["x"], "algorithm": "wagged_slp", "cv_folds": 2}
    table = Table.from_frame(frame, ReadOptions(kinds=kinds))
    model = train(table, spec | {"params": {"n_members": 4}}, n_jobs=1).model
    assert model.schema.columns == encoder.schema_.columns
    answers = model.predict(frame)[:3]
    assert [[w["code"] for w in a["warnings"]] for a in answers] == [[], [], ["missing_value"]]
    assert [answer["label"] for answer in answers[:2]] == ["a", "b"]

    # A long column is read through its distinct cells.
    long = (pl if isinstance(frame, pl.DataFrame) else pd).concat([frame] * 100)
    np.testing.assert_array_equal(encoder.transform(long), np.tile(values, (100, 1)))


def test_what_is_no_table_is_refused():
    with pytest.raises(TableError, match="DataFrame, but got list"):
        Table.from_frame([1, 2])
    with pytest.raises(TableError, match="one length"):
        Table.from_frame({"a": [1, 2], "b": [1]})
