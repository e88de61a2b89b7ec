"""Row weights on the scales that a fit needs, and samples that follow them.

Weights come on any scale, but smoothing and step sizes go by numbers of rows. Unequal weights are
worth Kish's effective number of rows, (sum of w)^2 / (sum of w^2).
"""

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices

# Past this many rows' worth, rounding would swamp the calibration's prior.
MAX_TOTAL = 1e8


def in_effective_rows(weights: Doubles) -> Doubles:
    """Scaled to add up to the effective number of rows."""
    scaled: Doubles = weights * (weights.sum() / np.square(weights).sum())
    return scaled


def in_rows(weights: Doubles, labels: Indices) -> Doubles:
    """Scaled so that a typical row of the lightest class counts as one.

    Where a common class was sampled and weighted back up, the rare one keeps all its evidence.
    """
    unit: float = max(_typical(weights, labels).min(), weights.sum() / MAX_TOTAL)
    return weights / unit


def within_classes(weights: Doubles, labels: Indices) -> Doubles:
    """Each class scaled to its own effective number of rows.

    A factor on a whole class only shifts its log odds, which calibration does exactly. Learning
    with that factor would waste the rows of the lighter classes.
    """
    return weights / _typical(weights, labels)


def draw(weights: Doubles, size: int, rng: np.random.Generator) -> Indices:
    """A systematic sample: each index comes as often as its weight says, to within one."""
    shuffled = rng.permutation(len(weights))
    edges = weights[shuffled].cumsum()
    points = (np.arange(size) + rng.random()) * (edges[-1] / size)
    drawn: Indices = shuffled[edges[:-1].searchsorted(points)]
    return drawn


def _typical(weights: Doubles, labels: Indices) -> Doubles:
    """(rows,) The weight that counts as one row in each row's class."""
    return np.bincount(labels, np.square(weights))[labels] / np.bincount(labels, weights)[labels]
