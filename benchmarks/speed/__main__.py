"""Time each feature through each interface, beside its peer or floor, and print Markdown tables.

DATA holds CSV files in modern/, papers/, wider/ and text/, each with its label in a column `class`.
Parts that load a server need wrk. Run it on an idle machine.
"""

import argparse
import platform
import tempfile
from pathlib import Path

from benchmarks.speed import (
    client,
    contributions,
    file_scoring,
    first_job,
    fits,
    floods,
    frames,
    idle,
    inputs,
    jobs,
    kernels,
    latency,
    live_drift,
    memory,
    reactions,
    recording,
    serving_peer,
    several_processes,
    startup,
    throughput,
    time_left,
    upload_memory,
    uploads,
)
from benchmarks.speed.tables import MIXED
from wagwalsh.common.cpus import available_cpus

# Each takes an empty folder and the command's options.
PARTS = {
    "frames": frames.measure,
    "client": client.measure,
    "throughput": throughput.measure,
    "mlserver": serving_peer.measure,
    "inputs": inputs.measure,
    "live-drift": live_drift.measure,
    "recording": recording.measure,
    "latency": latency.measure,
    "memory": memory.measure,
    "floods": floods.measure,
    "startup": startup.measure,
    "first-job": first_job.measure,
    "idle": idle.measure,
    "processes": several_processes.measure,
    "reactions": reactions.measure,
    "contributions": contributions.measure,
    "kernels": kernels.measure,
    "fits": fits.measure,
    "jobs": jobs.beside_catboost,
    "job-interfaces": jobs.by_interface,
    "time-left": time_left.measure,
    "uploads": uploads.measure,
    "upload-memory": upload_memory.measure,
    "file-scoring": file_scoring.measure,
    "job-rows": jobs.growing_rows,
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=lambda name: Path(name).resolve(), metavar="DATA")
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=list(PARTS), help="parts to run"
    )
    parser.add_argument("--rounds", type=int, default=5, help="runs behind each median")
    parser.add_argument("--seconds", type=int, default=2, help="length of each run of wrk")
    parser.add_argument(
        "--mixed", nargs="+", default=MIXED, metavar="NAME", help="tables of mixed columns"
    )
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="for `jobs`, in place of all")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"There is no folder {options.data}.")
    print(f"{available_cpus()} cores, {platform.machine()}, Python {platform.python_version()}")
    for part in options.only:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder), options)


if __name__ == "__main__":
    main()
