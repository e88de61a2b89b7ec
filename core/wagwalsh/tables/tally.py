"""A column as its different texts. All that is inferred about a column is inferred from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wagwalsh.tables.grid import LINE, Cells


@dataclass(frozen=True)
class Tally:
    """Each different text in order of appearance, with its number of rows and its first line."""

    text: pl.Series
    rows: NDArray[np.uint32]
    line: NDArray[np.uint32]

    def __len__(self) -> int:
        return len(self.text)

    @property
    def n_cells(self) -> int:
        return int(self.rows.sum())

    def where(self, keep: NDArray[np.bool_]) -> "Tally":
        if keep.all():
            return self
        return Tally(self.text.filter(keep), self.rows[keep], self.line[keep])

    def matches(self, pattern: str) -> NDArray[np.bool_]:
        return self.text.str.contains(pattern).to_numpy()

    def items(self) -> Iterator[tuple[str, int]]:
        return zip(self.text, map(int, self.rows), strict=True)

    def first(self, among: NDArray[np.bool_]) -> tuple[str, int]:
        """The earliest of these texts, and its line."""
        index = int(among.argmax())
        return self.text[index], int(self.line[index])


def tally_columns(cells: Cells, indices: Sequence[int]) -> Iterator[tuple[int, Tally]]:
    for group in cells.column_groups(indices):
        parts: dict[int, list[pl.DataFrame]] = {j: [] for j in group}
        for batch in cells.batches(group):
            *columns, line = batch.get_columns()
            ones = pl.Series(np.ones(batch.height, np.uint32))
            for j, text in zip(group, columns, strict=True):
                part = pl.DataFrame({"text": text, "rows": ones, LINE: line})
                # A column that fills a group on its own is too long to hold whole.
                parts[j].append(_merged(part) if len(group) == 1 else part)
        for j in group:
            text, rows, line = _merged(pl.concat(parts.pop(j))).get_columns()
            yield j, Tally(text, rows.to_numpy(), line.to_numpy())


def _merged(frame: pl.DataFrame) -> pl.DataFrame:
    groups = frame.lazy().group_by("text", maintain_order=True)
    return groups.agg(pl.col("rows").sum(), pl.col(LINE).first()).collect(engine="in-memory")
