"""Typed columns, of a frame or a Parquet file, as the text that a table stores."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from wagwalsh.common.messages import quoted
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import Unreadable, cell_text
from wagwalsh.schema.frames import FrameColumn, frame_columns, simplified
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import Kind
from wagwalsh.tables.reading.grid import LINE, CellStore, Grid, batch_rows, column_key
from wagwalsh.tables.reading.typed_numbers import is_comma_number, text_beside_commas


def read_frame(frame: Any) -> Grid:
    columns = frame_columns(frame)
    series = {column_key(j): _series(column) for j, column in enumerate(columns)}
    if len(set(map(len, series.values()))) > 1:
        raise TableError("The columns are not all of one length.")
    typed, names = pl.DataFrame(series), [column.name for column in columns]
    batches = text_frames(typed.iter_slices(batch_rows(typed.width + 1)), names)
    cells = CellStore.from_frames(batches, len(names))
    return Grid(names, cells, Reading(format="frame"), declared=declared_kinds(typed.dtypes))


def _series(column: FrameColumn) -> pl.Series:
    if isinstance(column.series, pl.Series) and column.series.dtype != pl.Object:
        return column.series
    cells = column.cells()
    if isinstance(cells, np.ndarray):
        return pl.Series(cells)
    write = text_beside_commas if any(map(is_comma_number, cells)) else cell_text
    try:
        text = pl.Series([*map(write, cells)], dtype=pl.String)
    except Unreadable as why:
        raise TableError(f"Column {quoted(column.name)} has a cell that {why}.") from None
    is_categorical = str(getattr(column.series, "dtype", None)) == "category"
    return text.cast(pl.Categorical) if is_categorical else text


def declared_kinds(dtypes: Iterable[pl.DataType]) -> dict[int, Kind]:
    """The kinds that columns' types declare, by position. Other columns' kinds are inferred."""
    return {
        j: "categorical" if isinstance(dtype, pl.Categorical | pl.Enum) else "text"
        for j, dtype in enumerate(dtypes)
        if isinstance(dtype, pl.Categorical | pl.Enum) or dtype.is_nested()
    }


def text_frames(frames: Iterable[pl.DataFrame], names: list[str]) -> Iterator[pl.DataFrame]:
    """Write typed frames as text, with columns by position and rows numbered from 1."""
    first = 1
    for frame in frames:
        columns = {column_key(j): _text(series, names[j]) for j, series in enumerate(frame)}
        columns[LINE] = pl.Series(np.arange(first, first + frame.height, dtype=np.uint32))
        first += frame.height
        yield pl.DataFrame(columns)


def _text(typed: pl.Series, name: str) -> pl.Series:
    """`cell_text` for a whole column."""
    series: pl.Series = simplified(typed)
    if series.dtype.is_float():
        series = series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        return series.cast(pl.String).str.strip_chars().fill_null("")
    except pl.exceptions.PolarsError:
        raise TableError(f"Column {quoted(name)} is of type {series.dtype}.") from None
