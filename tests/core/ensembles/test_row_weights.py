"""`sample_weight`, for both algorithms and both presets."""

from functools import partial

import numpy as np
import pytest
import sklearn
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from wagwalsh import TrainingError, WaggedPerceptronClassifier, WalshEnsembleClassifier
from wagwalsh.wagging import sharding

DEFAULTS = {"wagged": WaggedPerceptronClassifier, "walsh": partial(WalshEnsembleClassifier, 16)}
OTHERS = {
    "lm": partial(WalshEnsembleClassifier, 8, solver="lm", max_rows=300),
    "lin": partial(WalshEnsembleClassifier, 16, weighting="lin", votes="hard"),
    "bootstrap": partial(WaggedPerceptronClassifier, sampling="bootstrap"),
    "wagged paper": partial(WaggedPerceptronClassifier.from_paper, n_members=16, max_epochs=30),
    "walsh paper": partial(
        WalshEnsembleClassifier.from_paper, n_members=9, n_hidden=4, max_epochs=3
    ),
}
defaults = pytest.mark.parametrize("make", DEFAULTS.values(), ids=DEFAULTS)
every_kind = pytest.mark.parametrize("make", (DEFAULTS | OTHERS).values(), ids=DEFAULTS | OTHERS)


def table(n_rows, seed=0, intercept=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, (rng.random(n_rows) < expit(intercept + 2 * X[:, 0] - X[:, 1])).astype(int)


def survey_weights(n_rows):
    return np.round(10 ** np.random.default_rng(7).uniform(0, 3, n_rows))


@every_kind
def test_a_heavy_minority_outweighs_rows_that_say_the_opposite(make):
    (X, y), (new, truth) = table(800), table(2000, seed=1)
    heavy = np.arange(800) < 240
    model = make(random_state=0).fit(X, np.where(heavy, y, 1 - y), np.where(heavy, 100, 1))
    assert model.score(new, truth) > 0.74


@every_kind
def test_weight_zero_is_an_absent_row_and_the_scale_is_nothing(make):
    (X, y), weights = table(200), survey_weights(200)
    kept = np.arange(200) % 4 > 0
    X[~kept], y[:40:4] = 1e9, 2
    absent = make(random_state=0).fit(X[kept], y[kept], weights[kept])
    for scale in (1e-200, 0.37, 1e200):
        model = make(random_state=0).fit(X, y, weights * kept * scale)
        np.testing.assert_array_equal(model.predict_proba(X), absent.predict_proba(X))
    if absent.out_of_fold_:
        np.testing.assert_array_equal(model.out_of_fold_.rows, np.flatnonzero(kept))


@every_kind
def test_equal_weights_are_no_weights(make):
    X, y = table(100)
    plain, equal = (make(random_state=0).fit(X, y, each) for each in (None, [2.5] * 100))
    np.testing.assert_array_equal(equal.predict_proba(X), plain.predict_proba(X))


@every_kind
def test_weights_hundreds_of_orders_apart_give_probabilities(make):
    X, y = table(300)
    y[::10] = 2
    weights = 10 ** np.random.default_rng(0).uniform(-150, 150, 300)
    assert np.isfinite(make(random_state=0).fit(X, y, weights).predict_proba(X)).all()


@defaults
def test_a_class_of_almost_no_weight_does_not_spoil_the_others(make):
    (X, y), (new, truth) = table(600), table(2000, seed=1)
    y[::10] = 2
    model = make(random_state=0).fit(X, y, np.where(y == 2, 1e-30, 1))
    assert log_loss(truth, model.predict_proba(new), labels=[0, 1, 2]) < 0.47


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -2, 1], r"sample_weight\[2\] is -2"),
        ([1, np.nan, 1, 1], r"sample_weight\[1\] is nan"),
        ([np.inf, 1, 1, 1], "finite"),
        ([0, 0, 0, 0], "Every sample_weight is zero"),
        ([1, 1, 1], "each of 4 rows"),
        (["a", "a", "b", "b"], "groups="),
        ([1, 0, 1, 0], "only one class"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(TrainingError, match=message):
        WaggedPerceptronClassifier().fit(np.eye(4), [0, 1, 0, 1], weights)


@defaults
def test_survey_weights_do_as_well_as_repeated_rows(make):
    (new, truth), weights, gaps = table(5000, seed=9), survey_weights(1000), []
    rows = np.arange(1000).repeat(np.ceil(weights / 30).astype(int))
    for seed in range(4):
        X, y = table(1000, seed)
        weighted = make(random_state=seed).fit(X, y, weights).predict_proba(new)
        repeated = make(random_state=seed).fit(X[rows], y[rows], groups=rows).predict_proba(new)
        gaps.append(log_loss(truth, weighted) - log_loss(truth, repeated))
    assert np.mean(gaps) < 0.01


@defaults
def test_a_sampled_class_weighted_back_up_gives_the_populations_probabilities(make):
    (X, y), (new, truth) = table(40_000, intercept=-6), table(100_000, seed=1, intercept=-6)
    kept = (y == 1) | (np.arange(len(y)) % 50 == 0)
    said = make(random_state=0).fit(X[kept], y[kept], np.where(y, 1, 50)[kept]).predict_proba(new)
    best = log_loss(truth, expit(2 * new[:, 0] - new[:, 1] - 6))
    assert said[:, 1].mean() == pytest.approx(truth.mean(), rel=0.15)
    assert log_loss(truth, said) < 1.06 * best


@defaults
@pytest.mark.parametrize("scale", [1, 1e-4])
def test_a_table_of_counts_gives_its_cells_their_shares(make, scale):
    cells = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    shares, sizes = np.array([0.1, 0.5, 0.5, 0.9]), np.array([1010, 3000, 700, 2090])
    counts = np.append(sizes * (1 - shares), sizes * shares).round()
    model = make(random_state=0).fit(np.tile(cells, (2, 1)), np.arange(8) // 4, counts * scale)
    np.testing.assert_allclose(model.predict_proba(cells)[:, 1], shares, atol=0.03)
    assert model.out_of_fold_.rows.tolist() == list(range(8))


@defaults
@pytest.mark.parametrize("decimals", [1, 12])
def test_cases_split_between_labels_are_not_taken_for_counts(make, decimals):
    """As in reject inference: some cases come twice, weighted by each label's chance."""
    (X, y), (new, truth) = table(600), table(5000, seed=1)
    chance = expit(2 * X[:200, 0] - X[:200, 1]).round(decimals)
    weights = np.concatenate([np.ones(400), 1 - chance, chance])
    rows, labels = np.r_[200:600, :200, :200], np.append(y[200:], np.arange(400) // 200)
    model = make(random_state=0).fit(X[rows], labels, weights)
    assert log_loss(truth, model.predict_proba(new)) < 0.47


@defaults
def test_counts_of_each_customer_do_not_teach_noise(make):
    rng = np.random.default_rng(0)
    traits, successes = rng.normal(size=(90, 20)), rng.binomial(20, rng.beta(0.5, 0.5, 90))
    model = make(random_state=0)
    model.fit(np.tile(traits, (2, 1)), np.arange(180) // 90, np.append(20 - successes, successes))
    assert log_loss(np.arange(2000) % 2, model.predict_proba(rng.normal(size=(2000, 20)))) < 0.73


@defaults
def test_a_table_of_counts_may_list_a_cell_twice(make):
    cells, shares = np.arange(12)[:, None], expit(np.linspace(-2, 2, 12))
    counts = np.r_[500 * (1 - shares), 500 * shares, 1].round()
    model = make(random_state=0).fit(np.r_[cells, cells, cells[:1]], np.arange(25) >= 12, counts)
    np.testing.assert_allclose(model.predict_proba(cells)[:, 1], shares, atol=0.05)


@defaults
def test_target_encodings_follow_the_weights(make):
    rng = np.random.default_rng(0)
    codes, heavy = rng.integers(200, size=(4000, 1)), np.arange(4000) < 1300
    y = (codes[:, 0] % 2 == 1) == heavy
    model = make(categorical_features=[0], random_state=0).fit(codes, y, np.where(heavy, 30, 1))
    assert model.score(np.arange(200)[:, None], np.arange(200) % 2 == 1) > 0.95


def test_shards_follow_the_weights(monkeypatch):
    monkeypatch.setattr(sharding, "MAX_SHARD_ROWS", 1000)
    (X, y), (new, truth), heavy = table(4000), table(2000, seed=1), np.arange(4000) < 1000
    model = WaggedPerceptronClassifier(random_state=0)
    model.fit(X, np.where(heavy, y, 1 - y), np.where(heavy, 300, 1))
    assert log_loss(truth, model.predict_proba(new)) < 0.46


def test_balanced_class_weights_go_by_weight():
    X, y = table(100)
    weights = np.where(y == 1, 1 / y.sum(), 3 / (1 - y).sum())
    model = WaggedPerceptronClassifier(class_weight="balanced").fit(X, y, weights)
    np.testing.assert_allclose(model.class_weight_, [2 / 3, 2])


@defaults
def test_pipelines_and_searches_pass_weights_on(make):
    (X, y), weights, groups = table(200), survey_weights(200), np.arange(200) // 2
    scaled = StandardScaler().fit_transform(X)
    expected = make(max_epochs=3, random_state=0).fit(scaled, y, weights, groups)
    with sklearn.config_context(enable_metadata_routing=True):
        model = make(random_state=0).set_fit_request(sample_weight=True, groups=True)
        pipeline = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=False),
            model.set_score_request(sample_weight=True),
        )
        grid = {f"{pipeline.steps[1][0]}__max_epochs": [3]}
        search = GridSearchCV(pipeline, grid, cv=GroupKFold(2))
        search.fit(X, y, sample_weight=weights, groups=groups)
    np.testing.assert_array_equal(search.predict_proba(X), expected.predict_proba(scaled))
