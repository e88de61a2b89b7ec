"""Which rows train and which are held out: stratified, by group, or in time order."""

from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.sampling import assign_folds


class Split(NamedTuple):
    """Row numbers, in rising order."""

    train: Indices
    test: Indices


def stratified_splits(
    labels: Indices, groups: Indices | None, n_folds: int, seed: int
) -> list[Split]:
    """Fewer than `n_folds` if rows or groups run out, and none if there is only one."""
    folds = assign_folds(labels, groups, n_folds, np.random.default_rng(seed))
    tested = range(folds.max() + 1 if folds.any() else 0)
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in tested]


def time_splits(times: Doubles, n_folds: int) -> list[Split]:
    """Each period but the first is tested, after those before it. Equal times stay together."""
    _, moment, counts = np.unique(times, return_inverse=True, return_counts=True)
    periods = np.arange(len(counts))
    if len(counts) > n_folds + 1:
        middles = (np.cumsum(counts) - counts / 2) / len(times)
        _, periods = np.unique((middles * (n_folds + 1)).astype(np.int64), return_inverse=True)
    folds, tested = periods[moment], range(1, periods.max() + 1)
    return [Split(np.flatnonzero(folds < fold), np.flatnonzero(folds == fold)) for fold in tested]
