import numpy as np
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, log_loss

from tests.core.training.samples import ALGORITHMS, customers, numbers, quickly
from wagwalsh import TrainingError, train


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_weights_reach_the_model_its_calibration_and_its_metrics(algorithm):
    rng = np.random.default_rng(0)
    values, is_heavy = rng.normal(size=(900, 2)), rng.random(900) < 0.4
    labels, weights = (values[:, 0] > 0) == is_heavy, np.where(is_heavy, 6.0, 1.0)
    result = quickly(numbers(values, labels, size=weights), algorithm, weight_column="size")
    model, held_out = result.model, result.held_out
    assert model.info.features == ["x0", "x1"]
    [answer] = model.predict([{"x0": 1, "x1": 0}])
    assert answer["probabilities"]["true"] == pytest.approx(0.8, abs=0.1)
    metrics, actual = model.info.metrics, held_out["actual"]
    assert (metrics.accuracy, metrics.log_loss) == pytest.approx(
        (
            accuracy_score(actual, held_out["prediction"], sample_weight=weights),
            log_loss(actual, held_out["probability_true"], sample_weight=weights),
        )
    )
    assert model.info.report.calibration.error < 0.1


def test_a_table_of_counts_is_reported_as_its_cases_would_be():
    cases = customers(900).select("plan", "churn", spend=(pl.col("spend") / 30).round())
    counts = cases.group_by(cases.columns, maintain_order=True).len()
    expected = quickly(cases).model.info.metrics
    info = quickly(counts, weight_column="len").model.info
    assert (info.metrics.n_rows, info.warnings) == (900, [])
    assert info.metrics.log_loss == pytest.approx(expected.log_loss, abs=0.02)


def test_a_row_of_weight_zero_is_left_out():
    frame = customers().with_columns(size=pl.int_range(300) % 3)
    result = quickly(frame, weight_column="size")
    assert result.model.info.provenance.n_rows == 200
    assert (result.held_out["row"] % 3 != 1).all()


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (pl.int_range(300) % 5 - 1, "negative in 60 labelled rows"),
        (pl.col("noise"), "no number in"),
        (pl.col("plan"), "must hold numbers"),
        ((pl.col("churn") == "yes").cast(int), "0 in every row of the class 'no'"),
    ],
)
def test_bad_weights_are_refused_by_name(weights, message):
    with pytest.raises(TrainingError, match=f"`weight_column` 'size' .*{message}"):
        quickly(customers().with_columns(size=weights), weight_column="size")


@pytest.mark.parametrize(
    ("names", "options", "positive"),
    [
        ({}, {}, "yes"),
        ({}, {"positive_class": "no"}, "no"),
        ({"yes": "bad", "no": "good"}, {}, "bad"),
    ],
)
def test_a_monotone_column_moves_the_positive_class_one_way(names, options, positive):
    frame = customers().with_columns(pl.col("churn").replace(names))
    monotone = {"Spend": "increasing", "noise": "decreasing", "joined": "increasing"}
    model = train(frame, {"target": "churn", "monotone": monotone, **options}).model
    assert (model.info.algorithm, model.info.decision.positive_class) == ("wagged_slp", positive)

    def steps(column, cells):
        answers = model.predict([model.schema.example() | {column: cell} for cell in cells])
        return np.diff([answer["probabilities"][positive] for answer in answers])

    assert steps("spend", np.linspace(0, 300, 200)).min() > -1e-7
    assert steps("noise", np.linspace(-1, 30, 200)).max() < 1e-7
    assert (
        steps("joined", np.datetime64("2023-12-01") + np.arange(500) * np.timedelta64(1, "D")).min()
        > -1e-7
    )
    assert (model.info.metrics.accuracy > 0.8) == (positive != "no")


@pytest.mark.parametrize(
    ("options", "n_classes", "message"),
    [
        ({"monotone": {"plan": "increasing"}}, 2, "'plan', which holds neither"),
        ({"monotone": {"spent": "increasing"}}, 2, "nearest name is 'spend'"),
        ({"monotone": {"spend": "up"}}, 2, "'increasing' or 'decreasing'"),
        ({"monotone": {"noise": "increasing"}, "columns": ["spend"]}, 2, "not one of the model's"),
        ({"monotone": {"spend": "increasing"}, "algorithm": "walsh_mlp"}, 2, "wagged_slp"),
        ({"monotone": {"spend": "increasing"}}, 3, "two classes"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(options, n_classes, message):
    with pytest.raises(TrainingError, match=message):
        train(customers(60, n_classes), {"target": "churn", **options})
