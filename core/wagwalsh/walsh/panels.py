"""The rows that an ensemble learns from, and the share that each panel of members never sees.

A panel is a small, whole ensemble: it has members for every question. Its held-out rows therefore
show how such an ensemble does on new rows, whatever their class.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.threads import parallel_map, row_blocks
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.features.sampling import assign_member_folds, stratified_sample

FOLDS = 10
# Members draw from a pool of at most this many rows, and of this many cells on wide tables.
POOL_ROWS = 250_000
POOL_CELLS = 64_000_000


@dataclass(frozen=True)
class Pool:
    inputs: Singles
    """(rows, features + 1) with the bias input last."""
    labels: Indices
    class_sizes: Indices
    """In the whole table, where the pool may hold rare classes in a larger share."""
    folds: Indices
    """Panel p never sees the rows of fold p. Every panel may see fold -1."""

    @cached_property
    def variances(self) -> Doubles:
        """Of each feature."""
        step = max(1, len(self.inputs) // 4000)
        return np.asarray(self.inputs[::step, :-1].var(axis=0, dtype=np.float64))

    def table_weights(self, rows: Indices) -> Doubles:
        """Weights with mean 1 that give these rows the whole table's class shares."""
        labels = self.labels[rows]
        weights = self.class_sizes[labels] / np.bincount(labels)[labels]
        return np.asarray(weights / weights.mean())


def gather_pool(
    data: TrainingSet,
    n_panels: int,
    *,
    holdout: bool,
    limited: bool,
    rng: np.random.Generator,
    n_jobs: int | None = None,
) -> Pool:
    labels, n_features = data.labels, data.encoding.n_features
    sizes = np.bincount(labels)
    limit = max(2000, min(POOL_ROWS, POOL_CELLS // (n_features + 1)))
    rows = np.arange(len(labels))
    if limited and len(rows) > limit:
        # Each class keeps its share, or a fair part of the pool if that is more.
        quotas = np.maximum(sizes * limit // len(rows), limit // (4 * len(sizes)) + 1)
        rows = np.sort(stratified_sample(labels, quotas, rng).rows)
    inputs = np.ones((len(rows), n_features + 1), np.float32)

    def fill(block: slice) -> None:
        inputs[block, :-1] = data.features(rows[block])

    list(parallel_map(fill, row_blocks(*inputs.shape), n_jobs))
    folds = np.full(len(rows), -1)
    if holdout:
        groups = None if data.groups is None else data.groups[rows]
        folds = assign_member_folds(labels[rows], groups, FOLDS, rng)
        folds[folds >= n_panels] = -1
    return Pool(inputs, labels[rows], sizes, folds)
