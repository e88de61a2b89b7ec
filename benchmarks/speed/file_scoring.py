"""From a CSV file to a scored one with a Walsh model, beside a script of pandas and CatBoost."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.accuracy.peers import make_peer
from benchmarks.speed import catboost_script
from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh
from benchmarks.speed.tables import FILE_SIZES, TARGET, mixed_tables, write_resampled
from benchmarks.speed.timing import alternate
from wagwalsh import read_table, train

TRAINING_ROWS = 10_000
WAYS = "`wagwalsh predict`", "A script that calls `score_table`"
SCRIPT = """
import sys, wagwalsh
wagwalsh.score_table(wagwalsh.load(sys.argv[1]), wagwalsh.read_table(sys.argv[2]), sys.argv[3])
"""


def measure(folder, options):
    rows, rounds = [], min(options.rounds, 3)
    model, peer, out = folder / "model.safetensors", folder / "peer.cbm", folder / "out.csv"
    with wagwalsh(folder) as ours:
        for name, source in mixed_tables(options).items():
            _fit_both(source, folder / "training.csv", model, peer)
            model_id = ours.call("POST", "/v1/models", files={"file": model.read_bytes()})["id"]
            for size, amount in FILE_SIZES.items():
                csv = write_resampled(source, folder / "table.csv", **amount)
                ours.server.wait_until_quiet(patience=600)
                jobs = [
                    partial(ours.command, "predict", model_id, csv, "--output", out),
                    partial(_python, "-c", SCRIPT, model, csv, folder),
                    partial(_python, "-P", catboost_script.__file__, peer, csv, out),
                ]
                *timed, theirs = alternate(jobs, rounds).T
                for way, seconds in zip(WAYS, timed, strict=True):
                    medians = np.median([seconds, theirs, seconds / theirs], axis=1)
                    rows.append([name, size, way, *(f"{median:.2f}" for median in medians)])
    print_table(
        f"Scoring a file, from a process's start to its end (medians of {rounds})",
        ["Table", "Size", "Way", "Ours, s", "pandas and CatBoost, s", "Ratio"],
        rows,
    )


def _fit_both(source, training, model_file, peer_file):
    frame = pd.read_csv(source)
    frame = frame.sample(min(len(frame), TRAINING_ROWS), random_state=0)
    frame.to_csv(training, index=False)
    spec = {"target": TARGET, "algorithm": "walsh_mlp", "cv_folds": 2}
    train(read_table(training), spec, n_jobs=-1).model.save(model_file)
    labels = frame.pop(TARGET)
    texts = list(frame.select_dtypes(exclude="number"))
    peer = make_peer("catboost").set_params(thread_count=-1)
    peer.fit(catboost_script.inputs(frame, list(frame), texts), labels, cat_features=texts)
    peer.save_model(str(peer_file))


def _python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True)
