"""Read a file of any supported format as a table."""

from contextlib import closing
from functools import partial
from os import PathLike
from pathlib import Path

from wagwalsh.errors import TableError
from wagwalsh.tables.formats.arff import looks_like_arff, read_arff
from wagwalsh.tables.formats.delimited import read_delimited
from wagwalsh.tables.formats.json_shapes import looks_like_json, read_json
from wagwalsh.tables.formats.parquet import read_parquet
from wagwalsh.tables.formats.workbook import read_workbook
from wagwalsh.tables.grid import Grid
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.profile import Reading
from wagwalsh.tables.source import Source
from wagwalsh.tables.table import Table

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    b"%PDF-": "a PDF document. Export the table as CSV or xlsx",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"\x1f\x8b": "gzipped twice. Unpack it once",
}


def read_table(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    limits: ReadLimits | None = None,
    filename: str | None = None,
) -> Table:
    """Read CSV, TSV, whitespace-separated text, xlsx, Parquet, JSON, JSON Lines or ARFF.

    The format is told from the content, gzipped or not. `filename` stands in for the path's name,
    which only decides whose error a broken file gets. Raises `TableError` for a file that cannot
    be read or can be read in two ways, and `LimitError` for one that is too large.
    """
    options, limits = options or ReadOptions(), limits or ReadLimits()
    name = (filename or Path(path).name).lower().removesuffix(".gz")
    grid = _read_grid(Source(Path(path), limits), Path(name).suffix, options, limits)
    return Table.from_grid(grid, options)


def _read_grid(source: Source, suffix: str, options: ReadOptions, limits: ReadLimits) -> Grid:
    reading = Reading(format="delimited", gzip=source.gzip)
    if source.head.startswith(b"PK\x03\x04"):
        reading.format = "xlsx"
        return read_workbook(source, reading, options, limits)
    if source.head.startswith(b"PAR1") and b"\0" in source.head:
        reading.format = "parquet"
        return read_parquet(source, reading, limits)
    for magic, what in _NOT_READ.items():
        if source.head.startswith(magic):
            raise TableError(f"The file is {what}.")
    if source.head[257:263] in (b"ustar\0", b"ustar "):
        raise TableError("The file is a tar archive. Unpack it, and gzip the table alone.")

    encoding = reading.encoding = options.encoding or source.detect_encoding()
    reading.non_ascii_samples = source.non_ascii_words(encoding)
    head = next(source.blocks(encoding), "")
    start = head.lstrip()[:20].lower()
    if start.startswith(("<!doctype", "<html", "<?xml")):
        raise TableError("The file is a web page or XML, not a table. Export it as CSV or xlsx.")
    if options.separator is None:
        if looks_like_json(head) or (suffix in (".json", ".jsonl") and start[:1] in ("[", "{")):
            reading.format = "json"
            return read_json(partial(source.blocks, encoding), reading, options, limits)
        if looks_like_arff(head):
            reading.format = "arff"
            with closing(source.lines(encoding)) as lines:
                return read_arff(lines, reading, limits)
    return read_delimited(source, encoding, reading, options, limits)
