"""Paired differences against a bootstrap, and the choice of the best against simulation."""

import numpy as np
import pytest

from wagwalsh.ensembles.metrics import METRIC_NAMES, estimate_metrics
from wagwalsh.ensembles.paired import count_units, difference, narrowest_lead
from wagwalsh.ensembles.scoring import logits_to_probabilities


def noisy_models(rng, noises, n_groups, size=1):
    """Labels, groups, and models that see the true log odds through noise. Groups share both."""
    groups = np.repeat(np.arange(n_groups), size)
    truth = rng.normal(-0.5, 1.5, n_groups)[groups]
    labels = (rng.logistic(size=n_groups)[groups] < truth).astype(np.int64)
    logits = [truth + noise * rng.normal(size=n_groups)[groups] for noise in noises]
    return labels, groups, [logits_to_probabilities(own[:, None]) for own in logits]


def estimates(labels, models):
    return [estimate_metrics(labels, own, own.argmax(axis=1), "ab", 1)[1] for own in models]


def winner(found, metric, labels, groups=None):
    n_units = count_units(metric, labels, groups)
    leader, lead = narrowest_lead([own[metric] for own in found], metric, n_units, groups)
    return leader if lead.is_clear else None


@pytest.mark.parametrize("size", [1, 4])
def test_errors_of_differences_match_a_bootstrap_of_groups(size):
    rng = np.random.default_rng(0)
    labels, groups, models = noisy_models(rng, [0.5, 0.8], 600, size)
    first, second = estimates(labels, models)
    gaps = []
    for _ in range(400):
        rows = (size * rng.integers(600, size=(600, 1)) + np.arange(size)).ravel()
        a, b = estimates(labels[rows], [own[rows] for own in models])
        gaps.append([b[name].value - a[name].value for name in METRIC_NAMES])
    errors = [difference(second[name], first[name]).standard_error(groups) for name in METRIC_NAMES]
    assert errors == pytest.approx(np.std(gaps, axis=0), rel=0.12)


@pytest.mark.parametrize(("n_models", "n_groups", "size"), [(2, 300, 1), (5, 300, 1), (2, 25, 8)])
def test_equal_models_seldom_have_a_best(n_models, n_groups, size):
    rng, named = np.random.default_rng(1), []
    for _ in range(400):
        labels, groups, models = noisy_models(rng, [0.7] * n_models, n_groups, size)
        found = estimates(labels, models)
        named.append([winner(found, name, labels, groups) is not None for name in METRIC_NAMES])
    assert np.mean(named, axis=0).max() < 0.08


def test_a_better_model_is_found_by_every_metric_unless_it_has_an_equal():
    labels, _, models = noisy_models(np.random.default_rng(2), [1.5, 0.2, 1.5], 3000)
    found = estimates(labels, models)
    assert [winner(found, name, labels) for name in METRIC_NAMES] == [1] * 5
    assert [winner([*found, found[1]], name, labels) for name in METRIC_NAMES] == [None] * 5


@pytest.mark.parametrize(("n_differing", "expected"), [(5, None), (7, 0)])
def test_a_few_rows_decide_as_in_a_sign_test(n_differing, expected):
    labels = np.arange(1000) % 2
    right = np.eye(2)[labels]
    wrong = np.concatenate([1 - right[:n_differing], right[n_differing:]])
    assert winner(estimates(labels, [right, wrong]), "accuracy", labels) == expected
