"""A frame as a Parquet file, from which a server reads the table that the library would."""

from contextlib import suppress
from io import BytesIO
from types import NoneType
from typing import Any
from warnings import warn

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from wagwalsh.common.messages import quoted
from wagwalsh.errors import TableError, TableWarning
from wagwalsh.schema.cells import Cells, Unreadable
from wagwalsh.schema.frames import FrameColumn, frame_columns
from wagwalsh.tables.reading.formats.frames import declared_type
from wagwalsh.tables.reading.typed_numbers import unambiguous_text

_PLAIN_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)


def parquet_file(frame: Any, with_index: bool) -> BytesIO:
    names, arrays = [], []
    for column in frame_columns(frame, with_index):
        try:
            arrays.append(_array(column))
            names.append(column.name)
        except (Unreadable, UnicodeError) as error:
            why = error if isinstance(error, Unreadable) else "is not UTF-8 text"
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
    cells, declared = column.cells(), declared_type(series)
    array = _numbers(cells)
    if array is None:
        # A string column of digits may be taken for codes. Bytes declare nothing of the kind.
        text = pa.large_string() if declared in ("strings", "categories") else pa.large_binary()
        array = pa.array(map(unambiguous_text, cells), text)
    return array.dictionary_encode() if declared == "categories" else array


def _numbers(cells: Cells) -> Any:
    """None for other cells, and for a mixture, in which Arrow would make 1.0 of True."""
    types = set() if isinstance(cells, np.ndarray) else {*map(type, cells)} - {NoneType}
    if len(types) <= 1 or types == {int, float}:
        with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
            array = pa.array(cells, from_pandas=True)
            if any(is_plain(array.type) for is_plain in _PLAIN_TYPES):
                return array
    return None
