"""Tables that were taken on one day, or on a few, and hold dates that count from it."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import ALGORITHMS, accuracy, labelled, quickly, warned
from tests.onnx_runs import Exported
from wagwalsh import (
    ReadOptions,
    Table,
    TableEncoder,
    TableError,
    TrainingError,
    TrainingWarning,
    read_table,
    retrain,
    to_onnx,
)
from wagwalsh.model.effects import effect_curves
from wagwalsh.model.loading import loads

JUNE, JULY, DECEMBER = date(2024, 6, 30), date(2024, 7, 31), date(2024, 12, 31)


def extract(*days, flipped=0.05, n_other_dates=0, span=540):
    """Those who have stayed away for five months churn."""
    rng = np.random.default_rng(days[0].month)
    taken, away = rng.choice(days, 600).tolist(), rng.integers(span, size=600)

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
    assert [warning.column for warning in warned(result, "snapshot_date")] == ["as_of"]
    Exported(to_onnx(model)).check(later, model.predict(later))


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y"])
def test_a_model_holds_however_its_extracts_write_their_dates(form, tmp_path):
    first, later = extract(date(2024, 1, 1)), extract(date(2024, 12, 1), flipped=0)
    first.write_csv(tmp_path / "first.csv", date_format=form)
    model = quickly(read_table(tmp_path / "first.csv"), cv_folds=2).model
    assert accuracy(model, later.with_columns(pl.col(pl.Date).dt.strftime(form))) > 0.93


def test_an_extract_with_dates_in_digits_says_how_to_have_them_read():
    def in_digits(frame):
        return frame.with_columns(pl.col(pl.Date).dt.strftime("%Y%m%d").cast(int))

    first, later = in_digits(extract(JUNE)), in_digits(extract(DECEMBER, flipped=0))
    named = [warning.column for warning in warned(quickly(first, cv_folds=2), "maybe_dates")]
    as_dates = Table.from_frame(first, ReadOptions(kinds=dict.fromkeys(named, "date")))
    assert accuracy(quickly(as_dates, cv_folds=2).model, later) > 0.93


def test_drift_gives_a_changed_wait_in_days():
    model = quickly(extract(JUNE), cv_folds=2).model
    changes = [each.change for each in model.drift(extract(DECEMBER, span=60)).columns]
    assert any("The time since as_of, in days, is" in change for change in changes), changes


def test_a_date_among_many_is_counted_from_the_snapshot():
    model = quickly(extract(JUNE, n_other_dates=6), cv_folds=2).model
    assert accuracy(model, extract(DECEMBER, flipped=0, n_other_dates=6)) > 0.9


def test_a_constant_date_that_callers_must_send_is_pointed_out():
    with pytest.warns(TrainingWarning, match="'as_of'"):
        result = quickly(extract(JUNE), cv_folds=2)
    [warning] = warned(result, "snapshot_date")
    assert warning.column == "as_of"
    assert "holds only 1 day" in warning.message
    assert "reads 'seen' as the time from it" in warning.message
    assert not warned(result, "column_left_out")


@pytest.mark.parametrize(
    "options", [{"drop": ["as_of"]}, {"time_column": "seen"}, {"columns": ["seen", "noise"]}]
)
def test_dates_can_be_kept_on_the_calendar(options):
    model = quickly(extract(JUNE), cv_folds=2, **options).model
    assert model.info.features == ["seen", "noise"]
    assert accuracy(model, extract(JUNE, flipped=0)) > 0.93


def test_other_constant_dates_are_left_out():
    others = {"until": date(9999, 12, 31), "year end": DECEMBER, "form": pl.lit("01/02/2003")}
    frame = extract(JUNE).with_columns(**others)
    result = quickly(frame, cv_folds=2)
    assert result.model.info.features == ["as_of", "seen", "noise"]
    left_out = warned(result, "column_left_out")
    assert [warning.column for warning in left_out] == [*others]
    assert all("is left out of training" in warning.message for warning in left_out)

    assert quickly(frame, cv_folds=2, drop=["seen"]).model.info.features == ["noise"]
    far = quickly(frame, cv_folds=2, drop=["as_of", "year end"])
    assert far.model.info.features == ["seen", "noise"]


def test_a_snapshot_of_two_meanings_is_refused():
    with pytest.raises(TableError, match=r"'as_of'.*could mean 2024-07-01 or 2024-01-07"):
        quickly(extract(date(2024, 7, 1)).with_columns(as_of=pl.lit("01/07/2024")))


@pytest.mark.parametrize(
    "frame",
    [
        extract(*(JUNE + timedelta(day) for day in range(40))),
        extract(JUNE, DECEMBER),
        extract(JUNE).with_columns(as_of=pl.when(pl.int_range(600) % 2 == 0).then("as_of")),
        extract(JUNE, DECEMBER).with_columns(
            seen=pl.when(pl.int_range(600) % 4 > 0).then("seen").otherwise(date(1900, 1, 1))
        ),
    ],
    ids=["many days", "far apart", "half empty", "beside placeholders"],
)
def test_an_ordinary_date_is_no_snapshot(frame):
    model = quickly(frame, cv_folds=2).model
    assert "snapshot_date" not in [warning.code for warning in model.info.warnings]
    assert ("seen", None) in [(curve.column, curve.part) for curve in effect_curves(model)]


AWAY = (pl.col("as_of") - pl.col("seen")).dt.total_days()
TREND = 3 * AWAY / AWAY.max()
WINTER, PAYDAY = pl.col("seen").dt.month().is_in([11, 12, 1]), pl.col("seen").dt.day() > 24


@pytest.mark.parametrize("span", [730, 1500])
@pytest.mark.parametrize(
    ("rule", "is_counted"),
    [
        pytest.param(WINTER, False, id="season"),
        pytest.param(PAYDAY, False, id="payday"),
        pytest.param(pl.col("noise") > 0, False, id="no effect"),
        pytest.param(AWAY.is_between(250, 450), True, id="renewal"),
        pytest.param(2 * WINTER + TREND + pl.col("noise") > 2, True, id="season and wait"),
        pytest.param(2 * PAYDAY + TREND + pl.col("noise") > 2, True, id="payday and wait"),
    ],
)
def test_what_repeats_stays_on_the_calendar_and_the_rest_is_counted(rule, is_counted, span):
    churn = pl.when(rule).then(pl.lit("yes")).otherwise(pl.lit("no"))
    june, later = (extract(day, span=span).with_columns(churn=churn) for day in (JUNE, DECEMBER))
    model = quickly(june, cv_folds=2).model
    assert ("as_of" in model.info.features) == is_counted
    assert accuracy(model, later) > 0.9


@pytest.mark.parametrize(
    ("rule", "span", "is_counted"),
    [(~AWAY.is_between(40, 330), 380, True), (pl.col("seen").dt.weekday() > 5, 45, False)],
    ids=["both ends of a year", "weekends"],
)
def test_a_cycle_counts_only_if_it_comes_round_again(rule, span, is_counted):
    churn = pl.when(rule).then(pl.lit("yes")).otherwise(pl.lit("no"))
    model = quickly(extract(JUNE, span=span).with_columns(churn=churn), cv_folds=2).model
    assert ("as_of" in model.info.features) == is_counted


def test_a_counted_date_can_be_monotone():
    model = quickly(extract(JUNE), cv_folds=2, monotone={"seen": "decreasing"}).model
    later = extract(DECEMBER, flipped=0).sort("seen").with_columns(noise=0)
    assert accuracy(model, later) > 0.93
    assert (np.diff(model.predict_proba(later)[:, 1]) <= 1e-9).all()


def test_nothing_is_counted_from_a_monotone_date():
    result = quickly(extract(JUNE, JULY), cv_folds=2, monotone={"as_of": "increasing"})
    assert not warned(result, "snapshot_date")
    with pytest.raises(TrainingError, match="not one of the model's inputs"):
        quickly(extract(JUNE), monotone={"as_of": "increasing"})


def test_the_latest_rows_are_those_of_the_latest_snapshot():
    one, two = (
        quickly(extract(*days, span=1000), cv_folds=2).model.info for days in ([JUNE], [JUNE, JULY])
    )
    assert one.report.validation.latest is None
    other = quickly(extract(JUNE, n_other_dates=1), cv_folds=2).model.info
    assert other.report.validation.latest.column == "date 0"
    assert two.report.validation.latest.start == str(JULY)
    assert "worse_on_latest_rows" not in [w.code for w in (*one.warnings, *two.warnings)]


def test_a_counted_date_that_is_zeroed_still_drifts():
    model = quickly(extract(JUNE), cv_folds=2).model
    zeroed = extract(JUNE).with_columns(as_of=date(1970, 6, 1), seen=date(1970, 1, 1))
    assert "seen" in [column.name for column in model.drift(zeroed).columns if column.drifted]


def test_retraining_keeps_to_the_columns_of_the_old_model():
    for options in ({}, {"drop": ["as_of"]}):
        old = quickly(extract(JUNE), cv_folds=2, **options).model
        assert retrain(old, [extract(JULY)]).model.info.features == old.info.features


def test_the_encoder_gives_the_same_features_for_the_same_wait():
    june = extract(JUNE).drop("churn")
    encoder = TableEncoder().fit(june, extract(JUNE)["churn"])
    waits = ["since" in name for name in encoder.get_feature_names_out()]
    later = june.with_columns(pl.col("as_of", "seen") + timedelta(days=200))

    assert any(waits)
    assert (encoder.transform(later)[:, waits] == encoder.transform(june)[:, waits]).all()
    assert list(TableEncoder("codes").fit(june).get_feature_names_out()) == ["seen", "noise"]
