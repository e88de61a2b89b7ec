"""The warnings about rows: their words, and which row has which."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from wagwalsh.common.arrays import Indices, Mask
from wagwalsh.common.messages import counted, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.schema.columns import Column, Schema

# This many columns' bits fit into one key, beside a row's number.
_KEY_BITS = 30
_PHRASES = {
    "missing_value": "no value",
    "unseen_category": "a category that training never saw",
    "out_of_range": "a value far outside the training range",
}
_OR_UNREADABLE = ", or one that cannot be read"

Counts = dict[tuple[str, str | None], int]
"""Rows, by a warning's code and column."""


@dataclass(eq=False, slots=True)
class RowWarnings(Mapping[int, list[Notice]]):
    """By row number, of the rows that have any. Rows with the same empty cells share one list."""

    lists: list[list[Notice]]
    """The first is empty."""
    codes: Indices
    """(rows,) Each row's place in `lists`."""

    @classmethod
    def of(cls, by_row: Mapping[int, list[Notice]], n_rows: int) -> Self:
        codes = np.zeros(n_rows, np.int64)
        for code, row in enumerate(by_row, 1):
            codes[row] = code
        return cls([[], *by_row.values()], codes)

    def __getitem__(self, row: int) -> list[Notice]:
        if 0 <= row < len(self.codes) and (code := int(self.codes[row])):
            return self.lists[code]
        raise KeyError(row)

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self.codes).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(self.codes))

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(self.lists, self.codes[rows])

    def texts(self) -> list[str | None]:
        """Each of `lists` as a scored table's cell."""
        return [" ".join([warning.message for warning in found]) or None for found in self.lists]

    def counts(self) -> Counts:
        counts: Counts = {}
        sizes = np.bincount(self.codes).tolist() if len(self.lists) > 1 else []
        for found, n_rows in zip(self.lists, sizes, strict=False):
            for warning in found:
                key = warning.code, warning.column
                counts[key] = counts.get(key, 0) + n_rows
        return counts


def first_alike(unusual: Mask, missing: Mask) -> Indices:
    """For each row with warnings, the first that has the same. Both masks are (rows, columns).

    Only missing values are compared. Any other warning quotes its cell, so its row stands alone.
    """
    warned = np.flatnonzero(unusual.any(axis=1))
    keys = (warned + 1) * (unusual > missing).any(axis=1).take(warned)
    for start in range(0, missing.shape[1], _KEY_BITS):
        for column in missing.T[start : start + _KEY_BITS]:
            keys = 2 * keys + column[warned]
        keys = np.unique(keys, return_inverse=True)[1]
    by_key, firsts = np.full(len(keys), len(unusual)), np.arange(len(unusual))
    np.minimum.at(by_key, keys, warned)
    firsts[warned] = by_key[keys]
    return firsts


def missing_warning(column: Column) -> Notice:
    ending = "" if column.had_missing else ", which never happened in training"
    if column.unparseable:
        ending = _OR_UNREADABLE
    message = f"Column {quoted(column.name)} has no value{ending}."
    return Notice(code="missing_value", message=message, column=column.name)


def unusual_warning(column: Column, value: float, cell: object) -> Notice:
    name = quoted(column.name)
    if column.range is None:
        what = "choice" if column.form == "choices" else "category"
        message = f"Column {name} has the {what} {quoted(cell)}, which training never saw."
        return Notice(code="unseen_category", message=message, column=column.name)
    low, high = map(column.show, column.range)
    message = (
        f"Column {name} has the value {column.show(value)}, "
        f"far outside its training range of {low} to {high}."
    )
    return Notice(code="out_of_range", message=message, column=column.name)


def summaries(counts: Counts, schema: Schema) -> list[Notice]:
    """One warning for each kind and column, which says how many rows have it."""
    lenient = {column.name for column in schema.columns if column.unparseable}
    notices = []
    for (code, column), n_rows in counts.items():
        phrase = _PHRASES[code]
        if code == "missing_value" and column in lenient:
            phrase += f"{_OR_UNREADABLE},"
        message = f"Column {quoted(column)} has {phrase} in {counted(n_rows, 'row')}."
        notices.append(Notice(code=code, message=message, column=column))
    return notices
