"""The rows that a fit learns from: those given, as their weights and groups have it."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.ensembles.shared_rows import find_patterns, unfold_counts
from wagwalsh.errors import TrainingError
from wagwalsh.features.row_weights import in_rows, within_classes
from wagwalsh.features.sampling import split_large_groups

# A lighter row, beside the heaviest, counts as this light. Its square must not vanish.
MIN_WEIGHT = 1e-15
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
        elif weights is not None and groups is None:
            groups = find_patterns(values, labels)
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
