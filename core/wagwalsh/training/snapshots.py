"""Finds the date on which a table was taken, from which its other dates are to be counted.

In an extract of 30 June, a last visit on 1 June is also one of 29 days ago, and the rows cannot
tell which of the two matters. A model that learnt the first would fail on December's extract.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.features.parts_fit import usual_span
from wagwalsh.schema.columns import Column, Schema

# Where snapshots span more than this share of a date's span, the rows do tell the two apart.
MAX_SPAN_SHARE = 0.2
# A date that is further from another than this many of its spans, as 9999-12-31 is, dates nothing.
MAX_DISTANCE = 2
MAX_MISSING_SHARE = 0.05


class _Dates(NamedTuple):
    name: str
    is_known: Mask
    middle: float
    span: float
    usual_span: float

    @classmethod
    def of(cls, name: str, days: Doubles) -> Self:
        known = days[is_known := ~np.isnan(days)]
        return cls(name, is_known, float(np.median(known)), np.ptp(known), usual_span(known))

    def is_snapshot_of(self, other: Self) -> bool:
        return (
            self.span < MAX_SPAN_SHARE * other.usual_span
            and abs(self.middle - other.middle) <= MAX_DISTANCE * other.usual_span
            and self.is_known[other.is_known].mean() >= 1 - MAX_MISSING_SHARE
        )


def find_snapshots(
    columns: Sequence[Column], values: Doubles, exempt: Collection[str]
) -> dict[str, str]:
    """For each date that is to be counted from another, that other: the narrowest, then latest."""
    dates = [
        _Dates.of(column.name, days)
        for column, days in zip(columns, values.T, strict=True)
        if column.kind == "date" and column.range and column.name not in exempt
    ]
    ranked = sorted(dates, key=lambda each: (each.span, -each.middle))
    return {
        own.name: snapshot.name
        for own in dates
        if (snapshot := next((each for each in ranked if each.is_snapshot_of(own)), None))
    }


def snapshot_warnings(schema: Schema, snapshots: Mapping[str, str]) -> Iterator[Notice]:
    """Nobody expects a model to need a column that never changed."""
    for column in schema.columns:
        counted = [name for name, snapshot in snapshots.items() if snapshot == column.name]
        if counted and column.range and column.range[0] == column.range[1]:
            message = (
                f"Column {quoted(column.name)} is {column.example} in every row, so it was taken "
                f"for the table's date, and the model counts {listed(counted)} from it. Send it "
                "with each row, as the date of that row's data. If it is no such date, name it "
                "in `drop`."
            )
            yield Notice(code="snapshot_date", message=message, column=column.name)
