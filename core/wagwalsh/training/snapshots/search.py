"""Finds the column that says when a table was taken, from which its other dates are counted.

In an extract of 30 June, a last visit on 1 June is also one of 29 days ago, and the rows cannot
tell which of the two matters. A model that learnt the first would fail on December's extract.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.stats.contingency import crosstab

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.features.parts_fit import Snapshot
from wagwalsh.tables.inputs import read_inputs
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.training.snapshots.date_effects import DateEffects, date_effects

# With more days than this, or this share of another date's span, the rows do tell the two apart.
MAX_DAYS, MAX_SPAN_SHARE = 14, 0.2
# A day that is this many spans from a date's middle, as 9999-12-31 is, has nothing to do with it.
MAX_DISTANCE = 2
MIN_FILLED_SHARE = 0.95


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

    def is_near(self, days: Doubles) -> Mask:
        return np.asarray(np.abs(days - np.median(self.days)) <= MAX_DISTANCE * self.span)

    def can_count_from(self, snapshot: Self) -> bool:
        return bool(
            np.ptp(snapshot.days) < MAX_SPAN_SHARE * self.span
            and self.is_near(snapshot.days).any()
            and snapshot.is_filled[self.is_filled].mean() >= MIN_FILLED_SHARE
        )

    def effects(self, labels: Indices) -> DateEffects:
        counts = crosstab(self.codes, labels[self.is_filled]).count.astype(np.float64)
        is_near = self.is_near(self.days)
        return date_effects(self.days[is_near], counts[is_near])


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
        effects = {other.name: other.effects(labels) for other in others}
        if cycles := {name: each.cycles for name, each in effects.items() if each.has_trend}:
            ends = np.array([other.days[other.is_near(other.days)][-1] for other in others])
            distance = np.abs(ends - own.days[-1]).min()
            found.append((distance, Snapshot(own.name, cycles, len(own.days))))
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
    days, dates = counted(snapshot.n_days, "day"), listed([*snapshot.dates])
    message = (
        f"Column {quoted(snapshot.column)} holds only {days}, so it was taken to say when the "
        f"table was made. The model reads {dates} as the time from it, not by the calendar. Send "
        "it with each row, as the date of that row's data. If it is not that, train without it."
    )
    return Notice(code="snapshot_date", message=message, column=snapshot.column)
