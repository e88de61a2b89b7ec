"""SciPy sparse matrices, narrow and wide."""

import pickle
import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from wagwalsh import WaggedPerceptronClassifier, WalshEnsembleClassifier

both = pytest.mark.parametrize(
    "make", [WaggedPerceptronClassifier, partial(WalshEnsembleClassifier, 16)], ids=["slp", "mlp"]
)


def categories(n_rows, n_classes=2):
    """Three columns of 600 codes, none of which is common."""
    rng = np.random.default_rng(0)
    codes = rng.integers(600, size=(n_rows, 3))
    logits = rng.normal(size=(3, 600, n_classes))[range(3), codes].sum(axis=1)
    return codes, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


@both
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_narrow_input_gives_the_dense_model(make, kind):
    X = np.random.default_rng(0).poisson(0.2, size=(200, 10))
    y = X[:, 0] > X[:, 1]
    dense, model = (make(random_state=0).fit(given, y) for given in (X, kind(X)))
    np.testing.assert_allclose(model.predict_proba(kind(X)), dense.predict_proba(X))


@both
@pytest.mark.parametrize("n_classes", [2, 3])
def test_after_one_hot_encoding_it_matches_logistic_regression(make, n_classes):
    codes, y = categories(9000, n_classes)
    ours, peer = (
        make_pipeline(OneHotEncoder(handle_unknown="ignore"), model).fit(codes[:6000], y[:6000])
        for model in (make(random_state=0), LogisticRegression())
    )
    said = pickle.loads(pickle.dumps(ours)).predict_proba(codes[6000:])
    assert log_loss(y[6000:], said) < 1.03 * log_loss(y[6000:], peer.predict_proba(codes[6000:]))
    np.testing.assert_allclose(
        ours[1].predict_proba(ours[0].transform(codes[6000:]).toarray()), said
    )


def test_a_hundred_thousand_columns_are_never_made_dense():
    rng = np.random.default_rng(0)
    X = sparse.random_array((5000, 100_000), density=1e-4, format="csr", rng=rng)
    y = rng.integers(2, size=5000)
    WaggedPerceptronClassifier().fit(X[:50], y[:50])  # Compiling has its own memory.
    tracemalloc.start()
    try:
        said = WaggedPerceptronClassifier(random_state=0).fit(X, y).predict_proba(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 200e6
    assert said.max(axis=1).mean() < 0.6


@both
def test_a_column_for_each_row_gives_no_confidence(make):
    X, y = sparse.eye_array(3000, format="csr"), np.random.default_rng(0).integers(3, size=3000)
    assert make(random_state=0).fit(X, y).predict_proba(X).max(axis=1).mean() < 0.4


def test_named_columns_keep_their_roles_however_rare():
    rng = np.random.default_rng(0)
    X = (rng.random((4000, 400)) < 0.1) * 1.0
    X[:, 397:] = (rng.random((4000, 3)) < 0.06) * rng.integers(1, 4, (4000, 3))
    y = rng.random(4000) < expit(5 * (X[:, 397] == 2) + X[:, 398] + X[:, 399] - 1)
    X[::50, 5] = X[::300, 390] = np.nan
    monotone = {398: "decreasing", 399: "increasing"}
    model = WaggedPerceptronClassifier(
        categorical_features=[397], monotone=monotone, random_state=0
    )
    model.fit(sparse.csr_array(X), y)

    def along(column):
        rows = np.zeros((4, 400))
        rows[:, column] = range(4)
        return model.predict_proba(sparse.csr_array(rows))[:, 1]

    assert model.narrowing_
    assert along(397)[2] > along(397)[[1, 3]].max() + 0.2
    assert np.diff(along(398)).max() < 1e-12
    assert along(399)[3] > along(399)[0] + 0.3


def test_the_score_follows_row_weights():
    codes, y = categories(12_000)
    X, heavy = OneHotEncoder().fit_transform(codes), np.arange(10_000) < 4000
    model = WaggedPerceptronClassifier(random_state=0)
    model.fit(X[:10_000], np.where(heavy, y[:10_000], 1 - y[:10_000]), np.where(heavy, 50, 1))
    assert model.score(X[10_000:], y[10_000:]) > 0.68


def test_a_wide_table_of_counts_gives_its_cells_their_shares():
    sizes = 20 + np.arange(600) % 21
    hits = np.random.default_rng(0).binomial(sizes, np.resize([0.2, 0.8], 600))
    X, counts = sparse.vstack([sparse.eye_array(600)] * 2), np.append(sizes - hits, hits)
    model = WaggedPerceptronClassifier(random_state=0).fit(X, np.arange(1200) // 600, counts)
    said = model.predict_proba(sparse.eye_array(600))[:, 1]
    assert np.abs(said - hits / sizes).mean() < 0.07


@pytest.mark.parametrize("cell", [0.001, np.nan])
def test_a_rare_column_counts_on_any_scale_and_where_it_is_missing(cell):
    rng = np.random.default_rng(0)
    values, labels = (rng.random((1500, 400)) < 0.15).astype(float), rng.random(1500) < 0.08
    values[:, -1] = np.where(labels, cell, 0)
    model = WaggedPerceptronClassifier(random_state=0).fit(
        sparse.csr_array(values[:1000]), labels[:1000]
    )
    assert model.score(sparse.csr_array(values[1000:]), labels[1000:]) > 0.97
