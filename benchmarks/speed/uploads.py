"""Reading a table through each interface, beside the least that Polars needs for the same work."""

from functools import partial

import polars as pl

from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh
from benchmarks.speed.tables import FILE_SIZES, mixed_tables, write_resampled
from benchmarks.speed.timing import beside
from wagwalsh import read_table


def measure(folder, options):
    rows, rounds = [], min(options.rounds, 3)
    with wagwalsh(folder, "--no-worker") as ours:
        for name, source in mixed_tables(options).items():
            for size, amount in FILE_SIZES.items():
                csv = write_resampled(source, folder / "table.csv", **amount)
                for way, work, floor in _ways(ours, csv):
                    seconds, least, ratio = beside(work, floor, rounds)
                    rows.append([name, size, way, f"{seconds:.3f}", f"{least:.3f}", f"{ratio:.1f}"])
    print_table(
        f"Uploads, beside Polars reading text, counting and writing Parquet (medians of {rounds})",
        ["Table", "As CSV", "Way", "Ours, s", "Polars, s", "Ratio"],
        rows,
    )


def _ways(ours, csv):
    parquet, out = csv.with_suffix(".parquet"), csv.with_name("floor.parquet")
    pl.read_csv(csv, infer_schema_length=None).write_parquet(parquet)

    def from_csv():
        _count_and_write(pl.read_csv(csv, infer_schema=False), out)

    def from_parquet():
        _count_and_write(pl.read_parquet(parquet).cast(pl.String), out)

    def first_upload():
        """As after an idle minute, when the server has stopped its parser."""
        for child in ours.server.process.children():
            child.kill()
            while child.status() != "zombie" or child.num_threads() > 1:
                pass
        ours.upload_file(csv)

    yield "HTTP, with no parser running", first_upload, from_csv
    yield "HTTP", partial(ours.upload_file, csv), from_csv
    yield "Command line", partial(ours.command, "datasets", "upload", csv), from_csv
    yield "Library", partial(read_table, csv), from_csv
    yield "HTTP, Parquet", partial(ours.upload_file, parquet), from_parquet


def _count_and_write(frame, path):
    for column in frame:
        column.value_counts()
    frame.write_parquet(path)
