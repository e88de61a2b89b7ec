"""Two-digit years: whether they come first, and which hundred years they are in."""

import datetime as dt

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.schema.dates import first_year_around
from wagwalsh.schema.names import words

SHORT_YEAR = r"^[^0-9:]*(?:[0-9]{1,3}[^0-9:]+)*[0-9]{1,3}(?::|$|[^0-9:]*$)"
"""Matches a date that has no four digits in a row before its time."""

_BIRTH_WORDS = {"birth", "birthdate", "birthday", "born", "dob", "dateofbirth", "geburtsdatum"}
# Tables hold more past dates than future ones: a year ahead is as unlikely as three years back.
_COST_AHEAD = 3
_USUAL_YEARS_BACK, _USUAL_YEARS_AHEAD = 65, 5
_MONTH_DAYS = np.array([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def are_year_first(text: pl.Series) -> bool:
    """Whether dates such as `24-01-31` start with the year: it is no day, or their end is one."""
    parts = text.str.extract_groups(r"^([0-9]{2})[-/.]([0-9]{2})[-/.]([0-9]{2})(?: |$)")
    first, month, last = parts.struct.unnest().drop_nulls().cast(pl.Int64).to_numpy().T
    fits = (month >= 1) & (month <= 12) & (last >= 1) & (last <= 31)
    if len(first) < max(10, 0.9 * len(text)) or not fits.all():
        return False
    n_first, n_last = len(np.unique(first)), len(np.unique(last))
    # Years could run from 01 to 31 too, but hardly on so few days, or stop short in short months.
    keeps_to_months = last.max() == 31 and (last <= _MONTH_DAYS[month - 1]).all()
    is_day_last = keeps_to_months and last.min() <= 3 and n_last >= max(20, 2 * n_first)
    return bool(is_day_last or ((first > 31) | (first == 0)).mean() > 0.05)


def years_of(days: Doubles) -> Indices:
    years: Indices = np.floor(days).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64)
    return years + 1970


def choose_first_year(name: str, short_years: Indices, full_years: Indices) -> int:
    """Cut the circle of 100 years at a wide gap, and put the years that follow it near the present.

    If the column has four-digit years too, a place among those comes first.
    """
    today = dt.date.today().year
    used = np.unique(short_years % 100)
    gaps = np.diff(used, prepend=used[-1] - 100)
    # Births are never in the future.
    is_birth = not _BIRTH_WORDS.isdisjoint(words(name))
    spans = [
        (first, first + 100 - gap)
        for year, gap in zip(used.tolist(), gaps.tolist(), strict=True)
        for first in range(today - 300 + (year - today) % 100, today + 100, 100)
        if 2 * gap >= gaps.max() and not (is_birth and first + 100 - gap > today)
    ]

    def cost(span: tuple[int, int]) -> tuple[bool, int]:
        first, last = span
        is_apart = len(full_years) > 0 and not first - 1 <= np.median(full_years) <= last + 1
        return is_apart, max(today - first, 0) + _COST_AHEAD * max(last - today, 0)

    first, last = min(spans, key=cost)
    first_year = first_year_around(first, last)
    return min(first_year, today - 99) if is_birth else first_year


def are_doubtful(years: Indices) -> Mask:
    """Which years are far enough from today that the next century, or the last, might be meant."""
    today = dt.date.today().year
    return (years < today - _USUAL_YEARS_BACK) | (years > today + _USUAL_YEARS_AHEAD)
