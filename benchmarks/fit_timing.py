"""Timing an estimator's fit: beside a peer, on two threads, and as rows grow."""

import argparse
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from benchmarks.accuracy.peers import make_peer
from benchmarks.papers.study import Data, markdown
from wagwalsh.features.encoding_fit import fit_encoding
from wagwalsh.tables.table import read_table
from wagwalsh.training.prepare import prepare

SCALING_ROWS = (10_000, 100_000, 1_000_000)
THREADED_TABLES = ["credit", "sick", "spambase", "satimage", "magic", "adult"]


def read_tables(folder):
    """{name: Data} for each CSV file, read as a job would read it."""
    tables = {}
    for path in sorted(folder.glob("*.csv")):
        data = prepare(read_table(path), "class")
        tables[path.stem] = Data(data.values, data.labels, data.schema.categorical)
    if not tables:
        raise SystemExit(f"There are no CSV files in {folder}.")
    return tables


def plain_features(data):
    """Standard scores and indicators: the papers' input, and the peers'."""
    return fit_encoding(data.values, categorical=data.categorical, style="standard").features()


def watched(items, title):
    return track(items, title, console=Console(stderr=True), transient=True)


def alternate(jobs, repeats, clock=time.process_time):
    """Seconds (repeats, jobs). Jobs take turns, so that a busy spell slows them alike."""
    seconds = np.empty((repeats, len(jobs)))
    for repeat, index in np.ndindex(seconds.shape):
        start = clock()
        jobs[index]()
        seconds[repeat, index] = clock() - start
    return seconds


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def synthetic_table(n_rows, n_columns=20):
    """Two overlapping classes, with a curved boundary."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, n_columns))
    scores = values @ np.linspace(-1, 1, n_columns) + values[:, 0] ** 2 - 1
    return values, (scores + rng.logistic(size=n_rows) > 0).astype(int)


def default_fit(estimator, peer, tables, repeats):
    """Our fit includes encoding and calibration. The peer is handed encoded rows."""
    rows = []
    for name, data in watched((tables["papers"] | tables["wider"]).items(), "default fit"):
        ours = estimator(categorical_features=data.categorical, random_state=0)
        jobs = [
            partial(ours.fit, data.values, data.labels),
            partial(make_peer(peer).fit, plain_features(data), data.labels),
        ]
        milliseconds = 1000 * alternate(jobs, repeats)
        ratio = float(np.median(milliseconds[:, 1] / milliseconds[:, 0]))
        rows.append([name, *np.median(milliseconds, axis=0).tolist(), ratio])
    means = [geometric_mean([row[column] for row in rows]) for column in range(1, 4)]
    header = ["Table", "Ours (ms)", "Peer (ms)", "Ratio"]
    return markdown(header, [*rows, ["**Geometric mean**", *means]])


def two_threads(estimator, tables, repeats):
    """A table of default fits by the wall clock."""
    rows, every = [], tables["papers"] | tables["wider"]
    for name in watched(THREADED_TABLES, "two threads"):
        data = every[name]
        make = partial(estimator, categorical_features=data.categorical, random_state=0)
        jobs = [partial(make(n_jobs=n).fit, data.values, data.labels) for n in (1, 2)]
        seconds = alternate(jobs, repeats, time.perf_counter)
        speed_up = float(np.median(seconds[:, 0] / seconds[:, 1]))
        rows.append([name, len(data.labels), *np.median(seconds, axis=0).tolist(), speed_up])
    rows.append(["**Geometric mean**", "", "", "", geometric_mean([row[-1] for row in rows])])
    return markdown(["Table", "Rows", "One thread (s)", "Two threads (s)", "Speed-up"], rows)


def growing_rows(estimator, repeats, sizes=SCALING_ROWS):
    """A table of CPU time, and of the most memory that a fit holds beyond its input."""
    values, labels = synthetic_table(max(sizes))
    jobs = [partial(estimator(random_state=0).fit, values[:n], labels[:n]) for n in sizes]
    seconds, peaks = alternate(jobs, repeats), []
    for job in watched(jobs, "memory"):
        tracemalloc.start()
        job()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    time_factors = ["", *np.median(seconds[:, 1:] / seconds[:, :-1], axis=0).tolist()]
    memory_factors = ["", *np.divide(peaks[1:], peaks[:-1]).tolist()]
    columns = sizes, np.median(seconds, axis=0).tolist(), time_factors, peaks, memory_factors
    header = ["Rows", "CPU (s)", "Times the row above", "Peak memory (MB)", "Times the row above"]
    return markdown(header, zip(*columns, strict=True))


def run_parts(usage, estimator, peer, warm_up, own_parts):
    """The command line of a speed benchmark. A part is a title and a function(tables, repeats)."""
    parts = {
        **own_parts,
        "fit": (f"Default fit, beside `{peer}`", partial(default_fit, estimator, peer)),
        "threads": ("Two threads", partial(two_threads, estimator)),
        "rows": ("Ten times the rows", lambda _, repeats: growing_rows(estimator, repeats)),
    }
    parser = argparse.ArgumentParser(description=usage.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    tables = {folder: read_tables(args.data / folder) for folder in ("papers", "wider")}
    warm_up()
    with threadpool_limits(1):
        for title, measure in map(parts.get, args.parts):
            print(f"## {title}\n\n{measure(tables, args.repeats)}\n", flush=True)
