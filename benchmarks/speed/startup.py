"""How soon the server is ready, what it holds when idle, and how soon a small job ends."""

import time
from statistics import median

from benchmarks.speed.report import print_table, verdict
from benchmarks.speed.service import LABELLED, wagwalsh

JOB_ROWS = 200
JOBS = 9


def measure(folder, options):
    rounds = options.rounds
    ready, idle = [], []
    for number in range(rounds):
        (empty := folder / f"start-{number}").mkdir()
        with wagwalsh(empty) as ours:
            ready.append(ours.server.seconds_to_ready)
            idle.append(ours.server.megabytes())
    with wagwalsh(folder) as ours:
        dataset_id = ours.upload(LABELLED.head(JOB_ROWS))
        first, *later = [_job_seconds(ours, dataset_id) for _ in range(1 + JOBS)]
    print_table(
        f"Starting up (medians of {rounds} starts and {JOBS} jobs)",
        ["Measure", "Result", "Target"],
        [
            _row("From the command to ready, on an empty data folder", median(ready), 3, "s"),
            _row("Idle memory of the API process", median(idle), 150, "MB"),
            _row(f"A `wagged_slp` job on {JOB_ROWS} rows, post to end", median(later), 1, "s"),
            _row("The first such job on a new data folder, once the server is idle", first, 1, "s"),
        ],
    )


def _job_seconds(ours, dataset_id):
    ours.server.wait_until_quiet()
    started = time.perf_counter()
    ours.train(dataset_id, "wagged_slp")
    return time.perf_counter() - started


def _row(label, value, limit, unit):
    return [label, f"{value:.3g} {unit}", verdict(f"under {limit} {unit}", value < limit)]
