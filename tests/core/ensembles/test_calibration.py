import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from wagwalsh.ensembles.calibration import fit_calibration
from wagwalsh.ensembles.scoring import logits_to_probabilities, softmax


def calibrated(scores, labels):
    slope, offsets, _ = fit_calibration(scores, labels)
    return logits_to_probabilities(scores * slope + offsets)


def test_two_classes_match_logistic_regression():
    rng = np.random.default_rng(0)
    labels = (rng.random(5000) < 0.2).astype(int)
    scores = 300 * (labels + rng.normal(size=5000))[:, None] + 1000
    expected = LogisticRegression(tol=1e-8).fit(scores / 300, labels).predict_proba(scores / 300)
    np.testing.assert_allclose(calibrated(scores, labels), expected, atol=0.01)


def test_many_classes_recover_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(8000, 4)) * 2
    truth = softmax(logits + np.array([1, 0, 0, -2]))
    labels = (truth.cumsum(axis=1) < rng.random((8000, 1))).sum(axis=1)
    assert np.abs(calibrated(logits / 7, labels) - truth).mean() < 0.01


def test_a_perfect_split_of_few_rows_is_not_certainty():
    labels = np.arange(10) % 2
    assert 0.8 < calibrated(labels[:, None] * 1.0, labels).max() < 0.9


def test_scores_that_point_the_wrong_way_are_ignored():
    labels = (np.arange(200) % 4 == 0).astype(int)
    assert calibrated(-labels[:, None] * 1.0, labels)[:, 1] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("width", [1, 5])
def test_a_row_of_weight_three_counts_as_three_rows(width):
    rng = np.random.default_rng(0)
    labels = rng.integers(max(2, width), size=700)
    scores = rng.normal(size=(700, width)) + np.eye(max(2, width))[labels, -width:]
    copies = 1 + 2 * (labels == 0)
    weighted = fit_calibration(scores, labels, copies.astype(float))
    repeated = fit_calibration(scores.repeat(copies, axis=0), labels.repeat(copies))
    for ours, theirs in zip(weighted, repeated, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_the_log_loss_is_that_of_the_calibrated_probabilities():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=600)
    scores = rng.normal(size=(600, 3)) + np.eye(3)[labels]
    expected = log_loss(labels, calibrated(scores, labels))
    assert fit_calibration(scores, labels).log_loss == pytest.approx(expected)


def test_scores_that_never_vary_give_the_class_shares():
    labels = (np.arange(200) % 4 == 0).astype(int)
    slope, offsets, _ = fit_calibration(np.full((200, 1), 0.1), labels)
    said = logits_to_probabilities(np.array([[0.1], [0.2], [-3.0]]) * slope + offsets)
    assert said[:, 1] == pytest.approx(0.25, abs=0.01)
