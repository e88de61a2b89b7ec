"""How soon work stops when it is told to, and what a large upload costs the other requests."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import httpx
import numpy as np
import psutil

from benchmarks.speed.report import print_table
from benchmarks.speed.service import LABELLED, TABLE, wagwalsh

ENDLESS = {"cv_folds": 20, "params": {"n_members": 1000, "max_epochs": 20_000}}
UPLOAD_MEGABYTES = 100


def measure(folder, options):
    rounds = options.rounds
    with wagwalsh(folder) as ours:
        ours.publish("wagged_slp")
        ours.server.wait_until_quiet()
        dataset_id = ours.upload(LABELLED)
        cancels = [_seconds_to_cancel(ours, dataset_id) for _ in range(rounds)]
        overruns = [_seconds_past_limit(ours, dataset_id) for _ in range(rounds)]
        ours.server.wait_until_quiet()
        seconds, megabytes, slowest = _large_upload(ours, folder / "large.csv")
    print_table(
        f"Stopping work (medians of {rounds} jobs), and one upload of {UPLOAD_MEGABYTES} MB",
        ["Measure", "Result"],
        [
            _row("From cancel to the end of the job's process", median(cancels), "s"),
            _row("From the time limit to the end of the job's process", median(overruns), "s"),
            _row("The upload, from first byte to reply", seconds, "s"),
            _row("Peak memory of the API and its parser together", megabytes, "MB"),
            _row("The slowest probe or one-row prediction meanwhile", slowest, "s"),
        ],
    )


def _row(label, value, unit):
    return [label, f"{value:.3g} {unit}"]


def _start(ours, dataset_id, **options):
    """A job that is at work, and the process that does it."""
    job_id = ours.submit(dataset_id, "wagged_slp", **ENDLESS, **options)
    while ours.call("GET", f"/v1/jobs/{job_id}")["status"] == "queued":
        time.sleep(0.01)
    (child,) = ours.server.worker().children()
    return job_id, child


def _seconds_to_cancel(ours, dataset_id):
    job_id, child = _start(ours, dataset_id)
    time.sleep(0.5 + np.random.default_rng().random() / 2)
    started = time.perf_counter()
    ours.call("POST", f"/v1/jobs/{job_id}/cancel")
    child.wait()
    return time.perf_counter() - started


def _seconds_past_limit(ours, dataset_id):
    _, child = _start(ours, dataset_id, time_limit_seconds=1)
    started = time.perf_counter()
    child.wait()
    return time.perf_counter() - started - 1


def _large_upload(ours, path):
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        while file.tell() < UPLOAD_MEGABYTES * 1e6:
            rows = LABELLED.with_columns(TABLE * random.uniform(0.9, 1.1))
            rows.write_csv(file, include_header=not file.tell(), float_precision=4)

    def send():
        with path.open("rb") as file:
            url = f"{ours.server.url}/v1/datasets"
            httpx.post(url, files={"file": file}, timeout=600).raise_for_status()

    body, worker = {"rows": [TABLE.row(0, named=True)]}, ours.server.worker()
    ours.call("POST", "/v1/models/wagged_slp/predict", json=body)
    megabytes = slowest = 0
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        while not sending.done():
            asked = time.perf_counter()
            ours.call("GET", "/health/live")
            ours.call("POST", "/v1/models/wagged_slp/predict", json=body)
            slowest = max(slowest, time.perf_counter() - asked)
            with suppress(psutil.NoSuchProcess):
                family = {ours.server.process, *ours.server.process.children()} - {worker}
                megabytes = max(megabytes, sum(one.memory_info().rss for one in family) / 1e6)
            time.sleep(0.02)
        sending.result()
    return time.perf_counter() - started, megabytes, slowest
