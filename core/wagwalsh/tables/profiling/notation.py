"""What a column's numbers are written with: a unit, bounds such as `<0.4`, or as times."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.schema.cells import clean
from wagwalsh.schema.compound import without_bound
from wagwalsh.schema.times import DURATION, LAP_TIME, read_time
from wagwalsh.schema.units import could_multiply, is_currency, is_sign, split_unit, unit_key
from wagwalsh.tables.profiling.value_counts import ValueCounts

_PROBE_CELLS = 20
_MAX_UNITS = 8
_BOUNDED = r"^[<>≤≥]=? ?[^0-9 ]{0,4} ?[0-9]"


@dataclass(frozen=True)
class Notation:
    """`bare` has the cells without their bound and unit. Those in another unit are empty."""

    bare: ValueCounts
    bounded: Mask
    foreign: Mask
    unit: str | None = None

    @property
    def is_mixed(self) -> bool:
        """Whether too many cells are in other units to be taken for slips."""
        return self.bare.where(self.foreign).n_cells > 0.05 * self.bare.n_cells


def find_notation(filled: ValueCounts, is_numeric: bool) -> Notation:
    """`is_numeric` says that the column is known to hold numbers, however few."""
    none = np.zeros(len(filled), bool)
    marked = filled.matches(r"[^-+0-9.,eE]")
    probe = filled.text.filter(marked).gather_every(int(marked.sum()) // 100 + 1)
    n_notated = sum(split_unit(without_bound(text)) != (text, None) for text in map(clean, probe))
    if n_notated <= len(probe) // 10:
        return Notation(filled, none, none)

    bounded = filled.matches(_BOUNDED)
    if bounded.any() and not is_numeric and _are_open_ended_classes(filled, bounded):
        return Notation(filled, none, none)
    texts, units = zip(
        *(split_unit(without_bound(clean(text))) for text in filled.text.filter(marked)),
        strict=True,
    )
    keys = np.full(len(filled), "", object)
    keys[marked] = [unit_key(unit) if unit else "" for unit in units]
    bare = filled.text.clone().scatter(np.flatnonzero(marked), pl.Series(texts, dtype=pl.String))
    spellings = Counter(unit for unit in units if unit)
    named = [unit for unit in spellings if is_sign(unit) or is_currency(unit)]
    if not named and not _are_units(keys, is_numeric):
        # Such as `36 months` and `60 months`, or `12 apples` among numbers. They stay as they are.
        return Notation(
            replace(filled, text=bare.zip_with(pl.Series(keys == ""), filled.text)), bounded, none
        )

    rows = Counter[str]()
    for key, n_rows in zip(keys.tolist(), filled.rows.tolist(), strict=True):
        rows[key] += n_rows
    unit: str | None = max(spellings, key=lambda u: (rows[unit_key(u)], spellings[u]))
    key = unit_key(unit or "")
    # A plain number is taken to be in the others' unit, unless that would change its size.
    plain = (keys == "") & filled.matches(r"^[^\pL]*[1-9][^\pL]*$")
    scales = key == "%" or could_multiply(unit or "")
    foreign = (keys != key) & ((keys != "") | (plain & scales))
    n_plain = filled.where(plain).n_cells
    if rows[key] < n_plain and (scales or rows[key] <= 0.05 * n_plain) and not is_currency(key):
        unit, foreign = None, keys != ""
    return Notation(replace(filled, text=bare.set(pl.Series(foreign), "")), bounded, foreign, unit)


def _are_units(keys: np.ndarray, is_numeric: bool) -> bool:
    """Whether the words after numbers are a few, and each follows several numbers."""
    counts = Counter(keys[keys != ""].tolist())
    if not counts or is_numeric:
        return bool(counts)
    commonest = [n for _, n in counts.most_common(_MAX_UNITS)]
    return commonest[0] >= 3 and sum(commonest) >= 0.9 * counts.total()


def _are_open_ended_classes(filled: ValueCounts, bounded: Mask) -> bool:
    """Whether bounds are the outer ones of a few classes, as in 1, 2, 3 and `>3`."""
    is_few = (~bounded).sum() <= 10 and bounded.sum() <= 10
    return bool(is_few and (bounded.all() or filled.rows[bounded].max() >= 3))


def find_times(filled: ValueCounts) -> tuple[Doubles, str | None] | None:
    """Each text's seconds, with NaN for what is no time, and the unit if they are durations."""
    probe = [*map(clean, filled.text.head(_PROBE_CELLS))]
    if 2 * sum(not math.isnan(read_time(text)) for text in probe) <= len(probe):
        return None
    if len(filled) <= 10 and filled.matches(r"^[0-9]:[0-9]+$").all():
        return None  # Ratios, such as `1:10` and `1:20`.
    texts = [*map(clean, filled.text)]
    seconds = np.array([*map(read_time, texts)])
    is_time = ~np.isnan(seconds)
    is_clock = filled.matches(r"(?i)^[0-9]+(?::[0-9]|.*[ap]\.? ?m)") & is_time
    if not is_clock.any():
        units = {split_unit(text)[1] for text in map(clean, filled.text.filter(is_time))}
        if len({unit and unit_key(unit) for unit in units}) == 1 and None not in units:
            return None  # `5 min` and `90 min` are numbers with a unit.

    is_short = filled.matches(r"^[0-9]+:[0-9]{2}$") & is_time
    is_long = filled.matches(r"^[0-9]+:[0-9]{2}(?::[0-9]{2})?[0-9.,]*$") & is_time & ~is_short
    if is_short.any() and is_long.any():
        # Short ones that would be over a day, and longer than all the long ones, are minutes.
        longest = seconds[is_short].max()
        has_fractions = filled.matches(r"^[0-9]+:[0-9]{2}[.,]").any()
        if has_fractions or 60 * 3600 > longest > max(86_400, 2 * seconds[is_long].max()):
            return np.array([read_time(text, in_minutes=True) for text in texts]), LAP_TIME
    is_time_of_day = is_clock[is_time].all() and seconds[is_time].max() <= 86_400
    is_lap = filled.matches(r"^[0-9]+:[0-9]{2}[.,]").any()
    return seconds, LAP_TIME if is_lap else None if is_time_of_day else DURATION
