"""Weighted tables whose rows share their values but never their label too, as after a GROUP BY.

Holding out one such row would take all of a label away from its values, and members would then be
surest that the label is wrong just where it is right. So the rows are repeated if their weights are
counts. If they are one case split between labels, as for soft labels, they are held out together.
"""

from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices

# At least this share of the rows repeat another's values.
MIN_SHARED = 0.1
# So few patterns are always taken for a summary of many rows.
FEW_PATTERNS = 100
# Counts are written out to about this many rows, or to this multiple of the table's length.
UNFOLDED_ROWS, UNFOLDED_FACTOR = 20_000, 3
# The smallest count is sought up to here, from this many distinct weights.
MAX_SMALLEST_COUNT, COMPARED_WEIGHTS = 1000, 100


def unfold_counts(values: Any, labels: Indices, weights: Doubles) -> tuple[Indices, Doubles] | None:
    """The rows and weights of a table of counts, written out. None for any other table."""
    patterns = find_patterns(values, labels)
    if patterns is None or (copies := _count_copies(patterns, weights)) is None:
        return None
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
    repeats = len(np.unique(patterns * (labels.max() + 1) + labels)) < len(labels)
    return None if repeats else patterns


def _count_copies(patterns: Indices, weights: Doubles) -> Indices | None:
    """How often to repeat each row: the smallest whole numbers in the ratios of the weights.

    They are scaled down if they are too many. None if the weights do not look like counts.
    """
    counts = weights / weights.min()
    multiples = np.arange(1, MAX_SMALLEST_COUNT + 1)[:, None] * np.unique(counts)[:COMPARED_WEIGHTS]
    whole = np.isclose(multiples, multiples.round(), rtol=1e-9).all(axis=1)
    totals = np.bincount(patterns, counts)
    # Split or whole, most cases weigh the same. Totals of counts vary, unless they are tiny.
    split = np.isclose(totals, np.median(totals)).mean() > 0.5 and np.median(totals) > 2
    if len(totals) > FEW_PATTERNS and (split or not whole.any()):
        return None
    counts *= 1 + whole.argmax()
    limit = max(UNFOLDED_ROWS, UNFOLDED_FACTOR * len(counts))
    copies: Indices = (counts * min(1, limit / counts.sum())).round().clip(1).astype(np.int64)
    return copies
