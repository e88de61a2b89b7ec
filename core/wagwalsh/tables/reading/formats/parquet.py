"""Parquet files. pyarrow decodes them: Polars fails the whole file on a type that it lacks."""

import base64
import binascii
import datetime as dt
import json
import re
import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wagwalsh.errors import TableError
from wagwalsh.schema.cells import cell_text
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.reading.formats.frames import Declared, typed_grid
from wagwalsh.tables.reading.formats.parquet_footer import column_pages
from wagwalsh.tables.reading.grid import Grid, batch_rows
from wagwalsh.tables.reading.source import Source

_DICTIONARY_ENCODINGS, _DELTA_ENCODINGS = {2, 8}, {6, 7}
# NumPy's unit for each frequency of a pandas period.
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}


def read_parquet(source: Source, reading: Reading, limits: ReadLimits) -> Grid:
    try:
        with source.seekable() as file:
            return _read(file, reading, limits)
    except pa.ArrowNotImplementedError as error:
        raise TableError(f"The Parquet file has a feature that is not read: {error}.") from None
    except (
        pa.ArrowException,
        OSError,
        UnicodeError,
        binascii.Error,
        json.JSONDecodeError,
    ) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise TableError(f"The Parquet file is damaged or cut short: {cause}.") from None


def _read(file: IO[bytes], reading: Reading, limits: ReadLimits) -> Grid:
    metadata = pq.read_metadata(file)
    parquet = pq.ParquetFile(
        file,
        metadata=metadata,
        read_dictionary=_check_pages(file, metadata, limits),
        buffer_size=2**16,
        arrow_extensions_enabled=False,
    )
    # Only the writer's own schema has a dictionary of numbers, or the extension types.
    saved = (metadata.metadata or {}).get(b"ARROW:schema")
    schema = metadata.schema.to_arrow_schema()
    fields = list(pa.ipc.read_schema(pa.py_buffer(base64.b64decode(saved))) if saved else schema)
    fields = fields if [field.name for field in fields] == schema.names else list(schema)
    limits.check_columns(len(fields))
    from_pandas = {
        c.get("field_name"): c for c in (schema.pandas_metadata or {}).get("columns", ())
    }
    notes = [from_pandas.get(field.name, {}) for field in fields]
    intervals = {leaf.path for leaf in metadata.schema if leaf.converted_type == "INTERVAL"}

    def read(batch: Any, j: int) -> pl.Series:
        cells = pa.concat_arrays([*map(_plain, batch.column(j).chunks)])
        cells.validate(full=True)  # Polars would take invalid UTF-8 on trust.
        if period := re.match(r"period\[(\w+)-?(\w*)", str(notes[j].get("numpy_type"))):
            return _texts(_period(ordinal, *period.groups()) for ordinal in cells.to_pylist())
        if fields[j].name in intervals:
            return _texts(cell and _interval(cell) for cell in cells.to_pylist())
        return _series(cells)

    types = [(f.name, _declared(f.type, note)) for f, note in zip(fields, notes, strict=True)]
    as_text = {j for j, field in enumerate(fields) if _holds_text(field.type)}
    return typed_grid(types, _batches(parquet, len(fields), limits), read, as_text, reading)


def _check_pages(file: IO[bytes], metadata: Any, limits: ReadLimits) -> list[int]:
    """Refuse pages that unpack past the limit. Return the columns that repeat strings by number."""
    columns = list(zip(column_pages(file), metadata.schema, strict=False))
    limits.check_bytes(sum(max(p.n_bytes, p.n_values * max(leaf.length, 1)) for p, leaf in columns))
    return [
        j
        for j, (pages, _) in enumerate(columns)
        # pyarrow cannot make a dictionary of delta-encoded strings.
        if pages.encodings & _DICTIONARY_ENCODINGS and not pages.encodings & _DELTA_ENCODINGS
    ]


def _batches(parquet: Any, width: int, limits: ReadLimits) -> Iterator[Any]:
    """Read in batches, refusing a table whose size as CSV (two bytes a cell or more) is too big."""
    n_bytes = 2 * parquet.metadata.num_rows * width
    limits.check_bytes(n_bytes)
    step, waiting, n_waiting = batch_rows(width + 1), [], 0
    # A list's dictionary cannot span row groups, so they are read apart and small ones are joined.
    for group in range(parquet.num_row_groups):
        for batch in parquet.iter_batches(step, [group], use_threads=False):
            limits.check_bytes(n_bytes := n_bytes + sum(map(_text_bytes, batch.columns)))
            waiting.append(batch)
            if 2 * (n_waiting := n_waiting + len(batch)) > step:
                yield pa.Table.from_batches(waiting)
                waiting, n_waiting = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _text_bytes(cells: Any) -> int:
    """The size of a column's text with repeats counted in full, though they share memory here."""
    cells = getattr(cells, "storage", cells)
    if pa.types.is_struct(cells.type):
        return sum(map(_text_bytes, cells.flatten()))
    if pa.types.is_map(cells.type):
        return _text_bytes(cells.values)
    if pa.types.is_nested(cells.type):
        return 2 * len(cells.flatten()) + _text_bytes(cells.flatten())
    if pa.types.is_dictionary(cells.type):
        sizes = pc.binary_length(cells.dictionary).take(cells.indices)
        return int(pc.sum(sizes, min_count=0).as_py() - len(cells) + cells.null_count)
    return int(cells.nbytes) if _holds_text(cells.type) else 0


def _holds_text(dtype: Any) -> bool:
    return re.search("string|binary", str(dtype)) is not None


def _declared(dtype: Any, from_pandas: dict[str, Any]) -> Declared:
    dtype = getattr(dtype, "storage_type", dtype)
    if pa.types.is_dictionary(dtype) or from_pandas.get("pandas_type") == "categorical":
        return "categories"
    if pa.types.is_nested(dtype):
        return "compound" if _is_compound(dtype) else None
    if pa.types.is_integer(dtype) or pa.types.is_floating(dtype) or pa.types.is_decimal(dtype):
        return "numbers"
    return "strings" if "string" in str(dtype) else None


def _is_compound(dtype: Any) -> bool:
    return bool(pa.types.is_struct(dtype) or pa.types.is_nested(dtype.field(0).type))


def _plain(cells: Any) -> Any:
    cells = getattr(cells, "storage", cells)
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _series(cells: Any) -> pl.Series:
    """The cells in Polars, as text where it has no type for them."""
    dtype = cells.type
    if pa.types.is_nested(dtype):
        values = cells.to_pylist()
        return _texts(
            (None if c is None else str(c) for c in values) if _is_compound(dtype) else values
        )
    if pa.types.is_decimal(dtype) and dtype.bit_width != 128:
        return pl.Series(cells.cast(pa.string()))
    if re.fullmatch(r"[-+]\d\d:?\d\d", zone := getattr(dtype, "tz", None) or ""):
        local = pl.Series(pc.local_timestamp(cells))
        return local.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + zone)
    if zone:
        return pl.Series(cells.cast(pa.timestamp(dtype.unit, "UTC"))).dt.convert_time_zone(zone)
    return pl.Series(cells)


def _texts(cells: Any) -> pl.Series:
    return pl.Series([*map(cell_text, cells)], dtype=pl.String)


def _period(ordinal: int | None, frequency: str, last: str) -> str | None:
    """A pandas period, which is stored as a count from 1970, in the form that pandas prints."""
    if ordinal is None:
        return None
    if frequency == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if frequency == "W":
        end = np.datetime64(7 * ordinal - 4 + "SUNMONTUEWEDTHUFRISAT".index(last) // 3, "D")
        return f"{end - np.timedelta64(6, 'D')}/{end}"
    if frequency not in _PERIOD_UNITS:
        raise ValueError(f"they are periods of the frequency {frequency}")
    start = str(np.datetime64(ordinal, _PERIOD_UNITS[frequency]))  # type: ignore[call-overload]
    return start.replace("T", " ") + (":00" if frequency in "hH" else "")


def _interval(cell: bytes) -> dt.timedelta:
    """A month counts as 30 days, as it does in PostgreSQL and DuckDB."""
    months, days, milliseconds = struct.unpack("<3I", cell)
    return dt.timedelta(30 * months + days, milliseconds=milliseconds)
