"""The cycles of the clock and the calendar, as tables that NumPy and ONNX both look up."""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles

Cycle = Literal["hour", "weekday", "day of month", "season"]
Role = Literal["number", "category", "linear", "time"]
"""How an input is encoded. The last two are the estimators' `linear_` and `time_features`."""

DAY_MINUTES = 1440
# Weekdays and leap years repeat after 28 years, from 1901 to 2099.
CALENDAR_DAYS = 28 * 365 + 7
PERIOD_DAYS: dict[Cycle, float] = {"hour": 1, "weekday": 7, "day of month": 30, "season": 365}
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


class Reading(NamedTuple):
    """One input that a cycle gives."""

    name: str
    role: Role
    table: Doubles
    """By minute of the day for the hour, and otherwise by day since 1970."""
    categories: Sequence[str] = ()


@cache
def readings(cycle: Cycle) -> list[Reading]:
    """A position that can be cut anywhere, and waves, in which the cycle's two ends meet."""
    if cycle == "hour":
        hours: Doubles = np.arange(DAY_MINUTES, dtype=np.float64) / 60
        return [Reading("hour", "number", hours), *_waves("hour", hours / 24)]
    days = np.arange(CALENDAR_DAYS)
    if cycle == "weekday":
        return [Reading("weekday", "category", ((days + 3) % 7).astype(np.float64), WEEKDAYS)]
    dates = days.astype("datetime64[D]")
    period = np.timedelta64(1, "Y") if cycle == "season" else np.timedelta64(1, "M")
    start = dates.astype("datetime64[Y]" if cycle == "season" else "datetime64[M]")
    passed = (dates - start).astype(np.float64)
    length = ((start + period).astype("datetime64[D]") - start).astype(np.float64)
    waves = _waves(cycle, (passed + 0.5) / length)
    if cycle == "season":
        return [Reading("day of year", "time", passed + 1), *waves]
    return [Reading(cycle, "number", passed + 1), *waves]


def _waves(name: str, turns: Doubles) -> list[Reading]:
    angles = 2 * np.pi * turns
    return [
        Reading(f"{name} sine", "linear", np.sin(angles)),
        Reading(f"{name} cosine", "linear", np.cos(angles)),
    ]


@cache
def table_of(cycles: tuple[Cycle, ...]) -> Doubles:
    """(minutes or days, readings) The hour's table, or that of any of the other cycles."""
    return np.column_stack([reading.table for cycle in cycles for reading in readings(cycle)])
