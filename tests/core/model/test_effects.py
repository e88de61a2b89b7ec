from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.core.model.trained import trained
from tests.core.training.samples import customers, quickly
from tests.core.training.test_subjects import months
from wagwalsh.errors import WagwalshError
from wagwalsh.model.effects import MAX_CATEGORIES, effect_curves


def read_off(curve, value, names):
    """Each class's effect at a decoded value."""
    if np.isnan(value):
        return curve.empty
    if curve.kind != "category":
        return [np.interp(value, curve.knots, own) for own in curve.effects]
    if value < 0 or names[int(value)] not in curve.categories:
        return curve.unseen
    return [own[curve.categories.index(names[int(value)])] for own in curve.effects]


def assert_curves_add_up(model, rows):
    """To the log odds of each row's label against its rival, from the average row's."""
    curves, classes = effect_curves(model, max_categories=None), model.info.classes
    inputs = {(found.column, found.part): j for j, found in enumerate(model.inputs.described)}
    answers = model.predict(rows, include=["contributions"])
    decoded = model.decoder.from_rows(rows).values
    for row, values, answer in zip(rows, decoded, answers, strict=True):
        scores = np.zeros(len(classes))
        for curve in curves:
            j = inputs[curve.column, curve.part]
            value = np.nan if row[curve.column] is None else values[j]
            names = model.inputs.described[j].categories
            scores[-len(curve.effects) :] += read_off(curve, value, names)
        label, rival = answer["label"], answer["contributions"]["against"]
        lead = scores[classes.index(label)] - scores[classes.index(rival)]
        log_odds = np.log(answer["confidence"] / answer["probabilities"][rival])
        assert answer["contributions"]["base"] + lead == pytest.approx(log_odds, abs=2e-3)


def with_towns(n_classes):
    towns = pl.format("town {}", pl.int_range(600) % 70)
    return customers(600, n_classes).drop("joined").with_columns(town=towns)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("encoding", ["piecewise", "standard"])
def test_the_curves_add_up_to_the_log_odds(n_classes, encoding):
    frame = with_towns(n_classes)
    model = quickly(frame, params={"encoding": encoding}, cv_folds=2).model
    rows = frame.head(60).to_dicts()
    rows[0] |= {"spend": None, "town": "elsewhere"}
    rows[1] |= {"town": None, "noise": None}
    assert_curves_add_up(model, rows)

    curves = effect_curves(model)
    assert [c.column for c in curves] == [entry.column for entry in model.info.report.importance]
    [town] = [curve for curve in curves if curve.column == "town"]
    assert (len(town.categories), town.n_categories) == (MAX_CATEGORIES, 70)
    if n_classes > 2:
        assert np.sum(town.effects, axis=0) == pytest.approx(0, abs=1e-4)


def test_a_cycle_is_one_curve_and_parts_add_up_too():
    rng = np.random.default_rng(0)
    days = [date(2021, 1, 1) + timedelta(int(day)) for day in rng.integers(0, 700, 800)]
    hours = rng.integers(0, 24, 800)
    opened = [datetime(d.year, d.month, d.day, int(h)) for d, h in zip(days, hours, strict=True)]
    frame = pl.DataFrame(
        {
            "opened": opened,
            "closed": [day + timedelta(int(rng.integers(1, 30))) for day in days],
            "tags": [";".join(rng.permutation([*"abcdefgh"])[: rng.integers(1, 5)]) for _ in days],
            "churn": np.where((hours < 6) ^ (rng.random(800) < 0.1), "yes", "no"),
        }
    )
    model = quickly(frame, cv_folds=2).model
    curves = {(curve.column, curve.part): curve for curve in effect_curves(model)}
    assert {("closed", "since opened"), ("tags", "has a"), ("opened", "weekday")} <= set(curves)
    assert not any("sine" in (part or "") for _, part in curves)
    hour = curves["opened", "hour"]
    assert next(iter(curves.values())) == hour
    assert read_off(hour, 3, [])[0] > 1 > 0 > read_off(hour, 15, [])[0]
    assert (curves["opened", None].kind, curves["tags", "has a"].knots) == ("date", [0, 1])
    assert curves["closed", "since opened"].knots[0] >= 0

    in_long_months = [pl.col(name).dt.month().is_in([7, 8]) for name in ("opened", "closed")]
    rows = frame.filter(in_long_months).to_dicts()
    assert_curves_add_up(model, [*rows, rows[0] | {"tags": None, "opened": None}])


def test_a_remembered_subject_has_its_effect():
    model = quickly(months(), cv_folds=2).model
    assert model.memory
    rows = months(10).to_dicts()
    assert_curves_add_up(model, [*rows, rows[0] | {"ref": "new"}])


def test_a_walsh_model_has_no_curves():
    with pytest.raises(WagwalshError, match="this one is walsh_mlp"):
        effect_curves(trained("walsh_mlp"))
