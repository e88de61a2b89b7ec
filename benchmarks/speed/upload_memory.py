"""The memory that a large CSV upload takes, beside pandas, while predictions are answered."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from string import ascii_lowercase

import numpy as np
import polars as pl
import psutil

from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, wagwalsh

MEGABYTES = 100
BLOCK_CELLS = 500_000
BLOCK_BYTES = 10_000_000
_LETTERS = np.random.default_rng(0).choice(list(ascii_lowercase), (5000, 9))
WORDS = np.array(["".join(letters[: 3 + n % 7]) for n, letters in enumerate(_LETTERS)])


def measurements(rng, rows):
    return {f"x{j}": rng.normal(size=len(rows)).round(6) for j in range(30)}


def digits(rng, rows):
    return {f"x{j}": rng.integers(10, size=len(rows)) for j in range(50)}


def orders(rng, rows):
    n = len(rows)
    return {
        "order": [f"order-{row:09d}" for row in rows],
        "placed": (
            np.datetime64("2020-01-01T00:00:00")
            + rng.integers(10**8, size=n) * np.timedelta64(1, "s")
        ).astype(str),
        "shop": [f"shop {shop}" for shop in rng.integers(5000, size=n)],
        "price": [f"{price:,.2f}" for price in rng.lognormal(7, 1, n)],
    }


def long(rng, rows):
    return {"x": rng.integers(10**8, size=len(rows))}


def wide(rng, rows):
    return {f"x{j}": rng.normal(size=len(rows)).round(2) for j in range(4999)}


def wide_words(rng, rows):
    return {f"x{j}": WORDS[rng.integers(150, size=len(rows))] for j in range(4999)}


def reviews(rng, rows):
    words = WORDS[rng.integers(len(WORDS), size=(len(rows), 140))].tolist()
    return {"review": [f'{" ".join(review)}, "really".' for review in words]}


SHAPES = {
    shape.__name__: shape
    for shape in (measurements, digits, orders, long, wide, wide_words, reviews)
}


def write_table(path, shape, megabytes):
    rng = np.random.default_rng(0)
    row = pl.DataFrame(shape(rng, range(1)))
    step = min(BLOCK_CELLS // (row.width + 1), BLOCK_BYTES // row.estimated_size())
    with path.open("wb") as file:
        start = 0
        while file.tell() < megabytes * 1e6:
            columns = shape(rng, range(start, start + step)) | {"y": rng.integers(2, size=step)}
            file.write(pl.DataFrame(columns).write_csv(include_header=start == 0).encode())
            start += step


def resident(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def measure_upload(service, path):
    """Sample the server's processes, predicting one row between samples."""
    body = {"rows": [TABLE.row(0, named=True)]}
    peak, waits, started = 0.0, [], time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        uploading = pool.submit(service.upload_file, path)
        while not uploading.done():
            peak = max(peak, resident(service.server.family()))
            sent = time.perf_counter()
            service.call("POST", "/v1/models/wagged_slp/predict", json=body)
            waits.append(time.perf_counter() - sent)
            time.sleep(0.02)
    return uploading.result(), peak, time.perf_counter() - started, max(waits)


def measure_pandas(path):
    code = "import pandas, sys; pandas.read_csv(sys.argv[1])"
    child, peak = psutil.Popen([sys.executable, "-W", "ignore", "-c", code, path]), 0.0
    while child.poll() is None:
        peak = max(peak, resident([child]))
        time.sleep(0.02)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, code)
    return peak


def measure(folder, _options):
    rows, path = [], folder / "table.csv"
    with wagwalsh(folder, "--no-worker") as service:
        service.publish("wagged_slp")
        for name, shape in SHAPES.items():
            write_table(path, shape, MEGABYTES)
            dataset, peak, seconds, slowest = measure_upload(service, path)
            peer = measure_pandas(path)
            size = f"{dataset['n_rows']:,} x {len(dataset['columns']):,}"
            memory = [f"{peak:.0f}", f"{peer:.0f}", f"{peak / peer:.2f}"]
            rows.append([name, size, *memory, f"{seconds:.1f}", f"{1000 * slowest:.0f}"])
    headings = ["Table", "Shape", "API and parser, MB", "pandas, MB", "Ratio", "Seconds"]
    print_table(f"Uploading a {MEGABYTES} MB CSV file", [*headings, "Slowest prediction, ms"], rows)
