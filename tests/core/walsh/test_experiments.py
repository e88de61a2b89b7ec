"""The five votes side by side, the sweep, and bias and variance."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_circles, make_classification
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from wagwalsh import WalshEnsembleClassifier
from wagwalsh.errors import TrainingError
from wagwalsh.walsh.bias_variance import (
    MAX_SVC_ROWS,
    bias_variance,
    decompose,
    estimate_bayes,
)
from wagwalsh.walsh.comparison import Marks, compare_votes, pool_votes
from wagwalsh.walsh.results import WEIGHTINGS, SweepGrid, VoteErrors
from wagwalsh.walsh.sweep import sweep

ESTIMATORS = {
    "paper": WalshEnsembleClassifier.from_paper(n_members=15, n_hidden=8, random_state=0),
    "default": WalshEnsembleClassifier(12, 4, 2, adapt=False, random_state=0),
}


def with_folds(values, labels, n_folds=2):
    folds = StratifiedKFold(n_folds, shuffle=True, random_state=0).split(values, labels)
    return values, labels, list(folds)


@pytest.fixture(scope="module")
def noisy():
    values, codes = make_classification(241, 6, flip_y=0.15, weights=[0.4], random_state=0)
    return with_folds(values, np.array(["no", "yes"])[codes])


@pytest.fixture(scope="module")
def iris():
    return with_folds(*load_iris(return_X_y=True))


@pytest.mark.parametrize("table", ["noisy", "iris"])
@pytest.mark.parametrize("preset", ESTIMATORS)
def test_each_vote_errs_as_an_estimator_with_that_weighting_would(preset, table, request):
    values, labels, [(train, test), _] = request.getfixturevalue(table)
    fitted = clone(ESTIMATORS[preset]).fit(values[train], labels[train])
    errors = compare_votes(fitted, values[test], labels[test])
    for weighting in WEIGHTINGS:
        alone = clone(fitted).set_params(weighting=weighting).fit(values[train], labels[train])
        accuracy = alone.score(values[test], labels[test])
        assert getattr(errors, weighting) == pytest.approx(1 - accuracy)


@pytest.mark.parametrize("table", ["noisy", "iris"])
def test_the_base_error_on_the_training_rows_agrees_with_the_spectrum(table, request):
    values, labels, _ = request.getfixturevalue(table)
    fitted = clone(ESTIMATORS["paper"]).fit(values, labels)
    counts = fitted.spectrum_.counts
    wrong = (counts.n10 + counts.n01).sum() / np.sum(counts)
    assert 0 < compare_votes(fitted, values, labels).base == pytest.approx(wrong)


def test_a_class_that_training_never_saw_is_an_error_of_every_vote(iris):
    values, labels, _ = iris
    fitted = clone(ESTIMATORS["paper"]).fit(values[:100], labels[:100])
    errors = compare_votes(fitted, values[100:], labels[100:])
    assert {getattr(errors, weighting) for weighting in WEIGHTINGS} == {1}


def test_folds_are_pooled_by_their_sizes():
    small, large = (
        VoteErrors(base=rate, maj=0, w1d=0, w1p=1 - rate, ada=0, lin=0) for rate in (1, 0)
    )
    pooled = pool_votes([small, large], [1, 3])
    assert (pooled.base, pooled.w1p) == (0.25, 0.75)


def test_each_cell_of_a_sweep_is_what_separate_fits_would_give(noisy):
    values, labels, folds = noisy
    estimator, steps = clone(ESTIMATORS["paper"]).set_params(weighting="ada"), []
    grid = SweepGrid(n_hidden=[8, 2, 8], epochs=[3, 1])
    cells = sweep(estimator, *noisy, grid, progress=lambda *step: steps.append(step)).cells

    assert [(cell.n_hidden, cell.epochs) for cell in cells] == [(2, 1), (2, 3), (8, 1), (8, 3)]
    assert steps == [("sweep", done, 4) for done in range(5)]
    for cell in cells:
        wrong, spectra = 0, []
        for train, test in folds:
            alone = clone(estimator).set_params(n_hidden=cell.n_hidden, max_epochs=cell.epochs)
            alone.fit(values[train], labels[train])
            wrong += np.sum(alone.predict(values[test]) != labels[test])
            spectra.append(alone.reweighted("w1p").spectrum_)
        assert cell.error == pytest.approx(cell.votes.ada) == pytest.approx(wrong / len(labels))
        assert cell.s2m == pytest.approx(np.mean([spectrum.s2m for spectrum in spectra]))
        assert cell.s2w == pytest.approx(np.mean([spectrum.s2w for spectrum in spectra]))


def test_a_sweep_without_pairs_has_no_second_order_means(iris):
    lone_members = WalshEnsembleClassifier(n_members=3, holdout=False, random_state=0)
    [cell] = sweep(lone_members, *iris, SweepGrid(n_hidden=[4], epochs=[2])).cells
    assert (cell.s2m, cell.s2w) == (None, None)
    assert cell.error < 0.3


def test_the_decomposition_worked_by_hand():
    bayes_right = np.array([1, 1, 0, 0, np.nan])
    vote_right = np.array([True, False, True, False, True])
    marks = Marks(np.full(5, 10), np.array([8, 4, 7, 1, 10]), {"maj": vote_right}, np.ones(5))
    parts = decompose([(marks, bayes_right)], "maj")
    assert parts.bias == pytest.approx((0.6 - 0.7) / 4)
    assert parts.variance == pytest.approx((0.2 - 0.1) / 4)
    assert (parts.error, parts.vote_error) == pytest.approx((0.5, 0.5))


@pytest.mark.parametrize("preset", ESTIMATORS)
def test_bias_variance_and_bayes_add_up_to_the_members_error(noisy, preset):
    values, labels, folds = noisy
    result = bias_variance(ESTIMATORS[preset], *noisy)
    votes = pool_votes(
        [
            compare_votes(
                clone(ESTIMATORS[preset]).fit(values[train], labels[train]),
                values[test],
                labels[test],
            )
            for train, test in folds
        ],
        [len(test) for _, test in folds],
    )
    for parts, vote_error in [(result.majority, votes.maj), (result.weighted, votes.w1p)]:
        assert result.bayes.error + parts.bias + parts.variance == pytest.approx(votes.base)
        assert (parts.error, parts.vote_error) == pytest.approx((votes.base, vote_error))


def test_the_estimate_finds_a_known_bayes_rate_behind_a_curved_boundary():
    values, clean = make_circles(500, noise=0.05, factor=0.5, random_state=0)
    flipped = np.random.default_rng(0).random(500) < 0.1
    labels = clean ^ flipped
    splits = list(StratifiedShuffleSplit(3, test_size=0.5, random_state=0).split(values, labels))
    estimate, right = estimate_bayes(values, labels, splits)

    tested = np.unique([test for _, test in splits])
    np.testing.assert_array_equal(np.flatnonzero(~np.isnan(right)), tested)
    assert estimate.degree > 1
    assert estimate.error == pytest.approx(flipped.mean(), abs=0.03)
    assert np.mean((right[tested] < 0.5) == flipped[tested]) > 0.97


@pytest.mark.integration
def test_a_large_table_with_a_rare_class_is_sampled_for_the_estimate():
    n_rows = 40 * MAX_SVC_ROWS
    values = np.random.default_rng(0).normal(size=(n_rows, 3))
    labels = np.arange(n_rows) < 4
    estimator = clone(ESTIMATORS["default"])
    assert bias_variance(estimator, *with_folds(values, labels)).bayes.error < 0.001


def test_bias_and_variance_refuse_many_classes(iris):
    with pytest.raises(TrainingError, match="two classes, and this has 3"):
        bias_variance(ESTIMATORS["paper"], *iris)


def test_experiments_learn_and_score_by_weight():
    values = np.random.default_rng(0).normal(size=(300, 2))
    heavy = np.arange(300) % 3 == 0
    labels, weights = (values[:, 0] > 0) == heavy, np.where(heavy, 100.0, np.arange(300) % 2)
    inputs = WalshEnsembleClassifier(8, random_state=0), values, labels
    halves = np.arange(150), np.arange(150, 300)
    splits, grid = [halves, halves[::-1]], SweepGrid(n_hidden=[8], epochs=[5])
    [cell] = sweep(*inputs, splits, grid, sample_weight=weights).cells
    parts = bias_variance(*inputs, splits, sample_weight=weights)
    assert max(cell.error, parts.bayes.error, parts.weighted.vote_error) < 0.15
