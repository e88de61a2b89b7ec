"""The estimator's conventions, and the scorer that it leaves."""

import joblib
import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.core.ensembles.conventions import expected_failures
from wagwalsh import WaggedPerceptronClassifier
from wagwalsh.errors import ModelFileError, TrainingError
from wagwalsh.wagging.params import WaggedParams
from wagwalsh.wagging.scorer import LinearScorer

VALUES, SPECIES = load_iris(return_X_y=True)
both_targets = pytest.mark.parametrize("labels", [SPECIES == 2, SPECIES], ids=["two", "three"])


def fit(labels, **params):
    return WaggedPerceptronClassifier(**{"random_state": 0} | params).fit(VALUES, labels)


@parametrize_with_checks(
    [
        WaggedPerceptronClassifier(),
        WaggedPerceptronClassifier.from_paper(n_members=8, max_epochs=20),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_pipeline_grid_search_and_joblib(tmp_path):
    pipeline = make_pipeline(StandardScaler(), WaggedPerceptronClassifier(random_state=0))
    grid = {"waggedperceptronclassifier__n_pieces": np.array([1, 4])}
    search = GridSearchCV(pipeline, grid, cv=3).fit(VALUES, SPECIES)
    assert search.best_score_ > 0.9
    joblib.dump(search, tmp_path / "search")
    loaded = joblib.load(tmp_path / "search")
    np.testing.assert_array_equal(loaded.predict_proba(VALUES), search.predict_proba(VALUES))


def test_the_estimator_and_the_api_have_the_same_defaults():
    defaults = WaggedParams().model_dump()
    assert defaults.items() <= WaggedPerceptronClassifier().get_params().items()


@both_targets
@pytest.mark.parametrize("params", [{}, {"n_members": 19, "sampling": "bootstrap"}], ids=str)
def test_one_seed_gives_one_model_whatever_the_threads(labels, params):
    alone = fit(labels, **params).scorer_
    for n_jobs in (2, 5, -1):
        threaded = fit(labels, n_jobs=n_jobs, **params).scorer_
        np.testing.assert_array_equal(threaded.members, alone.members)
        np.testing.assert_array_equal(threaded.weights, alone.weights)
    assert not np.array_equal(fit(labels, random_state=1, **params).scorer_.weights, alone.weights)
    assert len(np.unique(alone.members, axis=0)) == len(alone.members)


@both_targets
def test_the_resolved_parameters_give_the_same_model_again(labels):
    first = fit(labels)
    resolved = first.params_.model_dump()
    assert [name for name, value in resolved.items() if value is None] == ["error_threshold"]
    np.testing.assert_array_equal(fit(labels, **resolved).scorer_.weights, first.scorer_.weights)


@both_targets
def test_the_one_vector_is_the_members_mean_and_gives_the_probabilities(labels):
    model = fit(labels)
    scorer, features = model.scorer_, model.classifier_.encoding.transform(VALUES)
    np.testing.assert_allclose(scorer.weights, scorer.members.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(scorer.spread, scorer.members.std(axis=0), atol=1e-5)
    logits = features @ scorer.weights[:-1] + scorer.weights[-1]
    expected = expit(np.hstack([-logits, logits])) if logits.shape[1] == 1 else softmax(logits, 1)
    np.testing.assert_allclose(model.predict_proba(VALUES), expected, atol=1e-12)


@both_targets
def test_a_members_confidence_is_toward_its_own_answer(labels):
    model = fit(labels)
    features = model.classifier_.encoding.transform(VALUES)
    votes = model.classifier_.member_votes(VALUES)
    for index, member in enumerate(model.scorer_.members):
        alone = LinearScorer(member.astype(float), member[None]).probabilities(features)
        np.testing.assert_array_equal(votes.choice[:, index], alone.argmax(axis=1))
        np.testing.assert_allclose(votes.confidence[:, index], alone.max(axis=1))


def test_progress_counts_members():
    calls = []
    estimator = WaggedPerceptronClassifier(20, n_jobs=2)
    estimator.fit(VALUES, SPECIES == 2, progress=lambda *call: calls.append(call))
    assert calls == [("members", done, 20) for done in (0, 8, 16, 20)]


@pytest.mark.parametrize(
    "params",
    [
        {"n_members": 0},
        {"n_members": True},
        {"max_epochs": 2.5},
        {"learning_rate": 0},
        {"margin": float("nan")},
        {"keep": "first"},
        {"momentum": 1},
        {"weight_decay": -0.1},
        {"n_members": 1000, "max_epochs": 1_000_000},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(params):
    with pytest.raises(TrainingError, match=next(iter(params))):
        fit(SPECIES, **params)


@both_targets
@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize(
    "params",
    [
        {"learning_rate": 1000, "momentum": 0.999, "margin": 1000, "margin_noise": 10},
        {"learning_rate": 1e-12, "focus": 2, "normalize": True},
        {"margin": 0, "weight_decay": 0.999999, "keep": "last"},
        {"margin": 1e-300, "n_pieces": 64},
        {"n_members": 1, "max_epochs": 1, "window": 10**9, "error_threshold": 10**9},
    ],
    ids=str,
)
def test_parameters_at_their_bounds_give_a_model_that_can_be_stored(labels, calibrate, params):
    model = fit(labels, calibrate=calibrate, **params)
    n_features = model.classifier_.encoding.n_features
    LinearScorer.from_arrays(model.scorer_.arrays(), n_features, len(model.classes_))
    np.testing.assert_allclose(model.predict_proba(VALUES * 1e30).sum(axis=1), 1)


@pytest.mark.parametrize("combine", ["average", "vote"])
def test_a_scorer_survives_its_arrays(combine):
    model = fit(SPECIES, combine=combine)
    features = model.classifier_.encoding.transform(VALUES)
    rebuilt = LinearScorer.from_arrays(model.scorer_.arrays(), features.shape[1], 3)
    np.testing.assert_array_equal(rebuilt.probabilities(features), model.predict_proba(VALUES))


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("weights", np.zeros((4, 1)), "shape"),
        ("weights", np.full((3, 1), np.nan), "not finite"),
        ("weights", np.full((3, 1), 1e300), "too large"),
        ("members", np.zeros((0, 3, 1), np.float32), "no members"),
        ("voting", np.zeros(1), "voting"),
    ],
)
def test_damaged_arrays_are_refused(name, array, message):
    arrays = LinearScorer(np.zeros((3, 1)), np.zeros((2, 3, 1), np.float32)).arrays()
    with pytest.raises(ModelFileError, match=message):
        LinearScorer.from_arrays(arrays | {name: array}, 2, 2)
