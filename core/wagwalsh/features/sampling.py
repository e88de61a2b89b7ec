"""Stratified folds and samples of rows."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices

Splits = Sequence[tuple[Indices, Indices]]
"""The training rows and the held-out rows of each fold."""

NEVER_HELD_OUT = -1
# A report holds every member's vote on every row at once, so a larger fold is sampled.
MAX_HELD_OUT_ROWS = 4000


class Sample(NamedTuple):
    """Some rows, and how many rows of its class each stands for."""

    rows: Indices
    weights: Doubles


def assign_folds(
    labels: Indices, groups: Indices | None, n_folds: int, rng: np.random.Generator
) -> Indices:
    """Each row's fold. Folds get like shares of each class, however rare, and no group is split.

    The last folds stay empty if rows or groups run out.
    """
    if groups is not None:
        return _assign_groups(labels, groups, n_folds, rng)
    folds = np.empty(len(labels), np.int64)
    folds[shuffled_by_class(labels, rng)] = np.arange(len(labels)) % n_folds
    return folds


def assign_member_folds(
    labels: Indices, groups: Indices | None, n_folds: int, rng: np.random.Generator
) -> Indices:
    """Folds for members that each leave one out, and must all learn every class.

    A class that lies in a single fold is `NEVER_HELD_OUT`, or one member would not see it.
    """
    folds, sizes = assign_folds(labels, groups, n_folds, rng), np.bincount(labels)
    in_fold = np.bincount(labels * n_folds + folds, minlength=len(sizes) * n_folds)
    confined = in_fold.reshape(-1, n_folds).max(axis=1) == sizes
    folds[confined[labels]] = NEVER_HELD_OUT
    return folds


def stratified_sample(labels: Indices, quotas: int | Indices, rng: np.random.Generator) -> Sample:
    """Up to its quota of each class's rows, in order of class."""
    sizes = np.bincount(labels)
    places = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    taken = np.minimum(sizes, quotas)
    rows = shuffled_by_class(labels, rng)[places < np.repeat(taken, sizes)]
    return Sample(rows, (sizes / np.maximum(taken, 1))[labels[rows]])


def balanced_sample(labels: Indices, size: int, rng: np.random.Generator) -> Sample:
    """All rows if there are at most `size`. Otherwise each class gets an equal part of it."""
    n_classes = 1 if len(labels) <= size else int(np.count_nonzero(np.bincount(labels)))
    return stratified_sample(labels, max(1, size // n_classes), rng)


def sample_held_out(folds: Splits) -> Splits:
    """The same folds, with a fixed sample of any that hold out too many rows."""
    rng = np.random.default_rng(0)
    return [(train, np.sort(rng.permutation(test)[:MAX_HELD_OUT_ROWS])) for train, test in folds]


def shuffled_by_class(labels: Indices, rng: np.random.Generator) -> Indices:
    """Rows in order of class, and at random within it."""
    shuffled = rng.permutation(len(labels))
    # NumPy sorts small integers in linear time.
    small = labels.astype(np.min_scalar_type(labels.max()))
    return shuffled[np.argsort(small[shuffled], kind="stable")]


def _assign_groups(
    labels: Indices, groups: Indices, n_folds: int, rng: np.random.Generator
) -> Indices:
    """A group counts toward its rarest class. Largest first, each joins the emptiest fold.

    scikit-learn's StratifiedGroupKFold needs minutes for a million groups.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    strata = np.full(len(sizes), len(rarity))
    np.minimum.at(strata, groups, rarity[labels])
    order = np.lexsort((rng.random(len(sizes)), -sizes, strata))

    # A heap of (rows of this stratum, rows in all, fold).
    loads, assigned = [(0, 0, fold) for fold in range(n_folds)], []
    for stratum in np.split(sizes[order], np.flatnonzero(np.diff(strata[order])) + 1):
        loads = sorted((0, total, fold) for _, total, fold in loads)
        for size in stratum.tolist():
            load, total, fold = loads[0]
            heapq.heapreplace(loads, (load + size, total + size, fold))
            assigned.append(fold)
    folds = np.empty(len(sizes), np.int64)
    folds[order] = assigned
    return folds[groups]
