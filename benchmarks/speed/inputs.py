"""What a text or a timestamp adds to the server's processor time for one row."""

from statistics import median

import numpy as np
import orjson
import polars as pl

from benchmarks.speed.load import Call, take_turns
from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, wagwalsh
from wagwalsh import train

TEXT_LENGTH = 200
N_SENT = 500
NUMBERS = "30 numbers"


def measure(folder, options):
    rounds, seconds = options.rounds, options.seconds
    reviews = options.data / "text" / "fine_food_reviews.csv"
    with wagwalsh(folder, "--no-worker") as ours:
        calls = {name: _call(ours, table) for name, table in _tables(reviews).items()}
        runs = take_turns(calls, rounds, seconds)
    rows = []
    for name in calls:
        ratio = median(run[name] / run[NUMBERS] for run in runs)
        rows.append([name, f"{1e6 * median(run[name] for run in runs):,.0f} us", f"{ratio:.2f}x"])
    print_table(
        f"Server CPU for one row, wagged (medians of {rounds} alternating runs of {seconds} s)",
        ["The row", "CPU", "Against numbers"],
        rows,
    )


def _tables(reviews):
    texts = pl.read_csv(reviews).filter(pl.col("review").str.len_chars() >= TEXT_LENGTH)
    texts = texts.select(pl.col("review").str.head(TEXT_LENGTH), target="class")
    random = np.random.default_rng(0)
    shifts = texts["target"].rank("dense").to_numpy()[:, None] / 4
    values = (shifts + random.normal(size=(len(texts), 30))).round(4)
    numbers = pl.DataFrame(values, TABLE.columns).with_columns(texts["target"])
    times = np.datetime64("2022-01-01T00:00:00") + random.integers(
        10**8, size=len(texts)
    ) * np.timedelta64(1, "s")
    return {
        NUMBERS: numbers,
        f"A text of {TEXT_LENGTH} characters": texts,
        f"{NUMBERS} and such a text": numbers.with_columns(texts),
        f"{NUMBERS} and a timestamp": numbers.with_columns(time=times.astype(str)),
    }


def _call(ours, table):
    """Sends, in turn, rows that the model has not seen, whose texts have words that are new."""
    sent = table.head(N_SENT).drop("target")
    spec = {"target": "target", "algorithm": "wagged_slp", "cv_folds": 2, "columns": sent.columns}
    model = train(table.slice(N_SENT), spec).model
    if "review" in sent.columns and not model.inputs.texts:
        raise RuntimeError("The model does not read the words.")
    model_id = ours.add(model)
    first, *others = (orjson.dumps({"rows": [row]}) for row in sent.to_dicts())
    return Call(ours.server, f"/v1/models/{model_id}/predict", first, more_bodies=others)
