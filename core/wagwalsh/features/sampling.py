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
# Holding a group out must leave this share of the table, and of each class.
MIN_SHARE_LEFT = 0.4
# A fold is lopsided if it leaves less of a class than this, beside what it leaves of the table.
MIN_BALANCE = 0.93
# Neither rule minds the loss of fewer rows of a class than this.
FEW_ROWS = 8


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


def split_large_groups(groups: Indices, labels: Indices) -> Indices:
    """Give each row its own group where holding its group out would leave too little.

    Members that lack such a group do badly on it, and calibrating to them flattens a good model.
    """
    sizes = np.bincount(labels)
    cells, counts = np.unique(groups * len(sizes) + labels, return_counts=True)
    owners, classes = np.divmod(cells, len(sizes))
    left = 1 - counts / sizes[classes]
    too_large = 1 - np.bincount(groups) / len(groups) < MIN_SHARE_LEFT
    too_large[owners[(left < MIN_SHARE_LEFT) & (counts >= FEW_ROWS)]] = True
    split = too_large[groups]
    return np.where(split, groups.max() + split.cumsum(), groups)


def weights_by_fold(
    weights: Doubles | None, labels: Indices, folds: Indices, n_folds: int
) -> Doubles | None:
    """(rows, folds + 1) Weights for the members that leave out each fold, and last, no fold.

    Groups can make a fold rich in one class. Its members would expect too little of that class,
    and so seem worse than chance on it. They are given back the table's class shares.
    """
    sizes = np.bincount(labels)
    cells = labels * (n_folds + 1) + folds % (n_folds + 1)
    taken = np.bincount(cells, minlength=len(sizes) * (n_folds + 1)).reshape(len(sizes), -1)
    taken[:, -1] = 0
    balance = (1 - taken / sizes[:, None]) / (1 - taken.sum(axis=0) / len(labels))
    if ((balance < MIN_BALANCE) & (taken >= FEW_ROWS)).any():
        return np.asarray((1 if weights is None else weights[:, None]) / balance[labels])
    return (
        None if weights is None else np.broadcast_to(weights[:, None], (len(labels), n_folds + 1))
    )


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


def sample_held_out(folds: Splits, weights: Doubles | None = None) -> Splits:
    """The folds less any rows of weight 0, with a fixed sample of those that hold out too many."""
    if weights is not None:
        folds = [(train[weights[train] > 0], test[weights[test] > 0]) for train, test in folds]
        folds = [(train, test) for train, test in folds if len(test)]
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
