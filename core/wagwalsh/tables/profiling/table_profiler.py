"""From a grid of text to the profile of a table."""

from collections import Counter
from collections.abc import Mapping

from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import clean
from wagwalsh.schema.names import match_names, positional_name, unused_name
from wagwalsh.schema.numerals import decimal_mark
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import Kind, ReadOptions
from wagwalsh.tables.profile import (
    AMBIGUOUS,
    ColumnProfile,
    LeftOut,
    TableProfile,
    left_out_warning,
    no_such_column,
)
from wagwalsh.tables.profiling.column_profiler import ColumnProfiler, truncated
from wagwalsh.tables.profiling.conventions import AmbiguousColumn, Conventions
from wagwalsh.tables.profiling.full_scan import scan_column
from wagwalsh.tables.profiling.value_counts import count_columns
from wagwalsh.tables.reading.grid import CellStore, Grid

_PREVIEW_ROWS = 10
_ALWAYS_SAID = "mixed_units", "maybe_dates", AMBIGUOUS  # Also of a column that is left out.
# A profile is stored and sent whole, so the columns of a very wide table get fewer counts each.
_VALUE_COUNTS_BYTES = 4_000_000


def name_columns(grid: Grid, options: ReadOptions) -> Grid:
    """Drop columns with neither name nor content, and give the rest distinct names."""
    if not grid.cells.n_rows or not grid.names:
        header = f", only the column names {listed(grid.names, 5)}" if grid.names else ""
        raise TableError(f"The file has no rows of data{header}.")
    names = [clean(name) for name in grid.names]
    unnamed = [j for j, name in enumerate(names) if not name]
    empty = set(unnamed)
    for batch in grid.cells.batches(unnamed) if unnamed else ():
        columns = zip(unnamed, batch.get_columns(), strict=False)
        empty -= {j for j, text in columns if j in empty and (text != "").any()}
        if not empty:
            break
    # Without a header, position is a column's only name, so an empty one in between stays.
    if not grid.reading.header and len(empty) < len(names):
        last = max(set(unnamed) - empty)
        first = min(set(unnamed) - empty) if grid.reading.format == "xlsx" else 0
        last = max(last, first + len(options.names or ()) - 1)
        empty = {j for j in empty if not first <= j <= last}
    kept = [j for j in range(len(names)) if j not in empty]
    if not kept:
        raise TableError("The file has no columns.")
    names = [names[j] for j in kept]

    if options.names is not None:
        if len(options.names) != len(kept):
            raise TableError(
                f"`names` has {counted(len(options.names), 'name')}, "
                f"but the table has {counted(len(kept), 'column')}."
            )
        names = [clean(name) for name in options.names]
    _refuse_duplicates(names, options)
    taken, seen = set(names), set()
    for j, name in enumerate(names):
        if not name or name in seen:
            names[j] = unused_name(name or positional_name(j), taken)
        seen.add(name)
    declared = {new: grid.declared[old] for new, old in enumerate(kept) if old in grid.declared}
    as_text = {new for new, old in enumerate(kept) if old in grid.text_numbers}
    return Grid(names, grid.cells.only(kept), grid.reading, grid.warnings, declared, as_text)


def _refuse_duplicates(names: list[str], options: ReadOptions) -> None:
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated and not options.rename_duplicates:
        positions = [str(j + 1) for j, name in enumerate(names) if name == repeated[0]]
        raise TableError(
            f"Columns {' and '.join(positions[:2])} have the duplicate name {quoted(repeated[0])}. "
            "Rename one, give all the `names`, or set `rename_duplicates` to number them."
        )


def resolve_kinds(kinds: Mapping[str, Kind], names: list[str]) -> dict[str, Kind]:
    """The same overrides, under the table's own spelling of each name."""
    matched = match_names(list(kinds), names)
    for name in kinds:
        if name not in matched:
            raise TableError(f"Check `kinds`: {no_such_column(name, names)}")
    return {matched[name]: kind for name, kind in kinds.items()}


def profile_grid(grid: Grid, options: ReadOptions) -> TableProfile:
    """Profile a grid whose columns are named, under options whose kinds are resolved."""
    conventions = Conventions(grid.reading, options, {grid.names[j] for j in grid.text_numbers})
    # A declared category such as `NA` is a value. Gaps that pandas made categories of are not.
    markers = ["?", "nan"] if options.missing is None else options.missing
    as_declared = Conventions(grid.reading, options.model_copy(update={"missing": markers}))
    found: dict[int, tuple[ColumnProfile, list[Notice]]] = {}
    # The second pass takes the ambiguous columns, with the evidence of all the others.
    for conventions.all_seen in (False, True):
        waiting = [j for j in range(len(grid.names)) if j not in found]
        for j, counts in count_columns(grid.cells, waiting):
            name = grid.names[j]
            kind = options.kinds.get(name, grid.declared.get(j))
            rules = as_declared if grid.declared.get(j) == kind == "categorical" else conventions
            try:
                profiler = ColumnProfiler(name, counts, kind, rules, j == 0 and _has_index(grid))
            except AmbiguousColumn:
                continue
            column, warnings = profiler.column, profiler.warnings
            if counts.is_sample:
                warnings = [warning for warning in warnings if warning.code != "unreadable_cells"]
                warnings += scan_column(column, grid.cells, j, grid.reading, rules.options)
            if _size(column.value_counts) > _VALUE_COUNTS_BYTES / len(grid.names):
                column.value_counts = None
            found[j] = column, warnings

    columns, warnings = [], list(grid.warnings)
    for _, (column, column_warnings) in sorted(found.items()):
        column.left_out = _why_left_out(column, grid.cells.n_rows)
        columns.append(column)
        if column.left_out:
            column_warnings = [each for each in column_warnings if each.code in _ALWAYS_SAID]
            column_warnings.append(left_out_warning(column))
        warnings += column_warnings
    if len(columns) == 1 and grid.reading.format == "delimited":
        message = "The file was read as a single column. Set `separator` if it has more."
        warnings.insert(0, Notice(code="one_column", message=message))
    return TableProfile(
        n_rows=grid.cells.n_rows,
        columns=columns,
        reading=_with_decimal(grid.reading, columns, options),
        preview=_preview(grid.cells),
        warnings=warnings,
    )


def _size(value_counts: dict[str, int] | None) -> int:
    return sum(len(text) + 16 for text in value_counts or ())


def _has_index(grid: Grid) -> bool:
    """Whether the first column may be a pandas index: unnamed, and not always in order."""
    is_unnamed = grid.names[0] == positional_name(0) and positional_name(1) not in grid.names
    return is_unnamed and grid.reading.header and grid.reading.format in ("delimited", "xlsx")


def _why_left_out(column: ColumnProfile, n_rows: int) -> LeftOut | None:
    n_filled = n_rows - column.n_missing
    if n_filled == 0 or (n_filled == 1 and n_rows >= 10):
        return "empty"
    if column.kind == "id" or column.left_out:
        return column.left_out or "identifier"
    # One value with gaps, as from a checkbox, still tells rows apart.
    return "constant" if column.n_distinct == 1 and not column.n_missing else None


def _with_decimal(reading: Reading, columns: list[ColumnProfile], options: ReadOptions) -> Reading:
    marks = Counter(decimal_mark(c.number_style) for c in columns if c.number_style)
    decimal = marks.most_common(1)[0][0] if marks else options.decimal or "."
    return reading.model_copy(update={"decimal": decimal})


def _preview(cells: CellStore) -> list[list[str | None]]:
    first = next(cells.batches(range(len(cells.positions)), _PREVIEW_ROWS))
    return [[truncated(text) or None for text in row[:-1]] for row in first.iter_rows()]
