"""The README's first job, with and without compiled kernels, on the server and in the library."""

import os
import subprocess
import sys
import time
from statistics import median
from unittest.mock import patch

from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh
from wagwalsh_service.datasets.tasks import sample_csv

MAX_ROUNDS = 3
PROGRAM = "import sys, wagwalsh; wagwalsh.train(sys.argv[1], 'target', n_jobs=-1)"


def measure(folder, options):
    rounds = min(options.rounds, MAX_ROUNDS)
    (iris := folder / "iris.csv").write_text(sample_csv("iris"))
    rows = []
    for name, run in {"Server, post to end": _job, "Library, in a new process": _script}.items():
        runs = []
        for number in range(rounds):
            place = folder / f"{run.__name__}-{number}"
            with patch.dict(os.environ, NUMBA_CACHE_DIR=str(place / "kernels")):
                runs.append([run(place / which, iris) for which in ("first", "second")])
        cold, warm = map(median, zip(*runs, strict=True))
        rows.append([name, f"{cold:.1f}", f"{warm:.1f}", f"{cold / warm:.1f}x"])
    print_table(
        f"A first default job on iris, in seconds (medians of {rounds} runs)",
        ["Where", "No kernel cache", "On a machine that has run one", "Ratio"],
        rows,
    )


def _job(folder, iris):
    """In a new data folder. The table is uploaded as soon as the server is ready."""
    folder.mkdir(parents=True)
    with wagwalsh(folder) as ours:
        dataset_id = ours.call("POST", "/v1/datasets", files={"file": iris.read_bytes()})["id"]
        started = time.perf_counter()
        ours.train(dataset_id, "auto")
        return time.perf_counter() - started


def _script(_folder, iris):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", PROGRAM, iris], check=True)
    return time.perf_counter() - started
