"""Finds the columns of clock times and of durations."""

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.schema.cells import clean
from wagwalsh.schema.times import DAY_SECONDS, DURATION, LAP_TIME, is_time, read_time
from wagwalsh.schema.units import split_unit, unit_key
from wagwalsh.tables.profiling.value_counts import ValueCounts

_PROBE_CELLS = 20
_HOUR = 3600


def find_times(filled: ValueCounts) -> tuple[Doubles, str | None] | None:
    """Each text's seconds, with NaN for what is no time, and the unit if they are durations."""
    probe = filled.text.head(_PROBE_CELLS).to_list()
    likely = [text for text in probe if ":" in text or text.lower() != text.upper()]
    if 2 * sum(is_time(clean(text)) for text in likely) <= len(probe):
        return None
    if len(filled) <= 10 and filled.matches(r"^[0-9]:[0-9]+$").all():
        return None  # Ratios, such as `1:10` and `1:20`.
    if filled.matches(r"(?i)[0-9] ?[ap]\.? ?m\.?$").any():
        return _read(filled, None), None
    seconds = _read(filled, DURATION)
    if _are_lap_times(filled, seconds):
        return _read(filled, LAP_TIME), LAP_TIME
    readable = ~np.isnan(seconds) & ~filled.matches("^0$")
    is_clock = filled.matches(r"(?i)^[0-9]+(?::[0-9]|h[0-9]{2}$)")[readable]
    if not is_clock.any():
        units = {split_unit(clean(text))[1] for text in filled.text.filter(readable)}
        if len({unit and unit_key(unit) for unit in units}) <= 1 and None not in units:
            return None  # `5 min` and `90 min` are numbers with a unit.
    if is_clock.all() and seconds[readable].max() <= DAY_SECONDS:
        return np.where(readable, seconds, np.nan), None
    return seconds, DURATION


def _read(filled: ValueCounts, unit: str | None) -> Doubles:
    seconds = np.array([read_time(clean(text), unit) for text in filled.text])
    return np.where(filled.matches("^0$"), 0.0, seconds) if unit else seconds


def _are_lap_times(filled: ValueCounts, seconds: Doubles) -> bool:
    """Whether `19:30` is minutes and seconds, as it is beside `19:30.5` or a few like `1:02:03`."""
    if filled.matches(r"^[0-9]+:[0-9]{2}[.,][0-9]").any():
        return True
    is_short = filled.matches(r"^[0-9]+:[0-9]{2}$") & ~np.isnan(seconds)
    is_long = filled.matches(r"^[0-9]+:[0-9]{2}:") & ~np.isnan(seconds)
    if not (is_short.any() and is_long.any()):
        return False
    # As hours, the short ones would be far longer than any that has its hours written out.
    longest = seconds[is_short].max()
    is_unlike_clock = longest > DAY_SECONDS or filled.matches("^[1-9]:")[is_long].all()
    return bool(is_unlike_clock and 2 * seconds[is_long].max() < longest < 60 * _HOUR)
