"""Encoded rows in a sparse form, whose size does not grow with the number of pieces.

A value fills every ramp below it, and part of its own. So each ramp is stored less the next one,
which leaves two entries for a column, and a reader sums its weights along the ramps to match.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Indices, Mask, Singles
from wagwalsh.common.compiled import kernel
from wagwalsh.common.threads import parallel_map, row_blocks
from wagwalsh.features.encoding_fit import TrainingSet

Places = NDArray[np.uint32]
# Smaller entries are what rounding leaves of a zero.
TOLERANCE = 1e-5


class SparseRows(NamedTuple):
    """Compressed sparse rows. Feature f is `base[f]`, plus its entry and those chained after it.

    Indices are unsigned, which spares kernels a check for negative ones.
    """

    starts: NDArray[np.uint64]
    places: Places
    entries: Singles
    base: Singles
    """(features,) Each one's value at the low end of a chained ramp, or else at a raw 0."""
    chained: Mask
    """(features,) Whether it is a ramp that starts where the one before it ends."""

    @classmethod
    def encode(cls, data: TrainingSet, n_jobs: int | None = None) -> Self:
        encoding, ramps = data.encoding, data.encoding.blocks[0]
        low, high = encoding.ramp_low, encoding.ramp_high
        chained = np.zeros(encoding.n_features, np.bool_)
        chained[ramps][1:] = (low[1:] == high[:-1]) & (np.diff(encoding.ramp_columns) == 0)
        raw = np.zeros(encoding.n_features, np.float32)
        raw[ramps] = low * (chained | np.roll(chained, -1))[ramps]
        base = (raw - encoding.centre) * encoding.scale

        def compress(rows: slice) -> tuple[Indices, Places, Singles]:
            return _compress(data.features(rows), base, chained)

        blocks = parallel_map(compress, row_blocks(len(data.labels), len(base)), n_jobs)
        counts, places, entries = map(np.concatenate, zip(*blocks, strict=True))
        starts = np.append(0, counts).cumsum(dtype=np.uint64)
        return cls(starts, places, entries, base, chained)


@kernel
def _compress(dense: Singles, base: Singles, chained: Mask) -> tuple[Indices, Places, Singles]:
    n_rows, width = dense.shape
    counts, total = np.zeros(n_rows, np.int64), 0
    places, entries = np.empty(dense.size, np.uint32), np.empty(dense.size, np.float32)
    for row in range(n_rows):
        for place in range(width):
            entry = dense[row, place] - base[place]
            if place + 1 < width and chained[place + 1]:
                entry -= dense[row, place + 1] - base[place + 1]
            if abs(entry) > TOLERANCE:
                places[total], entries[total] = place, entry
                counts[row] += 1
                total += 1
    return counts, places[:total].copy(), entries[:total].copy()
