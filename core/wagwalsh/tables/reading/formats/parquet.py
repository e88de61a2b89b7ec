"""Parquet files."""

import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from wagwalsh.errors import TableError
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.profile import Reading
from wagwalsh.tables.reading.formats.frames import declared_kinds, text_frames
from wagwalsh.tables.reading.formats.parquet_footer import unpacked_size
from wagwalsh.tables.reading.grid import CellStore, Grid, batch_rows
from wagwalsh.tables.reading.limits import check_bytes, check_columns
from wagwalsh.tables.reading.source import Source


def read_parquet(source: Source, reading: Reading, limits: ReadLimits) -> Grid:
    content = source.path_or_bytes()
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        check_bytes(unpacked_size(file), limits)
    try:
        scan = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        check_columns(len(schema), limits)
        frames = text_frames(_batches(scan, len(schema), limits), schema.names())
        cells = CellStore.from_frames(frames, len(schema))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0].replace(str(source.path), "the file")
        raise TableError(f"The Parquet file is damaged or cut short: {cause}.") from None
    return Grid(schema.names(), cells, reading, declared=declared_kinds(schema.dtypes()))


def _batches(scan: pl.LazyFrame, width: int, limits: ReadLimits) -> Iterator[pl.DataFrame]:
    """Count what dictionaries and run lengths unpack to: at least two bytes a cell, as in CSV."""
    n_rows = scan.select(pl.len()).collect().item()
    n_bytes = 2 * n_rows * width
    check_bytes(n_bytes, limits)
    step = batch_rows(width + 1)
    for start in range(0, n_rows, step):
        frame = scan.slice(start, step).collect()
        n_bytes += sum(map(_text_bytes, frame.get_columns()))
        check_bytes(n_bytes, limits)
        yield frame


def _text_bytes(series: pl.Series) -> int:
    """Repeats of a long text share their memory here, but would not once they are written."""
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
