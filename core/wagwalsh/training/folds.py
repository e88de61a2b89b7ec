"""Which rows train and which are held out: stratified, by group, or in time order."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.sampling import assign_folds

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
    def stratified(cls, labels: Indices, groups: Indices | None, n_folds: int, seed: int) -> Self:
        """Fewer than `n_folds` if rows or groups run out."""
        return cls(assign_folds(labels, groups, n_folds, np.random.default_rng(seed)))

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
        inner = Folds.stratified(
            labels[rows], None if groups is None else groups[rows], 3, seed
        ).splits()
        return [Split(rows[train], rows[test]) for train, test in inner if len(train)]
