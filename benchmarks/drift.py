"""How often drift is found in shifts of real tables, and how often it is claimed in unchanged rows.

    python -m benchmarks.drift DATA [--tables NAME ...] [--algorithm NAME]

A model learns from a random half of each table, and is given rows of the other half.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from scipy import stats

import wagwalsh
from benchmarks.accuracy.report import print_table
from benchmarks.accuracy.tables import TARGET

FOLDERS = ["modern", "wider", "text", "dated"]
MIN_ROWS, MAX_TRAINING_ROWS = 400, 10_000
SMALL, LARGE, BLOCK = 200, 1_000_000, 50_000
DRAWS, COLUMNS = 10, 3
PSI_LIMIT, ALPHA = 0.1, 0.05

NUMERIC_FAULTS = {
    "Zeroed": lambda cells: cells * 0,
    "Times 100": lambda cells: cells * 100,
    "Times 2.2": lambda cells: cells * 2.2,
    "Raised by half a standard deviation": lambda cells: cells + cells.std() / 2,
    "A fifth emptied": lambda cells: cells.mask(np.arange(len(cells)) % 5 == 0),
}
CATEGORY_FAULTS = {
    "Commonest category renamed": lambda cells: cells.mask(cells == cells.mode()[0], "renamed"),
}


def by_wagwalsh(model, rows, repeats=None):
    """The names of what has drifted. `repeats` says how often each row comes."""
    if repeats is None:
        drift = model.drift(rows)
    else:
        values = model._decode(rows, strict=False).values
        probabilities, picks = model.probabilities(values), np.repeat(range(len(rows)), repeats)
        blocks = np.array_split(picks, len(picks) // BLOCK)
        tallies = (model.monitor.tally(values[own], probabilities[own]) for own in blocks)
        drift = model.monitor.assess(sum(tallies))
    found = {column.name for column in drift.columns if column.drifted}
    return found | ({TARGET} if drift.predictions.drifted else set())


def by_rule(is_drifted, training, rows, repeats=None):
    """A usual rule, on each column's counts in deciles, or in its 20 commonest categories."""
    found = set()
    for name in training:
        if pd.api.types.is_numeric_dtype(training[name]):
            cuts = np.unique(np.nanquantile(training[name], np.linspace(0.1, 0.9, 9)))
            place = partial(np.searchsorted, [*cuts, np.inf])
        else:
            common = pd.Index(training[name].value_counts().index[:20])
            place = lambda cells, common=common: common.get_indexer(cells) + 1  # noqa: E731
        counts = np.array(
            [
                np.bincount(place(frame[name]), weights, 21)
                for frame, weights in ((training, None), (rows, repeats))
            ]
        )
        if is_drifted(counts[:, counts.any(axis=0)], training.shape[1]):
            found.add(name)
    return found


def fails_a_test(counts, n_columns):
    return stats.chi2_contingency(counts).pvalue < ALPHA / n_columns


def has_high_psi(counts, _):
    before, after = np.maximum(counts / counts.sum(axis=1, keepdims=True), 1e-4)
    return ((after - before) * np.log(after / before)).sum() >= PSI_LIMIT


def trials(model, training, later, rng):
    """(case, rows, the column at fault or None, repeats)"""
    small = [later.sample(SMALL, random_state=rng) for _ in range(DRAWS)]
    yield from ((f"{SMALL} new rows", rows, None, None) for rows in small)
    yield "All new rows", later, None, None
    evenly = np.full(len(later), 1 / len(later))
    yield "New rows, resampled to a million", later, None, rng.multinomial(LARGE, evenly)
    yield "The training rows", training, None, None
    for kind, faults in {"numeric": NUMERIC_FAULTS, "categorical": CATEGORY_FAULTS}.items():
        names = [
            column.name
            for column in model.schema.columns
            if column.kind == kind
            and pd.api.types.is_numeric_dtype(later[column.name]) == (kind == "numeric")
        ]
        for name in rng.permutation(names)[:COLUMNS]:
            for fault, damage in faults.items():
                for size, rows in {f"{SMALL} rows": small[0], "all rows": later}.items():
                    yield f"{fault}, {size}", rows.assign(**{name: damage(rows[name])}), name, None


def estimate_errors(model, later, rng):
    """Accuracy on rows from each end of the most important column, less two estimates of it."""
    name = model.info.report.importance[0].column
    ordered = later.sample(frac=1, random_state=rng).sort_values(name, kind="stable")
    for rows in (ordered[: len(later) // 3], ordered[-len(later) // 3 :]):
        labels = [answer["label"] for answer in model.predict(rows)]
        accuracy, expected = (rows[TARGET] == labels).mean(), model.drift(rows).expected_accuracy
        yield {"Expected": expected.value - accuracy, "Held-out": expected.held_out - accuracy}


def measure(path, algorithm):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={TARGET: str})
    rng = np.random.default_rng(0)
    frame = frame.dropna(subset=TARGET).sample(frac=1, random_state=rng)
    if len(frame) < MIN_ROWS:
        return [], []
    n_training = min(len(frame) // 2, MAX_TRAINING_ROWS)
    training, later = frame[:n_training], frame[n_training:]
    with warnings.catch_warnings(action="ignore", category=wagwalsh.TrainingWarning):
        model = wagwalsh.train(training, {"target": TARGET, "algorithm": algorithm}).model
    inputs = training[model.info.features]
    methods = {
        "wagwalsh": partial(by_wagwalsh, model),
        "Chi-squared": partial(by_rule, fails_a_test, inputs),
        "PSI": partial(by_rule, has_high_psi, inputs),
    }
    found = [
        {"table": path.stem, "case": case, "faulty": name is not None, "method": method}
        | {"alarm": name in named if name else bool(named), "named": sorted(named)}
        for case, rows, name, repeats in trials(model, training, later, rng)
        for method, find in methods.items()
        for named in [find(rows, repeats)]
    ]
    return found, [*estimate_errors(model, later, rng)]


def print_alarms(title, results):
    rows = {
        case: {"Trials": len(own) // own.method.nunique()}
        | {method: f"{each.alarm.mean():.1%}" for method, each in own.groupby("method", sort=False)}
        for case, own in results.groupby("case", sort=False)
    }
    print_table(title, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", metavar="NAME")
    parser.add_argument("--algorithm", default="auto")
    options = parser.parse_args()
    paths = [path for folder in FOLDERS for path in sorted(options.data.glob(f"{folder}/*.csv"))]
    paths = [path for path in paths if path.stem in (options.tables or [path.stem])]
    alarms, errors = [], []
    for path in track(paths, "Fitting", console=Console(stderr=True)):
        own_alarms, own_errors = measure(path, options.algorithm)
        alarms, errors = alarms + own_alarms, errors + own_errors
    results, errors = pd.DataFrame(alarms), 100 * pd.DataFrame(errors)
    print(f"{results.table.nunique()} tables")
    print_alarms("False alarms: any column, or the predictions", results[~results.faulty])
    print_alarms("Detection: the faulty column is named", results[results.faulty])
    summary = errors.abs().agg(["mean", "median", "max"]).map("{:.1f}".format)
    print_table("Error of an estimate of accuracy, in points", summary.T.to_dict("index"))
    for row in results.query("method == 'wagwalsh' and alarm and not faulty").itertuples():
        print(f"False alarm in {row.table}, {row.case.lower()}: {', '.join(row.named)}")


if __name__ == "__main__":
    main()
