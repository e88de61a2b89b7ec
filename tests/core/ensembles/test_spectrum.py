from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard

from wagwalsh.ensembles.spectrum import BLOCK_ROWS, Spectrum, analyse, class_counts
from wagwalsh.errors import ModelFileError

seeds = st.integers(0, 2**32 - 1)


def noisy_votes(seed, n_rows=60, n_members=5):
    random = np.random.default_rng(seed)
    truth = random.random(n_rows) < 0.35
    right = random.random((n_rows, n_members)) < random.uniform(0.3, 0.95, n_members)
    return right == truth[:, None], truth


def two_class(votes, truth, **options):
    n_members = votes.shape[1]
    sides = np.tile([-1, 1], (n_members, 1))
    return analyse(votes, truth.astype(int), sides, indices=np.arange(n_members), **options)


def count_by_hand(values, truth):
    pairs = list(zip(truth.tolist(), values.tolist(), strict=True))
    return [pairs.count(cell) for cell in [(1, 1), (1, 0), (0, 0), (0, 1)]]


def equation_6(values, truth):
    n11, n10, n00, n01 = count_by_hand(values, truth)
    return (n11 + n00) - (n01 + n10)


@given(seeds)
def test_counts_match_a_count_by_hand(seed):
    votes, truth = noisy_votes(seed)
    expected = [count_by_hand(member, truth) for member in votes.T]
    assert np.transpose(class_counts(votes, truth)).tolist() == expected
    assert np.transpose(two_class(votes, truth).counts).tolist() == expected


@given(seeds)
def test_each_member_can_have_its_own_truth_and_rows(seed):
    votes, truth, counted = np.random.default_rng(seed).random((3, 40, 4)) < 0.5
    expected = [
        count_by_hand(member[rows], own[rows])
        for member, own, rows in zip(votes.T, truth.T, counted.T, strict=True)
    ]
    assert np.transpose(class_counts(votes, truth, counted)).tolist() == expected


@given(seeds, st.integers(2, 7))
def test_coefficients_are_those_of_the_full_walsh_hadamard_transform(seed, n_members):
    votes, truth = noisy_votes(seed, n_members=n_members)
    # Eq. 2 maps 0 to +1 and 1 to -1. Unseen patterns are 0, and contradictory rows cancel.
    function = np.zeros(2**n_members)
    np.add.at(function, votes @ 2 ** np.arange(n_members), np.where(truth, -1, 1))
    transform = hadamard(2**n_members) @ function

    spectrum = two_class(votes, truth)
    assert spectrum.s1.tolist() == [transform[2**i] for i in range(n_members)]
    for i, j in combinations(range(n_members), 2):
        assert spectrum.s2[i, j] == spectrum.s2[j, i] == transform[2**i + 2**j]


def test_second_order_follows_equation_6_and_not_equation_4_read_with_zeros_and_ones():
    votes, truth = noisy_votes(0)
    disagree = votes[:, 0] ^ votes[:, 1]
    coefficient = two_class(votes, truth).s2[0, 1]
    assert coefficient == equation_6(disagree, truth)
    assert coefficient != disagree @ np.where(truth, 1, -1)


@given(seeds)
def test_added_error_meets_its_identity(seed):
    votes, truth = noisy_votes(seed)
    spectrum = two_class(votes, truth)
    assert spectrum.gamma == pytest.approx(1 - 2 * np.mean(~truth))
    for i, j in np.ndindex(5, 5):
        n11, _, _, n01 = count_by_hand(votes[:, i] ^ votes[:, j], truth)
        assert spectrum.added_error[i, j] == pytest.approx((n11 - n01) / len(truth))


def test_added_error_is_the_difference_in_error_only_between_nested_members():
    random = np.random.default_rng(0)
    position = random.normal(size=500)
    truth = position + random.normal(size=500) > 0.4
    votes = np.column_stack([position > 1.2, position > 0.6, (position > 0) & (position < 1)])
    error = (votes != truth[:, None]).mean(axis=0)
    added = two_class(votes, truth).added_error
    assert added[0, 1] == added[1, 0] == pytest.approx(error[0] - error[1])
    assert abs(added[0, 2]) != pytest.approx(abs(error[0] - error[2]))


@given(seeds)
def test_the_means_over_pairs(seed):
    votes, truth = noisy_votes(seed)
    weights = np.random.default_rng(seed).random(5)
    spectrum = two_class(votes, truth, weights=weights)
    pairs = list(combinations(range(5), 2))
    per_row = [equation_6(votes[:, i] ^ votes[:, j], truth) / len(truth) for i, j in pairs]
    pair_weights = [(weights[i] + weights[j]) / 2 for i, j in pairs]
    assert spectrum.s2m == pytest.approx(np.mean(per_row))
    assert spectrum.s2w == pytest.approx(np.average(per_row, weights=pair_weights))
    added = [spectrum.added_error[pair] for pair in pairs]
    assert spectrum.mean_added_error == pytest.approx(np.mean(added))


def test_equation_9_gives_nothing_to_a_member_that_is_wrong_on_either_class():
    truth = np.array([1, 1, 1, 0, 0, 0, 0], dtype=bool)
    one_miss = np.array([1, 1, 0, 0, 0, 0, 0], dtype=bool)
    votes = np.column_stack([truth, one_miss, np.zeros(7, dtype=bool), ~truth])
    assert two_class(votes, truth).weights.tolist() == [3 * 4, 1 * 4, 0, 0]


def test_means_without_a_pair_or_a_weight_are_undefined():
    votes, truth = noisy_votes(0)
    alone = two_class(votes[:, :1], truth)
    assert (alone.s2m, alone.s2w, alone.mean_added_error) == (None, None, None)
    weightless = two_class(np.zeros_like(votes), truth)
    assert weightless.s2w is None
    assert weightless.s2m == pytest.approx(-weightless.gamma[0])


def test_counted_cells_restrict_the_counts_but_not_the_pairs():
    votes, truth = noisy_votes(1)
    counted = np.random.default_rng(1).random(votes.shape) < 0.5
    spectrum = two_class(votes, truth, counted=counted)
    np.testing.assert_array_equal(spectrum.counts, class_counts(votes, truth, counted))
    np.testing.assert_array_equal(spectrum.s2, two_class(votes, truth).s2)


def test_counts_stay_exact_over_many_blocks():
    votes, truth = noisy_votes(2, n_rows=17 * BLOCK_ROWS + 3, n_members=2)
    spectrum = two_class(votes, truth)
    assert np.transpose(spectrum.counts)[1].tolist() == count_by_hand(votes[:, 1], truth)
    assert spectrum.s2[0, 1] == equation_6(votes[:, 0] ^ votes[:, 1], truth)


@pytest.fixture
def three_questions():
    random = np.random.default_rng(3)
    votes, labels = random.random((90, 6)) < 0.5, random.integers(3, size=90)
    first, second, third = [1, -1, 0], [-1, -1, 1], [0, 1, -1]
    sides = np.array([first, second, first, third, second, first])
    spectrum = analyse(votes, labels, sides, indices=np.arange(6), weights=np.arange(6.0))
    return votes, sides[:, labels], spectrum


def test_pairs_are_formed_within_a_question_and_on_its_rows(three_questions):
    votes, row_sides, spectrum = three_questions
    pairs = [(0, 2), (0, 5), (1, 4), (2, 5)]
    assert list(zip(*np.nonzero(np.triu(~np.isnan(spectrum.s2), 1)), strict=True)) == pairs
    per_row = []
    for i, j in pairs:
        asked = row_sides[i] != 0
        coefficient = equation_6((votes[:, i] ^ votes[:, j])[asked], row_sides[i][asked] > 0)
        assert spectrum.s2[i, j] == coefficient
        assert spectrum.s1[i] == equation_6(votes[asked, i], row_sides[i][asked] > 0)
        per_row.append(coefficient / asked.sum())
    assert spectrum.s2m == pytest.approx(np.mean(per_row))
    assert spectrum.s2w == pytest.approx(np.average(per_row, weights=np.sum(pairs, axis=1)))
    assert len(spectrum.arrays()["pairs"]) == len(pairs)


def test_arrays_round_trip(three_questions):
    *_, spectrum = three_questions
    again = Spectrum.from_arrays(spectrum.arrays())
    np.testing.assert_array_equal(again.counts, spectrum.counts)
    np.testing.assert_array_equal(again.added_error, spectrum.added_error)
    assert (again.s2m, again.s2w) == (spectrum.s2m, spectrum.s2w)


DAMAGE = {
    "missing": lambda array: None,
    "cut short": lambda array: array[..., :-1],
    "retyped": lambda array: array.astype(np.float16),
    "reshaped": lambda array: array[None],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_damaged_array_is_refused(three_questions, damage):
    *_, spectrum = three_questions
    for name, array in spectrum.arrays().items():
        arrays = spectrum.arrays() | {name: DAMAGE[damage](array)}
        with pytest.raises(ModelFileError, match="model file"):
            Spectrum.from_arrays({key: value for key, value in arrays.items() if value is not None})


@pytest.mark.parametrize(
    ("name", "value"),
    [("weights", np.nan), ("weights", 1e308), ("counts", -1), ("pairs", 91), ("class_rows", -5)],
)
def test_an_impossible_value_is_refused(three_questions, name, value):
    *_, spectrum = three_questions
    arrays = {key: array.copy() for key, array in spectrum.arrays().items()}
    arrays[name].flat[0] = value
    with pytest.raises(ModelFileError, match=name):
        Spectrum.from_arrays(arrays)
