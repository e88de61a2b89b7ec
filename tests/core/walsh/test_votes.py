import numpy as np
import pytest

from wagwalsh.walsh.results import WEIGHTINGS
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


@pytest.mark.parametrize("rates", [False, True])
@pytest.mark.parametrize("weighting", ["w1d", "w1p", "ada", "lin"])
def test_a_member_with_no_counted_rows_has_no_weight(weighting, rates):
    counted = np.ones_like(VOTES)
    counted[:, 0] = False
    weights = vote_weights(weighting, VOTES, TRUTH, counted, rates=rates).weights
    assert weights[0] == 0 < weights[1]
    assert vote_weights(weighting, VOTES, TRUTH, counted & False, rates=rates).fell_back


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_truth_may_be_given_once_or_per_member(weighting):
    once = vote_weights(weighting, VOTES, TRUTH)
    each = vote_weights(weighting, VOTES, np.tile(TRUTH[:, None], 4))
    assert (once.weights.tolist(), once.bias) == (each.weights.tolist(), each.bias)


def test_lin_learns_a_rule_that_needs_a_bias_and_a_negative_weight():
    votes = np.random.default_rng(0).random((200, 4)) < 0.5
    truth = votes[:, 0] & votes[:, 1] & ~votes[:, 2]
    np.testing.assert_array_equal(decide("lin", votes, truth), truth)


def test_lin_favours_the_reliable_among_members_with_different_questions():
    random = np.random.default_rng(0)
    truth = random.random((600, 4)) < 0.5
    votes = truth == (random.random(truth.shape) < [0.95, 0.5, 0.5, 0.5])
    weights, bias, _ = vote_weights("lin", votes, truth)
    assert weights[0] > np.abs(weights[1:]).max()
    assert bias == 0


def test_lin_keeps_the_class_shares_of_a_large_table_unless_rates_are_asked_for():
    random = np.random.default_rng(0)
    truth = random.random(10 * LIN_MAX_ROWS) < 0.05
    votes = truth[:, None] == (random.random((len(truth), 15)) < 0.65)
    assert decide("lin", votes, truth).mean() < 0.1
    assert decide("lin", votes, truth, rates=True)[truth].mean() > 0.75


def test_an_unknown_weighting_is_named():
    with pytest.raises(ValueError, match=r"'best'.*w1p"):
        vote_weights("best", VOTES, TRUTH)
