"""Monotone constraints: columns along which the second class's probability goes one way."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Literal

from wagwalsh.ensembles.examples import Examples
from wagwalsh.errors import TrainingError

Direction = Literal["increasing", "decreasing"]


def check_monotone(
    monotone: Mapping[int, Direction] | None, examples: Examples, categorical: Sequence[int]
) -> None:
    if monotone is None:
        return
    if not isinstance(monotone, Mapping):
        raise TrainingError(
            f"monotone must map column indices to directions, as in {{0: 'increasing'}}, but it is "
            f"{monotone!r}."
        )
    n_columns, n_classes = examples.values.shape[1], examples.labels.max() + 1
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
