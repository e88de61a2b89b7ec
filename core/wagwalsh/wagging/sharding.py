"""A large table is cut into shards, each for its own members, and only a few are held at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.threads import thread_count
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.features.sampling import Sample, shuffled_by_class
from wagwalsh.wagging.packing import N_FOLDS, PackedRows, padded

# A shard has about this many cells (128 MB), but enough rows to learn from however wide they are.
SHARD_CELLS = 1 << 25
MIN_SHARD_ROWS, MAX_SHARD_ROWS = 20_000, 125_000


def count_shards(training: TrainingSet) -> int:
    affordable = SHARD_CELLS // padded(training.encoding.n_features + 1)
    return -(-len(training.labels) // min(max(affordable, MIN_SHARD_ROWS), MAX_SHARD_ROWS))


def shards(labels: Indices, n_shards: int, rng: np.random.Generator) -> list[Sample]:
    """Cut rows into shards that cover them all. A rare class is repeated rather than cut thin."""
    if n_shards == 1:
        return [Sample(np.arange(len(labels)), np.ones(len(labels)))]
    sizes = np.bincount(labels)
    by_class = np.split(shuffled_by_class(labels, rng), np.cumsum(sizes)[:-1])
    min_rows = max(N_FOLDS, len(labels) // (4 * n_shards * len(sizes)))
    taken = np.minimum(sizes, np.maximum(-(-sizes // n_shards), min_rows))
    samples = []
    for shard in range(n_shards):
        picked = [
            rows.take(np.arange(count) + shard * count, mode="wrap")
            for rows, count in zip(by_class, taken, strict=True)
        ]
        rows = np.sort(np.concatenate(picked))
        samples.append(Sample(rows, (sizes / taken)[labels[rows]]))
    return samples


class Shards:
    """Encodes each shard when it is asked for, and holds one for each thread."""

    def __init__(
        self,
        training: TrainingSet,
        folds: Indices,
        samples: Sequence[Sample],
        draw_weights: Doubles | None,
        n_jobs: int | None,
    ) -> None:
        self._training, self._folds, self._samples, self._n_jobs = training, folds, samples, n_jobs
        self._draw_weights = draw_weights
        self._held: dict[int, PackedRows] = {}

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> PackedRows:
        if index not in self._held:
            self._held[index] = PackedRows.encode(
                self._training, self._folds, self._samples[index], self._draw_weights, self._n_jobs
            )
        return self._held[index]

    def rounds(self) -> Iterator[range]:
        """Hold a few shards at a time, and yield their indices. The first shard is left held."""
        step = thread_count(self._n_jobs)
        for stop in range(len(self), 0, -step):
            wanted = range(max(0, stop - step), stop)
            # Free the last round's shards before encoding the next.
            self._held = {index: self._held[index] for index in wanted if index in self._held}
            self._held = {index: self[index] for index in wanted}
            yield wanted
