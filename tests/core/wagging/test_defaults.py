"""The default wagged model on awkward tables, and its probabilities."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from wagwalsh import WaggedPerceptronClassifier
from wagwalsh.wagging import sharding


def fit(values, labels, groups=None, **params):
    return WaggedPerceptronClassifier(random_state=0, **params).fit(values, labels, groups=groups)


def draw(n_rows, logit, n_columns=5, seed=0):
    """Values, labels, and the true probability of class 1."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, n_columns))
    truth = expit(logit(values))
    return values, (rng.random(n_rows) < truth).astype(int), truth


def curved(values):
    return 1.5 * values[:, 0] ** 2 - 2 * np.sin(2 * values[:, 1]) - 1.5


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_accuracy_on_bundled_tables(load):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    estimator = WaggedPerceptronClassifier(random_state=0)
    assert cross_val_score(estimator, *load(return_X_y=True), cv=folds).mean() > 0.96


def test_probabilities_come_close_to_a_curved_truth_that_one_piece_cannot_follow():
    values, labels, _ = draw(2000, curved)
    new, _, truth = draw(5000, curved, seed=1)
    gaps = [
        np.abs(fit(values, labels, n_pieces=pieces).predict_proba(new)[:, 1] - truth).mean()
        for pieces in (None, 1)
    ]
    assert gaps[0] < 0.07 < 0.15 < gaps[1]


@pytest.mark.parametrize(
    "params",
    [{}, {"n_members": 3}, {"sampling": "all"}, {"sampling": "bootstrap"}, {"keep": "best"}],
    ids=str,
)
def test_memorised_noise_does_not_become_confidence(params):
    values, labels, _ = draw(150, lambda values: 0 * values[:, 0], n_columns=60)
    new = np.random.default_rng(1).normal(size=(500, 60))
    model = fit(values, labels, learning_rate=0.5, **params)
    assert model.history_.mean_accuracy[-1] > 0.95
    assert model.predict_proba(new).max(axis=1).mean() < 0.62


def test_groups_keep_repeated_rows_from_vouching_for_each_other():
    values, labels, _ = draw(60, lambda values: 0 * values[:, 0], n_columns=30)
    groups = np.repeat(np.arange(60), 5)
    new = np.random.default_rng(1).normal(size=(500, 30))
    apart, together = (
        fit(values[groups], labels[groups], given).predict_proba(new).max(axis=1).mean()
        for given in (None, groups)
    )
    assert together < 0.65 < 0.8 < apart


@pytest.mark.parametrize("groups", [np.zeros(90), np.arange(90) % 2, np.arange(90) % 3], ids="123")
def test_fewer_groups_than_folds(groups):
    labels = np.arange(90) % 3
    values = labels[:, None] + np.random.default_rng(0).normal(0, 0.1, (90, 2))
    assert fit(values, labels, groups).score(values, labels) > 0.95


def test_focus_helps_where_few_of_many_columns_matter():
    def logit(values):
        return 3 * values[:, 0]

    values, labels, _ = draw(200, logit, n_columns=60)
    new, answers, _ = draw(2000, logit, n_columns=60, seed=1)
    focused, even = (
        log_loss(answers, fit(values, labels, **params).predict_proba(new))
        for params in ({}, {"focus": 0})
    )
    assert focused < even - 0.02


def test_the_step_is_larger_where_labels_are_clean():
    values, noisy, _ = draw(500, lambda values: 0.5 * values[:, 0])
    clean = values.sum(axis=1) > 0
    assert fit(values, clean).params_.learning_rate > 10 * fit(values, noisy).params_.learning_rate


def test_one_positive_in_a_thousand_is_ranked_and_priced():
    def logit(values):
        return 2 * values[:, 0] + 2 * values[:, 1] - 10.8

    values, labels, _ = draw(20_000, logit, n_columns=3)
    new, answers, truth = draw(100_000, logit, n_columns=3, seed=1)
    assert labels.mean() < 0.0015
    said = fit(values, labels).predict_proba(new)[:, 1]
    assert roc_auc_score(answers, said) > roc_auc_score(answers, truth) - 0.02
    assert said.mean() == pytest.approx(labels.mean(), rel=0.3)


def test_twenty_six_classes():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 6))
    truth = softmax(values @ rng.normal(0, 2, size=(6, 26)), axis=1)
    labels = (truth.cumsum(axis=1) < rng.random((4000, 1))).sum(axis=1)
    model = fit(values[:2500], labels[:2500])
    assert model.scorer_.weights.shape[1] == 26
    best = (truth.argmax(axis=1) == labels)[2500:].mean()
    assert model.score(values[2500:], labels[2500:]) > best - 0.05


@pytest.mark.parametrize(
    "sizes", [(20, 20, 1), (1, 20, 20), (30, 1), (10, 10), (2, 2), (1, 1)], ids=str
)
def test_tiny_tables_and_classes_of_one_row(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    values = 5 * np.eye(len(sizes))[labels] + np.random.default_rng(0).normal(
        0, 0.2, (len(labels), 1)
    )
    probabilities = fit(values, labels).predict_proba(values)
    assert probabilities.max() < 0.9999
    for code, size in enumerate(sizes):
        own = labels == code
        assert probabilities[own, code].min() > probabilities[~own, code].max()
        assert size == 1 or (probabilities[own].argmax(axis=1) == code).all()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_constant_columns_give_the_class_shares(n_classes):
    labels = np.repeat(np.arange(n_classes), [80, 20, 100][:n_classes])
    probabilities = fit(np.ones((len(labels), 2)), labels).predict_proba([[1, 5]])
    np.testing.assert_allclose(probabilities[0], np.bincount(labels) / len(labels), atol=0.02)


def test_missing_cells_outliers_and_thousands_of_categories():
    rng = np.random.default_rng(0)
    codes, amounts = rng.integers(1500, size=12_000), rng.lognormal(0, 3, 12_000)
    absent = rng.random(12_000) < 0.2
    truth = expit(rng.normal(0, 2, 1500)[codes] + np.where(absent, 3, np.log(amounts) / 2))
    labels = rng.random(12_000) < truth
    amounts[absent], amounts[::997] = np.nan, 1e300
    values = np.column_stack([codes, amounts])
    model = fit(values[:9000], labels[:9000], categorical_features=[0])
    said = model.predict_proba(values[9000:])[:, 1]
    assert roc_auc_score(labels[9000:], said) > roc_auc_score(labels[9000:], truth[9000:]) - 0.06


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_sorted_table_cut_into_shards_gives_much_the_same_model(monkeypatch, n_classes):
    values, labels, _ = draw(6000, lambda values: curved(values) - 4, n_columns=2)
    labels[(values[:, 1] > 1) & (n_classes == 3)] = 2
    by_label = np.argsort(labels)
    values, labels = values[by_label], labels[by_label]
    whole = fit(values, labels).predict_proba(values)
    monkeypatch.setattr(sharding, "MAX_SHARD_ROWS", 1000)
    sharded, threaded = (fit(values, labels, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert sharded.spectrum_.class_rows.sum() < 1200
    assert np.abs(sharded.predict_proba(values) - whole).mean() < 0.02
    np.testing.assert_array_equal(sharded.scorer_.members, threaded.scorer_.members)


@pytest.mark.integration
def test_a_million_rows():
    values, labels, _ = draw(1_000_000, curved)
    new, _, truth = draw(5000, curved, seed=1)
    assert np.abs(fit(values, labels).predict_proba(new)[:, 1] - truth).mean() < 0.015
