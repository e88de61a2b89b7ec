"""Models measured on the same rows: their differences, and whether one is the best.

A difference's influences are the differences of the two estimates' own, so whatever makes a row
hard for both models cancels.

The leader is the best if it beats every other model in a two-sided test. Having to pass every test
makes up for having been picked from several, so the level needs no further correction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import stdtrit

from wagwalsh.common.arrays import Indices
from wagwalsh.ensembles.metrics import Estimate, MetricName

# The chance that a model is named the best when it is not.
LEVEL = 0.05
# With fewer rows or groups, even a clean sweep is likelier than that.
MIN_UNITS = 6
# A smaller lead may be rounding in single precision.
MIN_LEAD = 1e-6


def difference(first: Estimate, second: Estimate) -> Estimate:
    return Estimate(first.value - second.value, first.influences - second.influences)


def count_units(metric: MetricName, labels: Indices, groups: Indices | None) -> int:
    """The rows, or groups, that a metric rests on: for a mean over classes, the rarest one's."""
    by_class = labels if metric not in ("log_loss", "accuracy") else np.zeros_like(labels)
    if groups is not None:
        by_class = np.unique(by_class * len(labels) + groups) // len(labels)
    return int(np.unique(by_class, return_counts=True)[1].min())


@dataclass(frozen=True)
class Lead:
    """How far the leader is ahead of the model at `rival`."""

    rival: int
    size: float
    standard_error: float
    needed: float
    """The least lead that is beyond chance."""

    @property
    def is_clear(self) -> bool:
        return self.size > self.needed


def narrowest_lead(
    estimates: Sequence[Estimate], metric: MetricName, n_units: int, groups: Indices | None
) -> tuple[int, Lead]:
    """The leader's place, and its least certain lead. If that is clear, all of them are."""
    sign = -1 if metric == "log_loss" else 1
    leader = int(np.argmax([sign * estimate.value for estimate in estimates]))
    leads = []
    for rival, estimate in enumerate(estimates):
        if rival != leader:
            gap = difference(estimates[leader], estimate)
            error = gap.standard_error(groups)
            needed = max(error * _critical_value(gap, n_units, groups), MIN_LEAD)
            leads.append(
                Lead(rival, abs(gap.value), error, needed if n_units >= MIN_UNITS else np.inf)
            )
    return leader, min(leads, key=lambda lead: (lead.size / lead.needed, lead.size))


def _critical_value(gap: Estimate, n_units: int, groups: Indices | None) -> float:
    """Student's t. An error that comes from a few rows or groups is itself uncertain, so the
    degrees of freedom are Satterthwaite's: about as many as there are units that matter."""
    squares = np.square(gap.shares(groups))
    if n_units < 2 or not squares.any():
        return 0.0
    degrees = min(1 / np.square(squares / squares.sum()).sum(), n_units - 1)
    return float(stdtrit(degrees, 1 - LEVEL / 2)) * sqrt(n_units / (n_units - 1))
