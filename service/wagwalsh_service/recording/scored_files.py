"""A scoring job's rows and answers, as batches. It runs in the job's child."""

from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from wagwalsh.model.model import Model
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.names import are_positional, unused_name
from wagwalsh.tables.reading.grid import batch_rows
from wagwalsh.tables.scoring.batch_decoder import BatchDecoder
from wagwalsh.tables.scoring.input_rows import InputRows
from wagwalsh.tables.scoring.result import check_scorable
from wagwalsh.tables.table import Table
from wagwalsh_service.recording.batches import packed, write_batch
from wagwalsh_service.recording.plain_cells import plain_cell
from wagwalsh_service.recording.row_ids import sent_name

MAX_BATCH_ROWS = 10_000


def record_scored(
    model_id: str, model: Model, table: Table, id_column: str, scored: Path, out: Path
) -> int:
    """`scored` is the job's Parquet file. Returns the number of rows that have no id."""
    classes, names = model.info.classes, table.profile.names
    positions = check_scorable(model.schema, table.profile)
    if are_positional(names):  # A file without its target has moved the later columns.
        by_place, taken = {j: name for name, j in positions.items()}, set(positions)
        names = [by_place.get(j) or unused_name(name, taken) for j, name in enumerate(names)]
    decoder = BatchDecoder(model.decoder, table, positions)
    readers = {
        j: ColumnReader(c) for j, c in decoder.columns.items() if c.missing or not c.is_coded
    }
    width, n_without_id = len(names), 0
    id_name = sent_name(id_column, tuple(names))
    ids = None if id_name is None else names.index(id_name)

    with pq.ParquetFile(scored) as parquet, out.open("wb") as file:
        # An id such as +4915112345 is a float in that file, and must be kept as it was written.
        texts = None
        if ids is not None and pa.types.is_floating(parquet.schema_arrow.types[ids]):
            batches = InputRows(table, decoder).batches(MAX_BATCH_ROWS)
            texts = pl.concat(batch.to_series(ids) for batch in batches).replace("", None)
        for batch in parquet.iter_batches(min(MAX_BATCH_ROWS, batch_rows(width))):
            columns = [pl.Series(column) for column in batch.columns]
            for j, reader in readers.items():
                columns[j] = _plain(reader, columns[j])
            if ids is not None and texts is not None:
                columns[ids], texts = texts[: len(batch)], texts[len(batch) :]
            rows = pl.DataFrame(dict(zip(names, columns[:width], strict=True)))
            labels = columns[width].replace_strict(classes, range(len(classes))).to_numpy()
            chances = columns[width + 2 : width + 2 + len(classes)]
            probabilities = pl.DataFrame(dict(zip(classes, chances, strict=True))).to_numpy()
            body = b'{"rows":%b}' % rows.write_json().encode()
            file.write(packed(write_batch(body, model_id, classes, labels, probabilities)))
            n_without_id += len(rows) if ids is None else columns[ids].null_count()
    return n_without_id


def _plain(reader: ColumnReader, cells: pl.Series) -> pl.Series:
    """The file's date order, decimal mark and markers are not kept, so they are applied now."""
    if cells.dtype != pl.String or not len(distinct := cells.drop_nulls().unique()):
        return cells
    plain = pl.Series([plain_cell(reader, cell) for cell in distinct], strict=False)
    return cells.replace_strict(distinct, plain, default=None)
