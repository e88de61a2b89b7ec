"""Typed columns, of a frame or a Parquet file, as the text that a table stores."""

import re
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain, islice
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError, WagwalshError
from wagwalsh.schema.cells import Unreadable, cell_text
from wagwalsh.schema.frames import FrameColumn, frame_columns, is_compound, simplified
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import Kind
from wagwalsh.tables.reading.grid import LINE, CellStore, Grid, batch_rows, column_key
from wagwalsh.tables.reading.typed_numbers import is_text_number, unambiguous_text

Declared = Literal["categories", "compound", "strings", "numbers"] | None
"""What a column's type says of its cells."""
_Batch = TypeVar("_Batch", bound=Sized)

# Eight digits may be a date.
_CODE = re.compile(r"-?[0-9]{1,7}(?:\.[0-9]+)?")
_MAX_CODES, _MAX_CLASHING_CODES = 50, 200
_CONVERSION_ERRORS = (
    ArithmeticError,
    NotImplementedError,
    TypeError,
    ValueError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


def read_frame(frame: Any, with_index: bool) -> Grid:
    columns = frame_columns(frame, with_index)
    lengths = {len(column.series) for column in columns}
    if len(lengths) > 1:
        raise TableError("The columns are not all of one length.")
    rows, step = range(max(lengths, default=0)), batch_rows(len(columns) + 1)
    whole: dict[int, pl.Series] = {}
    as_text: set[int] = set()

    def read(batch: range, j: int) -> pl.Series:
        if j not in whole:
            whole[j], has_text = _series(columns[j])
            if has_text:
                as_text.add(j)
        return whole[j].slice(batch.start, len(batch))

    batches = (rows[start : start + step] for start in rows[::step])
    types = [(column.name, declared_type(column.series)) for column in columns]
    return typed_grid(types, batches, read, as_text, Reading(format="frame"))


def _series(column: FrameColumn) -> tuple[pl.Series, bool]:
    """The column in Polars, and whether it may hold numbers as text."""
    if isinstance(column.series, pl.Series) and column.series.dtype != pl.Object:
        return column.series, not column.series.dtype.is_numeric()
    cells = column.cells()
    if isinstance(cells, np.ndarray):
        return pl.Series(cells), False
    has_text = any(map(is_text_number, cells))
    write = unambiguous_text if has_text else cell_text
    return pl.Series([*map(write, cells)], dtype=pl.String), has_text


def declared_type(series: Any) -> Declared:
    dtype = getattr(series, "dtype", None)
    if str(dtype).startswith(("category", "dictionary", "Categorical", "Enum")):
        return "categories"
    if isinstance(dtype, pl.DataType):
        if is_compound(dtype):
            return "compound"
        return "strings" if dtype == pl.String else "numbers" if dtype.is_numeric() else None
    if getattr(dtype, "kind", "O") not in "OUT":
        return "numbers" if getattr(dtype, "kind", "O") in "fiu" else None
    types = {type(cell) for cell in FrameColumn("", series).cells() if cell is not None}
    return "strings" if types <= {str, np.str_} else "numbers" if types <= {int, float} else None


def typed_grid(
    columns: list[tuple[str, Declared]],
    batches: Iterable[_Batch],
    read: Callable[[_Batch, int], pl.Series],
    as_text: set[int],
    reading: Reading,
) -> Grid:
    """The columns that `read` gives for each batch of rows. One that fails is left out.

    Once all are read, `as_text` has those that may hold numbers as text.
    """
    faults: dict[int, str] = {}

    def text(batch: _Batch, j: int) -> pl.Series:
        try:
            if j not in faults:
                return _text(read(batch, j))
        except Unreadable as why:
            faults[j] = f"it has a cell that {why}"
        except _CONVERSION_ERRORS as error:
            if isinstance(error, WagwalshError):
                raise
            faults[j] = "its values cannot be read ({})".format(str(error).partition("\n")[0][:200])
        return pl.repeat("", len(batch), eager=True)

    def frames() -> Iterator[pl.DataFrame]:
        first = 1
        for batch in batches:
            texts = {column_key(j): text(batch, j) for j in range(len(columns))}
            texts[LINE] = pl.Series(np.arange(first, first + len(batch), dtype=np.uint32))
            first += len(batch)
            yield pl.DataFrame(texts)

    cells = CellStore.from_frames(frames(), len(columns))
    warnings = [_left_out(columns[j][0], why) for j, why in sorted(faults.items())]
    kept = [j for j in range(len(columns)) if j not in faults]
    if warnings and not kept:
        raise TableError(warnings[0].message)
    cells = cells.only(kept)
    declared = declared_kinds([columns[j][1] for j in kept], cells)
    text_numbers = {new for new, old in enumerate(kept) if old in as_text}
    return Grid([columns[j][0] for j in kept], cells, reading, warnings, declared, text_numbers)


def _left_out(name: str, why: str) -> Notice:
    message = f"Column {quoted(name)} is left out: {why}. To use it, save it as text or numbers."
    return Notice(code="unreadable_column", message=message, column=name)


def declared_kinds(types: list[Declared], cells: CellStore) -> dict[int, Kind]:
    """The kinds that columns' types declare, by position. Other columns' kinds are inferred."""
    kinds: dict[int, Kind] = {}
    has_numbers = "numbers" in types
    for j, declared in enumerate(types):
        if declared == "compound":
            kinds[j] = "text"
        elif declared == "categories" or (
            declared == "strings" and _are_codes(cells, j, has_numbers)
        ):
            kinds[j] = "categorical"
    return kinds


def _are_codes(cells: CellStore, index: int, has_numbers: bool) -> bool:
    """Whether strings that look like numbers were meant as strings.

    Amounts are also strings if a stray cell such as `?` made them so, or if every column was read
    as text. Codes have few values, and either stand beside typed numbers or count on from `1.1` to
    `1.10`, as versions do. Prices that drop a zero also have the likes of `1.5` beside `1.50`.
    """
    codes: set[str] = set()
    # The first rows rule out most columns, without unpacking the rest.
    for batch in chain(islice(cells.batches([index], 100), 1), cells.batches([index])):
        codes.update(filter(None, batch.to_series().unique().head(_MAX_CLASHING_CODES + 2)))
        if len(codes) > _MAX_CLASHING_CODES or not all(map(_CODE.fullmatch, codes)):
            return False
    twins = {c.partition(".")[2] for c in codes if "." in c and c[-1] == "0" and c[:-1] in codes}
    do_clash = "10" in twins and twins <= {"10", "20", "30"}
    return do_clash or (has_numbers and 0 < len(codes) <= min(_MAX_CODES, cells.n_rows / 2))


def _text(typed: pl.Series) -> pl.Series:
    """`cell_text` for a whole column."""
    series: pl.Series = simplified(typed)
    if series.dtype.is_float():
        return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0").fill_null("")
    if series.dtype.is_numeric():
        return series.cast(pl.String).fill_null("")
    if series.dtype.is_nested() or series.dtype == pl.Duration:
        series = pl.Series([*map(cell_text, series.to_list())], dtype=pl.String)
    return series.cast(pl.String).str.strip_chars().fill_null("")
