"""One row's latency while a training job uses every core, against an idle server."""

import time
from functools import partial
from statistics import median

import numpy as np
import polars as pl

from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh
from wagwalsh.common.cpus import available_cpus

# The pause between a reply and the next request, in ms.
TRAFFIC = {"Without a pause": 0, "With pauses of 2 ms": 2}


def measure(folder, options):
    rounds, seconds = options.rounds, options.seconds
    idle, busy, left = ({name: [] for name in TRAFFIC} for _ in range(3))
    with wagwalsh(folder) as ours:
        ours.publish("wagged_slp")
        call = ours.one_row("wagged_slp")
        dataset_id = ours.upload(_hard_table())
        ours.server.wait_until_quiet(patience=600)
        call.repeat(1)
        cores = []
        for _ in range(rounds):
            for name, pause in TRAFFIC.items():
                idle[name].append(call.repeat(seconds, 1, pause))
            job_id = _start_long_job(ours, dataset_id)
            for name, pause in TRAFFIC.items():
                cores.append(_job_cores(ours.server, partial(time.sleep, 1))[0])
                share, run = _job_cores(ours.server, partial(call.repeat, seconds, 1, pause))
                busy[name].append(run)
                left[name].append(share)
            _stop(ours, job_id)
    rows = []
    for name in TRAFFIC:
        ratio = median(b.p99_us / i.p99_us for b, i in zip(busy[name], idle[name], strict=True))
        figures = [*_percentiles(idle[name]), *_percentiles(busy[name])]
        rows.append([name, *figures, f"{median(left[name]):.1f}", f"{ratio:.2f}x"])
    headings = ["Requests", "Idle median", "Idle p99", "Busy median", "Busy p99"]
    print_table(
        f"One row's latency beside a job that uses {median(cores):.1f} of {available_cpus()} cores "
        f"(one connection, medians of {rounds} alternating runs)",
        [*headings, "Cores left to the job", "p99 against idle"],
        rows,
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


def _job_cores(server, action):
    """The cores that the server's children use during `action`, and what that returns."""

    def used():
        return server.cpu_seconds() - sum(server.process.cpu_times()[:2])

    before, started = used(), time.perf_counter()
    result = action()
    return (used() - before) / (time.perf_counter() - started), result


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
