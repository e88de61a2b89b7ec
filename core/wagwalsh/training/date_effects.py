"""Splits what a date says of the labels into the cycles that repeat, and the passing of time."""

from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.calendar import PERIOD_DAYS, Cycle

# An effect must stand this many standard errors above chance.
CLEAR = 4.0
# A cycle repeats if its turns share this much of the variance about their moving average.
MIN_REPEATED_SHARE = 0.5
# Less than this share of a date's effect may be only what the cycles' bins were too coarse for.
MIN_TREND_SHARE = 0.1
TREND_BINS = 12


class DateEffects(NamedTuple):
    cycles: list[Cycle]
    """Those of the season and the day of the month that repeat."""
    has_trend: bool
    """Whether a clear effect, of any shape, is left without them."""


def date_effects(days: Doubles, counts: Doubles) -> DateEffects:
    """`counts` has the rows of each class on each of the `days`, which ascend."""
    rows = counts.sum(axis=1, keepdims=True)
    shares = counts.sum(axis=0) / rows.sum()
    noise, rest = float(shares @ (1 - shares)), counts - rows * shares
    in_order = ((np.cumsum(rows) - rows[:, 0]) * TREND_BINS // rows.sum()).astype(np.int64)
    whole, cycles = _explained(in_order, rest, rows, noise), []
    for cycle, (turns, places) in _calendar(days).items():
        local = counts - rows * _moving_average(days, counts, PERIOD_DAYS[cycle])
        if _repeats(turns, places, local, rows, noise):
            cycles.append(cycle)
            rest = rest - rows * (_sums(places, rest) / _sums(places, rows).clip(1))[places]
    least = max(MIN_TREND_SHARE * whole, CLEAR * noise * np.sqrt(2 * TREND_BINS))
    return DateEffects(cycles, _explained(in_order, rest, rows, noise) > least)


def _calendar(days: Doubles) -> dict[Cycle, tuple[Indices, Indices]]:
    """For each cycle, the turn that each day is in, and its place among 12 in that turn."""
    dates = days.astype("M8[D]")
    months = dates.astype("M8[M]")
    month, day = months.astype(np.int64), (dates - months).astype(np.int64)
    return {"season": (month // 12, month % 12), "day of month": (month, day * 12 // 31)}


def _moving_average(days: Doubles, counts: Doubles, width: float) -> Doubles:
    first, last = np.searchsorted(days, [days - width / 2, days + width / 2])
    before = np.pad(counts.cumsum(axis=0), ((1, 0), (0, 0)))
    within = before[last] - before[first]
    return np.asarray(within / within.sum(axis=1, keepdims=True))


def _repeats(turns: Indices, places: Indices, rest: Doubles, rows: Doubles, noise: float) -> bool:
    """By the covariance of rows that are at the same place in different turns."""
    cells = np.unique(turns * 12 + places, return_inverse=True)[1]
    shared, n_pairs = (
        np.square(_sums(places, each)).sum() - np.square(_sums(cells, each)).sum()
        for each in (rest, rows)
    )
    variance = _explained(cells, rest, rows, noise) / rows.sum()
    least = max(MIN_REPEATED_SHARE * variance * n_pairs, CLEAR * noise * np.sqrt(2 * n_pairs))
    return bool(n_pairs and shared > least)


def _explained(bins: Indices, rest: Doubles, rows: Doubles, noise: float) -> float:
    """The sum of squares between bins, less what chance would give."""
    sizes = _sums(bins, rows)
    between = np.square(_sums(bins, rest)) / sizes.clip(1)
    return float(between.sum() - noise * np.count_nonzero(sizes))


def _sums(bins: Indices, values: Doubles) -> Doubles:
    return np.column_stack([np.bincount(bins, column) for column in values.T])
