"""Where a table starts in a sheet or text file, and whether it has a header."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import filterfalse, pairwise

from wagwalsh.common.messages import listed
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import clean
from wagwalsh.schema.missing import MISSING_NUMBER
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.reading.grid import Row
from wagwalsh.tables.reading.headers import (
    are_question_ids,
    has_row_names,
    is_plain_value,
    is_reading,
    is_value,
    is_word,
    stacked_header,
)

_MAX_LEADING_ROWS = 50
_ROWS_TO_TYPE = 40
_ROW_COUNT = re.compile(r"\([0-9]+ rows?(?: affected)?\)")


@dataclass
class Layout:
    """`header` is None where the first row is data. `n_fields` is the usual length of a row.

    `header_rows` are the rows that the names came from, which joined files repeat.
    """

    header: list[str] | None
    start_line: int
    first_data_line: int
    n_fields: int
    numeric: list[int]
    skipped: list[Row]
    header_rows: list[list[str]]
    warnings: list[Notice] = field(default_factory=list)


def is_row_count(cells: list[str]) -> bool:
    """Whether this is the line, such as `(2 rows)`, with which a database ends its output."""
    return _ROW_COUNT.fullmatch(" ".join(cells).strip()) is not None


def n_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def extent(cells: list[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1].strip()), 0)


def find_layout(
    sample: list[Row], separator: str | None, options: ReadOptions, quotes_names: bool
) -> Layout:
    """Find the header and first data row in a sample that has at least one filled row."""
    rows = [(line, [*map(clean, cells)]) for line, cells in sample]
    rows = [row for row in rows if any(row[1])]
    if len(rows) > 1 and is_row_count(rows[-1][1]):
        rows.pop()
    lengths = Counter(len(cells) for _, cells in rows if n_filled(cells) > 1)
    n_fields = lengths.most_common(1)[0][0] if lengths else len(rows[0][1])
    if rows[0][1][0] == "#" and len(rows[0][1]) == n_fields + 1:
        del rows[0][1][0]  # NumPy writes a header as a comment.
    filled_counts = sorted(n_filled(cells) for _, cells in rows if len(cells) == n_fields)
    full_width = filled_counts[math.ceil(0.9 * (len(filled_counts) - 1))]

    def is_wide(cells: list[str]) -> bool:
        is_comment = cells[0].startswith("#") and len(cells) != n_fields
        return not is_comment and n_filled(cells) >= max(0.6 * full_width, min(2, full_width))

    wide = [index for index, (_, cells) in enumerate(rows) if is_wide(cells)]
    top = wide[0] if options.start_line is None else 0

    def body_below(top: int) -> _Body:
        below = [rows[index][1] for index in wide if index > top]
        # A few copies of the top row may be a repeated header. Many are data.
        others = [cells for cells in below if cells != rows[top][1]]
        return _Body(others if len(others) >= 0.85 * len(below) else below, n_fields)

    for index in range(min(top + 1, _MAX_LEADING_ROWS) if options.header is None else 0):
        names, stack = stacked_header([cells for _, cells in rows[index:]])
        if stack:
            end = index + len(stack) - 1
            skipped = rows[:index] + (rows[index + 1 : end + 1] if names == stack[0] else [])
            lines = rows[index][0], rows[end][0] + 1
            layout = Layout(names, *lines, n_fields, body_below(end).numeric, skipped, stack)
            if names != stack[0]:
                layout.warnings.append(_joined_warning(layout))
            return layout

    body = body_below(top)
    may_move = options.start_line is None and options.header is not False
    if may_move and (lower := _skip_preamble(rows, top, body, full_width)) != top:
        top, body = lower, body_below(lower)

    has_header = body.has_header(rows[top][1]) if options.header is None else options.header
    if may_move and top and _names_a_series(rows[top - 1], rows[top], body):
        top, has_header = top - 1, True
    if not has_header and options.start_line is None:
        while top and body.is_data(above := rows[top - 1][1]):
            if len(above) == 1 < n_fields:
                break
            top -= 1
        # A short line of words just above is still the header. The rows are then reported ragged.
        if top and options.header is None and rows[top - 1][0] == rows[top][0] - 1:
            above = rows[top - 1][1]
            if n_filled(above) > 1 and all(is_word(cell) for cell in above if cell):
                has_header = not above[0].startswith("#")
                top -= has_header

    line, first = rows[top]
    header = first if has_header else None
    layout = Layout(header, line, line + has_header, n_fields, body.numeric, rows[:top], [])
    if has_header:
        layout.header_rows.append(first)
        _skip_units(layout, rows[top + 1 : top + 2], body, options)
        if has_row_names(first, [cells for _, cells in rows[top + 1 :]], separator, quotes_names):
            _add_row_names(layout, first)
    if options.header is None:
        layout.warnings += _header_warnings(layout, first, options)
    return layout


class _Body:
    """A summary of the rows below a candidate header: which columns hold numbers, or categories."""

    def __init__(self, rows: list[list[str]], n_fields: int) -> None:
        self.n_rows = len(rows)
        self.numeric: list[int] = []
        self.worded: dict[int, Counter[str]] = {}
        self._among_numbers: dict[int, Counter[str]] = {}
        for j in range(n_fields):
            cells = [row[j].casefold() for row in rows if j < len(row)]
            cells = [cell for cell in cells if cell not in MISSING_NUMBER]
            typed = cells[-_ROWS_TO_TYPE:]
            if typed and sum(map(is_plain_value, typed)) >= 0.6 * len(typed):
                self.numeric.append(j)
                self._among_numbers[j] = Counter(cells)
            elif cells:
                self.worded[j] = Counter(cells)
        self.categories = [
            j
            for j, counts in self.worded.items()
            if counts.total() >= 6 and list(counts.values()).count(1) <= 0.25 * counts.total()
        ]

    def over_numbers(self, row: list[str]) -> tuple[list[str], list[str]]:
        """Of the row's cells in numeric columns: (the unexpected words, the values)."""
        cells = [(row[j], self._among_numbers[j]) for j in self.numeric if j < len(row)]
        # A word that keeps coming back, such as `5+`, is one of its column's values.
        rare = [cell for cell, counts in cells if is_word(cell) and counts[cell.casefold()] < 3]
        return [*filterfalse(is_reading, rare)], [cell for cell, _ in cells if is_reading(cell)]

    def n_recurring(self, row: list[str], at_least: int) -> int:
        return sum(
            counts[row[j].casefold()] >= at_least
            for j, counts in self.worded.items()
            if j < len(row)
        )

    def is_data(self, row: list[str]) -> bool:
        misplaced, values = self.over_numbers(row)
        return not misplaced and bool(values or self.n_recurring(row, 2))

    def is_names(self, row: list[str]) -> bool:
        """Whether a row of the body looks like column names, and not like data."""
        misplaced, values = self.over_numbers(row)
        if values or (self.n_recurring(row, 2) and len(misplaced) < 3):
            return False
        return bool(misplaced) if self.numeric else bool(self.categories)

    def is_foreign(self, row: list[str]) -> bool:
        """Whether a row of the body has the only odd value in several columns of categories."""
        odd = [
            row[j]
            for j in self.categories
            if j < len(row)
            and [cell for cell, n in self.worded[j].items() if n == 1] == [row[j].casefold()]
        ]
        is_enough = len(odd) >= 3 or len(set(odd)) < len(odd)
        return is_enough and not self.n_recurring(row, 2) and not any(map(is_value, row))

    def has_header(self, row: list[str]) -> bool:
        if not self.n_rows:
            return not any(map(is_plain_value, row))
        misplaced, values = self.over_numbers(row)
        values = [*filter(is_plain_value, values)]  # `24h` or `<18` may as well be a name.
        counting = [str(j) for j in range(len(row))]
        if len(row) > 3 and row[:-1] == counting[:-1] and row[-1] in (counting[-1], *misplaced):
            return True  # The names that pandas gives to an array's columns.
        if misplaced and len(misplaced) >= len(values):
            n_recurring = self.n_recurring(row, 2)
            is_bad_cell = len(misplaced) == 1 and n_recurring == len(self.worded) > 1
            return not (is_bad_cell or (values and n_recurring))
        if not values:
            if not self.categories:
                return self.n_recurring(row, 1) <= len(self.worded) / 2 or self.n_rows < 2
            seen = [j < len(row) and row[j].casefold() in self.worded[j] for j in self.categories]
            return sum(seen) < 0.7 * len(seen)
        # Numbers can be names, such as years or wavelengths. Then they come in order.
        numbers = [number_candidates(value)[0] for value in values]
        steps = {a < b for a, b in pairwise(numbers)}
        in_order = len(set(values)) == len(values) and len(steps) <= 1
        return in_order and bool(misplaced or self.categories) and not self.n_recurring(row, 1)


def _names_a_series(above: Row, top: Row, body: _Body) -> bool:
    """Whether `above` is a saved pandas Series' header, such as `,x`, which looks like a title."""
    names, first = above[1], top[1]
    if above[0] + 1 != top[0] or not len(names) == len(first) == 2:
        return False
    if names[0] or not is_word(names[1]) or body.is_data(names):
        return False
    return is_plain_value(first[0]) or not body.has_header(first)


def _skip_preamble(rows: list[Row], top: int, body: _Body, full_width: int) -> int:
    """The header's index, past export details and group names, which can be just as wide."""
    for index in range(top + 1, min(top + _MAX_LEADING_ROWS, len(rows) - 1)):
        line, cells = rows[index]
        above_line, above = rows[index - 1]
        if n_filled(above) >= max(full_width, 3) and body.is_data(above):
            break
        current = rows[top][1]
        if n_filled(cells) < full_width - 1 or cells == current or not body.is_names(cells):
            continue
        is_fuller = len(set(cells) - {""}) > len(set(current) - {""})
        if not body.numeric:
            is_fuller = is_fuller and n_filled(current) < full_width
        is_apart = line > above_line + 1 and rows[index + 1][0] == line + 1
        is_apart = is_apart and index - top < 10 and n_filled(cells) >= full_width
        if is_fuller or is_apart or (body.numeric and extent(current) > len(cells)):
            top = index
    return top


def _skip_units(layout: Layout, below: list[Row], body: _Body, options: ReadOptions) -> None:
    """Skip units or labels under the header, in place, or refuse what may be a second header."""
    if not below or body.n_rows < 3:
        return
    line, cells = below[0]
    # In a row of units, a dash means that the column has no unit.
    is_over_numbers = body.numeric and (set(cells) == {"", "-"} or body.is_names(cells))
    if cells == layout.header or not (is_over_numbers or body.is_foreign(cells)):
        return
    could_be_names = len(set(cells) - {""}) == layout.n_fields
    is_bracketed = any(re.fullmatch(r"\(.*\)|\[.*\]", cell) for cell in cells)
    if could_be_names and not is_bracketed and not are_question_ids(layout.header or []):
        if len(body.over_numbers(cells)[0]) == 1 and not body.categories:
            return  # One word is too little evidence. It is reported as an unparseable cell.
        if options.start_line is None:
            raise TableError(
                f"Lines {layout.start_line} and {line} both look like column names. "
                "Set `start_line` to the one that is."
            )
        if len(body.numeric) == 1:
            return  # One word among numbers is more likely a bad cell than a unit.
    layout.skipped.append(below[0])
    layout.header_rows.append(cells)
    layout.first_data_line = line + 1


def _add_row_names(layout: Layout, names: list[str]) -> None:
    layout.header = ["", *names]
    message = (
        f"Line {layout.start_line} has one name fewer than the rows have cells, as R writes it, so "
        "each row's first cell is read as its name. If another name is missing, set `names`."
    )
    layout.warnings.append(Notice(code="row_names_assumed", message=message))


def _joined_warning(layout: Layout) -> Notice:
    message = (
        f"Lines {layout.start_line} and {layout.first_data_line - 1} were joined into the column "
        "names. Set `header` to true if only the first has names."
    )
    return Notice(code="header_assumed", message=message)


def _header_warnings(layout: Layout, first: list[str], options: ReadOptions) -> list[Notice]:
    if layout.header is None and options.names is None:
        message = (
            f"Line {layout.start_line} looks like data, so the columns are named column_1, "
            "column_2 and so on. Set `names` to name them, or `header` if that line does."
        )
        return [Notice(code="no_header", message=message)]
    if layout.header is not None and (numbers := [*filter(is_plain_value, first)]):
        message = (
            f"Line {layout.start_line} was read as column names, though it holds "
            f"{listed(numbers, 3)}. Set `header` to false if it is data."
        )
        return [Notice(code="header_assumed", message=message)]
    return []
