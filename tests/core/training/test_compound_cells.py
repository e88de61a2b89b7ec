"""Cells that hold more than one value, through each way of scoring them."""

from datetime import datetime, time, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import accuracy, labelled, quickly
from tests.onnx_runs import Exported
from wagwalsh import (
    ReadOptions,
    RowError,
    Table,
    WagwalshError,
    read_table,
    retrain,
    score_table,
    to_onnx,
)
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


@cache
def picking(*spellings, write=";".join):
    """Cells of up to three of the choices, of which the first decides the label."""

    def draw(rng):
        chosen = rng.choice(spellings, rng.integers(1, 4), replace=False).tolist()
        return write(chosen), spellings[0] in chosen

    return draw


def as_pandas_saves(chosen):
    return str(sorted(map(float, chosen)))


FLOATS = picking(*"213456", write=as_pandas_saves)
PADDED = picking("02", "01", "03", "04", "05", "06")


@pytest.mark.parametrize(
    ("draw", "cells"),
    [
        (FLOATS, ["[2.0, 3.0]", [2.0, 3.0], [3, 2], "2,3", "[2.00, 3.00]"]),
        (PADDED, ["02;03", [2, 3], ["02", "03"], "2;3"]),
        (PADDED, ["02", 2, [2]]),
        (picking("(other)", *"abcd"), ["(other)", ["(other)"]]),
        (picking("N/A", *"abcd", write=str), [["N/A"], "N/A"]),
        (picking("1.50", "2.25", "3.10", "4.75", "5.00"), ["1.50;3.10", [1.5, 3.1]]),
    ],
)
def test_a_choice_is_found_however_it_is_written(draw, cells):
    first, *others = shares(
        trained(draw).predict([{"x": x, "noise": 0} for x in cells], strict=True)
    )
    assert first > 0.5
    assert others == pytest.approx([first] * len(others))


@pytest.mark.parametrize(
    "draw",
    [
        FLOATS,
        picking("5 MW", "5 mW", "off", "idle", write=str),
        picking("2,0", "1,5", "3,5", "a", "b", "c"),
        picking(*"\uff12\uff11\uff13\uff14\uff15\uff16"),
        picking("a", "b", "c", "d", "N/A"),
    ],
)
def test_onnx_finds_choices_and_their_combinations_in_any_order(draw):
    model, new = trained(draw), table(draw, 100, seed=1, flipped=0)
    assert accuracy(model, new) > 0.95
    cell = pl.col("x").str.replace_all(r"[\[\]']", "").str.replace_all(", ", ",")
    one_more = cell + f"{model.schema.columns[0].separator}new"
    for changed in (cell, cell.str.replace(".0", "", literal=True), one_more):
        rows = new.with_columns(changed)
        Exported(to_onnx(model)).check(rows, model.predict(rows))
    assert Exported(to_onnx(model)).run(new.clear())[0] == []


def test_onnx_refuses_a_choice_that_holds_the_separator():
    with pytest.raises(WagwalshError, match="'x' has choices that hold ','"):
        to_onnx(trained(picking("Paris, TX", "Paris", "Rome", "Oslo", write=str)))


def test_case_tells_choices_apart_on_request():
    draw = picking("CO", "Co", "NO", "No", "Fe")
    read = Table.from_frame(table(draw), ReadOptions(case_sensitive=True))
    model = quickly(read, cv_folds=2).model
    new = table(draw, 100, seed=1, flipped=0)
    assert accuracy(model, new) > 0.95
    Exported(to_onnx(model)).check(new, model.predict(new))


@pytest.mark.parametrize("n_rows", [1, 50])
def test_a_new_choice_gets_a_warning_unless_training_had_rare_ones(n_rows, tmp_path):
    rows, model = [{"x": "02;zz", "noise": 0}] * n_rows, trained(PADDED)
    [warning] = model.predict(rows)[-1]["warnings"]
    assert (warning["code"], warning["column"]) == ("unseen_category", "x")
    with pytest.raises(RowError, match="the choice 'zz'"):
        model.predict(rows, strict=True)
    scored = score_table(model, Table.from_frame(pl.DataFrame(rows)), tmp_path)
    assert "unseen_category" in [summary.code for summary in scored.warnings]

    rare = pl.when(pl.int_range(500) == 0).then(pl.lit("02;once")).otherwise("x")
    assert quickly(table(PADDED).with_columns(x=rare), cv_folds=2).model.predict(rows, strict=True)


def test_a_choice_past_the_commonest_is_not_taken_for_one_of_them():
    rng = np.random.default_rng(0)
    last = ["CO" if row % 3 == 0 else "Co" if row % 300 == 1 else "Fe" for row in range(3000)]
    cells = [";".join([*(f"t{n}" for n in rng.choice(210, 3, replace=False)), x]) for x in last]
    frame = labelled([x == "CO" for x in last], x=cells)
    model = quickly(Table.from_frame(frame, ReadOptions(case_sensitive=True)), cv_folds=2).model

    rows = pl.DataFrame({"x": ["t1;CO", "t1;Co"], "noise": 0.0})
    assert Exported(to_onnx(model)).check(rows, model.predict(rows)) == ["yes", "no"]


@pytest.mark.parametrize("brackets", ["[%s]", "{%s}"])
@pytest.mark.parametrize("n_choices", [6, 40])
def test_no_choice_is_not_a_missing_cell(brackets, n_choices):
    def draw(rng):
        chosen = [f"t{n}" for n in rng.choice(n_choices, rng.choice([0, 3]), replace=False)]
        return (None, False) if rng.random() < 0.2 else (brackets % ",".join(chosen), not chosen)

    model, rows = trained(draw), pl.DataFrame({"x": ["[]", None], "noise": 0.0})
    assert Exported(to_onnx(model)).check(rows, model.predict(rows)) == ["yes", "no"]


def test_a_rare_choice_is_not_stored_however_often_its_cells_repeat_it():
    rare = pl.when(pl.int_range(500) < 3).then(pl.lit("01;Secret;secret")).otherwise("x")
    model = quickly(table(PADDED).with_columns(x=rare), cv_folds=2).model
    assert model.schema.columns[0].form == "choices"
    assert b"secret" not in model.to_bytes().lower()


@pytest.mark.parametrize(("draw", "cell"), [(PADDED, ["02", "01"]), (vector, [1, 2, 3, 4])])
def test_a_model_still_takes_lists_after_retraining_on_cells_that_hold_none(draw, cell):
    model = quickly(table(draw), columns=["x", "noise"], cv_folds=2).model
    tokens = table(draw).with_columns(x=pl.format("u{}", pl.int_range(500) + 1000))
    stored = retrain(model, [tokens]).model.to_bytes()

    assert loads(stored).predict([{"x": cell, "noise": 0}])
    assert b"u1234" not in stored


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
