"""Which rows train and which are held out: stratified, by group, or in time order."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.strata import shuffled_by_class

# Holding two blocks out of fewer than this would leave too little to train on.
MIN_BLOCKS_FOR_PAIRS = 4


class Split(NamedTuple):
    """Row numbers, in rising order."""

    train: Indices
    test: Indices


@dataclass(frozen=True)
class Folds:
    """Rows dealt into blocks. A fold tests one block and trains on the others, or earlier ones."""

    block: Indices
    ordered: bool = False

    @classmethod
    def stratified(cls, labels: Indices, n_folds: int, seed: int) -> Self:
        """Deal each class round the folds in turn, which works however rare it is."""
        block = np.empty(len(labels), np.int64)
        block[shuffled_by_class(labels, np.random.default_rng(seed))] = (
            np.arange(len(labels)) % n_folds
        )
        return cls(block)

    @classmethod
    def grouped(cls, labels: Indices, groups: Indices, n_folds: int, seed: int) -> Self:
        """Keep each group whole, and spread the groups that hold each rare class.

        scikit-learn's StratifiedGroupKFold needs minutes for a million groups.
        """
        _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        rarity = np.bincount(labels).argsort(kind="stable").argsort()
        rarest = np.full(len(sizes), len(rarity))
        np.minimum.at(rarest, groups, rarity[labels])
        shuffled = np.random.default_rng(seed).permutation(len(sizes))
        largest_first = shuffled[np.argsort(-sizes[shuffled], kind="stable")]

        loads = [[0] * n_folds for _ in rarity]
        totals = [0] * n_folds
        dealt = []
        for stratum, size in zip(
            rarest[largest_first].tolist(), sizes[largest_first].tolist(), strict=True
        ):
            *_, lightest = min(zip(loads[stratum], totals, range(n_folds), strict=True))
            loads[stratum][lightest] += size
            totals[lightest] += size
            dealt.append(lightest)
        block = np.empty(len(sizes), np.int64)
        block[largest_first] = dealt
        return cls(block[groups])

    @classmethod
    def in_time_order(cls, times: Doubles, n_folds: int) -> Self:
        """Cut time into one period more than there are folds. Equal times stay together."""
        _, moment, counts = np.unique(times, return_inverse=True, return_counts=True)
        period = np.arange(len(counts))
        if len(counts) > n_folds + 1:
            middles = (np.cumsum(counts) - counts / 2) / len(times)
            _, period = np.unique((middles * (n_folds + 1)).astype(np.int64), return_inverse=True)
        return cls(period[moment], ordered=True)

    @property
    def tested_blocks(self) -> range:
        return range(int(self.ordered), int(self.block.max()) + 1)

    def split(self, tested: int) -> Split:
        trains = self.block < tested if self.ordered else self.block != tested
        return Split(np.flatnonzero(trains), np.flatnonzero(self.block == tested))

    def splits(self) -> list[Split]:
        return [self.split(tested) for tested in self.tested_blocks]

    def nested(
        self, hidden: int, labels: Indices, groups: Indices | None, seed: int
    ) -> list[Split]:
        """Folds within the training rows of `split(hidden)`, most useful first.

        They reuse the blocks, so the fit that leaves out blocks j and k serves both folds.
        """
        blocks = self.tested_blocks
        if self.ordered:
            return [self.split(tested) for tested in range(hidden - 1, 0, -1)]
        rows = self.split(hidden).train
        if len(blocks) >= MIN_BLOCKS_FOR_PAIRS:
            # As in a round-robin tournament, j comes as early for k as k does for j.
            partners = sorted(set(blocks) - {hidden}, key=lambda j: (j + hidden) % len(blocks))
            inside = self.block[rows]
            return [Split(rows[inside != j], rows[inside == j]) for j in partners]
        inner = deal(labels[rows], None if groups is None else groups[rows], 3, seed).splits()
        return [Split(rows[train], rows[test]) for train, test in inner if len(train)]


def deal(labels: Indices, groups: Indices | None, n_folds: int, seed: int) -> Folds:
    """Folds of rows that have no order. Fewer than `n_folds` if rows or groups run out."""
    if groups is None:
        return Folds.stratified(labels, n_folds, seed)
    return Folds.grouped(labels, groups, n_folds, seed)
