"""Whole training jobs, from post to end: on two threads, and as rows grow."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from statistics import median

import polars as pl
import psutil

from benchmarks.fit_timing import SCALING_ROWS, synthetic_table
from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh

ALGORITHMS = ("wagged_slp", "walsh_mlp")
THREADED_ROWS = (1000, 10_000)


def two_threads(folder, rounds):
    rows = []
    for name in ("one", "two"):
        (folder / name).mkdir()
    with (
        wagwalsh(folder / "one", job_threads=1) as one,
        wagwalsh(folder / "two", job_threads=2) as two,
    ):
        for n_rows in THREADED_ROWS:
            datasets = [(ours, ours.upload(_table(n_rows))) for ours in (one, two)]
            for algorithm in ALGORITHMS:
                runs = [[_job(*pair, algorithm)[0] for pair in datasets] for _ in range(rounds)]
                seconds = [f"{median(column):.2f}" for column in zip(*runs, strict=True)]
                speed_up = median(slow / fast for slow, fast in runs)
                rows.append([algorithm, f"{n_rows:,}", *seconds, f"{speed_up:.2f}x"])
    print_table(
        f"A default job on two threads (medians of {rounds} alternating runs)",
        ["Algorithm", "Rows", "One thread, s", "Two threads, s", "Speed-up"],
        rows,
    )


def growing_rows(folder, _options):
    rows = []
    with wagwalsh(folder) as ours:
        datasets = {n_rows: ours.upload(_table(n_rows)) for n_rows in SCALING_ROWS}
        last = {}
        for n_rows, dataset_id in datasets.items():
            for algorithm in ALGORITHMS:
                figures = _job(ours, dataset_id, algorithm)
                cells = [f"{figures[0]:.1f}", f"{figures[1]:.0f}"]
                for index, before in enumerate(last.get(algorithm, ())):
                    cells[index] += f" ({figures[index] / before:.1f}x)"
                last[algorithm] = figures
                rows.append([algorithm, f"{n_rows:,}", *cells])
    print_table(
        "A default job as rows grow",
        ["Algorithm", "Rows", "Seconds", "Peak memory of the job's process, MB"],
        sorted(rows, key=lambda row: row[0]),
    )


def _table(n_rows):
    values, labels = synthetic_table(n_rows)
    return pl.DataFrame(values.round(3)).with_columns(target=labels)


def _job(ours, dataset_id, algorithm):
    """Seconds by the wall clock, and the peak resident megabytes of the worker's child."""
    ours.server.wait_until_quiet(patience=600)
    (child,) = ours.server.worker().children()
    peak, started = 0, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(ours.train, dataset_id, algorithm)
        while wait([job], timeout=0.05).not_done:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, child.memory_info().rss)
    job.result()
    return time.perf_counter() - started, peak / 1e6
