"""Value counts of a column's text, from which its kind and profile are inferred."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wagwalsh.common.arrays import Indices, Mask
from wagwalsh.common.messages import quoted
from wagwalsh.common.prefetch import map_ahead
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.reading.grid import CellStore

MAX_DISTINCT = 300_000
"""A column with more different texts than this is profiled from a sample of its rows."""
MAX_DISTINCT_BYTES = 12_000_000
"""So is one whose different texts total more bytes than this."""
_MIN_QUERY_ROWS, _PROBE_ROWS = 30_000, 1000

Counts = NDArray[np.uint32]


@dataclass(frozen=True)
class ValueCounts:
    """Each different text in order of appearance, with its number of rows and its first line."""

    text: pl.Series
    rows: Counts
    line: NDArray[np.uint32]
    is_sample: bool = False

    def __len__(self) -> int:
        return len(self.text)

    @property
    def n_cells(self) -> int:
        return int(self.rows.sum())

    def where(self, keep: Mask) -> "ValueCounts":
        if keep.all():
            return self
        return ValueCounts(self.text.filter(keep), self.rows[keep], self.line[keep], self.is_sample)

    def matches(self, pattern: str) -> Mask:
        return self.text.str.contains(pattern).to_numpy()

    def quote_first(self, among: Mask, reading: Reading) -> str:
        """The earliest of these texts, as in `'x' at line 7`."""
        index = int(among.argmax())
        return f"{quoted(self.text[index])} at {reading.place(int(self.line[index]))}"

    def items(self) -> Iterator[tuple[str, int]]:
        return zip(self.text, map(int, self.rows), strict=True)


def count_columns(cells: CellStore, indices: Sequence[int]) -> Iterator[tuple[int, ValueCounts]]:
    """Later columns are counted on other threads, while the caller profiles the earlier ones."""

    def count(group: list[int]) -> list[tuple[int, ValueCounts]]:
        if len(group) == 1:
            return [(group[0], _full_counts(cells, group[0]) or _sampled_counts(cells, group[0]))]
        *columns, line = pl.concat(cells.batches(group)).get_columns()
        return [(j, _merged([_uncounted(t, line)])) for j, t in zip(group, columns, strict=True)]

    return chain.from_iterable(map_ahead(count, cells.column_groups(indices)))


def count_batches(cells: CellStore, index: int) -> Iterator[ValueCounts]:
    for batch in cells.batches([index], MAX_DISTINCT):
        yield _merged([_uncounted(*batch.get_columns())])


def _full_counts(cells: CellStore, index: int) -> ValueCounts | None:
    whole = None
    for part in count_batches(cells, index):
        whole = part if whole is None else _merged([whole, part])
        if len(whole) > MAX_DISTINCT or whole.text.estimated_size() > MAX_DISTINCT_BYTES:
            return None
    return whole


def _sampled_counts(cells: CellStore, index: int) -> ValueCounts:
    random = np.random.default_rng(0)
    share = min(MAX_DISTINCT / cells.n_rows, MAX_DISTINCT_BYTES / cells.n_bytes(index))
    sample: list[ValueCounts] = []
    for batch in cells.batches([index], MAX_DISTINCT):
        keep = random.random(batch.height) < share
        keep[:100] |= not sample
        text, line = batch.filter(keep).get_columns()
        sample.append(_uncounted(text + "", line))  # A copy, so that the batch can be freed.
    return replace(_merged(sample), is_sample=True)


def _uncounted(text: pl.Series, line: pl.Series) -> ValueCounts:
    return ValueCounts(text, np.ones(len(text), np.uint32), line.to_numpy())


def _merged(parts: list[ValueCounts]) -> ValueCounts:
    """Join equal texts."""
    text = pl.concat([part.text for part in parts])
    rows = np.concatenate([part.rows for part in parts])
    line = np.concatenate([part.line for part in parts])
    first, rows = (_group_by_hash if _is_short_or_varied(text) else _group_by_query)(text, rows)
    return ValueCounts(text.gather(first), rows, line[first])


def _is_short_or_varied(text: pl.Series) -> bool:
    """A query is the quicker way only for many repeats. Otherwise it just takes more memory."""
    return len(text) < _MIN_QUERY_ROWS or text.head(_PROBE_ROWS).n_unique() > 0.9 * _PROBE_ROWS


def _group_by_hash(text: pl.Series, rows: Counts) -> tuple[Indices, Counts]:
    """Where each different text comes first, in order, and its total of `rows`."""
    _, first, codes = np.unique(text.hash().to_numpy(), return_index=True, return_inverse=True)
    order = first.argsort()
    return first[order], np.bincount(codes, rows).astype(np.uint32)[order]


def _group_by_query(text: pl.Series, rows: Counts) -> tuple[Indices, Counts]:
    texts = pl.LazyFrame({"text": text, "rows": rows}).with_row_index("first").group_by("text")
    groups = texts.agg(pl.min("first"), pl.sum("rows")).drop("text").sort("first")
    first, totals = groups.collect(engine="streaming")
    return first.to_numpy(), totals.to_numpy()
