"""Few or lopsided groups still give a sound model, and honest out-of-fold rows."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from wagwalsh import WaggedPerceptronClassifier, WalshEnsembleClassifier

both = pytest.mark.parametrize(
    "make", [WaggedPerceptronClassifier, partial(WalshEnsembleClassifier, 16)], ids=["slp", "mlp"]
)
ROWS = np.arange(400)
GROUPS = {
    "one": lambda y: 0 * y,
    "two": lambda y: ROWS % 2,
    "three": lambda y: ROWS % 3,
    "nearly all in one": lambda y: np.minimum(ROWS, 6),
    "the classes": lambda y: y,
    "nearly the classes": lambda y: y ^ (ROWS % 6 == 0),
    "one class in two": lambda y: y * (1 + ROWS % 2),
    "each class in two": lambda y: 2 * y + ROWS % 2,
}


@both
@pytest.mark.parametrize("grouping", GROUPS.values(), ids=GROUPS)
def test_few_groups_cost_little(make, grouping):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(3400, 4))
        truth = expit(X[:, 0] + X[:, 1] / 2)
        y = (rng.random(3400) < truth).astype(int)
        model = make(random_state=seed).fit(X[ROWS], y[ROWS], groups=grouping(y[ROWS]))
        loss = log_loss(y[400:], model.predict_proba(X[400:]))
        assert loss < log_loss(y[400:], truth[400:]) + 0.035


@both
@pytest.mark.parametrize("grouping", GROUPS.values(), ids=GROUPS)
def test_noise_looks_like_noise_out_of_fold(make, grouping):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 40)), rng.integers(2, size=400)
    rows, probabilities = make(random_state=0).fit(X, y, groups=grouping(y)).out_of_fold_
    assert log_loss(y[rows], probabilities) > 0.66


@both
def test_a_few_patients_of_each_class_are_still_held_out_whole(make):
    rng = np.random.default_rng(0)
    patients = ROWS % 10
    X = rng.normal(size=(10, 30))[patients] + rng.normal(0, 0.1, (400, 30))
    y = patients % 2
    apart, together = (
        log_loss(y, make(random_state=0).fit(X, y, groups=given).out_of_fold_.probabilities)
        for given in (None, patients)
    )
    assert together > 10 * apart


@both
def test_rows_that_every_member_saw_are_not_out_of_fold(make):
    X, y = np.random.default_rng(0).normal(size=(41, 2)), np.append(np.arange(40) % 2, 2)
    assert make(random_state=0).fit(X, y).out_of_fold_.rows.tolist() == list(range(40))
    assert make(random_state=0).fit(X[:2], y[:2]).out_of_fold_ is None
