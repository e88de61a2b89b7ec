"""A table's rows by one column: by its values, or where it has many, by range or period."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.messages import counted, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.schema.categories import commonest_spelling, sort_categories
from wagwalsh.schema.cells import clean
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.dates import iso_days
from wagwalsh.tables.inputs import find_categories, is_filled
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.profiling.value_counts import Counts, ValueCounts, count_columns
from wagwalsh.tables.scoring.result import MAX_SEGMENTS, SegmentKind
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import read_cells

N_RANGES = 10
# Each segment has a confusion matrix, so a model of very many classes gets fewer segments.
MAX_MATRIX_CELLS = 400_000
_PERIODS = ("datetime64[D]", "datetime64[M]", "datetime64[Y]")
_MISSING = -1


class _Split(NamedTuple):
    names: list[tuple[SegmentKind, str]]
    codes: Callable[[pl.Series], Indices]
    """Each cell's place in `names`, or `_MISSING`."""


class Segmentation:
    """`used` is the column as the model reads it, if it does. That settles its kind."""

    def __init__(self, table: Table, index: int, used: Column | None, n_classes: int) -> None:
        found, self._index = table.profile.columns[index], index
        [(_, counts)] = count_columns(table.cells, [index])
        most = min(MAX_SEGMENTS, MAX_MATRIX_CELLS // n_classes**2)
        if (used or found).kind in ("numeric", "date"):
            column = used or found.as_values(list(found.missing_markers))
            reader = ColumnReader(column, table.has_typed_numbers(index))
            self._split = _by_value(counts, found, reader, most)
        else:
            self._split = _by_category(counts, found, most)
        self.names: list[tuple[SegmentKind, str | None]] = [*self._split.names, ("missing", None)]
        self.column = found.name

    def codes(self, texts: list[pl.Series]) -> Indices:
        """Each row's place in `names`, from every column of a batch."""
        return self._split.codes(texts[self._index]) % len(self.names)

    def warnings(self) -> list[Notice]:
        if all(kind != "other" for kind, _ in self.names):
            return []
        message = (
            f"Column {quoted(self.column)} has too many values for a segment each. All but the "
            f"commonest {counted(len(self.names) - 2, 'value')} are in one."
        )
        return [Notice(code="merged_segments", message=message, column=self.column)]


def _by_category(counts: ValueCounts, found: ColumnProfile, most: int) -> _Split:
    groups = sorted(find_categories(counts.items(), found), key=Counter.total, reverse=True)
    spellings = {commonest_spelling(group): group for group in groups[:most]}
    values = sort_categories(spellings)
    places = {cell: code for code, value in enumerate(values) for cell in spellings[value]}

    def codes(text: pl.Series) -> Indices:
        distinct = text.unique()
        own = [
            places.get(clean(c), len(values)) if is_filled(c, found) else _MISSING for c in distinct
        ]
        return text.replace_strict(distinct, pl.Series(own)).to_numpy()

    has_others = len(groups) > most or counts.is_sample
    return _Split(_of_kind("value", values) + _of_kind("other", ["(other)"] * has_others), codes)


def _by_value(counts: ValueCounts, found: ColumnProfile, reader: ColumnReader, most: int) -> _Split:
    """`starts` are the least value of each segment but the first."""
    values = read_cells(counts.text, reader)[0]
    values, rows = values[~np.isnan(values)], counts.rows[~np.isnan(values)]
    distinct, show = np.unique(values), _formatter(reader.column)
    is_date = reader.column.kind == "date"
    if counts.is_sample and is_date:  # A sample may have missed the ends.
        ends = [iso_days(str(end)) for end in (found.minimum, found.maximum)]
        distinct = np.union1d(distinct, [end for end in ends if end is not None])
    if len(distinct) <= most and not counts.is_sample:
        starts, names = distinct[1:], _of_kind("value", map(show, distinct))
    elif is_date and (periods := _periods(distinct, most)) is not None:
        starts = periods[1:].astype("datetime64[D]").astype(np.float64)
        names = _of_kind("period", map(str, periods))
    else:
        starts = _cuts(values, rows, distinct)
        cuts = [*map(show, starts)]
        inner = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        names = _of_kind("range", [f"under {cuts[0]}", *inner, f"{cuts[-1]} and over"])

    def codes(text: pl.Series) -> Indices:
        own = read_cells(text, reader)[0]
        return np.where(np.isnan(own), _MISSING, np.searchsorted(starts, own, "right"))

    return _Split(names, codes)


def _cuts(values: Doubles, rows: Counts, distinct: Doubles) -> Doubles:
    """Quantiles, rounded up to as many decimals as the narrowest range needs."""
    shares = np.arange(1, N_RANGES) / N_RANGES
    cuts = np.quantile(values, shares, weights=rows, method="inverted_cdf")
    # The least value can fill several tenths, as 0 often does. It is then a segment alone.
    cuts = np.unique(np.maximum(cuts, distinct[:2][-1]))
    narrowest = max(np.diff(cuts, prepend=distinct[0]).min(), 1e-100)
    scale = 10 ** max(0, 1 - np.floor(np.log10(narrowest)))
    return np.asarray(np.ceil(cuts * scale) / scale)


def _periods(days: Doubles, most: int) -> NDArray[np.datetime64] | None:
    """The days, months or years from the first date to the last: the shortest that are few."""
    ends = np.floor(days[[0, -1]]).astype(np.int64).astype("datetime64[D]")
    spans = (ends.astype(period).astype(np.int64) for period in _PERIODS)
    by_length = (
        np.arange(first, last + 1).astype(period)
        for period, (first, last) in zip(_PERIODS, spans, strict=True)
    )
    return next((periods for periods in by_length if len(periods) <= most), None)


def _formatter(column: Column) -> Callable[[float], str]:
    """With every digit, as long codes differ only in their last."""
    return lambda value: (
        f"{cell:.15g}" if isinstance(cell := column.as_cell(value), float) else cell
    )


def _of_kind(kind: SegmentKind, names: Iterable[str]) -> list[tuple[SegmentKind, str]]:
    return [(kind, name) for name in names]
