"""The rows that a fit learns from: those given, as their weights and groups have it."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.errors import TrainingError
from wagwalsh.features.row_weights import in_rows, within_classes
from wagwalsh.features.sampling import split_large_groups

# A lighter row, beside the heaviest, counts as this light. Its square must not vanish.
MIN_WEIGHT = 1e-15
# In a table of counts, at least this share of rows repeat another's values with another label.
MIN_SHARED = 0.1
# Such a table is written out to about this many rows, or to this multiple of its length.
UNFOLDED_ROWS, UNFOLDED_FACTOR = 20_000, 3
# Its smallest count is sought up to here.
MAX_SMALLEST_COUNT = 1000
COPY = -1


class Examples(NamedTuple):
    values: Any
    """Doubles, or a wide sparse matrix until that is narrowed."""
    labels: Indices
    groups: Indices | None
    weights: Doubles | None
    """As `in_rows` scales them. None if all rows count alike."""
    sources: Indices
    """Each one's place among the rows given, or `COPY` for the second and later of one row."""

    @property
    def effective_rows(self) -> int:
        """The number of equal rows that would teach as much."""
        if self.weights is None:
            return len(self.labels)
        return round(float(within_classes(self.weights, self.labels).sum()))

    @classmethod
    def of(
        cls,
        values: Any,
        labels: Indices,
        groups: Indices | None,
        weights: Doubles | None,
        sources: Indices,
    ) -> Self:
        """From rows whose `weights` are positive."""
        if weights is not None and (unfolded := unfold_counts(values, labels, weights)):
            rows, weights = unfolded
            values, labels, groups = values[rows], labels[rows], pick(groups, rows)
            sources = np.where(np.diff(rows, prepend=-1), sources[rows], COPY)
        if groups is not None:
            groups = split_large_groups(groups, labels)
        return cls(values, labels, groups, _scaled(weights, labels), sources)


def checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Doubles | None:
    """One weight for each row, as a share of the largest."""
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise TrainingError(
            "sample_weight must hold numbers. To keep rows together, pass `groups=` by name."
        ) from None
    if weights.shape != (n_rows,):
        raise TrainingError(
            f"sample_weight needs one weight for each of {n_rows:,} rows, but its shape is "
            f"{weights.shape}."
        )
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise TrainingError(
            f"sample_weight[{bad[0]}] is {weights[bad[0]]}. A weight must be a finite number, "
            "and not negative."
        )
    if not weights.any():
        raise TrainingError("Every sample_weight is zero, so there is no row to learn from.")
    return np.where(weights > 0, np.maximum(weights / weights.max(), MIN_WEIGHT), 0)


def _scaled(weights: Doubles | None, labels: Indices) -> Doubles | None:
    if weights is None:
        return None
    # Rounded, so that weights given on another scale come out the same to the last bit.
    rounded = (weights / weights.max()).astype(np.float32).astype(np.float64)
    return None if rounded.min() == 1 else in_rows(rounded, labels)


def unfold_counts(values: Any, labels: Indices, weights: Doubles) -> tuple[Indices, Doubles] | None:
    """The rows and weights of a table of counts, written out. None for any other table.

    Holding out one of its rows would take all of a label from those values, and a model would
    then be surest that the label is wrong just where it is right.
    """
    if not _is_table_of_counts(values, labels):
        return None
    copies = _count_copies(weights)
    rows = np.repeat(np.arange(len(labels)), copies)
    return rows, (weights / copies)[rows]


def _is_table_of_counts(values: Any, labels: Indices) -> bool:
    """Whether many rows share their values, yet never their label too, as after a GROUP BY."""
    if not isinstance(values, np.ndarray):
        # Only equal sparse rows have equal sums under random weights.
        values = values @ np.random.default_rng(0).random((values.shape[1], 1))
    # A column at a time, since the first that is continuous settles it.
    cells = np.zeros(len(labels), np.int64)
    for column in values.T:
        levels, codes = np.unique(column, return_inverse=True)
        distinct, cells = np.unique(cells * len(levels) + codes, return_inverse=True)
        if len(distinct) > (1 - MIN_SHARED) * len(labels):
            return False
    return len(np.unique(cells * (labels.max() + 1) + labels)) == len(labels)


def _count_copies(weights: Doubles) -> Indices:
    """The smallest whole numbers in the ratios of `weights`, scaled down if they are too many."""
    counts = weights / weights.min()
    ratios = np.unique(counts)[:100]
    multiples = np.arange(1, MAX_SMALLEST_COUNT + 1)[:, None] * ratios
    # With no whole ratios, as for sums of survey weights, the lightest row counts as one.
    counts *= 1 + np.isclose(multiples, multiples.round(), rtol=1e-9).all(axis=1).argmax()
    limit = max(UNFOLDED_ROWS, UNFOLDED_FACTOR * len(counts))
    copies: Indices = (counts * min(1, limit / counts.sum())).round().clip(1).astype(np.int64)
    return copies
