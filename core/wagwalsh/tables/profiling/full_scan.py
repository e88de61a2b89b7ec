"""Exact counts for a column that was profiled from a sample. Needs eight bytes a row."""

from collections import Counter

import numpy as np

from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.schema.cells import clean
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.profiling.column_profiler import (
    MAX_UNPARSEABLE,
    missing_rule,
    truncated,
    unparseable_warning,
)
from wagwalsh.tables.profiling.kinds import PLAIN_INTEGER, is_counter
from wagwalsh.tables.profiling.value_counts import count_batches
from wagwalsh.tables.reading.grid import CellStore
from wagwalsh.tables.vectorised import find_missing, read_cells


def scan_column(
    column: ColumnProfile, cells: CellStore, index: int, reading: Reading, options: ReadOptions
) -> list[Notice]:
    """Correct the column's counts and range in place, and warn of its unparseable cells."""
    reader = None
    if column.holds_values and not column.needs_option:
        reader = ColumnReader(column.as_values([]))
    rule = missing_rule(options, column.holds_values)
    # Each value, or 53 bits of a text's hash, to count distinct ones.
    keys = np.empty(cells.n_rows)
    n_keys = n_filled = n_unparseable = 0
    markers: Counter[str] = Counter()
    first_lines: dict[str, int] = {}  # Of the unparseable texts.
    for counts in count_batches(cells, index):
        is_blank = find_missing(counts.text, rule)
        is_blank |= counts.text.is_in(list(column.missing_markers)).to_numpy()
        markers.update({text: rows for text, rows in counts.where(is_blank).items() if clean(text)})
        filled = counts.where(~is_blank)
        if reader is None:
            found = (filled.text.hash().to_numpy() >> 11).astype(np.float64)
        else:
            found = read_cells(filled.text, reader)[0]
            bad = filled.where(np.isnan(found))
            n_unparseable += bad.n_cells
            for text, line in zip(bad.text.head(MAX_UNPARSEABLE), bad.line, strict=False):
                if len(first_lines) < MAX_UNPARSEABLE:
                    first_lines.setdefault(text, int(line))
            filled, found = filled.where(~np.isnan(found)), found[~np.isnan(found)]
        column.is_integer = column.is_integer and bool(filled.matches(PLAIN_INTEGER).all())
        keys[n_keys : n_keys + len(found)] = found
        n_keys, n_filled = n_keys + len(found), n_filled + filled.n_cells

    keys = keys[:n_keys]
    is_row_counter = (
        column.kind == "numeric" and column.is_integer and is_counter(column.name, keys)
    )
    keys.sort()
    column.n_distinct = 1 + int(np.count_nonzero(keys[1:] != keys[:-1]))
    column.n_missing = cells.n_rows - n_filled
    column.missing_markers = dict(markers)
    column.value_counts = None
    if reader:
        column.minimum, column.maximum = (reader.column.as_cell(float(keys[i])) for i in (0, -1))
    if is_row_counter and column.n_distinct == n_filled and column.name not in options.kinds:
        column.kind = "id"
    column.unreadable = [*map(truncated, first_lines)]
    if not first_lines:
        return []
    text, line = next(iter(first_lines.items()))
    example = f"{quoted(text)} at {reading.place(line)}"
    return [unparseable_warning(column, n_unparseable, example)]
