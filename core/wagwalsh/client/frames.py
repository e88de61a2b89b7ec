"""A frame as a Parquet file, from which a server reads the table that the library would."""

from contextlib import suppress
from io import BytesIO
from typing import Any
from warnings import warn

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from wagwalsh.common.messages import quoted
from wagwalsh.errors import TableError, TableWarning
from wagwalsh.schema.cells import Unreadable
from wagwalsh.schema.frames import FrameColumn, frame_columns, index_columns, simplified
from wagwalsh.tables.reading.formats.frames import as_polars, declared_type

_PLAIN_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)


def parquet_file(frame: Any, with_index: bool) -> BytesIO:
    names, arrays = [], []
    for column in (index_columns(frame) if with_index else []) + frame_columns(frame):
        try:
            arrays.append(_array(column))
            names.append(column.name)
        except Unreadable as why:
            message = f"Column {quoted(column.name)} is left out: it has a cell that {why}."
            warn(message, TableWarning, stacklevel=2)
    if len({*map(len, arrays)}) > 1:
        raise TableError("The columns are not all of one length.")
    file = BytesIO()
    pq.write_table(pa.table(arrays, names), file, compression="zstd")
    file.name = "DataFrame.parquet"
    file.seek(0)
    return file


def _array(column: FrameColumn) -> Any:
    """Numbers keep their type. The rest goes as the text that the library would make of it."""
    series = column.series
    if isinstance(series, pl.Series) and series.dtype != pl.Object:
        with suppress(pa.ArrowException):  # Arrow has no integers of 128 bits.
            return series.to_arrow()
    array = None
    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        array = pa.array(column.cells(), from_pandas=True)
    if array is None or not any(is_plain(array.type) for is_plain in _PLAIN_TYPES):
        array = simplified(as_polars(column)[0]).cast(pl.String).to_arrow()
    return array.dictionary_encode() if declared_type(series) == "categories" else array
