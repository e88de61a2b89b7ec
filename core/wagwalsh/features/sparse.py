"""Encoded rows in a sparse form, whose size does not grow with the number of pieces.

A value fills every ramp below it, and part of its own. So each ramp is stored less the next one,
which leaves two entries for a column, and a reader sums its weights along the ramps to match.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.common.compiled import exact_kernel
from wagwalsh.common.threads import row_blocks
from wagwalsh.features.encoding import Encoding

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
    """(features,) Whether it is a ramp that starts where the one before ends, and rises as far."""

    @classmethod
    def encode(
        cls, encoding: Encoding, values: Doubles, others: Callable[[slice], Singles]
    ) -> Self:
        """`others` gives some rows' features that are not ramps."""
        ramps, n_rows = encoding.blocks[0], len(values)
        low, high = encoding.ramp_low, encoding.ramp_high
        is_whole = (low < high) & (np.abs((high - low) * encoding.scale[ramps] - 1) < TOLERANCE)
        chained = np.zeros(encoding.n_features, np.bool_)
        chained[ramps][1:] = (low[1:] == high[:-1]) & (np.diff(encoding.ramp_columns) == 0)
        chained[ramps][1:] &= is_whole[1:] & is_whole[:-1]
        raw = np.zeros(encoding.n_features, np.float32)
        raw[ramps] = low * (chained | np.roll(chained, -1))[ramps]
        firsts = np.append(np.flatnonzero(~chained[ramps]), len(low))
        # Copies, since a loaded model's arrays may be read-only, which would be another kernel.
        parts = firsts, encoding.ramp_columns, low, high, raw, encoding.scale
        chains = _Chains(*map(np.array, parts))

        # A row's most entries: two for a chain, one for a category, and one for any other feature.
        n_others, columns = encoding.n_features - len(low), encoding.indicator_columns.tolist()
        n_values = len({*zip(columns, encoding.indicator_codes.astype(float), strict=True)})
        width = np.minimum(np.diff(firsts), 2).sum() + n_others - n_values + len({*columns})
        sparse = cls(
            starts=np.zeros(n_rows + 1, np.uint64),
            places=np.empty(n_rows * width + 1, np.uint32),
            entries=np.empty(n_rows * width + 1, np.float32),
            base=(raw - encoding.centre) * encoding.scale,
            chained=chained,
        )
        for rows in row_blocks(n_rows, encoding.n_columns + n_others):
            scores = np.ascontiguousarray(encoding.scores(values[rows]))
            _append(sparse, rows.start, scores, chains, others(rows))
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
                end = _put(sparse, end, ramp - 1, np.float32(1) - rise)
            end = _put(sparse, end, ramp, rise)
        for other in range(others.shape[1]):
            end = _put(
                sparse, end, n_ramps + other, others[row, other] - sparse.base[n_ramps + other]
            )
        sparse.starts[first_row + row + 1] = end


@exact_kernel
def _put(sparse: SparseRows, end: int, place: int, entry: np.float32) -> int:
    """A zero is written too, and then written over, as a branch here cannot be predicted."""
    sparse.places[np.uint64(end)], sparse.entries[np.uint64(end)] = place, entry
    return end + int(abs(entry) > TOLERANCE)
