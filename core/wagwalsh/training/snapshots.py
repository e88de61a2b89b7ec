"""Finds the column that says when a table was taken, from which its other dates are counted.

In an extract of 30 June, a last visit on 1 June is also one of 29 days ago, and the rows cannot
tell which of the two matters. A model that learnt the first would fail on December's extract.
They can tell a season from the passing of time, so a date that acts by season is left as it is.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.stats.contingency import crosstab
from sklearn.isotonic import isotonic_regression

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.features.calendar import PERIOD_DAYS, Cycle
from wagwalsh.features.parts_fit import MIN_PERIODS, Snapshot
from wagwalsh.tables.inputs import read_inputs
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table

# With more days than this, or this share of another date's span, the rows do tell the two apart.
MAX_DAYS, MAX_SPAN_SHARE = 14, 0.2
# A day that is this many spans from a date's middle, as 9999-12-31 is, has nothing to do with it.
MAX_DISTANCE = 2
MIN_FILLED_SHARE = 0.95
TREND_BINS = 24


class _Dates(NamedTuple):
    name: str
    is_filled: Mask
    days: Doubles
    """Each once, so that a placeholder counts for little however many rows have it."""
    codes: Indices
    """The day of each row that has one."""

    @classmethod
    def of(cls, name: str, values: Doubles) -> Self:
        is_filled = ~np.isnan(values)
        return cls(name, is_filled, *np.unique(np.floor(values[is_filled]), return_inverse=True))

    @property
    def span(self) -> float:
        return 2 * float(np.ptp(np.quantile(self.days, [0.25, 0.75])))

    def near(self, days: Doubles) -> Doubles:
        return days[np.abs(days - np.median(self.days)) <= MAX_DISTANCE * self.span]

    def can_count_from(self, snapshot: Self) -> bool:
        return bool(
            np.ptp(snapshot.days) < MAX_SPAN_SHARE * self.span
            and len(self.near(snapshot.days))
            and snapshot.is_filled[self.is_filled].mean() >= MIN_FILLED_SHARE
        )

    def acts_steadily(self, labels: Indices) -> bool:
        """Whether a steady rise or fall explains the labels better than the month, or its day."""
        dates, labels = self.days.astype("M8[D]"), labels[self.is_filled]
        months = dates.astype("M8[M]")
        cycles: dict[Cycle, Indices] = {
            "season": months.astype(np.int64) % 12,
            "day of month": (dates - months).astype(np.int64) // 3,
        }
        by_cycle = [
            _explained(bins[self.codes], labels)
            for cycle, bins in cycles.items()
            if self.span >= MIN_PERIODS * PERIOD_DAYS[cycle]
        ]
        rows_before = np.cumsum(sizes := np.bincount(self.codes)) - sizes
        in_order = rows_before * TREND_BINS // len(labels)
        return _explained(in_order[self.codes], labels, steadily=True) > max(by_cycle, default=0)


def _explained(bins: Indices, labels: Indices, steadily: bool = False) -> float:
    """The sum of squares that bins explain of each class's share, or that a monotone fit does."""
    counts = crosstab(labels, bins).count
    sizes, total = counts.sum(axis=0), 0.0
    for own in counts:
        fits = [own / sizes - own.sum() / sizes.sum()]
        if steadily:
            fit = partial(isotonic_regression, fits[0], sample_weight=sizes)
            fits = [fit(increasing=True), fit(increasing=False)]
        total += max(sizes @ np.square(each) for each in fits)
    return total


def find_snapshot(
    table: Table,
    inputs: Sequence[ColumnProfile],
    keep: Mask,
    labels: Indices,
    whole: Collection[str],
    time_column: str | None,
) -> Snapshot | None:
    """Of several, the one on which another date ends, as a last visit does on an extract's day.

    Nothing is counted from the `whole` columns, and the `time_column` stays on the calendar.
    """
    dates = _read_dates(table, inputs, keep)
    found = []
    for own in dates:
        if len(own.days) > MAX_DAYS or own.name in whole:
            continue
        others = [each for each in dates if each.name != time_column and each.can_count_from(own)]
        if names := [other.name for other in others if other.acts_steadily(labels)]:
            distance = min(abs(own.days[-1] - other.near(other.days)[-1]) for other in others)
            found.append((distance, Snapshot(own.name, names, len(own.days))))
    return min(found)[1] if found else None


def _read_dates(table: Table, inputs: Sequence[ColumnProfile], keep: Mask) -> list[_Dates]:
    """A constant `01/02/2003` is taken either way, lest it stop a job that has no use for it."""
    settled = {"needs_option": None, "date_order": "day_first"}
    dates = [
        c.model_copy(update=settled) if c.needs_option else c for c in inputs if c.kind == "date"
    ]
    if len(dates) < 2:
        return []
    columns, values = read_inputs(table, dates, keep)
    return [_Dates.of(c.name, own) for c, own in zip(columns, values.T, strict=True) if c.range]


def snapshot_warning(snapshot: Snapshot) -> Notice:
    message = (
        f"Column {quoted(snapshot.column)} holds only {counted(snapshot.n_days, 'day')}, so it was "
        f"taken to say when the table was made, and the model counts {listed(snapshot.dates)} from "
        "it. Send it with each row, as the date of that row's data. If it is no such date, name it "
        "in `drop`."
    )
    return Notice(code="snapshot_date", message=message, column=snapshot.column)
