"""The real tables of mixed columns that bulk work is timed on, at any size."""

from functools import cache

import numpy as np
import polars as pl

from wagwalsh import train

TARGET = "class"
TRAINING_ROWS = 10_000
GROWING_ROWS = (10_000, 100_000, 1_000_000)
MIXED = ["hotel_bookings", "adult", "weather_aus"]
FILE_SIZES = {"1,000 rows": {"n_rows": 1000}, "55 MB": {"megabytes": 55}}


def mixed_tables(options):
    """{name: path} of the tables that the command names."""
    found = {path.stem: path for path in options.data.glob("*/*.csv")}
    if unknown := set(options.mixed) - found.keys():
        raise SystemExit(f"{options.data} has no table named {sorted(unknown)}.")
    return {name: found[name] for name in options.mixed}


def write_resampled(source, path, *, n_rows=None, megabytes=None):
    """Write a CSV file of this many rows or megabytes, drawn from the rows of `source`."""
    frame = pl.read_csv(source, infer_schema=False)
    n_rows = n_rows or int(megabytes * 1e6 * len(frame) / source.stat().st_size)
    frame.sample(n_rows, with_replacement=True, seed=0).write_csv(path)
    return path


@cache
def mixed_model(path, algorithm):
    """A model at its defaults, of the table's first rows. Fewer folds only shorten its report."""
    frame = pl.read_csv(path, infer_schema_length=None).head(TRAINING_ROWS)
    return train(frame, {"target": TARGET, "algorithm": algorithm, "cv_folds": 2}, n_jobs=-1).model


def synthetic_table(n_rows, n_columns=20):
    """Two overlapping classes, from slopes, a curve, a product, and a step such as trees find."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, n_columns))
    a, b, c, d, e = values.T[:5]
    scores = values @ np.linspace(-0.5, 0.5, n_columns) + a**2 + b * c + 2 * ((d > 0.3) & (e < 0))
    return values, (scores + rng.logistic(size=n_rows) > 1.4).astype(int)
