"""Choosing the parts of a table's cells that a model will read. Labels play no role."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.features.calendar import PERIOD_DAYS, Cycle
from wagwalsh.features.parts import (
    MAX_ENTRIES,
    Bound,
    Choices,
    Cycles,
    Entries,
    Gap,
    Part,
    Source,
)
from wagwalsh.features.words_fit import MIN_ROWS
from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.choices import find_choices
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import is_in_utc, split_numbers
from wagwalsh.schema.times import DAY_SECONDS

# Until a cycle has come round again it is the trend by another name, and would send the next
# date back to the start.
MIN_PERIODS = 1.1
# Dates on so few days of the month are monthly, and their weekdays say nothing.
MONTH_ENDS = 4
# More dates than this are each compared with the next alone.
MAX_PAIRED_DATES = 5
MAX_CHOICES = 200
RAGGED_ENTRIES = 8


class Snapshot(NamedTuple):
    """A column that says when a table was taken, and the `dates` that are counted from it."""

    column: str
    dates: Mapping[str, Collection[Cycle]]
    """Each with its cycles that repeat. Another long one would stand in for the count."""
    n_days: int


def choose_parts(source: Source, whole: Collection[str], snapshot: Snapshot | None) -> list[Part]:
    """The `whole` columns get no parts, but for their time from the snapshot."""
    counted = snapshot.dates if snapshot else {}
    counts = [Gap(column=name, since=snapshot.column) for name in counted] if snapshot else []
    columns = [c for c in source.schema.columns if (c.is_coded or c.range) and c.name not in whole]
    parts = [part for c in columns if (part := _own_part(source, c, counted.get(c.name)))]
    dates = [column for column in columns if column.kind == "date"]
    clocks = [column for column in columns if column.form == "time"]
    paired = [{gap.column, gap.since} for gap in counts]
    gaps = [gap for gap in _gaps(source, dates) if {gap.column, gap.since} not in paired]
    return [*parts, *counts, *gaps, *_gaps(source, clocks)]


def _own_part(source: Source, column: Column, repeated: Collection[Cycle] | None) -> Part | None:
    name, separator = column.name, column.separator or ""
    if column.kind == "date":
        known = ~np.isnan(source.values(name))
        offsets = source.zone_offsets(name)[known]
        cycles = _cycles(source.values(name)[known] + offsets)
        if repeated is not None:
            cycles = [cycle for cycle in cycles if cycle in ("hour", "weekday", *repeated)]
        zone = None if np.ptp(offsets) else float(offsets[0])
        in_utc = zone == 0 and all(map(is_in_utc, filter(None, source.texts(name))))
        return Cycles(column=name, cycles=cycles, zone=zone, in_utc=in_utc) if cycles else None
    if column.form == "time" and column.range:
        low, high = column.range
        goes_round = 0 <= low < DAY_SECONDS / 6 and DAY_SECONDS * 5 / 6 < high <= DAY_SECONDS
        return Cycles(column=name, cycles=["hour"]) if goes_round else None
    if column.form == "bounded":
        return Bound(column=name)
    if column.form == "choices":
        choices = _commonest_choices(Counter(source.texts(name)), column)
        return Choices(column=name, choices=choices) if choices else None
    if column.form == "numbers":
        lengths = [len(split_numbers(text, separator)) for text in source.texts(name) if text]
        if len(set(lengths)) == 1 and lengths[0] <= MAX_ENTRIES:
            return Entries(column=name, length=lengths[0])
        length = min(RAGGED_ENTRIES, int(np.median(lengths or 0)))
        return Entries(column=name, length=length, ragged=True)
    return None


def _cycles(days: Doubles) -> list[Cycle]:
    minutes = np.unique((days * DAY_SECONDS).round() // 60).astype(np.int64).astype("M8[m]")
    dates = minutes.astype("M8[D]")
    months = dates.astype("M8[M]")
    is_daily = len(np.unique(dates - months)) > MONTH_ENDS
    varies: dict[Cycle, bool] = {
        "hour": len(np.unique(minutes - dates)) > 1,
        "weekday": is_daily and len(np.unique(dates.astype(np.int64) % 7)) > 1,
        "day of month": is_daily,
        "season": len(np.unique(months.astype(np.int64) % 12)) > 1,
    }
    # A stray date, such as 1900-01-01 for "unknown", must not make a month look like a century.
    span = np.ptp(np.quantile(days, [0.02, 0.98])) / 0.96
    return [cycle for cycle in varies if varies[cycle] and span >= MIN_PERIODS * PERIOD_DAYS[cycle]]


def _gaps(source: Source, columns: list[Column]) -> Iterator[Gap]:
    names = sorted(
        (column.name for column in columns), key=lambda n: np.nanmedian(source.values(n))
    )
    for earlier, later in (
        combinations(names, 2) if len(names) <= MAX_PAIRED_DATES else pairwise(names)
    ):
        yield Gap(column=later, since=earlier)


def _commonest_choices(texts: Counter[str], column: Column) -> list[str]:
    index, counts = CategoryIndex(column.choices), Counter[str]()
    for text, rows in texts.items():
        for code in set(find_choices(index, text, column.separator or "")):
            if code is not None:
                counts[column.choices[code]] += rows
    ranked = sorted((-rows, choice) for choice, rows in counts.items() if rows >= MIN_ROWS)
    return sorted(choice for _, choice in ranked[:MAX_CHOICES])
