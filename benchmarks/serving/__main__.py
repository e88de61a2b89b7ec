"""Measure the server on loopback and print Markdown tables. Needs wrk, and about 15 minutes."""

import argparse
import platform
import shutil
import tempfile
from pathlib import Path

from benchmarks.serving import inputs, jobs, latency, memory, reactions, startup, throughput
from wagwalsh.common.cpus import available_cpus

PARTS = {
    "throughput": lambda folder, options: throughput.measure(
        folder, options.rounds, options.seconds
    ),
    "inputs": lambda folder, options: inputs.measure(
        folder, options.rounds, options.seconds, options.reviews
    ),
    "latency": lambda folder, options: latency.measure(folder, options.rounds, options.seconds),
    "memory": lambda folder, _: memory.measure(folder),
    "startup": lambda folder, options: startup.measure(folder, options.rounds),
    "reactions": lambda folder, options: reactions.measure(folder, options.rounds),
    "job-threads": lambda folder, options: jobs.two_threads(folder, options.rounds),
    "job-rows": lambda folder, _: jobs.growing_rows(folder),
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.serving", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=list(PARTS), help="parts to run"
    )
    parser.add_argument("--rounds", type=int, default=5, help="runs behind each median")
    parser.add_argument("--seconds", type=int, default=2, help="length of each run of wrk")
    parser.add_argument(
        "--reviews",
        type=Path,
        default="../shared/data/text/fine_food_reviews.csv",
        help="for the part `inputs`: a CSV file with the columns `review` and `class`",
    )
    options = parser.parse_args()
    if "inputs" in options.only and not options.reviews.is_file():
        parser.error(
            f"There is no file {options.reviews}. Give --reviews, or other parts in --only."
        )
    if shutil.which("wrk") is None:
        parser.error("wrk is not on the PATH. On Debian or Ubuntu: apt-get install wrk")
    print(f"{available_cpus()} cores, {platform.machine()}, Python {platform.python_version()}")
    for part in options.only:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder), options)


if __name__ == "__main__":
    main()
