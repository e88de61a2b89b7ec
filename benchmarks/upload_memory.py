"""The memory that a 100 MB CSV upload takes, beside pandas, while predictions are answered.

Run as `python -m benchmarks.upload_memory`. Takes about four minutes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from string import ascii_lowercase

import httpx
import numpy as np
import polars as pl
import psutil

from benchmarks.speed.report import print_table, verdict
from benchmarks.speed.service import TABLE, wagwalsh

LIMIT_MEGABYTES = 600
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
        "placed": (np.datetime64("2020-01-01T00:00:00") + rng.integers(10**8, size=n)).astype(str),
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


def upload(url, path):
    with path.open("rb") as file:
        reply = httpx.post(f"{url}/v1/datasets", files={"file": file}, timeout=None)
    return reply.raise_for_status().json()


def measure_upload(service, path):
    """Sample every process but the job worker's, predicting one row between samples."""
    api, body = service.server.process, {"rows": [TABLE.row(0, named=True)]}
    worker = service.server.worker()
    workers = {worker, *worker.children(recursive=True)}
    peak, waits, started = 0.0, [], time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        uploading = pool.submit(upload, service.server.url, path)
        while not uploading.done():
            peak = max(peak, resident([api, *set(api.children(recursive=True)) - workers]))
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


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.upload_memory", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--megabytes", type=float, default=100, help="size of each file")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder, wagwalsh(Path(folder)) as service:
        service.publish("wagged_slp")
        service.server.wait_until_quiet(patience=600)
        path = Path(folder) / "table.csv"
        for name in options.only:
            write_table(path, SHAPES[name], options.megabytes)
            dataset, peak, seconds, slowest = measure_upload(service, path)
            peer = measure_pandas(path)
            rows.append(
                [
                    name,
                    f"{dataset['n_rows']:,} x {len(dataset['columns']):,}",
                    f"{peak:.0f}",
                    f"{peer:.0f}",
                    f"{peak / peer:.2f}",
                    f"{seconds:.0f}",
                    f"{1000 * slowest:.0f}",
                    verdict(f"under {LIMIT_MEGABYTES} MB", peak < LIMIT_MEGABYTES),
                ]
            )
    headings = ["Table", "Shape", "API and parser, MB", "pandas, MB", "Ratio", "Seconds"]
    headings += ["Slowest prediction, ms", "Target"]
    print_table(f"Uploading a {options.megabytes:g} MB CSV file", headings, rows)


if __name__ == "__main__":
    main()
