"""Figures for rows unlike those behind the headline: with known or new values, and the latest."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.progress import Progress
from wagwalsh.ensembles.metrics import Summary
from wagwalsh.features.encoding_fit import MAX_INDICATORS
from wagwalsh.features.sampling import assign_folds, sample_held_out
from wagwalsh.model.report import ByValue, ColumnImportance, Period
from wagwalsh.schema.column_reader import UNSEEN
from wagwalsh.schema.columns import Column
from wagwalsh.training.data import TrainingData
from wagwalsh.training.fitting import Candidate
from wagwalsh.training.plan import Plan
from wagwalsh.training.validation import Fold

# Each figure comes from one more fit, which leaves out one row in this many.
PARTS = 5
MIN_ROWS = 10
# New values are likely where the known ones have at most this many rows each.
MAX_ROWS_EACH = 30
MIN_IMPORTANCE = 0.02

Measure = Callable[[Indices, Doubles], Summary]
"""The metrics of these rows, given their probabilities."""


@dataclass(frozen=True)
class OtherRows:
    plan: Plan
    measure: Measure

    @property
    def has_dates(self) -> bool:
        return self.plan.data.times is None and bool(self._dates)

    @property
    def _dates(self) -> set[str]:
        """Those that put rows in order. The latest of a counted date are the shortest waits."""
        data = self.plan.data
        varying = (column for column in data.schema.columns if len(set(column.range or ())) > 1)
        dates = {column.name for column in varying if column.kind == "date"}
        return dates.difference(data.snapshot.dates if data.snapshot else ())

    @property
    def has_subjects(self) -> bool:
        return self.plan.data.subject is not None and self.plan.data.times is None

    def seen(self, winner: Candidate, progress: Progress) -> ByValue | None:
        data = self.plan.data
        if data.subject is None or data.groups is None:
            return None
        rng = np.random.default_rng([self.plan.spec.seed, 4])
        train = assign_folds(data.labels, None, PARTS, rng) > 0
        test = ~train & np.isin(data.groups, data.groups[train])
        metrics = self._fit(winner, np.flatnonzero(train), np.flatnonzero(test), progress)
        return ByValue(column=data.subject, metrics=metrics) if metrics else None

    def unseen(
        self, folds: Sequence[Fold], importance: Sequence[ColumnImportance]
    ) -> ByValue | None:
        """It takes no fit: the folds' models are told that they have not met the value."""
        data = self.plan.data
        wide = {
            column.name
            for column in data.schema.columns
            if len(column.categories) >= max(MAX_INDICATORS, len(data.labels) / MAX_ROWS_EACH)
            and column.name not in data.texts
        }
        names = [e.column for e in importance if e.column in wide and e.importance > MIN_IMPORTANCE]
        if data.subject in data.masked and data.times is not None:
            names = [data.subject]
        if not names or names[0] == self.plan.spec.group_column:
            return None
        tests = [test for _, test in sample_held_out([split for split, _ in folds])]
        probabilities = [
            model.probabilities(_as_new(data.take(test), names[:1]))
            for (_, model), test in zip(folds, tests, strict=True)
        ]
        metrics = self.measure(np.concatenate(tests), np.concatenate(probabilities))
        return ByValue(column=names[0], metrics=metrics)

    def latest(
        self, winner: Candidate, importance: Sequence[ColumnImportance], progress: Progress
    ) -> Period | None:
        """By the date that matters most to the model. Subjects count as new, as in the headline."""
        data, schema, dates = self.plan.data, self.plan.data.schema, self._dates
        place = next(
            schema.positions[entry.column] for entry in importance if entry.column in dates
        )
        times = data.values[:, place]
        moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
        start = np.searchsorted(np.cumsum(counts), counts.sum() * (1 - 1 / PARTS), "right")
        is_late = times >= moments[max(1, start)]
        test = np.flatnonzero(is_late)
        metrics = self._fit(winner, np.flatnonzero(~is_late), test, progress, data.masked)
        return period(schema.columns[place], times[test], metrics) if metrics else None

    def _fit(
        self,
        winner: Candidate,
        train: Indices,
        test: Indices,
        progress: Progress,
        as_new: Collection[str] = (),
    ) -> Summary | None:
        if min(len(train), len(test)) < MIN_ROWS:
            return None
        model = self.plan.fitter.fit(winner, train, progress)
        return self.measure(test, model.probabilities(_as_new(self.plan.data.take(test), as_new)))


def _as_new(data: TrainingData, names: Collection[str]) -> TrainingData:
    is_named = [name in names for name in data.schema.names]
    return replace(data, values=np.where(is_named & (data.values >= 0), UNSEEN, data.values))


def period(column: Column, times: Doubles, metrics: Summary) -> Period:
    start, end = column.show(float(times.min())), column.show(float(times.max()))
    return Period(column=column.name, start=start, end=end, metrics=metrics)
