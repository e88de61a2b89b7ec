"""Figures for rows unlike those behind the headline: known subjects, and the latest dates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.progress import Progress
from wagwalsh.ensembles.metrics import Summary
from wagwalsh.features.sampling import assign_folds
from wagwalsh.model.report import ColumnImportance, Period, SeenValues
from wagwalsh.schema.columns import Column
from wagwalsh.training.fitting import Candidate
from wagwalsh.training.plan import Plan

# Each figure comes from one more fit, which leaves out one row in this many.
PARTS = 5
MIN_ROWS = 20

Measure = Callable[[Indices, Doubles], Summary]
"""The metrics of these rows, given their probabilities."""


@dataclass(frozen=True)
class OtherRows:
    plan: Plan
    measure: Measure

    @property
    def has_dates(self) -> bool:
        data = self.plan.data
        return data.times is None and any(column.kind == "date" for column in data.schema.columns)

    @property
    def has_subjects(self) -> bool:
        return self.plan.data.subject is not None and self.plan.data.times is None

    def seen(self, winner: Candidate, progress: Progress) -> SeenValues | None:
        data = self.plan.data
        if data.subject is None or data.groups is None:
            return None
        rng = np.random.default_rng([self.plan.spec.seed, 4])
        train = assign_folds(data.labels, None, PARTS, rng) > 0
        test = ~train & np.isin(data.groups, data.groups[train])
        metrics = self._fit(winner, np.flatnonzero(train), np.flatnonzero(test), progress)
        return SeenValues(column=data.subject, metrics=metrics) if metrics else None

    def latest(
        self, winner: Candidate, importance: Sequence[ColumnImportance], progress: Progress
    ) -> Period | None:
        """By the date that matters most to the model."""
        data, schema = self.plan.data, self.plan.data.schema
        places = (schema.positions[entry.column] for entry in importance)
        place = next(place for place in places if schema.columns[place].kind == "date")
        times = data.values[:, place]
        moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
        if len(moments) < 2:
            return None
        start = np.searchsorted(np.cumsum(counts), counts.sum() * (1 - 1 / PARTS), "right")
        is_late = times >= moments[max(1, start)]
        test = np.flatnonzero(is_late)
        metrics = self._fit(winner, np.flatnonzero(~is_late), test, progress)
        return period(schema.columns[place], times[test], metrics) if metrics else None

    def _fit(
        self, winner: Candidate, train: Indices, test: Indices, progress: Progress
    ) -> Summary | None:
        if min(len(train), len(test)) < MIN_ROWS:
            return None
        model = self.plan.fitter.fit(winner, train, progress)
        return self.measure(test, model.probabilities(self.plan.data.take(test)))


def period(column: Column, times: Doubles, metrics: Summary) -> Period:
    start, end = column.show(float(times.min())), column.show(float(times.max()))
    return Period(column=column.name, start=start, end=end, metrics=metrics)
