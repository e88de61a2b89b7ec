"""Parquet files."""

import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from wagwalsh.errors import TableError
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.reading.formats.frames import declared_kinds, text_frames
from wagwalsh.tables.reading.formats.parquet_footer import unpacked_size
from wagwalsh.tables.reading.grid import CellStore, Grid, batch_rows
from wagwalsh.tables.reading.source import Source


def read_parquet(source: Source, reading: Reading, limits: ReadLimits) -> Grid:
    content = source.path_or_bytes()
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        limits.check_bytes(unpacked_size(file))
    try:
        scan = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        limits.check_columns(len(schema))
        frames = text_frames(_batches(scan, len(schema), limits), schema.names())
        cells = CellStore.from_frames(frames, len(schema))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0].replace(str(source.path), "the file")
        raise TableError(f"The Parquet file is damaged or cut short: {cause}.") from None
    return Grid(schema.names(), cells, reading, declared=declared_kinds(schema.dtypes()))


def _batches(scan: pl.LazyFrame, width: int, limits: ReadLimits) -> Iterator[pl.DataFrame]:
    """Read in batches, refusing a table whose size as CSV (two bytes a cell or more) is too big."""
    n_rows = scan.select(pl.len()).collect().item()
    n_bytes = 2 * n_rows * width
    limits.check_bytes(n_bytes)
    step = batch_rows(width + 1)
    for start in range(0, n_rows, step):
        frame = scan.slice(start, step).collect()
        n_bytes += sum(map(_text_bytes, frame.get_columns()))
        limits.check_bytes(n_bytes)
        yield frame


def _text_bytes(series: pl.Series) -> int:
    """The size of a column's text with repeats counted in full, though they share memory here."""
    dtype = series.dtype
    if isinstance(dtype, pl.Struct):
        return sum(map(_text_bytes, series.struct.unnest().get_columns()))
    if isinstance(dtype, pl.List | pl.Array):
        items = series.explode(empty_as_null=False)
        return 2 * len(items) + _text_bytes(items)
    if dtype == pl.Binary:
        return int(series.bin.size().cast(pl.Int64).sum())
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return int(series.cast(pl.String).str.len_bytes().cast(pl.Int64).sum()) - series.count()
    return 0
