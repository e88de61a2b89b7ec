"""Tell a file's format from its content, and read it as a grid of text."""

from contextlib import closing
from functools import partial
from pathlib import Path

from wagwalsh.common.messages import listed
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadLimits, ReadOptions
from wagwalsh.tables.reading.formats.arff import looks_like_arff, read_arff
from wagwalsh.tables.reading.formats.delimited import read_delimited
from wagwalsh.tables.reading.formats.json_shapes import looks_like_json, read_json
from wagwalsh.tables.reading.formats.workbook import read_workbook
from wagwalsh.tables.reading.grid import Grid
from wagwalsh.tables.reading.source import ZIP, Source

_NOT_READ = {
    b"%PDF-": "a PDF document. Export the table as CSV or xlsx",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"\x1f\x8b": "compressed twice. Unpack it once",
}


def read_grid(path: Path, filename: str, options: ReadOptions, limits: ReadLimits) -> Grid:
    source = Source(path, limits)
    reading = Reading(format="delimited", gzip=source.gzip, zip_member=source.member)
    if source.head.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        reading.format = "xlsx"
        return read_workbook(source, reading, options, limits)
    if source.head.startswith(b"PAR1") and b"\0" in source.head:
        from wagwalsh.tables.reading.formats.parquet import read_parquet  # pyarrow is large.

        reading.format = "parquet"
        return read_parquet(source, reading, limits)
    for magic, what in _NOT_READ.items():
        if source.head.startswith(magic):
            raise TableError(f"The file is {what}.")
    if source.head[257:263] in (b"ustar\0", b"ustar "):
        raise TableError("The file is a tar archive. Unpack it, and gzip the table alone.")

    encoding, in_doubt = (options.encoding, False) if options.encoding else source.detect_encoding()
    reading.encoding, reading.non_ascii_samples = encoding, source.non_ascii_words(encoding)
    grid = _read_text(source, encoding, source.member or filename, reading, options, limits)
    if in_doubt:
        message = (
            f"The text was read as {encoding}, which gives {listed(reading.non_ascii_samples, 3)}. "
            "If that is garbled, set `encoding`."
        )
        grid.warnings.append(Notice(code="encoding_assumed", message=message))
    return grid


def _read_text(
    source: Source,
    encoding: str,
    filename: str,
    reading: Reading,
    options: ReadOptions,
    limits: ReadLimits,
) -> Grid:
    head = next(source.blocks(encoding), "")
    start = head.lstrip()[:20].lower()
    if start.startswith(("<!doctype", "<html", "<?xml")):
        raise TableError("The file is a web page or XML, not a table. Export it as CSV or xlsx.")
    if options.separator is None:
        suffix = Path(filename.lower().removesuffix(".gz")).suffix
        if looks_like_json(head) or (suffix in (".json", ".jsonl") and start[:1] in ("[", "{")):
            reading.format = "json"
            return read_json(partial(source.blocks, encoding), reading, options, limits)
        if looks_like_arff(head):
            reading.format = "arff"
            with closing(source.lines(encoding)) as lines:
                return read_arff(lines, reading, limits)
    return read_delimited(source, encoding, reading, options, limits)
