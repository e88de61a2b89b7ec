import numpy as np
import pytest
from sklearn import metrics as peer

from wagwalsh.ensembles.metrics import measure
from wagwalsh.ensembles.scoring import softmax
from wagwalsh.training.reporting.curves import calibration_curve, roc_curves


def predictions(n_rows, n_classes, seed=0, decimals=None):
    """Calibrated by construction: each label is drawn from its row's probabilities."""
    rng = np.random.default_rng(seed)
    logits = 1.5 * rng.normal(size=(n_rows, n_classes)) - np.arange(n_classes)
    probabilities = softmax(logits if decimals is None else logits.round(decimals))
    labels = (probabilities.cumsum(axis=1) < rng.random((n_rows, 1))).sum(axis=1)
    return labels, probabilities, probabilities.argmax(axis=1), list("abcdef"[:n_classes])


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("decimals", [None, 0])
def test_metrics_match_scikit_learn_with_and_without_ties(n_classes, decimals):
    labels, probabilities, predicted, classes = predictions(500, n_classes, decimals=decimals)
    ours = measure(labels, probabilities, predicted, classes)
    scores = probabilities[:, 1] if n_classes == 2 else probabilities
    precision, recall, f1, support = peer.precision_recall_fscore_support(
        labels, predicted, average=None
    )

    assert ours.accuracy == pytest.approx(peer.accuracy_score(labels, predicted))
    assert ours.balanced_accuracy == pytest.approx(peer.balanced_accuracy_score(labels, predicted))
    assert ours.auc == pytest.approx(peer.roc_auc_score(labels, scores, multi_class="ovr"))
    assert ours.average_precision == pytest.approx(peer.average_precision_score(labels, scores))
    assert ours.log_loss == pytest.approx(peer.log_loss(labels, probabilities))
    assert ours.baseline_accuracy == support.max() / 500
    assert ours.confusion_matrix == peer.confusion_matrix(labels, predicted).tolist()
    np.testing.assert_allclose(
        [[c.precision, c.recall, c.f1, c.support] for c in ours.per_class],
        np.column_stack([precision, recall, f1, support]),
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_standard_errors_match_the_spread_over_fresh_samples(n_classes):
    runs = [measure(*predictions(600, n_classes, seed)) for seed in range(300)]
    for name in ("accuracy", "balanced_accuracy", "auc", "average_precision", "log_loss"):
        stated = np.mean([getattr(run.standard_errors, name) for run in runs])
        assert stated == pytest.approx(np.std([getattr(run, name) for run in runs]), rel=0.15), name


def test_repeating_the_rows_of_a_group_does_not_shrink_the_standard_errors():
    *arrays, classes = predictions(200, 2)
    repeated = [np.repeat(array, 4, axis=0) for array in arrays]
    grouped = measure(*repeated, classes, groups=np.repeat(np.arange(200), 4))
    expected = measure(*arrays, classes).standard_errors.model_dump()
    assert grouped.standard_errors.model_dump() == pytest.approx(expected)


def test_what_is_undefined_is_none():
    zeros = np.zeros(3, np.int64)
    metrics = measure(zeros, np.tile([1.0, 0.0], (3, 1)), zeros, ["no", "yes"])
    assert (metrics.accuracy, metrics.auc, metrics.average_precision) == (1, None, None)
    assert (metrics.per_class[1].precision, metrics.per_class[1].recall) == (None, None)


def test_the_roc_curve_is_short_and_encloses_the_auc():
    labels, probabilities, _, classes = predictions(20_000, 2)
    [curve] = roc_curves(labels, probabilities, classes, positive=1)
    assert len(curve.threshold) <= 101
    assert (curve.false_positive_rate[-1], curve.true_positive_rate[-1]) == (1, 1)
    area = np.trapezoid(curve.true_positive_rate, curve.false_positive_rate)
    assert area == pytest.approx(peer.roc_auc_score(labels, probabilities[:, 1]), abs=1e-3)
    found = np.mean(probabilities[labels == 1, 1] >= curve.threshold[40])
    assert found == pytest.approx(curve.true_positive_rate[40], abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_calibration_curve_tells_honest_from_overconfident(n_classes):
    labels, probabilities, _, classes = predictions(20_000, n_classes)
    assert calibration_curve(labels, probabilities, classes, 1).error < 0.02
    assert calibration_curve(labels, softmax(3 * np.log(probabilities)), classes, 1).error > 0.1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_weights_give_the_rates_of_repeated_rows_and_the_counts_of_rows(n_classes):
    rng = np.random.default_rng(0)
    labels, counts = rng.integers(n_classes, size=200), rng.integers(6, size=200)
    probabilities = rng.dirichlet(np.ones(n_classes), 200).round(1).clip(0.01)

    def scored(rows, **options):
        own = probabilities[rows]
        return measure(labels[rows], own, own.argmax(axis=1), "abc"[:n_classes], **options)

    weighted, rows = scored(slice(None), weights=counts / 7), np.arange(200).repeat(counts)
    # A row's copies are one draw, as a weighted row is.
    repeated = scored(rows, groups=rows)
    rates = {"accuracy", "baseline_accuracy", "balanced_accuracy", "auc", "average_precision"}
    for part in (
        lambda metrics: metrics.model_dump(include=rates | {"log_loss"}),
        lambda metrics: metrics.standard_errors.model_dump(),
        lambda metrics: metrics.per_class[0].model_dump(exclude={"support"}),
    ):
        assert part(weighted) == pytest.approx(part(repeated))
    assert weighted.confusion_matrix == scored(counts > 0).confusion_matrix
    assert weighted.n_rows == sum(entry.support for entry in weighted.per_class) == sum(counts > 0)
