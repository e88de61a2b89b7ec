import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier

from wagwalsh.walsh.votes import LIN_MAX_ROWS, vote_weights

TRUTH = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], dtype=bool)
VOTES = np.array(
    [
        [1, 1, 1, 1, 0, 0, 0, 0, 0, 0],  # flawless
        [1, 1, 1, 0, 0, 0, 0, 0, 0, 1],  # one error in each class
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0],  # always the majority
        [0, 0, 0, 0, 1, 1, 1, 1, 1, 1],  # always wrong
    ],
    dtype=bool,
).T


def decide(weighting, votes, truth, **options):
    weights, bias, _ = vote_weights(weighting, votes, truth, **options)
    return np.where(votes, 1, -1) @ weights + bias > 0


@pytest.mark.parametrize(
    ("weighting", "rates", "expected"),
    [
        ("maj", False, [1, 1, 1, 1]),
        ("w1d", False, [10, 6, 2, 0]),
        ("w1p", False, [24, 8, 0, 0]),
        ("ada", False, np.log([19, 4, 1.5, 1])),
        ("w1d", True, [1, 7 / 12, 0, 0]),
        ("w1p", True, [1, 1 / 3, 0, 0]),
        ("ada", True, np.log([19, 19 / 5, 1, 1])),
    ],
)
def test_weights_worked_by_hand(weighting, rates, expected):
    weights, bias, fell_back = vote_weights(weighting, VOTES, TRUTH, rates=rates)
    assert weights == pytest.approx(expected)
    assert (bias, fell_back) == (0, False)


@pytest.mark.parametrize("weighting", ["w1d", "w1p", "ada"])
def test_all_zero_weights_fall_back_to_the_majority_vote(weighting):
    weights, bias, fell_back = vote_weights(weighting, VOTES[:, [3, 3]], TRUTH)
    assert (weights.tolist(), bias, fell_back) == ([1, 1], 0, True)


@pytest.mark.parametrize("weighting", ["w1d", "w1p"])
def test_a_soft_vote_counts_as_its_share_of_a_row(weighting):
    halves = np.vstack([VOTES[:, :1], VOTES[:, 1:2]])
    soft = vote_weights(weighting, VOTES[:, :2].mean(axis=1, keepdims=True), TRUTH, rates=True)
    assert soft.weights == pytest.approx(
        vote_weights(weighting, halves, np.tile(TRUTH, 2), rates=True).weights
    )


def test_lin_learns_a_rule_that_needs_a_bias_and_a_negative_weight():
    votes = np.random.default_rng(0).random((200, 4)) < 0.5
    truth = votes[:, 0] & votes[:, 1] & ~votes[:, 2]
    np.testing.assert_array_equal(decide("lin", votes, truth), truth)


def test_lin_is_about_as_good_as_scikit_learns_averaged_perceptron():
    random = np.random.default_rng(0)
    truth = random.random(3000) < 0.4
    votes = truth[:, None] == (random.random((3000, 20)) < np.linspace(0.3, 0.75, 20))
    inputs = np.where(votes, 1, -1)
    peer = SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, random_state=0
    ).fit(inputs, truth)
    weights = vote_weights("lin", votes, truth).weights
    assert np.corrcoef(weights, peer.coef_[0])[0, 1] > 0.98
    accuracy = np.mean(decide("lin", votes, truth) == truth)
    assert accuracy == pytest.approx(peer.score(inputs, truth), abs=0.01)


def test_lin_keeps_the_class_shares_of_a_large_table_unless_rates_are_asked_for():
    random = np.random.default_rng(0)
    truth = random.random(10 * LIN_MAX_ROWS) < 0.05
    votes = truth[:, None] == (random.random((len(truth), 15)) < 0.65)
    assert decide("lin", votes, truth).mean() < 0.1
    assert decide("lin", votes, truth, rates=True)[truth].mean() > 0.75
