"""What a column's numbers are written with: a unit, or bounds such as `<0.4`."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Mask
from wagwalsh.schema.cells import clean
from wagwalsh.schema.compound import BOUND, without_bound
from wagwalsh.schema.units import could_multiply, is_currency, is_sign, split_unit, unit_key
from wagwalsh.tables.profiling.value_counts import ValueCounts
from wagwalsh.tables.vectorised import plain_amounts

_PROBE_CELLS = 100
_MAX_UNITS = 8
_STRAY_SHARE = 0.05
_MAX_CODES = 30
_BOUNDED = BOUND + "[^0-9 ]{0,4} ?[-.]?[0-9]"
# As in the addresses `12 Main` and `7 Oak`, or the seats `12a` and `12b`.
_LABEL = re.compile("[A-Z][a-z]{2,}|[a-f]")


@dataclass(frozen=True)
class Notation:
    """`bare` has the cells without their bound and unit. Those in a `foreign` unit are empty."""

    bare: ValueCounts
    bounded: Mask
    foreign: Mask
    unit: str | None = None

    @property
    def is_mixed(self) -> bool:
        """Whether too many cells are in other units to be taken for slips."""
        return self.bare.where(self.foreign).n_cells > _STRAY_SHARE * self.bare.n_cells


def find_notation(filled: ValueCounts, unread: Mask, is_numeric: bool) -> Notation:
    """`unread` marks what is no plain number. `is_numeric` says that the column holds numbers."""
    none = np.zeros(len(filled), bool)
    marked = filled.matches(r"\d.*[^-+0-9.,eE]|[^-+0-9.,eE].*\d") if unread.any() else none
    if not marked.any():
        return Notation(filled, none, none)
    probe = filled.text.filter(marked).gather_every(int(marked.sum()) // _PROBE_CELLS + 1)
    probed = {text: _split(text) for text in probe}
    if sum(split != (clean(text), None) for text, split in probed.items()) <= len(probe) // 10:
        return Notation(filled, none, none)
    bounded = filled.matches(_BOUNDED)
    if bounded.any() and not is_numeric and _are_open_ended_classes(filled, bounded):
        return Notation(filled, none, none)

    bare, units = _split_all(filled.text, marked, next((u for _, u in probed.values() if u), None))
    spellings = Counter(filter(None, units))
    key_of = {unit: unit_key(unit) for unit in spellings}
    keys = np.array([key_of.get(unit, "") for unit in units])
    if not (spellings and (is_numeric or (_are_units(spellings) and not _are_codes(filled)))):
        bare = bare.zip_with(pl.Series(keys == ""), filled.text)
        return Notation(replace(filled, text=bare), bounded, none)

    distinct, codes = np.unique(keys, return_inverse=True)
    rows = dict(zip(distinct.tolist(), np.bincount(codes, filled.rows).tolist(), strict=True))
    commonest = max(spellings, key=lambda unit: (rows[unit_key(unit)], spellings[unit]))
    key = unit_key(commonest)
    # A plain number is taken to be in the others' unit, unless that would change its size.
    plain = (keys == "") & filled.matches(r"^[^\pL]*[1-9][^\pL]*$")
    scales, n_plain = key == "%" or could_multiply(commonest), filled.where(plain).n_cells
    is_stray = rows[key] < n_plain * (1 if scales else _STRAY_SHARE) and not is_currency(commonest)
    foreign = (keys != "") if is_stray else (keys != key) & ((keys != "") | (plain & scales))
    bare = bare.set(pl.Series(foreign), "")
    return Notation(replace(filled, text=bare), bounded, foreign, None if is_stray else commonest)


def _split(text: str) -> tuple[str, str | None]:
    return split_unit(without_bound(clean(text)))


def _split_all(text: pl.Series, marked: Mask, likely: str | None) -> tuple[pl.Series, list[str]]:
    """`_split` for the `marked` texts, with "" for no unit. Polars does the `likely` unit."""
    units, bare = np.full(len(text), "", object), text.clone()
    if likely:
        amounts = plain_amounts(text, likely)
        bare, is_done = amounts.fill_null(text), amounts.is_not_null().to_numpy()
        units[is_done], marked = likely, marked & ~is_done
    if marked.any():
        texts, found = zip(*map(_split, text.filter(marked)), strict=True)
        bare.scatter(np.flatnonzero(marked), pl.Series(texts, dtype=pl.String))
        units[marked] = [unit or "" for unit in found]
    return bare, units.tolist()


def _are_units(spellings: Counter[str]) -> bool:
    """Words are units if they are few, and one follows at least three different numbers."""
    if any(is_sign(unit) or is_currency(unit) for unit in spellings):
        return True
    counts = Counter[str]()
    for unit, n_texts in spellings.items():
        counts[unit_key(unit)] += n_texts
    commonest = [n for _, n in counts.most_common(_MAX_UNITS)]
    if commonest[0] < 0.9 * counts.total() and all(map(_LABEL.fullmatch, spellings)):
        return False
    return commonest[0] >= 3 and sum(commonest) >= 0.9 * counts.total()


def _are_codes(filled: ValueCounts) -> bool:
    """Whether letters before numbers are no currency, as in `eth0`, `MAD101` or `PHP 5`."""
    lettered = filled.where(filled.matches(r"^[A-Za-z]{2,3}\.?\s?[0-9]"))
    if 2 * len(lettered) <= len(filled):
        return False
    if lettered.matches("^(?:[A-Z]{2}|Rs|Rp|[Kk]r)").mean() < 0.5:
        return True
    if lettered.matches(r"[0-9][.,'\s][0-9]{2}").any():  # Cents, or groups of digits.
        return False
    is_one_pattern = lettered.text.str.len_bytes().n_unique() == 1
    return len(lettered) <= _MAX_CODES or (is_one_pattern and not lettered.matches(r"\s").any())


def _are_open_ended_classes(filled: ValueCounts, bounded: Mask) -> bool:
    """Whether bounds are the outer ones of a few classes, as in 1, 2, 3 and `>3`."""
    is_few = (~bounded).sum() <= 10 and bounded.sum() <= 10
    return bool(is_few and (bounded.all() or filled.rows[bounded].max() >= 3))
