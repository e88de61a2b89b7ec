"""Tables that were taken on one day, or on a few, and hold dates that count from it."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import ALGORITHMS, accuracy, labelled, quickly, warned
from tests.onnx_runs import Exported
from wagwalsh import TableEncoder, TrainingError, retrain, to_onnx
from wagwalsh.model.loading import loads

JUNE, JULY, DECEMBER = date(2024, 6, 30), date(2024, 7, 31), date(2024, 12, 31)


def extract(*days, flipped=0.05, n_other_dates=0):
    """Those who have stayed away for five months churn."""
    rng = np.random.default_rng(days[0].month)
    taken, away = rng.choice(days, 600).tolist(), rng.integers(365, size=600)

    def before(waits):
        return [day - timedelta(int(wait)) for day, wait in zip(taken, waits, strict=True)]

    others = {f"date {n}": before(rng.integers(200, size=600)) for n in range(n_other_dates)}
    return labelled(away > 150, flipped, as_of=taken, seen=before(away), **others)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("days", [[JUNE], [JUNE, JULY]], ids=["one day", "two days"])
def test_a_model_holds_on_a_later_extract(algorithm, days):
    result = quickly(extract(*days), algorithm, cv_folds=2)
    model, later = loads(result.model.to_bytes()), extract(DECEMBER, flipped=0)

    assert accuracy(model, later, strict=True) > 0.93
    assert not any(column.drifted for column in model.drift(later).columns)
    assert not warned(result, "worse_on_latest_rows")
    Exported(to_onnx(model)).check(later, model.predict(later))


def test_each_of_many_dates_is_counted_from_the_snapshot():
    model = quickly(extract(JUNE, n_other_dates=6), cv_folds=2).model
    assert accuracy(model, extract(DECEMBER, flipped=0, n_other_dates=6)) > 0.9


def test_a_constant_date_that_callers_must_send_is_pointed_out():
    result = quickly(extract(JUNE), cv_folds=2)
    [warning] = warned(result, "snapshot_date")
    assert warning.column == "as_of"
    assert "is 2024-06-30 in every row" in warning.message
    assert not warned(result, "column_left_out")


@pytest.mark.parametrize(
    "options", [{"drop": ["as_of"]}, {"time_column": "seen"}, {"columns": ["seen", "noise"]}]
)
def test_dates_can_be_kept_on_the_calendar(options):
    model = quickly(extract(JUNE), cv_folds=2, **options).model
    assert model.info.features == ["seen", "noise"]
    assert accuracy(model, extract(JUNE, flipped=0)) > 0.93


def test_a_constant_date_that_dates_nothing_is_left_out():
    frame = extract(JUNE).with_columns(until=date(9999, 12, 31), first=date(2024, 6, 1))
    result = quickly(frame, cv_folds=2)
    assert result.model.info.features == ["as_of", "seen", "noise"]
    assert [warning.column for warning in warned(result, "column_left_out")] == ["until", "first"]

    assert quickly(frame, cv_folds=2, drop=["seen"]).model.info.features == ["noise"]
    with pytest.raises(TrainingError, match="not one of the model's inputs"):
        quickly(frame, monotone={"as_of": "increasing"})


def test_a_date_that_few_rows_have_is_no_snapshot():
    frame = extract(JUNE).with_columns(as_of=pl.when(pl.int_range(600) % 2 == 0).then("as_of"))
    assert quickly(frame, cv_folds=2).model.info.metrics.accuracy > 0.89


def test_retraining_keeps_to_the_columns_of_the_old_model():
    for options in ({}, {"drop": ["as_of"]}):
        old = quickly(extract(JUNE), cv_folds=2, **options).model
        assert retrain(old, [extract(JULY)]).model.info.features == old.info.features


def test_the_encoder_gives_the_same_features_for_the_same_wait():
    june = extract(JUNE).drop("churn")
    encoder = TableEncoder().fit(june)
    waits = ["since" in name for name in encoder.get_feature_names_out()]
    later = june.with_columns(pl.col("as_of", "seen") + timedelta(days=200))

    assert any(waits)
    assert (encoder.transform(later)[:, waits] == encoder.transform(june)[:, waits]).all()
    assert list(TableEncoder("codes").fit(june).get_feature_names_out()) == ["seen", "noise"]
