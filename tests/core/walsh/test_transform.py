import numpy as np
import pytest
from scipy.linalg import hadamard

from wagwalsh.ensembles.spectrum import class_counts
from wagwalsh.errors import LimitError
from wagwalsh.walsh.transform import unspecified_patterns, walsh_transform


@pytest.mark.parametrize("n_members", [1, 2, 6])
def test_the_fast_transform_is_the_hadamard_matrix_times_the_function(n_members):
    random = np.random.default_rng(n_members)
    votes, truth = random.random((50, n_members)) < 0.5, random.random(50) < 0.4
    matrix = hadamard(2**n_members)
    expected = sum(
        matrix[:, sum(1 << i for i in np.flatnonzero(row))] * (-1 if is_one else 1)
        for row, is_one in zip(votes, truth, strict=True)
    )
    np.testing.assert_array_equal(walsh_transform(votes, truth), expected)


def test_parity_has_only_its_highest_order_coefficient():
    votes = (np.arange(8)[:, None] >> np.arange(3) & 1).astype(bool)
    assert walsh_transform(votes, votes.sum(axis=1) % 2 == 1).tolist() == [0] * 7 + [8]


@pytest.mark.parametrize("n_members", [5, 200])
def test_equation_5_accounts_for_every_pattern(n_members):
    votes = np.unique(np.random.default_rng(0).random((20, n_members)) < 0.3, axis=0)
    n11, n10, n00, n01 = (count.tolist() for count in class_counts(votes, votes[:, 0]))
    repeated = np.vstack([votes, votes])
    for i, (d1, d0) in enumerate(unspecified_patterns(repeated)):
        assert n11[i] + n01[i] + d1 == n10[i] + n00[i] + d0 == 2**n_members // 2


def test_too_many_members_are_refused():
    with pytest.raises(LimitError, match="not 25"):
        walsh_transform(np.zeros((2, 25), dtype=bool), np.zeros(2, dtype=bool))
