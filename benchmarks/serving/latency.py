"""One row's latency while a training job uses every core, against an idle server."""

import time
from statistics import median

import numpy as np
import polars as pl

from benchmarks.serving.report import print_table, verdict
from benchmarks.serving.service import wagwalsh
from wagwalsh.cpus import available_cpus

TARGET = 3


def measure(folder, rounds, seconds):
    with wagwalsh(folder) as ours:
        ours.publish("wagged_slp")
        call = ours.one_row("wagged_slp")
        dataset_id = ours.upload(_hard_table())
        call.repeat(1)
        idle, busy, cores = [], [], []
        for _ in range(rounds):
            idle.append(call.repeat(seconds, connections=1))
            job_id = _start_long_job(ours, dataset_id)
            cores.append(_cores_in_use(ours.server))
            busy.append(call.repeat(seconds, connections=1))
            _stop(ours, job_id)
    ratio = median(b.p99_us / i.p99_us for b, i in zip(busy, idle, strict=True))
    print_table(
        f"One row's latency (one connection, medians of {rounds} alternating runs)",
        ["Server", "Median", "p99", "p99 against idle", "Target"],
        [
            ["Idle", *_percentiles(idle), "", ""],
            [
                f"A job using {median(cores):.1f} of {available_cpus()} cores",
                *_percentiles(busy),
                f"{ratio:.2f}x",
                verdict(f"at most {TARGET}x", ratio <= TARGET)
                if median(cores) >= 0.75 * available_cpus()
                else "not tested: the job did not have the cores",
            ],
        ],
    )


def _hard_table():
    """Random labels, which no member can learn, so that training never stops early."""
    random = np.random.default_rng(0)
    columns = pl.DataFrame(random.normal(size=(20_000, 30)).round(3))
    return columns.with_columns(target=random.choice(["a", "b"], len(columns)))


def _start_long_job(ours, dataset_id):
    job_id = ours.submit(dataset_id, "walsh_mlp", params={"n_members": 1000, "max_epochs": 32})
    while (job := ours.call("GET", f"/v1/jobs/{job_id}"))["status"] in ("queued", "running"):
        if job["progress"] and job["progress"]["done"]:
            return job_id
        time.sleep(0.1)
    raise RuntimeError(f"The job ended before the measurement began: {job}")


def _cores_in_use(server):
    before, started = server.cpu_seconds(), time.perf_counter()
    time.sleep(1)
    return (server.cpu_seconds() - before) / (time.perf_counter() - started)


def _stop(ours, job_id):
    if ours.call("GET", f"/v1/jobs/{job_id}")["status"] != "running":
        raise RuntimeError("The job ended during the measurement.")
    ours.call("POST", f"/v1/jobs/{job_id}/cancel")
    # The worker replaces the killed process, and the next idle run must not include that.
    ours.server.wait_until_quiet()


def _percentiles(runs):
    return [
        f"{median(run.median_us for run in runs):,.0f} us",
        f"{median(run.p99_us for run in runs):,.0f} us",
    ]
