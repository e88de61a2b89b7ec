"""The largest change between two samples' counts that chance cannot explain.

The size of a change in a share is Cohen's h, the difference in 2 asin(sqrt(share)). It takes 50% to
62% for as much as 1% to 5%, and is from 0 to pi. Size decides, so more rows bring no more alarms.
Chance only vetoes: by a likelihood-ratio test, whose Chernoff bound is shared among all the sets of
bins that are tried, in all inputs.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask

MIN_DISTANCE = 0.25
# A bound on the chance of any false alarm in one check. The true chance is far lower.
FALSE_ALARMS = 0.05
NEARLY = 0.85


class Shift(NamedTuple):
    distance: float
    drifted: bool
    bins: Mask
    """The set of bins whose share changed."""
    among: Mask
    """The bins whose rows it is a share of."""
    before: float
    after: float


class Samples(NamedTuple):
    training: Doubles
    """(views, bins) Counts."""
    now: Doubles
    """(bins,)"""
    is_value: Mask
    """(bins,) Those that hold a single value, or none."""
    independent_rows: float
    """What the training rows are worth."""
    n_checks: int
    """How many such pairs are judged together."""


def shift_of_categories(samples: Samples) -> Shift | None:
    """Tries each bin, and all those that have grown."""
    training, now = samples.training[0], samples.now
    grown = now * training.sum() > training * now.sum()
    everywhere = np.ones(len(now), bool)
    sets = np.vstack([np.eye(len(now), dtype=bool), grown])
    # `grown` is the best of all possible sets.
    log_tries = np.append(np.full(len(now), math.log(len(now))), len(now) * math.log(2))
    return _largest(samples, sets, everywhere, log_tries)


def shift_of_numbers(samples: Samples) -> Shift | None:
    """Tries each range. If most rows have one value, or none, it also looks at the rest alone."""
    training, sets = samples.training[0], _ranges(len(samples.now))
    among, found = np.ones(len(training), bool), []
    for _ in range(3):
        if shift := _largest(samples, sets & among, among, math.log(len(sets))):
            if shift.drifted:
                return shift
            found.append(shift)
        commonest = (training * among).argmax()
        share = training[commonest] / training[among].sum()
        if not (samples.is_value[commonest] and 0.5 < share < 1):
            break
        among = among & (np.arange(len(among)) != commonest)
    return max(found, key=lambda shift: shift.distance, default=None)


@cache
def _ranges(n_bins: int) -> NDArray[np.bool_]:
    """(sets, bins) Every run of neighbouring bins, and the last, which holds missing values."""
    places = np.arange(n_bins)
    first, last = np.triu_indices(n_bins - 1)
    return np.vstack([(first[:, None] <= places) & (places <= last[:, None]), places == n_bins - 1])


def _largest(
    samples: Samples, sets: NDArray[np.bool_], among: Mask, log_tries: Doubles | float
) -> Shift | None:
    """Of the shares that these `sets` of bins have `among` some."""
    totals, n_now = samples.training @ among, samples.now @ among
    if not n_now or not totals.all():
        return None
    after = (sets @ samples.now / n_now).clip(0, 1)
    views = sets @ samples.training.T / totals
    before = np.clip(after, views.min(axis=1), views.max(axis=1)).clip(0, 1)
    needed = log_tries + math.log(samples.n_checks / FALSE_ALARMS)
    is_real = _evidence(samples, among, before, after) > needed
    if not is_real.any():
        return None
    distances = 2 * np.abs(np.arcsin(np.sqrt(after)) - np.arcsin(np.sqrt(before))) * is_real
    widths = sets.sum(axis=1)
    # A column that has stopped varying is broken, however seldom it varied.
    is_stuck = is_real & (widths == 1) & sets @ samples.is_value & (after == 1) & among.all()
    drifted = bool(is_stuck.any() or distances.max() >= MIN_DISTANCE)
    best = is_stuck.argmax() if is_stuck.any() else _plainest(distances, widths, after > before)
    return Shift(float(distances.max()), drifted, sets[best], among, before[best], after[best])


def _evidence(samples: Samples, among: Mask, before: Doubles, after: Doubles) -> Doubles:
    """The log likelihood ratio of two shares against one."""
    worth, training = samples.independent_rows, samples.training[0]
    n_before = worth * (training @ among) / training.sum()
    # Traffic asks about the same subjects again and again, so it is worth no more than training.
    n_after = samples.now @ among * min(1, worth / samples.now.sum())
    pooled = (n_before * before + n_after * after) / (n_before + n_after)
    return np.asarray(n_before * _divergence(before, pooled) + n_after * _divergence(after, pooled))


def _plainest(distances: Doubles, widths: Indices, has_grown: Mask) -> np.intp:
    """Among the sets that changed nearly the most, a narrow one that has grown reads best."""
    is_minor = distances < NEARLY * distances.max()
    return np.intp(np.lexsort([-distances, widths, ~has_grown, is_minor])[0])


def _divergence(shares: Doubles, others: Doubles) -> Doubles:
    """Kullback-Leibler, between two coins."""
    own, other = (np.maximum([each, 1 - each], 1e-300) for each in (shares, others))
    return np.asarray((own * np.log(own / other)).sum(axis=0))
