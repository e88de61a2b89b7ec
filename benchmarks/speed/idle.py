"""What an idle server and its worker use, and what the service adds to a small job."""

import time
from contextlib import closing
from datetime import UTC, datetime
from statistics import median

from benchmarks.speed.peers import bare_fastapi
from benchmarks.speed.report import print_table
from benchmarks.speed.service import LABELLED, wagwalsh
from benchmarks.speed.timing import beside
from tests.service.postgres import Postgres
from wagwalsh import read_table, train

IDLE_SECONDS = 20
JOB_ROWS = 200
JOBS = 15


def measure(folder, _options):
    LABELLED.head(JOB_ROWS).write_csv(folder / "table.csv")
    table, idle, jobs = read_table(folder / "table.csv"), [], []
    with closing(Postgres()) as postgres, bare_fastapi(folder) as bare:
        url = postgres.start().new_database()
        for name, settings in {"SQLite": {}, "PostgreSQL": {"database_url": url}}.items():
            (folder / name).mkdir()
            with wagwalsh(folder / name, **settings) as ours:
                dataset_id = ours.upload(LABELLED.head(JOB_ROWS))
                ours.train(dataset_id, "wagged_slp")  # Waits out the warm-up.
                jobs.append(
                    [name, *_start_delays(ours, dataset_id), *_job(ours, dataset_id, table)]
                )
                idle.append([name, *_shares_of_a_core(ours.server, bare)])
    print_table(
        f"Idle, as a share of one core over {IDLE_SECONDS} s",
        ["Database", "All of wagwalsh's processes", "A bare FastAPI server"],
        idle,
    )
    headings = ["Database", "Post to start", "At worst", "Post to end", "In the library", "Ratio"]
    print_table(f"A `wagged_slp` job on {JOB_ROWS} rows (medians of {JOBS})", headings, jobs)


def _shares_of_a_core(*servers):
    before = [server.cpu_seconds() for server in servers]
    time.sleep(IDLE_SECONDS)
    used = [server.cpu_seconds() - then for server, then in zip(servers, before, strict=True)]
    return [f"{seconds / IDLE_SECONDS:.2%}" for seconds in used]


def _start_delays(ours, dataset_id):
    """Every other job is posted the moment that the one before has ended."""
    delays = []
    for number in range(JOBS):
        time.sleep(0.3 * (number % 2))
        posted = datetime.now(UTC)
        job = ours.call("GET", f"/v1/jobs/{ours.submit(dataset_id, 'wagged_slp')}?wait=60")
        delays.append((datetime.fromisoformat(job["started_at"]) - posted).total_seconds())
    return _milliseconds(median(delays), max(delays))


def _job(ours, dataset_id, table):
    spec = {"target": "target", "algorithm": "wagged_slp"}
    *seconds, ratio = beside(
        lambda: ours.train(dataset_id, "wagged_slp"), lambda: train(table, spec, n_jobs=-1), JOBS
    )
    return [*_milliseconds(*seconds), f"{ratio:.2f}x"]


def _milliseconds(*seconds):
    return [f"{1000 * each:.0f} ms" for each in seconds]
