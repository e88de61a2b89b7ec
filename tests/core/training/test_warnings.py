import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris

from tests.core.training.samples import customers, numbers, quickly, warned
from wagwalsh import TrainingWarning


@pytest.mark.parametrize("n_rows", [40, 400])
def test_each_way_of_giving_away_the_target_is_named(n_rows):
    frame = customers(n_rows)
    left = pl.col("churn") == "yes"
    frame = frame.with_columns(
        refunded=pl.when(left).then(pl.lit("Y")).otherwise(pl.lit("N")),
        refund=left * 1000 + pl.col("spend"),
        closed=pl.when(left).then(pl.col("joined")),
    )
    named = {warning.column for warning in warned(quickly(frame), "target_leak")}
    assert named == {"refunded", "refund", "closed"}


def test_a_leak_is_found_through_a_few_slips_and_for_a_rare_class():
    rng = np.random.default_rng(0)
    labels = np.arange(9000) < 60
    slipped = labels ^ np.isin(np.arange(9000), [0, 100])
    result = quickly(numbers(rng.normal(size=(9000, 1)), labels, flag=slipped), cv_folds=2)
    assert [warning.column for warning in warned(result, "target_leak")] == ["flag"]


def test_a_merely_strong_column_draws_no_warning():
    assert quickly(numbers(*load_iris(return_X_y=True))).model.info.warnings == []


def test_a_category_of_many_values_is_no_leak():
    rng = np.random.default_rng(0)
    frame = customers(200).with_columns(code=pl.Series(rng.permutation(200) // 2).cast(pl.String))
    assert not warned(quickly(frame, columns=["code", "ticket", "spend"]), "target_leak")


def test_copies_are_counted_and_cannot_flatter_the_metrics():
    rng = np.random.default_rng(0)
    noise = numbers(rng.normal(size=(80, 60)), np.arange(80) % 2)
    result = quickly(pl.concat([noise] * 4))
    [warning] = warned(result, "duplicate_rows")
    assert "240 of 320 rows" in warning.message
    assert result.model.info.metrics.accuracy < 0.65
    assert warned(result, "no_better_than_baseline")


def test_a_few_coarse_columns_repeat_without_being_copies():
    rng = np.random.default_rng(0)
    values = rng.integers(3, size=(500, 3))
    frame = numbers(values, values.sum(axis=1) + rng.normal(size=500) > 3)
    assert not warned(quickly(frame), "duplicate_rows")


def test_a_model_that_only_ranks_is_told_apart_from_one_that_knows_nothing():
    rng = np.random.default_rng(0)
    labels, values = np.arange(2000) < 60, rng.normal(size=(2000, 2))
    [useless] = warned(quickly(numbers(values, labels)), "no_better_than_baseline")
    [ranks] = warned(quickly(numbers(values + 0.6 * labels[:, None], labels)), useless.code)
    assert "97.0%" in useless.message
    assert ("threshold" in useless.message, "threshold" in ranks.message) == (False, True)


def test_a_low_threshold_does_not_make_a_good_model_look_useless():
    result = quickly(customers(), positive_class="yes", threshold=0)
    assert result.model.info.metrics.accuracy < result.model.info.metrics.baseline_accuracy
    assert not warned(result, "no_better_than_baseline")


@pytest.mark.parametrize(("signal", "message"), [(0, "no better"), (50, "alone gives 'churn'")])
def test_a_result_in_doubt_is_also_a_python_warning(signal, message):
    labels = np.arange(200) % 2
    values = np.random.default_rng(0).normal(size=(200, 1)) + signal * labels[:, None]
    with pytest.warns(TrainingWarning, match=message) as caught:
        quickly(numbers(values, labels))
    assert caught[0].filename.endswith("samples.py")
