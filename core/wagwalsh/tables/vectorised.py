"""Parses whole columns of text: common spellings in Polars, and the rest cell by cell."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.schema.cells import Unreadable, clean, fold
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.missing import MissingRule
from wagwalsh.schema.numerals import Candidates, decimal_mark
from wagwalsh.schema.units import split_unit

_TEXT = pl.col("text")
_COULD_BE_DEFAULT_MARKER = r"^[^0-9]{0,12}$|^#DIV/0!$"
_POINTED = r"^[-+]?(?:[0-9]{1,99}\.?[0-9]{0,99}|\.[0-9]{1,99})(?:[eE][-+]?[0-9]{1,2})?$"
_WITH_COMMA = r"^[-+]?[0-9]{1,99},[0-9]{1,99}$"
_AMBIGUOUS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_ISO_SECONDS = pl.when(
    _TEXT.str.contains(r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9]Z?$")
).then(
    _TEXT.str.head(19)
    .str.replace(" ", "T", literal=True)
    .str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False, cache=False)
    .dt.epoch("s")
)


class ParsedColumn(NamedTuple):
    """Each text's value under two conventions, with NaN where it does not fit one.

    `first` is a decimal point, or day first. `second` is a decimal comma, or month first.
    """

    first: Doubles
    second: Doubles

    @property
    def readable(self) -> Mask:
        return ~(np.isnan(self.first) & np.isnan(self.second))

    @property
    def ambiguous(self) -> Mask:
        return (self.first < self.second) | (self.first > self.second)

    @property
    def only_first(self) -> Mask:
        return np.isnan(self.second) & ~np.isnan(self.first)

    @property
    def only_second(self) -> Mask:
        return np.isnan(self.first) & ~np.isnan(self.second)

    @property
    def proven(self) -> set[bool]:
        """The conventions that some cell fits exclusively. True is the second."""
        return {
            second
            for second, only in ((False, self.only_first), (True, self.only_second))
            if only.any()
        }

    def where(self, keep: Mask) -> "ParsedColumn":
        return ParsedColumn(self.first[keep], self.second[keep])

    def values(self, prefer_second: bool = False) -> Doubles:
        preferred, other = reversed(self) if prefer_second else self
        return np.where(np.isnan(preferred), other, preferred)

    def complete(self, text: pl.Series, rows: Mask, read: Callable[[str], Candidates]) -> None:
        """Fill in these rows, in place, by parsing their text one by one."""
        if rows.any():
            pairs = np.fromiter((read(clean(t)) for t in text.filter(rows)), (np.float64, 2))
            self.first[rows], self.second[rows] = pairs.T


def plain_numbers(text: pl.Series) -> ParsedColumn:
    """`number_candidates` for a whole column, covering digits with at most one point or comma."""
    value = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
    # One call each: a query of them all would compile its patterns anew, which takes far longer.
    pointed, with_comma, has_point, ambiguous = (
        text.str.contains(pattern).to_numpy()
        for pattern in (_POINTED, _WITH_COMMA, r"\.", _AMBIGUOUS)
    )
    point = np.where(pointed, value, np.nan)
    comma = np.where(with_comma | (pointed & ~has_point), value, np.nan)
    for reading, grouped in ((point, ambiguous & with_comma), (comma, ambiguous & pointed)):
        reading[grouped] = np.rint(value[grouped] * 1000)
    return ParsedColumn(point, comma)


def plain_amounts(text: pl.Series, unit: str) -> pl.Series:
    """`split_unit` for a whole column, covering digits with this very unit. Others are null."""
    number, mark = r"(0|0[.,][0-9]{1,40}|[1-9](?:[0-9,.]{0,40}[0-9])?)", pl.escape_regex(unit)
    forms = {f"1{gap}{unit}": f"^{number}{gap}{mark}$" for gap in ("", " ")}
    forms |= {f"{unit}{gap}1": f"^{mark}{gap}{number}$" for gap in ("", " ")}
    found = pl.Series([None] * len(text), dtype=pl.String)
    for example, pattern in forms.items():
        if split_unit(example)[1] == unit:
            found = found.fill_null(text.str.extract(pattern))
    return found + "%" * (unit == "%")


def plain_dates(text: pl.Series) -> ParsedColumn:
    """`date_candidates` for a whole column, covering ISO timestamps, which seldom repeat."""
    days = text.to_frame("text").select(_ISO_SECONDS).to_series().to_numpy() / 86400
    return ParsedColumn(days, days.copy())


def find_missing(text: pl.Series, rule: MissingRule) -> Mask:
    """Which texts are missing markers, or the same number as one."""
    short = text.str.contains(_COULD_BE_DEFAULT_MARKER).to_numpy()
    found = np.zeros_like(short)
    found[short] = [*map(rule.matches, text.filter(short))]
    if rule.given:
        spellings = [form(marker) for marker in rule.given for form in (fold, str.lower)]
        found |= text.str.to_lowercase().is_in(spellings).to_numpy()
        is_code = text.str.contains(r"^0[0-9]").to_numpy()  # The marker 7 does not match `007`.
        found |= np.isin(plain_numbers(text).values(), rule.numbers) & ~is_code
    return found


def read_cells(text: pl.Series, reader: ColumnReader) -> tuple[Doubles, dict[str, Unreadable]]:
    """What `reader.read` gives for each cell, and the texts that it refuses, which become NaN."""
    distinct = text.unique(maintain_order=True)
    values, refused = _read_distinct(distinct, reader)
    if len(distinct) < len(text):
        values = values[text.cast(pl.Enum(distinct)).to_physical().to_numpy()]
    return values, refused


def _read_distinct(text: pl.Series, reader: ColumnReader) -> tuple[Doubles, dict[str, Unreadable]]:
    column = reader.column
    values = np.full(len(text), np.nan)
    if column.kind == "date":
        values = plain_dates(text).first
    elif column.takes_numbers:
        bare = plain_amounts(text, column.unit).fill_null(text) if column.unit else text
        parsed = plain_numbers(bare)
        style = column.number_style
        values = parsed.values(prefer_second=decimal_mark(style) == ",")
        # Leave to `reader` what it may refuse.
        if style in ("1234.5", "1234,5"):
            values[parsed.ambiguous & (np.abs(values) >= 1000)] = np.nan
        elif not column.mixed_conventions:
            values[parsed.only_first if style == "1.234,5" else parsed.only_second] = np.nan
        values[np.abs(values) > reader.largest_plain] = np.nan
        values[np.isin(values, reader.missing.numbers)] = np.nan

    if column.missing:
        values = np.where(text.is_in(column.missing).to_numpy(), np.nan, values)

    refused: dict[str, Unreadable] = {}

    def read(cell: str) -> float:
        try:
            return reader.read(cell)
        except Unreadable as why:
            refused[cell] = why
            return np.nan

    rest = np.isnan(values)
    if rest.any():
        values[rest] = [*map(read, text.filter(rest).to_list())]
    return values, refused
