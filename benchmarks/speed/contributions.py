"""What a Walsh model's contributions cost, and how far they are from exact Shapley values."""

from math import comb
from statistics import median

import numpy as np
import orjson
import polars as pl

from benchmarks.speed.load import Call, take_turns
from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh
from benchmarks.speed.tables import TARGET, TRAINING_ROWS, mixed_model, mixed_tables
from wagwalsh import train

SIZES = (1, 100)
# Exact values take a prediction for every subset of the columns.
EXACT_COLUMNS, EXACT_ROWS = 12, 30


def measure(folder, options):
    rows = []
    with wagwalsh(folder, "--no-worker") as ours:
        for name, path in mixed_tables(options).items():
            model = mixed_model(path, "walsh_mlp")
            frame = pl.read_csv(path, infer_schema_length=None)
            route, cells = f"/v1/models/{ours.add(model)}/predict", []
            for size in SIZES:
                sent = frame.select(model.info.features).tail(size).to_dicts()
                calls = {
                    name: Call(ours.server, route, orjson.dumps({"rows": sent, "include": include}))
                    for name, include in (("with", ["contributions"]), ("without", []))
                }
                runs = take_turns(calls, options.rounds, options.seconds)
                ratio = median(run["with"] / run["without"] for run in runs)
                cells.append(f"{1000 * median(run['with'] for run in runs):.1f} ms ({ratio:.1f}x)")
            rows.append([name, str(len(model.info.features)), *cells, *_errors(model, frame)])
    print_table(
        "Contributions: server CPU, against the same request without them",
        ["Table", "Columns", *(f"{size} rows" for size in SIZES), "Error", "Same top column"],
        rows,
    )


def _errors(wide, frame):
    """Of a model of the most important columns: summed errors over summed exact sizes."""
    columns = [entry.column for entry in wide.info.report.importance[:EXACT_COLUMNS]]
    spec = {"target": TARGET, "algorithm": "walsh_mlp", "cv_folds": 2, "columns": columns}
    model = train(frame.head(TRAINING_ROWS), spec, n_jobs=-1).model
    rows, found, exact = frame.select(columns).tail(EXACT_ROWS).to_dicts(), [], []
    for row, answer in zip(rows, model.predict(rows, include=["contributions"]), strict=True):
        explained = answer["contributions"]
        by_name = {entry["column"]: entry["contribution"] for entry in explained["columns"]}
        found.append([by_name[name] for name in model.info.features])
        exact.append(_shapley_values(model, row, answer["label"], explained["against"]))
    found, exact = np.array(found), np.array(exact)
    same_top = np.abs(found).argmax(axis=1) == np.abs(exact).argmax(axis=1)
    return f"{np.abs(found - exact).sum() / np.abs(exact).sum():.1%}", f"{same_top.mean():.0%}"


def _shapley_values(model, row, label, rival):
    classifier, values = model.classifier, model.decoder.from_rows([row]).values
    n_columns, pair = len(model.info.features), [*map(model.info.classes.index, (label, rival))]
    subsets = np.arange(2**n_columns)
    has = (subsets[:, None] >> np.arange(n_columns)) % 2 == 1
    present = has[:, model.inputs.columns_read(classifier.encoding)].all(axis=1)
    features = np.where(present, classifier.encoding.transform(values), model.reference)
    log_odds = np.log(classifier.scorer.probabilities(features)[:, pair]) @ [1, -1]
    weights = np.array([1 / (n_columns * comb(n_columns - 1, size)) for size in range(n_columns)])
    exact = np.zeros(n_columns)
    for column in range(n_columns):
        without = subsets[~has[:, column]]
        gains = log_odds[without + 2**column] - log_odds[without]
        exact[column] = weights[has[without].sum(axis=1)] @ gains
    if memory := model.memory:
        exact[memory.columns] += memory.of(values)[0, pair] @ [1, -1] / len(memory.columns)
    return exact
