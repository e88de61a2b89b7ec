"""Weighted tables whose rows share their values but seldom their label too, as after a GROUP BY.

Holding out one such row would take all of a label away from its values, and members would then be
surest that the label is wrong just where it is right. So the rows are repeated if new rows will
have the same values. If they are cases of their own, such as customers, they are held out together.
"""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.special import entr

from wagwalsh.common.arrays import Doubles, Indices

# At least this share of the rows repeat another's values.
MIN_SHARED = 0.1
# Among those, the label repeats at most this share as often as it would by chance.
MAX_SAME_LABEL = 0.3
# Counts are written out to about this many rows, or to this multiple of the table's length.
UNFOLDED_ROWS, UNFOLDED_FACTOR = 20_000, 3
# The smallest count is sought up to here, from this many distinct weights.
MAX_SMALLEST_COUNT, COMPARED_WEIGHTS = 1000, 100


def unfold_counts(values: Any, labels: Indices, weights: Doubles) -> tuple[Indices, Doubles] | None:
    """The rows and weights of a table of counts, written out. None for any other table."""
    patterns = find_patterns(values, labels)
    if patterns is None or not _fill_a_grid(values[np.unique(patterns, return_index=True)[1]]):
        return None
    copies = _count_copies(weights)
    rows = np.repeat(np.arange(len(labels)), copies)
    return rows, (weights / copies)[rows]


def find_patterns(values: Any, labels: Indices) -> Indices | None:
    """Codes that are equal where rows have equal values. None unless it is such a table."""
    if not isinstance(values, np.ndarray):
        # Only equal sparse rows have equal sums under random weights.
        values = values @ np.random.default_rng(0).random((values.shape[1], 1))
    # A column at a time, since the first that is continuous settles it.
    patterns = np.zeros(len(labels), np.int64)
    for column in values.T:
        levels, codes = np.unique(column, return_inverse=True)
        distinct, patterns = np.unique(patterns * len(levels) + codes, return_inverse=True)
        if len(distinct) > (1 - MIN_SHARED) * len(labels):
            return None
    repeats = len(labels) - len(np.unique(patterns * (labels.max() + 1) + labels))
    by_chance = (len(labels) - len(distinct)) * np.square(np.bincount(labels) / len(labels)).sum()
    return patterns if repeats <= MAX_SAME_LABEL * by_chance else None


def _fill_a_grid(distinct: Any) -> bool:
    """Whether these rows are a fair part of all that their columns' values could combine into.

    The summed entropy of the columns is the log of that number. The slack is for columns that
    follow from each other, as one-hot ones do.
    """
    cells, n_rows = coo_array(distinct), distinct.shape[0]
    filled = np.array([cells.col, np.nan_to_num(cells.data, nan=np.inf)])
    zeros = n_rows - np.bincount(cells.col)
    counts = np.append(np.unique(filled, axis=1, return_counts=True)[1], zeros)
    return bool(entr(counts / n_rows).sum() <= 1.5 * np.log(n_rows) + 2)


def _count_copies(weights: Doubles) -> Indices:
    """The smallest whole numbers in the ratios of the weights, scaled down if they are too many."""
    counts = weights / weights.min()
    multiples = np.arange(1, MAX_SMALLEST_COUNT + 1)[:, None] * np.unique(counts)[:COMPARED_WEIGHTS]
    whole = np.isclose(multiples, multiples.round(), rtol=1e-9).all(axis=1)
    # With no whole ratios, the lightest row counts as one.
    counts *= 1 + whole.argmax()
    limit = max(UNFOLDED_ROWS, UNFOLDED_FACTOR * len(counts))
    copies: Indices = (counts * min(1, limit / counts.sum())).round().clip(1).astype(np.int64)
    return copies
