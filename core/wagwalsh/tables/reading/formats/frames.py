"""Typed columns, from Polars and pandas frames or a Parquet file, as text."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from wagwalsh.common.messages import quoted
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import Unreadable, cell_text, fold
from wagwalsh.tables.options import Kind
from wagwalsh.tables.profile import Reading
from wagwalsh.tables.reading.grid import LINE, CellStore, Grid, batch_rows, column_key
from wagwalsh.tables.reading.typed_numbers import (
    THOUSANDS_PATTERN,
    is_comma_number,
    text_beside_commas,
)


def frame_columns(frame: Any, with_commas: Container[str] = ()) -> list[tuple[str, pl.Series]]:
    """The named columns of a Polars or pandas frame, or of a mapping of names to sequences.

    `with_commas` has the folded names of columns whose text will be read with a decimal comma.
    """
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        frame = frame.to_dict()
    if isinstance(frame, Mapping) or (hasattr(frame, "items") and hasattr(frame, "columns")):
        columns = [
            (str(name), _series(str(name), cells, fold(str(name)) in with_commas))
            for name, cells in frame.items()
        ]
        if len({len(series) for _, series in columns}) > 1:
            raise TableError("The columns are not all of one length.")
        return columns
    raise TableError(f"Expected a pandas or Polars DataFrame, but got {type(frame).__name__}.")


def _series(name: str, cells: Any, beside_commas: bool = False) -> pl.Series:
    """Convert without pyarrow, which Polars would need for most pandas types."""
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        cells = pl.Series(np.asarray(cells))
    if isinstance(cells, pl.Series) and cells.dtype != pl.Object:
        if beside_commas and cells.dtype.is_numeric():
            return as_text(cells, name).str.replace(THOUSANDS_PATTERN, "${0}0")
        return cells
    if hasattr(cells, "isna"):
        cells = cells.astype(object).where(~cells.isna(), None)
    cells = list(cells)
    write = text_beside_commas if beside_commas or any(map(is_comma_number, cells)) else cell_text
    try:
        text = pl.Series([*map(write, cells)], dtype=pl.String)
    except Unreadable as why:
        raise TableError(f"Column {quoted(name)} has a cell that {why}.") from None
    return text.cast(pl.Categorical) if str(dtype) == "category" else text


def read_columns(columns: list[tuple[str, pl.Series]]) -> Grid:
    typed = pl.DataFrame({column_key(j): series for j, (_, series) in enumerate(columns)})
    names = [name for name, _ in columns]
    batches = text_frames(typed.iter_slices(batch_rows(typed.width + 1)), names)
    cells = CellStore.from_frames(batches, len(names))
    return Grid(names, cells, Reading(format="frame"), declared=declared_kinds(typed.dtypes))


def declared_kinds(dtypes: Iterable[pl.DataType]) -> dict[int, Kind]:
    return {
        j: "categorical" if isinstance(dtype, pl.Categorical | pl.Enum) else "text"
        for j, dtype in enumerate(dtypes)
        if isinstance(dtype, pl.Categorical | pl.Enum) or dtype.is_nested()
    }


def text_frames(frames: Iterable[pl.DataFrame], names: list[str]) -> Iterator[pl.DataFrame]:
    """Write typed frames as text, with columns by position and rows numbered from 1."""
    first = 1
    for frame in frames:
        columns = {
            column_key(j): as_text(series, names[j]) for j, series in enumerate(frame.get_columns())
        }
        columns[LINE] = pl.Series(np.arange(first, first + frame.height, dtype=np.uint32))
        first += frame.height
        yield pl.DataFrame(columns)


def as_text(series: pl.Series, name: str) -> pl.Series:
    """The vectorised twin of `cell_text`."""
    dtype = series.dtype
    if dtype.is_float():
        text = series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif isinstance(dtype, pl.Datetime):
        utc = series.dt.convert_time_zone("UTC") if dtype.time_zone else series
        text = utc.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + "Z" * bool(dtype.time_zone))
        text = text.str.strip_suffix("T00:00:00")
    elif isinstance(dtype, pl.Duration):
        text = series.dt.total_seconds(fractional=True).cast(pl.String).str.strip_suffix(".0")
    elif dtype.is_nested():
        text = pl.Series([None if cell is None else str(cell) for cell in series.to_list()])
    elif dtype == pl.Object:
        return as_text(_series(name, series.to_list()), name)
    else:
        try:
            text = series.cast(pl.String)
        except pl.exceptions.PolarsError:
            if dtype != pl.Binary:
                raise TableError(f"Column {quoted(name)} is of type {dtype}.") from None
            text = series.bin.encode("hex")
    return text.cast(pl.String).str.strip_chars().fill_null("")
