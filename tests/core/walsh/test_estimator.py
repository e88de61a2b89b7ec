import inspect

import joblib
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs, make_moons
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.core.ensembles.conventions import expected_failures
from wagwalsh import WalshEnsembleClassifier
from wagwalsh.ensembles.scoring import sigmoid
from wagwalsh.errors import TrainingError
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.results import WEIGHTINGS


def fit(X, y, **params):
    return WalshEnsembleClassifier(**{"random_state": 0, **params}).fit(X, y)


def logistic_table(n_rows, intercept=0.0, seed=0):
    """Rows, labels, and each row's true probability."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    truth = sigmoid(2 * X[:, 0] - X[:, 1] + intercept)
    return X, (rng.random(n_rows) < truth).astype(int), truth


@pytest.fixture(scope="module")
def cancer():
    return train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)


@parametrize_with_checks(
    [WalshEnsembleClassifier(n_members=6, n_hidden=4, max_epochs=3)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_estimator_and_the_api_have_the_same_defaults():
    arguments = inspect.signature(WalshEnsembleClassifier).parameters
    defaults = WalshParams().model_dump()
    assert {name: arguments[name].default for name in defaults} == defaults


def test_works_in_a_pipeline_a_search_and_a_dump(tmp_path):
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), WalshEnsembleClassifier(6, random_state=0))
    grid = {"walshensembleclassifier__n_hidden": np.array([2, 8])}
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, y)
    assert search.best_score_ > 0.9
    joblib.dump(search, tmp_path / "search")
    loaded = joblib.load(tmp_path / "search")
    np.testing.assert_array_equal(loaded.predict_proba(X), search.predict_proba(X))


@pytest.mark.parametrize("params", [{}, {"max_rows": 60}, WalshEnsembleClassifier.paper_settings])
def test_one_seed_gives_one_model_on_any_number_of_threads(params):
    X, y = load_wine(return_X_y=True)
    params = {**params, "n_members": 24}
    one, three = (fit(X, y, n_jobs=n, **params).predict_proba(X) for n in (1, 3))
    np.testing.assert_array_equal(one, three)
    assert not np.array_equal(one, fit(X, y, **params, random_state=1).predict_proba(X))


def test_learns_a_boundary_that_no_line_can_draw():
    X, y = make_moons(900, noise=0.15, random_state=0)
    assert fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.96


def test_probabilities_are_closer_to_the_true_ones_than_boosted_trees_get():
    X, y, _ = logistic_table(3000)
    new, _, truth = logistic_table(2000, seed=1)
    found = fit(X, y, n_members=12).predict_proba(new)[:, 1]
    trees = HistGradientBoostingClassifier(random_state=0).fit(X, y).predict_proba(new)[:, 1]
    assert np.abs(found - truth).mean() < np.abs(trees - truth).mean()


def test_noise_gives_no_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1300, 30)), rng.integers(2, size=1300)
    assert log_loss(y[300:], fit(X[:300], y[:300]).predict_proba(X[300:])) < np.log(2) + 0.03


def test_repeated_rows_of_a_group_give_no_confidence():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 4)
    X, y = rng.normal(size=(100, 20))[groups], rng.integers(2, size=100)[groups]
    model = WalshEnsembleClassifier(random_state=0).fit(X, y, groups=groups)
    assert model.predict_proba(rng.normal(size=(300, 20))).max(axis=1).mean() < 0.65


def test_one_row_in_a_thousand_is_ranked_and_given_its_share():
    X, y, _ = logistic_table(80_000, intercept=-9.3)
    new, new_y, truth = logistic_table(40_000, intercept=-9.3, seed=1)
    assert 0.0007 < y.mean() < 0.0013
    model = fit(X, y, n_members=8, max_rows=300)
    found = model.predict_proba(new)[:, 1]
    assert roc_auc_score(new_y, found) > roc_auc_score(new_y, truth) - 0.03
    assert 0.5 < found.mean() / truth.mean() < 2
    assert not model.warnings_


@pytest.mark.parametrize(("n_classes", "n_members"), [(26, 325), (26, 40), (40, 60)])
def test_many_classes(n_classes, n_members):
    X, y = make_blobs(30 * n_classes, 8, centers=n_classes, random_state=0)
    model = fit(X[::2], y[::2], n_members=n_members)
    assert model.score(X[1::2], y[1::2]) > 0.95


def test_confidence_matches_accuracy_with_few_rows_in_each_of_many_classes():
    X, y = make_blobs(2600, 6, centers=26, cluster_std=3, random_state=0)
    probabilities = fit(X[:600], y[:600]).predict_proba(X[600:])
    accuracy = np.mean(probabilities.argmax(axis=1) == y[600:])
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)


def test_a_class_with_one_row_keeps_its_column():
    X, y = make_blobs([20, 20, 1], random_state=0, cluster_std=0.3)
    probabilities = fit(X, np.array(["b", "c", "a"])[y]).predict_proba(X)
    assert probabilities.shape == (41, 3)
    np.testing.assert_array_equal(probabilities[:, 1:].argmax(axis=1)[y < 2], y[y < 2])


def test_constant_empty_and_huge_cells_give_valid_probabilities():
    X, y, _ = logistic_table(120)
    X[:, 2], X[:, 3], X[::7, 0], X[1, 1] = 5.0, np.nan, np.nan, 1e300
    for model in (fit(X, y), fit(X, y, **WalshEnsembleClassifier.paper_settings)):
        probabilities = model.predict_proba(np.vstack([X, np.full((1, 4), -1e300)]))
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    shares = fit(np.ones((120, 2)), y).predict_proba([[1, 1]])
    assert shares[0, 1] == pytest.approx(y.mean(), abs=0.05)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_reweighting_equals_fitting_with_that_weighting(cancer, weighting):
    X, new, y, new_y = cancer
    base, direct = fit(X, y, n_members=16), fit(X, y, n_members=16, weighting=weighting)
    expected = direct.predict_proba(new)
    np.testing.assert_array_equal(base.reweighted(weighting).predict_proba(new), expected)
    np.testing.assert_allclose(base.poll(new).probabilities[weighting], expected, atol=1e-5)
    assert log_loss(new_y, expected) < 0.15


def test_the_paper_label_is_the_vote_weighted_by_equation_9(cancer):
    X, new, y, _ = cancer
    model = WalshEnsembleClassifier.from_paper(n_members=30, random_state=0).fit(X[:80], y[:80])
    minority = np.bincount(y[:80]).argmin()
    votes, truth = model.member_margins(X[:80]) > 0, (y[:80] == minority)[:, None]
    first = (votes & truth).sum(0) - (~votes & truth).sum(0)
    second = (~votes & ~truth).sum(0) - (votes & ~truth).sum(0)
    weights = first.clip(0) * second.clip(0)
    share = (model.member_margins(new) > 0) @ weights / weights.sum()
    np.testing.assert_allclose(model.predict_proba(new)[:, minority], share, atol=1e-8)
    np.testing.assert_array_equal(model.predict(new) == minority, share > 0.5)
    np.testing.assert_array_equal(model.classifier_.scorer.member_indices, np.flatnonzero(weights))


def test_weights_that_are_all_zero_fall_back_to_the_majority_and_say_so():
    model = WalshEnsembleClassifier.from_paper(n_members=5, random_state=0)
    model.fit(np.ones((30, 2)), [0] * 25 + [1] * 5)
    assert [warning.code for warning in model.warnings_] == ["majority_fallback"]
    np.testing.assert_allclose(model.classifier_.scorer.member_weights, 0.2)


def test_later_epochs_continue_from_earlier_ones(cancer):
    X, new, y, _ = cancer
    model = WalshEnsembleClassifier.from_paper(n_members=6, n_hidden=4, random_state=0)
    stages = list(model.staged_fit(X, y, [1, 3]))
    for stage, epochs in zip(stages, [1, 3], strict=True):
        direct = model.set_params(max_epochs=epochs).fit(X, y)
        np.testing.assert_array_equal(stage.member_margins(new), direct.member_margins(new))


@pytest.mark.parametrize(
    ("params", "counts"),
    [({"n_members": 17}, [0, 9, 17]), ({"n_members": 3, "holdout": False}, range(4))],
)
def test_progress_counts_members(cancer, params, counts):
    seen = []
    model = WalshEnsembleClassifier(**params, random_state=0)
    model.fit(cancer[0], cancer[2], progress=lambda *step: seen.append(step))
    assert seen == [("members", done, params["n_members"]) for done in counts]


@pytest.mark.parametrize("holdout", [True, False])
def test_rows_that_no_member_learns_from_are_counted(holdout):
    X, y, _ = logistic_table(1000)
    [warning] = fit(X, y, n_members=2, solver="lm", max_rows=100, holdout=holdout).warnings_
    assert warning.code == "unused_rows"
    assert 800 <= int(warning.message.split()[4]) <= 900
    assert not fit(X, y, n_members=2, max_rows=100).warnings_


@pytest.mark.parametrize("n_groups", [1, 2, 3])
def test_few_groups_give_a_sound_model(n_groups):
    X, y, _ = logistic_table(400)
    new, new_y, _ = logistic_table(1000, seed=1)
    for groups in (np.arange(400) % n_groups, y % n_groups):
        model = WalshEnsembleClassifier(16, random_state=0).fit(X, y, groups=groups)
        assert roc_auc_score(new_y, model.predict_proba(new)[:, 1]) > 0.8


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"weighting": "best"}, "weighting='best'"),
        ({"solver": "adam", "holdout": False}, "adam needs `holdout`"),
        ({"n_hidden": 0}, "n_hidden=0"),
        ({"n_members": 1, "holdout": False}, "too few to tell 3 classes apart"),
        ({"categorical_features": [13]}, "not a column index"),
        ({"categorical_features": [0]}, "must hold codes"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    with pytest.raises(TrainingError, match=message):
        fit(*load_wine(return_X_y=True), **params)


def test_a_solve_too_large_for_memory_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(TrainingError, match="Set max_rows"):
        WalshEnsembleClassifier.from_paper().fit(rng.random((9000, 130)), np.arange(9000) % 2)
