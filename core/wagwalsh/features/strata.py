"""Rows put in a random order within their classes, from which folds and samples are dealt."""

import numpy as np

from wagwalsh.common.arrays import Indices


def shuffled_by_class(labels: Indices, rng: np.random.Generator) -> Indices:
    """Rows in order of class, and at random within it."""
    shuffled = rng.permutation(len(labels))
    # NumPy sorts small integers in linear time.
    small = labels.astype(np.min_scalar_type(labels.max()))
    return shuffled[np.argsort(small[shuffled], kind="stable")]


def places_in_class(sizes: Indices) -> Indices:
    """For rows in order of class, each one's place within its class, from 0."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
