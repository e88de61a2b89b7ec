"""The equations of Andersen and Martinez, as printed. `kernels.py` is tested against these.

`inputs` is (rows, features + 1), and ends in a constant 1, whose weight is the threshold.
A weight vector is (features + 1, 1) for two classes, and (features + 1, classes) for more.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices


def output(sums: NDArray[Any]) -> Indices:
    """Eq. 1, along the last axis. With a sum for each class, the highest wins. Ties go low."""
    if sums.shape[-1] == 1:
        return (sums[..., 0] > 0).astype(np.int64)
    codes: Indices = sums.argmax(axis=-1)
    return codes


def delta_rule_epoch(weights: Doubles, inputs: Doubles, targets: Indices, c: float = 1) -> Doubles:
    """Eq. 2, w += c (t - z) x, for each row in turn. With many classes, t and z are one-hot."""
    n_outputs = weights.shape[1]
    coded = np.eye(max(2, n_outputs))[:, -n_outputs:]
    for x, target in zip(inputs, targets, strict=True):
        weights = weights + c * np.outer(x, coded[target] - coded[output(x @ weights)])
    return weights


def count_votes(outputs: Indices, n_classes: int) -> Indices:
    """The sums of Eq. 3, (rows, classes), from (rows, members). Bagging answers the largest."""
    return np.stack([(outputs == code).sum(axis=1) for code in range(n_classes)], axis=1)


def wag(members: NDArray[Any]) -> NDArray[Any]:
    """Eq. 5 and 6: the mean of the members' vectors, which lie along the first axis."""
    mean: NDArray[Any] = members.mean(axis=0)
    return mean
