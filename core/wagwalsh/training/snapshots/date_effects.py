"""Splits what a date says of the labels into the cycles that repeat, and the passing of time."""

from typing import NamedTuple, Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.calendar import PERIOD_DAYS, Cycle
from wagwalsh.features.parts_fit import MIN_PERIODS

# An effect must stand this many standard errors above chance.
CLEAR = 4.0
# A cycle repeats if its turns share this much of the variance about their moving average.
MIN_REPEATED_SHARE = 0.5
# Less than this share of a date's effect may be only what the cycles' bins were too coarse for.
MIN_TREND_SHARE = 0.1
TREND_BINS = 12


class DateEffects(NamedTuple):
    cycles: list[Cycle]
    """Those that repeat."""
    has_trend: bool
    """Whether a clear effect, of any shape, is left without them."""


class _Chance(NamedTuple):
    """The sum of squares that one bin gets from labels that have nothing to do with it."""

    mean: float
    deviation: float

    @classmethod
    def of(cls, shares: Doubles) -> Self:
        covariance = np.diag(shares) - np.outer(shares, shares)
        return cls(covariance.trace(), np.sqrt(2 * np.square(covariance).sum()))

    def bar(self, n_terms: float) -> float:
        return float(CLEAR * self.deviation * np.sqrt(n_terms))


def date_effects(days: Doubles, counts: Doubles) -> DateEffects:
    """`counts` has the rows of each class on each of the `days`, which ascend."""
    rows = counts.sum(axis=1, keepdims=True)
    shares = counts.sum(axis=0) / rows.sum()
    chance, rest = _Chance.of(shares), counts - rows * shares
    in_order = ((np.cumsum(rows) - rows[:, 0]) * TREND_BINS // rows.sum()).astype(np.int64)
    whole, cycles = _explained(in_order, rest, rows, chance), []
    for cycle, (turns, places) in _calendar(days).items():
        if np.ptp(days) < MIN_PERIODS * PERIOD_DAYS[cycle]:
            continue
        local = counts - rows * _moving_average(days, counts, PERIOD_DAYS[cycle])
        if _repeats(turns, places, local, rows, chance):
            cycles.append(cycle)
            rest = rest - rows * (_sums(places, rest) / _sums(places, rows).clip(1))[places]
    least = max(MIN_TREND_SHARE * whole, chance.bar(TREND_BINS))
    return DateEffects(cycles, _explained(in_order, rest, rows, chance) > least)


def _calendar(days: Doubles) -> dict[Cycle, tuple[Indices, Indices]]:
    """For each cycle, the turn that each day is in, and its place among up to 12 in that turn."""
    dates = days.astype("M8[D]")
    months = dates.astype("M8[M]")
    month, day = months.astype(np.int64), (dates - months).astype(np.int64)
    return {
        "weekday": np.divmod(dates.astype(np.int64), 7),
        "day of month": (month, day * 12 // 31),
        "season": np.divmod(month, 12),
    }


def _moving_average(days: Doubles, counts: Doubles, width: float) -> Doubles:
    first, last = np.searchsorted(days, [days - width / 2, days + width / 2])
    before = np.pad(counts.cumsum(axis=0), ((1, 0), (0, 0)))
    within = before[last] - before[first]
    return np.asarray(within / within.sum(axis=1, keepdims=True))


def _repeats(
    turns: Indices, places: Indices, rest: Doubles, rows: Doubles, chance: _Chance
) -> bool:
    """By the covariance of rows that are at the same place in different turns."""
    cells = np.unique(turns * 12 + places, return_inverse=True)[1]
    shared, n_pairs = (
        np.square(_sums(places, each)).sum() - np.square(_sums(cells, each)).sum()
        for each in (rest, rows)
    )
    variance = _explained(cells, rest, rows, chance) / rows.sum()
    least = max(MIN_REPEATED_SHARE * variance * n_pairs, chance.bar(n_pairs))
    return bool(n_pairs and shared > least)


def _explained(bins: Indices, rest: Doubles, rows: Doubles, chance: _Chance) -> float:
    """The sum of squares between bins, less what chance would give."""
    sizes = _sums(bins, rows)
    between = np.square(_sums(bins, rest)) / sizes.clip(1)
    return float(between.sum() - chance.mean * np.count_nonzero(sizes))


def _sums(bins: Indices, values: Doubles) -> Doubles:
    return np.column_stack([np.bincount(bins, column) for column in values.T])
