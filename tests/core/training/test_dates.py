from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import ALGORITHMS, accuracy, labelled, quickly, warned
from wagwalsh import TableEncoder, TrainingWarning, train

START = datetime(2020, 1, 1)
CYCLES = {
    "hour": lambda when: when.hour >= 22 or when.hour < 8,
    "weekday": lambda when: when.weekday() in (1, 5, 6),
    "day of month": lambda when: when.day <= 12,
    "season": lambda when: when.month in (11, 12, 1, 2, 3),
}


def moments(n_rows, days=1100, start=START, seed=0):
    minutes = np.random.default_rng(seed).integers(days * 1440, size=n_rows)
    return [start + timedelta(minutes=int(minute)) for minute in minutes]


def by_rule(rule, times, **options):
    return labelled([*map(rule, times)], when=times, **options)


@pytest.mark.parametrize("cycle", CYCLES)
def test_a_cycle_is_learnt_and_holds_for_years_after_training(cycle):
    model = quickly(by_rule(CYCLES[cycle], moments(600))).model
    later = by_rule(CYCLES[cycle], moments(400, start=datetime(2031, 1, 1), seed=1), flipped=0)
    assert accuracy(model, later, strict=True) > 0.93
    assert model.info.report.importance[0].column == "when"
    [answer] = model.predict(later.head(1), include=["contributions"])
    assert [entry["column"] for entry in answer["contributions"]["columns"]] == ["when", "noise"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_trend_stays_where_training_left_it(algorithm):
    frame = by_rule(lambda when: when.month > 6, moments(400, days=365))
    model = quickly(frame, algorithm).model
    later = labelled([True] * 200, when=moments(200, start=datetime(2021, 1, 1)), flipped=0)
    assert accuracy(model, later, strict=True) > 0.97


def test_the_hour_is_the_one_written_whatever_the_zone():
    zones = [UTC, timezone(timedelta(hours=5.5)), timezone(timedelta(hours=-8))]
    times = [when.replace(tzinfo=zones[row % 3]) for row, when in enumerate(moments(500))]
    frame = labelled([*map(CYCLES["hour"], times)], when=[when.isoformat() for when in times])
    model = quickly(frame).model
    assert model.info.metrics.accuracy > 0.89
    cells = ["2024-03-05T03:00:00+12:00", "2024-03-04T15:00:00Z", "2024-03-05 03:00"]
    answers = model.predict([{"when": cell, "noise": 0} for cell in [*cells, None]])
    assert [answer["label"] for answer in answers[:3]] == ["yes", "no", "yes"]


def test_a_time_sent_in_utc_is_read_in_the_one_zone_of_training():
    frame = by_rule(CYCLES["hour"], moments(400))
    frame = frame.with_columns(pl.col("when").dt.replace_time_zone("Asia/Kolkata"))
    model, in_utc = quickly(frame).model, pl.col("when").dt.convert_time_zone("UTC")
    assert model.predict(frame.with_columns(in_utc)) == model.predict(frame)


def test_the_time_between_two_dates_is_credited_to_both():
    ordered, waits = moments(500), np.random.default_rng(1).integers(20, size=500)
    sent = [when + timedelta(days=int(wait)) for when, wait in zip(ordered, waits, strict=True)]
    frame = labelled(waits > 9, ordered=ordered, sent=sent)
    model = quickly(frame).model
    assert model.info.metrics.accuracy > 0.89
    assert model.info.report.importance[-1].column == "noise"
    [answer] = model.predict(frame.filter(waits == 19).head(1), include=["contributions"])
    moved = {entry["column"]: entry["contribution"] for entry in answer["contributions"]["columns"]}
    assert min(moved["ordered"], moved["sent"]) > 0.5


def test_the_encoder_gives_a_pipeline_the_same_inputs():
    frame = by_rule(CYCLES["weekday"], moments(200)).drop("churn")
    encoder = TableEncoder().fit(frame)
    names = encoder.get_feature_names_out().tolist()
    sunday = encoder.transform(frame)[:, names.index("when:weekday=Sunday")]
    assert ((sunday > 0) == (frame["when"].dt.weekday() == 7).to_numpy()).all()


def drifting(turns):
    times, x = moments(900), np.random.default_rng(2).normal(size=900)
    late = np.array([when > START + timedelta(days=900) for when in times])
    return labelled((x > 0) ^ (late & turns), when=times, x=x)


def test_a_model_that_fails_on_the_latest_rows_says_so():
    with pytest.warns(TrainingWarning, match="`time_column`"):
        result = train(drifting(turns=True), "churn")
    info = result.model.info
    latest, [warning] = info.report.validation.latest, warned(result, "worse_on_latest_rows")
    assert (latest.column, warning.column, latest.metrics.n_rows) == ("when", "when", 180)
    assert "2022-04" < latest.start < latest.end
    assert latest.metrics.accuracy < 0.4 < 0.75 < info.metrics.accuracy
    assert f"{latest.metrics.accuracy:.1%}" in warning.message
    assert f"{info.metrics.accuracy:.1%}" in warning.message


def test_a_model_that_holds_on_the_latest_rows_is_not_doubted():
    result = quickly(drifting(turns=False))
    assert result.model.info.report.validation.latest.metrics.accuracy > 0.88
    assert not warned(result, "worse_on_latest_rows")


def test_validation_by_time_lists_each_period():
    frame = drifting(turns=True).with_columns(pl.col("when").dt.date())
    validation = quickly(frame, time_column="when").model.info.report.validation
    assert [period.metrics.accuracy for period in validation.periods] == pytest.approx(
        validation.fold_accuracy
    )
    dates = [day for period in validation.periods for day in (period.start, period.end)]
    assert (dates, dates[-1]) == (sorted(set(dates)), str(frame["when"].max()))
    assert validation.periods[-1].metrics.log_loss > 3 * validation.periods[1].metrics.log_loss
    assert validation.latest is None
