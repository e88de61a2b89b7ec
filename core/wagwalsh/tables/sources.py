"""What the library's functions take for a table: a file, a saved table, a frame or a Table."""

from os import PathLike
from pathlib import Path
from typing import Any

from wagwalsh.common.checksums import file_sha256
from wagwalsh.errors import TableError
from wagwalsh.schema.frames import collected
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.reading.tiles import is_saved
from wagwalsh.tables.table import Table, read_table


def as_table(
    source: Table | Any, reading: ReadOptions | None = None, *, with_index: bool = False
) -> Table:
    if isinstance(source, str | PathLike):
        if not is_saved(Path(source)):
            return read_table(source, reading)
        source = Table.open(source)
    if not isinstance(source, Table):
        return Table.from_frame(collected(source), reading, with_index=with_index)
    if reading and reading.model_fields_set:
        raise TableError(
            "A Table has been read already, so options for reading cannot apply. Give its file or "
            "frame, or change a column's kind with `with_kinds`."
        )
    return source


def source_hash(source: Table | Any) -> str | None:
    """A file's checksum, by which a comparison knows what a model was trained on."""
    if isinstance(source, str | PathLike) and Path(source).is_file():
        return file_sha256(Path(source))
    return None
