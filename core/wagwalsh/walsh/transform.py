"""The whole Walsh spectrum of a small ensemble (Windeatt and Zor, Eq. 2 and 5).

Votes are (rows, members) and truth is (rows,). True is class 1.
"""

from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Indices, Mask
from wagwalsh.errors import LimitError

# The transform has 2 ** members coefficients: 128 MB at this size.
MAX_MEMBERS = 24


class Unspecified(NamedTuple):
    """The vote patterns that no row shows, by the value that one member has in them."""

    d1: int
    d0: int


def walsh_transform(votes: Mask, truth: Mask) -> Indices:
    """Eq. 2: coefficients of every order. Bit i of a coefficient's index stands for member i.

    So s_i is at 2**i, and s_ij at 2**i + 2**j. Rows that share a pattern add up or cancel.
    """
    n_members = votes.shape[1]
    if n_members > MAX_MEMBERS:
        raise LimitError(
            f"The full transform takes at most {MAX_MEMBERS} members, not {n_members}. "
            "A fitted estimator's spectrum_ has the first two orders at any size."
        )
    coefficients = np.zeros(2**n_members, dtype=np.int64)
    np.add.at(coefficients, votes @ 2 ** np.arange(n_members), np.where(truth, -1, 1))
    for member in range(n_members):
        low, high = coefficients.reshape(-1, 2, 2**member).transpose(1, 0, 2)
        low[:], high[:] = low + high, low - high
    return coefficients


def unspecified_patterns(votes: Mask) -> list[Unspecified]:
    """Eq. 5's d1 and d0 for each member. With the distinct patterns seen, they make 2**members."""
    seen = np.unique(votes, axis=0)
    half = 2 ** (votes.shape[1] - 1)
    return [Unspecified(half - ones, half - len(seen) + ones) for ones in seen.sum(axis=0).tolist()]
