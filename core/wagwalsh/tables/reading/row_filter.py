"""Keeps the data rows of a sheet or text file, and reports or sets aside each of the others."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Mask
from wagwalsh.common.messages import counted, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import clean, fold
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.reading.grid import EMPTY_LINE, CellStore, Grid, Row
from wagwalsh.tables.reading.headers import is_reading, is_value, is_word
from wagwalsh.tables.reading.layout import Layout, extent, find_layout, is_row_count, n_filled
from wagwalsh.tables.reading.tiles import SpareRows

_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 300_000
_MAX_PENDING = 20
_AVERAGES = {
    word + colon
    for word in ("average", "avg", "mean", "median", "mittelwert", "durchschnitt")
    for colon in ("", ":")
}
_TOTALS = _AVERAGES | {
    word + colon
    for word in ("total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal")
    for colon in ("", ":")
}


def grid_from_rows(
    rows: Iterable[Row],
    reading: Reading,
    options: ReadOptions,
    limits: ReadLimits,
    quotes_names: bool = False,
    read_rest: Callable[["RowFilter"], Iterator[Row | pl.DataFrame]] | None = None,
) -> Grid:
    """`read_rest` is a quicker way to the rows below the sample, with ordinary ones in frames."""
    rest = dropwhile(lambda row: row[0] < (options.start_line or 1), rows)
    sample = _take_sample(rest, limits)
    if not sample:
        raise TableError(
            f"The file has nothing from `start_line` {options.start_line} on."
            if options.start_line
            else "The file is empty."
        )
    layout = find_layout(sample, reading.separator, options, quotes_names)
    row_filter = RowFilter(layout, sample, reading, options)
    limits.check_columns(row_filter.n_named)
    # With nothing above the data, a text file's first rows may be blank ones. A sheet has margins.
    has_top = layout.header or layout.skipped or reading.format == "xlsx"
    first_line = layout.first_data_line if has_top else 0
    below = (row for row in sample if row[0] >= first_line)
    body = chain(below, read_rest(row_filter) if read_rest and row_filter.is_regular else rest)
    cells = CellStore.from_rows(row_filter.data_rows(body), row_filter.width)
    cells.tiles.set_aside(row_filter.blank_lines, row_filter.spare)
    reading.header, reading.start_line = layout.header is not None, layout.start_line
    names = ((layout.header or []) + [""] * row_filter.width)[: row_filter.width]
    return Grid(names, cells, reading, layout.warnings + row_filter.warnings())


def _take_sample(rows: Iterator[Row], limits: ReadLimits) -> list[Row]:
    """The first rows, from just above the first that holds something."""
    sample: list[Row] = []
    n_rows = n_cells = 0
    for line, cells in rows:
        sample.append((line, cells[: limits.max_columns + 1]))
        if any(map(clean, cells)):
            limits.check_columns(extent(cells))
            n_rows += 1
        if not n_rows:
            del sample[:-_MAX_PENDING]
        elif n_rows >= _SAMPLE_ROWS or (n_cells := n_cells + len(cells) + 1) > _SAMPLE_CELLS:
            break
    return sample if n_rows else []


class _RowLog:
    """Counts rows for a warning, and keeps the first few to quote."""

    def __init__(self) -> None:
        self.count = 0
        self.first: list[Row] = []

    def add(self, row: Row) -> None:
        self.count += 1
        if len(self.first) < 5:
            self.first.append(row)

    def describe(self, reading: Reading) -> str:
        shown = [
            f"{reading.place(line)} ({quoted(', '.join(filter(None, map(clean, cells))))})"
            for line, cells in self.first
        ]
        more = self.count - len(shown)
        return ", ".join(shown) + (f" and {more:,} more" if more else "")


class RowFilter:
    """Separates data from repeated headers, section titles, totals, footnotes and ragged rows."""

    def __init__(
        self, layout: Layout, sample: list[Row], reading: Reading, options: ReadOptions
    ) -> None:
        self._reading, self._ragged = reading, options.ragged
        self.last_sampled = sample[-1][0]
        header = layout.header
        self.width = layout.n_fields if header is None else len(header)
        self.n_named = (
            extent(header)
            if header
            else max(extent(cells) for _, cells in sample if len(cells) == self.width)
        )
        self._n_fields = layout.n_fields if layout.n_fields >= self.n_named else self.width
        # Repeats of a header are only recognised if it has a word: numbers look like data.
        worded = [row[: extent(row)] for row in layout.header_rows if any(map(is_word, row))]
        self._headers = [[*map(fold, row)] for row in worded if len(row) > 1]
        self._header_words = {word for row in self._headers for word in row}
        self._header_line, self._numeric = layout.start_line, layout.numeric
        filled_lines = (line for line, cells in sample if any(map(clean, cells)))
        self._top = next((line for line in filled_lines if line >= layout.first_data_line), 0)
        self._margin = next((j for j, name in enumerate(header or []) if name), 0)
        first_cells = Counter(fold(cells[0]) for _, cells in sample if cells)
        self._totals = {word for word in _TOTALS if first_cells[word] < 2}
        self._not_data, self._dropped, self._padded = _RowLog(), _RowLog(), _RowLog()
        for row in layout.skipped:
            self._not_data.add(row)
        self.blank_lines = array("I")
        self.spare = SpareRows()

    def are_ordinary(self, rows: pl.DataFrame) -> Mask:
        """Which rows of `width` stripped cells are data, whatever is above or below them.

        It is safe to miss some: `data_rows` then looks at them one by one.
        """
        first, n_cells = rows.to_series(), np.zeros(rows.height, np.uint32)
        for column in rows.iter_columns():
            first = first.zip_with(first != "", column)
            n_cells += (column != "").to_numpy()
            if n_cells.min() > 1:
                break
        special, texts = {"", *self._header_words, *_TOTALS}, first.unique()
        is_special = texts.str.to_lowercase().is_in(list(special))
        is_special |= texts.str.contains(r"^\([0-9]+(?: row|$)")
        # For other text than this, `fold` does more than lower the case.
        unusual = texts.filter(~texts.str.contains("^[!-~]+(?: [!-~]+)*$")).to_list()
        found = [*texts.filter(is_special), *(text for text in unusual if fold(text) in special)]
        is_ordinary: Mask = ~first.is_in(found).to_numpy() & (n_cells > 1)
        return is_ordinary

    @property
    def is_regular(self) -> bool:
        """Whether any row can be an ordinary one."""
        return self._n_fields == self.width > 1

    def data_rows(self, rows: Iterable[Row | pl.DataFrame]) -> Iterator[Row | pl.DataFrame]:
        """Yield each row of data with exactly `width` cells. Frames hold ordinary rows."""
        width, n_fields, last = self.width, self._n_fields, self.n_named - 1
        special_starts = {"", *self._header_words, *self._totals}
        # Rows that depend on what follows: before a header they are titles, and before data they
        # are data. At the end of the file, those flagged as set apart are totals or footnotes.
        pending: list[tuple[Row, bool]] = []
        after_gap, empty_lines = False, array("I")
        averages: Counter[str] = Counter()
        for row in rows:
            if not isinstance(row, tuple):
                yield row
                continue
            cells = row[1]
            if (  # The fast path: an ordinary row needs none of the checks below.
                len(cells) == n_fields == width
                and not (pending or after_gap)
                and cells[last].strip()
                and not cells[last].endswith(("rows)", "row)", "affected)"))
                and cells[0].strip().lower() not in special_starts
            ):
                yield row
                continue
            texts = [*map(str.strip, cells)]
            first = next(filter(None, texts), "")
            if first.lower() in _AVERAGES:
                averages[first.lower()] += 1
            if not clean(first) and not any(map(clean, texts)):
                after_gap = True
                if len(cells) >= self.n_named and cells != EMPTY_LINE:
                    self.blank_lines.append(row[0])
                elif cells:
                    empty_lines.append(row[0])
                continue
            if empty_lines and not is_row_count(texts):
                self._place_empty(empty_lines)
            if self._is_header(row[0], first, texts):
                for title, _ in pending:
                    self._not_data.add(title)
                pending.clear()
                self._not_data.add(row)
            elif first.startswith("#") and len(cells) == 1 < self.n_named:
                self._not_data.add(row)
            elif (is_total := self._is_total(first, texts)) or self._is_note(first, texts):
                after_gap = after_gap or is_total
                pending.append((row, after_gap))
                if len(pending) > _MAX_PENDING:
                    yield from self._fit_width(pending.pop(0)[0])
            else:
                for earlier, _ in pending:
                    yield from self._fit_width(earlier)
                pending.clear()
                if after_gap:
                    self._refuse_another_table(row[0], texts)
                after_gap = False
                yield from self._fit_width(row)
        if self.n_named == 1 and not pending:  # They may have been meant as missing values.
            self.spare.n_empty_lines += len(empty_lines)
        closing = _RowLog()
        for row, is_apart in pending:
            # `Average` more than once is a category, such as a rating, and not a summary row.
            is_category = averages[next(filter(str.strip, row[1])).strip().lower()] > 1
            # Nor does a first row sum anything up.
            is_first = row[0] == self._top and len(row[1]) > last and not is_row_count(row[1])
            if not is_apart or is_category or is_first:
                yield from self._fit_width(row)
            elif extent(row[1]) <= width and len(row[1]) > last and not is_row_count(row[1]):
                closing.add(row)
                self.spare.closing.append((row[0], self._padded_row([*map(str.strip, row[1])])))
            else:
                self._not_data.add(row)
        if closing.count:
            message = "Taken for totals or notes, which are scored but not trained on"
            message += f": {closing.describe(self._reading)}."
            self.spare.notice = Notice(code="skipped_lines", message=message)

    def _place_empty(self, lines: "array[int]") -> None:
        """Take the empty lines between two rows, and clear them."""
        if self.n_named == 1:
            self.blank_lines += lines
        else:
            self.spare.n_empty_lines += len(lines)
        del lines[:]

    def _is_header(self, line: int, first: str, texts: list[str]) -> bool:
        if fold(first) not in self._header_words:
            return False
        names = [fold(text) for text in texts[: extent(texts)]]
        if names in self._headers:
            return True
        if sorted(names) == sorted(self._headers[0]) and len(names) > 2:
            raise TableError(
                f"The header is repeated at {self._reading.place(line)} with the columns in "
                "another order. Give both parts of the table the same order."
            )
        return False

    def _is_total(self, first: str, texts: list[str]) -> bool:
        if first.startswith("("):
            return is_row_count(texts)
        if first.lower() in _AVERAGES and not any(is_value(clean(text)) for text in texts):
            return False
        return first.lower() in self._totals and sum(is_word(clean(t)) for t in texts) == 1

    def _is_note(self, first: str, texts: list[str]) -> bool:
        is_alone = self.n_named > 1 and n_filled(texts) == 1
        return is_alone and texts.index(first) <= self._margin and is_word(clean(first))

    def _refuse_another_table(self, line: int, texts: list[str]) -> None:
        over_numbers = [clean(texts[j]) for j in self._numeric if j < len(texts)]
        if len(over_numbers) > 1 and all(is_word(t) and not is_reading(t) for t in over_numbers):
            raise TableError(
                f"Another table seems to start at {self._reading.place(line)}. Remove it, or set "
                "`start_line` to that line to read it instead."
            )

    def _fit_width(self, row: Row) -> Iterator[Row]:
        line, cells = row
        used = extent(cells)
        is_long = used > self.width
        # Where rows end in a separator, a row that lacks one cell still looks wide enough.
        is_short = len(cells) < self._n_fields and used < self.n_named
        if is_long or is_short:
            if self._ragged == "skip":
                self._dropped.add(row)
                return
            if self._ragged == "refuse" or is_long:
                raise self._ragged_error(line, len(cells), is_long)
            self._padded.add(row)
        yield line, self._padded_row(cells)

    def _padded_row(self, cells: list[str]) -> list[str]:
        return (cells + [""] * (self.width - len(cells)))[: self.width]

    def _ragged_error(self, line: int, n_cells: int, is_long: bool) -> TableError:
        expected = self.width if is_long else self._n_fields
        cause = (
            "A cell that holds the separator needs quotes around it. Mend the line, or set "
            "`ragged` to `skip` to leave out such rows."
            if is_long
            else "Mend the line, or set `ragged` to `skip` to leave out such rows or to `pad` to "
            "read the last cells as missing."
        )
        return TableError(
            f"The row at {self._reading.place(line)} has {counted(n_cells, 'cell')}, but the table "
            f"that starts at {self._reading.place(self._header_line)} has {expected}. {cause} "
            "If the table was misjudged, set `separator` or `start_line`."
        )

    def warnings(self) -> list[Notice]:
        logs = [
            ("skipped_lines", self._not_data, "Skipped as titles, headers, totals or notes"),
            ("ragged_rows", self._dropped, "Left out for having the wrong number of cells"),
            ("ragged_rows", self._padded, "Filled up with missing values"),
        ]
        return [
            Notice(code=code, message=f"{action}: {lines.describe(self._reading)}.")
            for code, lines, action in logs
            if lines.count
        ] + ([self.spare.notice] if self.spare.notice else [])
