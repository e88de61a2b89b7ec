"""Encoded rows in a sparse form, whose size does not grow with the number of pieces.

A value fills every ramp below it, and part of its own. So each ramp is stored less the next one,
which leaves two entries for a column, and a reader sums its weights along the ramps to match.
That needs all ramps of a chain to rise alike, as `fit_encoding` makes them.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Indices, Mask, Singles
from wagwalsh.common.compiled import exact_kernel
from wagwalsh.common.threads import row_blocks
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
    def encode(cls, data: TrainingSet) -> Self:
        encoding, n_rows = data.encoding, len(data.labels)
        ramps, _, indicators, _ = encoding.blocks
        low, high = encoding.ramp_low, encoding.ramp_high
        chained = np.zeros(encoding.n_features, np.bool_)
        chained[ramps][1:] = (low[1:] == high[:-1]) & (np.diff(encoding.ramp_columns) == 0)
        raw = np.zeros(encoding.n_features, np.float32)
        raw[ramps] = low * (chained | np.roll(chained, -1))[ramps]
        firsts = np.append(np.flatnonzero(~chained[ramps]), len(low))
        chains = _Chains(firsts, encoding.ramp_columns, low, high, raw, encoding.scale)

        # A row's most entries: two for a chain, one for a category, and one for any other feature.
        width = np.minimum(np.diff(firsts), 2).sum() + len(np.unique(encoding.indicator_columns))
        width += encoding.n_features - len(low) - (indicators.stop - indicators.start)
        sparse = cls(
            starts=np.zeros(n_rows + 1, np.uint64),
            places=np.empty(n_rows * width, np.uint32),
            entries=np.empty(n_rows * width, np.float32),
            base=(raw - encoding.centre) * encoding.scale,
            chained=chained,
        )
        others = data.select(np.arange(len(low), encoding.n_features))
        for rows in row_blocks(n_rows, encoding.n_columns + others.encoding.n_features):
            scores = np.ascontiguousarray(encoding.scores(data.values[rows]))
            _append(sparse, rows.start, scores, chains, others.features(rows))
        return sparse


class _Chains(NamedTuple):
    firsts: Indices
    """Each chain's first ramp, and last the number of ramps. A lone ramp is a chain of one."""
    columns: Indices
    low: Singles
    high: Singles
    raw: Singles
    """The clipped score at which a ramp has no entry."""
    scale: Singles


@exact_kernel
def _append(
    sparse: SparseRows, first_row: int, scores: Singles, chains: _Chains, others: Singles
) -> None:
    """Add rows, from their columns' scores and their features that are not ramps."""
    low, high, n_ramps = chains.low, chains.high, len(chains.low)
    end: Any = np.int64(sparse.starts[first_row])
    for row in range(len(scores)):
        for chain in range(len(chains.firsts) - 1):
            first, ramp = chains.firsts[chain], chains.firsts[chain]
            score, n_left = scores[row, chains.columns[first]], chains.firsts[chain + 1] - first
            while n_left > 1:  # Bisect to the last ramp that starts below the score.
                ramp += n_left // 2 * (low[ramp + n_left // 2] < score)
                n_left -= n_left // 2
            rise = (min(max(score, low[ramp]), high[ramp]) - chains.raw[ramp]) * chains.scale[ramp]
            if ramp > first:
                full = (high[ramp - 1] - low[ramp - 1]) * chains.scale[ramp - 1]
                end = _put(sparse, end, ramp - 1, full - rise)
            end = _put(sparse, end, ramp, rise)
        for other in range(others.shape[1]):
            end = _put(
                sparse, end, n_ramps + other, others[row, other] - sparse.base[n_ramps + other]
            )
        sparse.starts[first_row + row + 1] = end


@exact_kernel
def _put(sparse: SparseRows, end: int, place: int, entry: np.float32) -> int:
    if abs(entry) > TOLERANCE:
        sparse.places[end], sparse.entries[end] = place, entry
        end += 1
    return end
