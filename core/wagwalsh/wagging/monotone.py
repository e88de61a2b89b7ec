"""Monotone constraints: columns along which the second class's probability goes one way."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Literal

import numpy as np

from wagwalsh.common.arrays import Singles
from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding import Encoding

Direction = Literal["increasing", "decreasing"]


def check_monotone(
    monotone: Mapping[int, Direction], n_columns: int, n_classes: int, categorical: Sequence[int]
) -> None:
    if not isinstance(monotone, Mapping):
        raise TrainingError(
            f"monotone must map column indices to directions, as in {{0: 'increasing'}}, but it is "
            f"{monotone!r}."
        )
    if monotone and n_classes > 2:
        raise TrainingError(f"monotone needs a target with two classes, and this has {n_classes}.")
    for column, direction in monotone.items():
        if not isinstance(column, Integral) or not 0 <= column < n_columns:
            raise TrainingError(
                f"monotone holds {column!r}, which is not a column index from 0 to {n_columns - 1}."
            )
        if direction not in ("increasing", "decreasing"):
            raise TrainingError(
                f"monotone gives column {column} the direction {direction!r}. It must be "
                "'increasing' or 'decreasing'."
            )
        if column in categorical:
            raise TrainingError(
                f"monotone names column {column}, which is categorical. Only numbers have an order."
            )


def weight_signs(monotone: Mapping[int, Direction], encoding: Encoding) -> Singles:
    """(features + 1,) The sign that each weight must have, or 0 if it is free.

    No ramp ever falls, so their sum goes one way for every value if all their weights do. Means
    of members, their votes, and calibration, whose slope is never negative, all keep that.
    """
    signs = np.zeros(encoding.n_features + 1, np.float32)
    for column, direction in monotone.items():
        ramps = np.flatnonzero(encoding.ramp_columns == column)
        signs[ramps] = 1 if direction == "increasing" else -1
    return signs
