"""A scorecard's curves: monotone where asked, and no more jagged than the rows warrant."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from wagwalsh import TrainingError, WaggedPerceptronClassifier
from wagwalsh.wagging import sharding

GRID = np.linspace(-2.5, 2.5, 101)


def table(n_rows, seed=0):
    """Columns: a line, a wave, a step down, and two of noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    truth = expit(X[:, 0] + np.sin(2 * X[:, 1]) - 2 * (X[:, 2] > 0.5) + 0.5)
    return X, (rng.random(n_rows) < truth).astype(int)


def along(model, column, grid=GRID, row=(0.0,) * 5):
    rows = np.tile(row, (len(grid), 1))
    rows[:, column] = grid
    return model.predict_proba(rows)[:, 1]


def variation(curve):
    return np.abs(np.diff(curve)).sum()


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"encoding": "standard"},
        {"n_pieces": 64, "learning_rate": 1.0},
        {"keep": "best", "sampling": "bootstrap", "normalize": True},
        {"keep": "last", "momentum": 0.9, "weight_decay": 0.1},
        {"window": 50, "n_members": 2},
        {"combine": "vote", "calibrate": False},
        {"linear_features": [0], "time_features": [1]},
        WaggedPerceptronClassifier.paper_settings | {"max_epochs": 20},
    ],
    ids=str,
)
def test_monotone_holds_for_every_row_and_value_even_against_the_data(monkeypatch, params):
    monkeypatch.setattr(sharding, "MAX_SHARD_ROWS", 700)
    X, y = table(2000)
    X[::9, 1] = np.nan
    monotone = {0: "decreasing", 1: "increasing", 2: "decreasing", 3: "increasing"}
    model = WaggedPerceptronClassifier(monotone=monotone, random_state=0, **params)
    model.fit(X, y, sample_weight=1 + np.arange(2000) % 5)
    grid = np.concatenate([[-1e300, -1e9], np.linspace(-6, 6, 500), [1e9, 1e300]])
    for row in X[:5]:
        for column, direction in monotone.items():
            steps = np.diff(along(model, column, grid, row))
            assert (steps if direction == "increasing" else -steps).min() >= -1e-12
    assert max(np.ptp(along(model, 2, grid, row)) for row in X[:5]) > 0.1


def test_true_constraints_cost_next_to_nothing():
    (X, y), (new, truth) = table(3000), table(20_000, seed=1)
    free, held = (
        log_loss(
            truth,
            WaggedPerceptronClassifier(monotone=given, random_state=0).fit(X, y).predict_proba(new),
        )
        for given in (None, {0: "increasing", 2: "decreasing", 3: "increasing"})
    )
    assert held < free + 0.002


@pytest.mark.parametrize(
    ("monotone", "n_classes", "message"),
    [
        ({0: "increasing"}, 3, "two classes"),
        ({1: "increasing"}, 2, "categorical"),
        ({2: "increasing"}, 2, "not a column index"),
        ({"age": "increasing"}, 2, "not a column index"),
        ({0: "up"}, 2, "'increasing' or 'decreasing'"),
        ([1, 0], 2, "must map column indices"),
    ],
)
def test_a_bad_constraint_is_named(monotone, n_classes, message):
    model = WaggedPerceptronClassifier(monotone=monotone, categorical_features=[1])
    with pytest.raises(TrainingError, match=message):
        model.fit(np.arange(24).reshape(12, 2), np.arange(12) % n_classes)


def test_noise_is_flat_and_a_line_is_straight_while_real_bends_stay():
    figures = []
    for seed in range(4):
        model = WaggedPerceptronClassifier(random_state=0).fit(*table(5000, seed))
        line, wave, step, *noise = (logit(along(model, column)) for column in range(5))
        straight = np.linspace(line[0], line[-1], len(GRID))
        figures.append([np.mean([*map(variation, noise)]), variation(line - straight)])
        assert np.std((wave - np.sin(2 * GRID))[10:-10]) < 0.2
        assert step[GRID < 0.3][-1] - step[GRID > 0.7][0] > 1.5
    assert (np.mean(figures, axis=0) < [0.25, 0.45]).all()
