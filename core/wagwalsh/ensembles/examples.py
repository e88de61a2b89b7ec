"""The checked rows that a fit learns from, with their weights and groups."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.errors import TrainingError


class Examples(NamedTuple):
    values: Doubles
    labels: Indices
    groups: Indices | None
    weights: Doubles | None
    """Positive, with mean 1. None if all rows count alike."""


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
    shares: Doubles = weights / weights.max()
    return shares
