"""The rows to score: a table's own, and in their places those that only training leaves out."""

from collections.abc import Iterator

import polars as pl

from wagwalsh.common.messages import counted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import RowError
from wagwalsh.tables.reading.grid import LINE, batch_rows, column_key
from wagwalsh.tables.scoring.batch_decoder import BatchDecoder
from wagwalsh.tables.table import Table

# The warnings of reading that bear on which rows and cells there are to score.
_CARRIED = {"skipped_lines", "ragged_rows", "other_sheets", "unreadable_column", "unsaved_formulas"}
_CARRIED |= {"header_assumed"}


class InputRows:
    """`warnings` names whatever the file has and the result lacks."""

    def __init__(self, table: Table, *decoders: BatchDecoder) -> None:
        self._cells, spare = table.cells, table.cells.tiles.spare
        self._keys = [column_key(j) for j in range(len(self._cells.positions))]
        self.warnings = [
            warning
            for warning in table.profile.warnings
            if warning.code in _CARRIED and warning != spare.notice
        ]
        if spare.n_empty_lines:
            self._skipped(f"{counted(spare.n_empty_lines, 'empty line')}.")

        self._closing = pl.DataFrame(
            schema=dict.fromkeys(self._keys, pl.String) | {LINE: pl.UInt32}
        )
        for line, cells in spare.closing:
            row = [*(cells[position] for position in self._cells.positions), line]
            frame = pl.DataFrame([row], self._closing.schema, orient="row")
            try:
                for decoder in decoders:
                    decoder.decode(frame.get_columns()[:-1], frame[LINE], strict=False)
            except RowError as error:
                self._skipped(f"a closing total or note that the model cannot read. {error}")
            else:
                self._closing.extend(frame)
        self.n_rows = self._cells.n_rows + spare.n_blank + self._closing.height

    def batches(self, max_rows: int) -> Iterator[pl.DataFrame]:
        """All columns as text, then `LINE`, in the file's order."""
        max_rows = min(max_rows, batch_rows(len(self._keys) + 1))
        spare = pl.concat([self._cells.tiles.blank_lines(), self._closing[LINE]]).sort()
        for batch in self._cells.batches(range(len(self._keys)), max_rows):
            n_before = spare.search_sorted(batch[LINE][-1])
            yield from self._merged(batch, spare[:n_before], max_rows) if n_before else [batch]
            spare = spare[n_before:]
        yield from self._merged(self._closing.clear(), spare, max_rows)

    def _merged(self, rows: pl.DataFrame, spare: pl.Series, size: int) -> Iterator[pl.DataFrame]:
        """The rows and the spare lines in order. Blank rows are made only a batch at a time."""
        filled = pl.concat([rows, self._closing])
        for lines in pl.concat([rows[LINE], spare]).sort().to_frame(LINE).iter_slices(size):
            found = lines.join(filled, on=LINE, how="left", maintain_order="left")
            yield found.select(*self._keys, LINE).fill_null("")

    def _skipped(self, what: str) -> None:
        self.warnings.append(Notice(code="skipped_lines", message=f"Skipped {what}"))
