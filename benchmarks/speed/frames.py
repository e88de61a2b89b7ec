"""A frame to a frame of predictions, in the library, against CatBoost's `predict_proba`."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.accuracy.peers import make_peer
from benchmarks.speed.report import print_table
from benchmarks.speed.tables import (
    TARGET,
    TRAINING_ROWS,
    mixed_model,
    mixed_tables,
    write_resampled,
)
from benchmarks.speed.timing import alternate

SIZES = (100, 50_000)
ALGORITHMS = {"Wagged": "wagged_slp", "Walsh": "walsh_mlp"}
# Each takes a pandas frame and the names of its columns of text.
KINDS = {
    "pandas, str": lambda frame, _: frame,
    "pandas, object": lambda frame, texts: frame.astype(dict.fromkeys(texts, object)),
    "pandas, category": lambda frame, texts: frame.astype(dict.fromkeys(texts, "category")),
    "Polars": lambda frame, _: pl.from_pandas(frame),
}


def measure(folder, options):
    rows = [
        [name, *cells]
        for name, path in mixed_tables(options).items()
        for cells in _readings(path, folder, options.rounds)
    ]
    print_table(
        f"A frame of predictions, by the clock (medians of {options.rounds} alternating runs)",
        [
            "Table",
            "Rows",
            "Frame",
            "CatBoost",
            *(c for name in ALGORITHMS for c in (name, "Ratio")),
        ],
        rows,
    )


def _readings(path, folder, rounds):
    models = [mixed_model(path, algorithm) for algorithm in ALGORITHMS.values()]
    training = pd.read_csv(path, nrows=TRAINING_ROWS).dropna(subset=TARGET)
    labels = training.pop(TARGET)
    texts = list(training.select_dtypes(exclude="number"))
    # CatBoost refuses an empty category, so its frames are filled before the clock starts.
    blanks = dict.fromkeys(texts, "")
    peer = make_peer("catboost").set_params(thread_count=-1)
    peer = peer.fit(training.fillna(blanks), labels, cat_features=texts)
    for n_rows in SIZES:
        file = write_resampled(path, folder / "rows.csv", n_rows=n_rows)
        frame = pd.read_csv(file, usecols=list(training), dtype=dict.fromkeys(texts, str))
        for kind, convert in KINDS.items():
            jobs = [partial(peer.predict_proba, convert(frame.fillna(blanks), texts))]
            jobs += [partial(model.predict_frame, convert(frame, texts)) for model in models]
            theirs, *ours = alternate(jobs, rounds + 1)[1:].T
            cells = [f"{n_rows:,}", kind, _milliseconds(theirs)]
            for seconds in ours:
                cells += [_milliseconds(seconds), f"{np.median(seconds / theirs):.2f}x"]
            yield cells


def _milliseconds(seconds):
    return f"{1000 * np.median(seconds):,.1f} ms"
