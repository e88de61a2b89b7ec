"""Cells that hold more than one value, through each way of scoring them."""

from datetime import datetime, time, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import accuracy, labelled, quickly
from tests.onnx_runs import Exported
from wagwalsh import RowError, Table, WagwalshError, read_table, score_table, to_onnx
from wagwalsh.model.loading import loads


def clock(rng):
    hour = int(rng.integers(24))
    return time(hour, int(rng.integers(60)), 20), 9 <= hour < 18


def moment(rng):
    when = datetime(1968, 1, 1) + timedelta(hours=int(rng.integers(30_000)))
    return when, when.weekday() > 3


def bounded(rng):
    level = rng.uniform(0, 3)
    return "<0.4" if level < 0.4 else ">2.5" if level > 2.5 else f"{level:.2f}", 0.4 < level < 2.5


def choices(rng):
    chosen = rng.choice([*"abcdefghijk", "c++"], rng.integers(1, 8), replace=False)
    return ";".join(chosen), "c++" in chosen


def vector(rng):
    entries = rng.normal(size=4).round(3).tolist()
    return entries, entries[2] > 0


def readings(rng):
    entries = rng.normal(size=rng.integers(1, 12)).round(3).tolist()
    return entries, max(entries) > 1.1


def table(draw, n_rows=500, seed=0, **options):
    rng = np.random.default_rng(seed)
    cells, labels = zip(*(draw(rng) for _ in range(n_rows)), strict=True)
    return labelled(labels, x=list(cells), **options)


@cache
def trained(draw):
    return loads(quickly(table(draw), cv_folds=2).model.to_bytes())


def shares(answers):
    return [answer["probabilities"]["yes"] for answer in answers]


@pytest.mark.parametrize("draw", [clock, moment, bounded, choices, vector, readings])
def test_the_label_is_learnt_and_every_way_in_agrees(draw, tmp_path):
    model, new = trained(draw), table(draw, 200, seed=1, flipped=0)
    assert model.info.features == ["x", "noise"]
    assert accuracy(model, new) > 0.92
    new = new.with_columns(x=pl.when(pl.int_range(200) > 0).then("x"))
    expected = shares(model.predict(new))
    assert shares(model.predict(new.to_pandas())) == pytest.approx(expected, abs=1e-6)
    assert shares(model.predict(new.head(5).to_dicts())) == pytest.approx(expected[:5], abs=1e-6)
    score_table(model, Table.from_frame(new), tmp_path)
    scored = pl.read_parquet(tmp_path / "scored.parquet")
    assert scored["probability_yes"].to_list() == pytest.approx(expected, abs=1e-6)
    assert model.predict([model.schema.example()], strict=True)


@pytest.mark.parametrize("draw", [clock, moment, choices, vector])
def test_onnx_gives_the_same_answers(draw):
    model, new = trained(draw), table(draw, 100, seed=1)
    if draw is not vector:
        new = new.with_columns(x=pl.when(pl.int_range(100) > 0).then("x"))
    Exported(to_onnx(model)).check(new, model.predict(new))


@pytest.mark.parametrize("draw", [bounded, readings])
def test_onnx_refuses_by_the_columns_name(draw):
    with pytest.raises(WagwalshError, match="column 'x' holds"):
        to_onnx(trained(draw))


def test_choices_may_come_in_any_order_or_as_a_list():
    rows = [{"x": cell, "noise": 0} for cell in ("a;c++", "C++; a", ["c++", "a"], "a;c")]
    first, second, third, other = shares(trained(choices).predict(rows))
    assert first == second == third > 0.5 > other


def codes(rng):
    """As pandas saves a list of floats."""
    chosen = sorted((rng.choice(6, rng.integers(1, 4), replace=False) + 1.0).tolist())
    return str(chosen), 2 in chosen


def test_a_numbered_choice_is_found_with_or_without_its_point():
    cells = "[2.0, 3.0]", [2.0, 3.0], [3, 2], "2,3", "[2.00, 3.00]", [3.0, 4.0]
    *same, other = shares(trained(codes).predict([{"x": cell, "noise": 0} for cell in cells]))
    assert same == pytest.approx([same[0]] * 5)
    assert same[0] > 0.5 > other


def powers(rng):
    chosen = rng.choice(["5 mW", "5 MW", "off", "idle"], rng.integers(1, 4), replace=False)
    return str(chosen.tolist()), "5 MW" in chosen


@pytest.mark.parametrize("draw", [codes, powers])
def test_choices_are_told_apart_as_categories_are_and_in_onnx_too(draw):
    model, new = trained(draw), table(draw, 100, seed=1, flipped=0)
    assert accuracy(model, new) > 0.95
    cell = pl.col("x").str.replace_all(r"[\[\]']", "").str.replace_all(", ", ",")
    for changed in (cell, cell.str.replace(".0", "", literal=True), cell + ",new"):
        rows = new.with_columns(changed)
        Exported(to_onnx(model)).check(rows, model.predict(rows))


def test_the_direction_of_a_route_is_learnt_from_that_column_alone():
    rng = np.random.default_rng(0)
    legs = [rng.choice(["LHR", "JFK", "CDG", "AMS", "FRA"], 2, replace=False) for _ in range(300)]
    frame = labelled([a < b for a, b in legs], flipped=0, x=[*map("|".join, legs)]).drop("noise")
    model = quickly(frame, cv_folds=2).model
    assert min(accuracy(model, frame), model.info.metrics.accuracy) > 0.95


def test_a_list_of_another_length_is_refused():
    with pytest.raises(RowError, match=r"'x' takes lists of 4 numbers.* has 3"):
        trained(vector).predict([{"x": [1, 2, 3], "noise": 0}])


def test_as_many_picks_in_every_cell_do_not_split_the_file(tmp_path):
    rng = np.random.default_rng(0)
    picks = [";".join(rng.choice([*"abcdefgh"], 4, replace=False)) for _ in range(100)]
    labelled(["a" in cell for cell in picks], picks=picks).write_csv(tmp_path / "picks.csv")
    profile = read_table(tmp_path / "picks.csv").profile
    assert (profile.names, profile.columns[0].form) == (["picks", "noise", "churn"], "choices")
