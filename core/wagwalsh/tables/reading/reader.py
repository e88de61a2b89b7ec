"""Tell a file's format from its content, and read it as a grid of text."""

from contextlib import closing
from functools import partial
from pathlib import Path

from wagwalsh.errors import TableError
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.reading.formats.arff import looks_like_arff, read_arff
from wagwalsh.tables.reading.formats.delimited import read_delimited
from wagwalsh.tables.reading.formats.json_shapes import looks_like_json, read_json
from wagwalsh.tables.reading.formats.parquet import read_parquet
from wagwalsh.tables.reading.formats.workbook import read_workbook
from wagwalsh.tables.reading.grid import Grid
from wagwalsh.tables.reading.source import Source

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    b"%PDF-": "a PDF document. Export the table as CSV or xlsx",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"\x1f\x8b": "gzipped twice. Unpack it once",
}


def read_grid(path: Path, filename: str, options: ReadOptions, limits: ReadLimits) -> Grid:
    source, suffix = Source(path, limits), Path(filename.lower().removesuffix(".gz")).suffix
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
