"""Which rows each member trains on, and which it leaves for calibration."""

from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.strata import shuffled_by_class
from wagwalsh.wagging.simd import LANES

# One fold for each lane of a team, so that a single team holds out every row once.
N_FOLDS = LANES
NEVER_HELD_OUT = -1


class Sample(NamedTuple):
    """Some of a table's rows, in order, and how many rows each stands for."""

    rows: Indices
    weights: Doubles


def assign_folds(labels: Indices, groups: Indices | None, rng: np.random.Generator) -> Indices:
    """Deal rows, or whole groups, into folds with like shares of each class.

    A class that would lie in one fold alone is never held out: members could not learn it.
    """
    sizes = np.bincount(labels)
    if groups is None:
        folds = _deal(labels, rng)
    else:
        # A group is dealt by its rarest class.
        rarity = np.argsort(np.argsort(sizes, kind="stable"))
        strata = np.full(groups.max() + 1, len(sizes))
        np.minimum.at(strata, groups, rarity[labels])
        folds = _deal(strata, rng)[groups]
    in_fold = np.bincount(labels * N_FOLDS + folds, minlength=len(sizes) * N_FOLDS)
    confined = in_fold.reshape(-1, N_FOLDS).max(axis=1) == sizes
    folds[confined[labels]] = NEVER_HELD_OUT
    return folds


def shards(labels: Indices, n_shards: int, rng: np.random.Generator) -> list[Sample]:
    """Cut rows into shards that cover them all. A rare class is repeated rather than cut thin."""
    if n_shards == 1:
        return [Sample(np.arange(len(labels)), np.ones(len(labels)))]
    sizes = np.bincount(labels)
    by_class = np.split(shuffled_by_class(labels, rng), np.cumsum(sizes)[:-1])
    fewest = max(N_FOLDS, len(labels) // (4 * n_shards * len(sizes)))
    taken = np.minimum(sizes, np.maximum(-(-sizes // n_shards), fewest))
    samples = []
    for shard in range(n_shards):
        picked = [
            rows.take(np.arange(count) + shard * count, mode="wrap")
            for rows, count in zip(by_class, taken, strict=True)
        ]
        rows = np.sort(np.concatenate(picked))
        samples.append(Sample(rows, (sizes / taken)[labels[rows]]))
    return samples


def rows_outside(folds: Indices, fold: int) -> Indices:
    """The rows of a member that holds out `fold`."""
    rows = np.flatnonzero(folds != fold)
    # A shard can lie within one huge group. A member then has nothing else to learn from.
    return rows if len(rows) else np.arange(len(folds))


def _deal(strata: Indices, rng: np.random.Generator) -> Indices:
    folds = np.empty(len(strata), np.int64)
    folds[shuffled_by_class(strata, rng)] = np.arange(len(strata)) % N_FOLDS
    return folds
