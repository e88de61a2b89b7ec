"""Accuracy, log loss and fit time at the defaults, beside the usual peers.

    python -m benchmarks.accuracy DATA [--methods ...] [--tables ...] [--resume [METHOD ...]]

DATA holds CSV files in modern/, papers/ and wider/, each with its target in the column `class`.
Every fit has one thread, and its result is saved as soon as it ends.
"""

import argparse
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.progress import track

from benchmarks.accuracy.fits import OURS, run_fit
from benchmarks.accuracy.peers import PEERS
from benchmarks.accuracy.report import print_report
from benchmarks.accuracy.tables import N_SPLITS, SUITES, find_tables, read_frame

RESULTS = Path(__file__).parents[1] / "results" / "accuracy"


def collect(options, tables):
    """A row for each fit, with its result: read from its file, or run and saved."""
    rows, waiting = [], []
    for name, (suite, path) in tables.items():
        about = {"suite": suite, "table": name, "n_rows": len(read_frame(path)[1])}
        for method in options.methods:
            conformal = method in options.conformal
            reused = options.resume is not None and method in (options.resume or [method])
            for number in range(N_SPLITS[suite]):
                file = options.results / method / f"{name}-{number}.json"
                saved = json.loads(file.read_text()) if reused and file.exists() else {}
                rows.append(about | {"method": method} | saved)
                if not saved or (conformal and "conformal" not in saved):
                    waiting.append((rows[-1], file, (method, suite, path, number, conformal)))

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", POLARS_MAX_THREADS="1")
    pool = ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn"))
    try:
        running = {pool.submit(run_fit, *task): (row, file) for row, file, task in waiting}
        for future in track(
            as_completed(running), "Fitting", len(running), console=Console(stderr=True)
        ):
            row, file = running[future]
            row |= future.result()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(future.result()))
    finally:
        pool.shutdown(cancel_futures=True)
    return pd.DataFrame(rows)


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", nargs="+", choices=PEERS + OURS, default=PEERS + OURS)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="file names without .csv")
    parser.add_argument(
        "--conformal",
        nargs="*",
        choices=OURS,
        default=[],
        help="methods whose coverage is measured, for five more fits each",
    )
    parser.add_argument(
        "--resume", nargs="*", choices=PEERS + OURS, help="reuse the saved fits of these, or of all"
    )
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args(arguments)

    found = find_tables(options.data)
    if unknown := set(options.tables or ()) - found.keys():
        parser.error(f"no table named {sorted(unknown)}; there are {list(found)}")
    tables = {
        name: (suite, path)
        for name, (suite, path) in found.items()
        if suite in options.suites and name in (options.tables or found)
    }
    if not tables:
        parser.error(f"{options.data} has no such CSV file in modern/, papers/ or wider/")
    print_report(collect(options, tables))


if __name__ == "__main__":
    main()
