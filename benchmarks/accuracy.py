"""Default accuracy, log loss, fit time and conformal coverage, beside the usual peers.

    python benchmarks/accuracy.py DATA [--methods ...] [--tables ...] [--resume [METHOD ...]]

DATA holds CSV files in papers/ and wider/, each with its target in the column `class`.
Every fit has one thread, and its result is saved as soon as it ends.
"""

import argparse
import json
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TARGET = "class"
N_FOLDS = 5
COVERAGE = 0.9
PEERS = ["logistic", "forest", "lightgbm", "catboost"]
OURS = ["wagged_slp", "walsh_mlp", "auto"]
TIMED_AGAINST = {"wagged_slp": "forest", "walsh_mlp": "catboost", "auto": "catboost"}


def make_peer(method):
    if method == "logistic":
        return LogisticRegression(max_iter=1000)
    if method == "forest":
        return RandomForestClassifier(random_state=0)
    if method == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(random_state=0, n_jobs=1, verbose=-1)
    from catboost import CatBoostClassifier

    return CatBoostClassifier(random_seed=0, thread_count=1, verbose=0, allow_writing_files=False)


@lru_cache(maxsize=2)
def read_frame(path):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={TARGET: str})
    frame = frame.dropna(subset=TARGET)
    labels = np.unique(frame.pop(TARGET), return_inverse=True)[1]
    return frame, labels


@lru_cache(maxsize=2)
def read_as_the_product_does(path):
    from wagwalsh.tables.table import read_table
    from wagwalsh.training.prepare import prepare

    return prepare(read_table(path), TARGET)


def fit_peer(method, path, train, test):
    """The peer's time leaves out its encoding, while ours includes it."""
    frame, labels = read_frame(path)
    numeric = make_pipeline(
        SimpleImputer(add_indicator=True, keep_empty_features=True), StandardScaler()
    )
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = ColumnTransformer(
        [("numeric", numeric, make_column_selector(dtype_include="number"))], remainder=one_hot
    )
    features, peer = encoder.fit_transform(frame.iloc[train]), make_peer(method)
    start = time.process_time()
    peer.fit(features, labels[train])
    seconds = time.process_time() - start
    return scores(labels[test], peer.predict_proba(encoder.transform(frame.iloc[test])), seconds)


def fit_ours(method, path, train, test, conformal):
    """The choice and the final fit of a job on the training rows, without the job's own report."""
    from wagwalsh.common.progress import silent
    from wagwalsh.training.plan import Plan
    from wagwalsh.training.spec import TrainingSpec
    from wagwalsh.training.tracker import Tracker

    warm_up()
    whole = read_as_the_product_does(path)
    data = replace(whole, values=whole.values[train], labels=whole.labels[train])
    plan = Plan.of(data, TrainingSpec(target=TARGET, algorithm=method))
    validation = plan.validation
    start = time.process_time()
    winner = validation.candidates[0]
    if method == "auto":
        winner = validation.race(Tracker(silent, validation.max_fits)).winner
    estimator = plan.fitter.fit_all(winner)
    seconds = time.process_time() - start

    labels, probabilities = whole.labels[test], estimator.predict_proba(whole.values[test])
    result = scores(labels, probabilities, seconds) | {"chosen": [winner.algorithm, winner.params]}
    if conformal:
        result["conformal"] = conformal_counts(plan, winner, labels, probabilities)
    return result


def conformal_counts(plan, winner, labels, probabilities):
    from wagwalsh.model.conformal import ConformalSets
    from wagwalsh.training.validation import HeldOut

    fitter = plan.fitter
    folds = [(split, fitter.fit(winner, split.train)) for split in plan.validation.splits]
    held_out = HeldOut.of(folds, fitter.values)
    sets = ConformalSets.fit(fitter.labels[held_out.rows], held_out.probabilities)
    inside = sets.members(probabilities, probabilities.argmax(axis=1), COVERAGE)
    covered = inside[np.arange(len(labels)), labels]
    return {
        "covered": np.bincount(labels, covered, fitter.n_classes).tolist(),
        "rows": np.bincount(labels, minlength=fitter.n_classes).tolist(),
        "size": float(inside.sum(axis=1).mean()),
        "empty": int(np.count_nonzero(~inside.any(axis=1))),
    }


@lru_cache
def warm_up():
    """Load the compiled kernels before anything is timed."""
    from wagwalsh import WaggedPerceptronClassifier, WalshEnsembleClassifier

    labels = np.arange(40) % 2
    for estimator in (WaggedPerceptronClassifier, WalshEnsembleClassifier):
        estimator(n_members=8, random_state=0).fit(labels[:, None], labels)


def scores(labels, probabilities, seconds):
    return {
        "accuracy": 100 * float(np.mean(probabilities.argmax(axis=1) == labels)),
        "log_loss": log_loss(labels, probabilities, labels=range(probabilities.shape[1])),
        "seconds": seconds,
    }


def run_fit(method, path, fold, conformal):
    _, labels = read_frame(path)
    folds = StratifiedKFold(N_FOLDS, shuffle=True, random_state=0).split(labels, labels)
    train, test = list(folds)[fold]
    if method in PEERS:
        return fit_peer(method, path, train, test)
    return fit_ours(method, path, train, test, conformal)


def collect(options, paths):
    """Every fit's result, by method, table and fold: read from its file, or run and saved."""
    results, waiting = {}, {}
    for path in paths:
        for method in options.methods:
            conformal = method in options.conformal
            for fold in range(N_FOLDS):
                file = options.results / method / f"{path.stem}-{fold}.json"
                reused = options.resume is not None and method in (options.resume or [method])
                saved = json.loads(file.read_text()) if reused and file.exists() else None
                if saved and (not conformal or "conformal" in saved):
                    results[method, path.stem, fold] = saved
                else:
                    waiting[method, path.stem, fold] = file, (method, path, fold, conformal)

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", POLARS_MAX_THREADS="1")
    pool = ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn"))
    try:
        keys = {pool.submit(run_fit, *task): key for key, (_, task) in waiting.items()}
        for future in track(as_completed(keys), "Fitting", len(keys), console=Console(stderr=True)):
            key = keys[future]
            results[key], file = future.result(), waiting[key][0]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(results[key]))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, cells))} |")


def print_report(results, methods, tables):
    def fits(method, table):
        return [results[method, table, fold] for fold in range(N_FOLDS)]

    def by_table(measure):
        means = {m: [np.mean([f[measure] for f in fits(m, t)]) for t in tables] for m in methods}
        return pd.DataFrame(means, index=tables)

    accuracy, loss, seconds = map(by_table, ("accuracy", "log_loss", "seconds"))
    typical = np.exp(np.log(seconds).mean())
    print_table(
        f"Means over {len(tables)} tables",
        ["", *methods],
        [
            ["Accuracy, %", *accuracy.mean().map("{:.2f}".format)],
            ["Log loss", *loss.mean().map("{:.4f}".format)],
            ["CPU seconds per fit, geometric mean", *typical.map("{:.3f}".format)],
        ],
    )
    print_targets(accuracy.mean(), loss.mean(), typical)
    print_coverage({m: [fits(m, t) for t in tables] for m in methods if m in OURS})
    if "auto" in methods:
        chosen = pd.Series([json.dumps(f["chosen"]) for t in tables for f in fits("auto", t)])
        print_table("What auto chose", ["Candidate", "Fits"], chosen.value_counts().items())
    for title, frame, digits in (
        ("Accuracy, %", accuracy, 1),
        ("Log loss", loss, 3),
        ("CPU seconds per fit", seconds, 2),
    ):
        rows = [[table, *(f"{cell:.{digits}f}" for cell in row)] for table, row in frame.iterrows()]
        print_table(title, ["Table", *methods], rows)


def print_targets(accuracy, loss, seconds):
    trees = ["forest", "lightgbm"]
    rows = []
    for method, peers, lead in (
        ("wagged_slp", ["logistic"], 2.0),
        ("walsh_mlp", trees, 0.0),
        ("auto", trees, 0.3),
        ("auto", ["catboost"], 0.0),
    ):
        if {method, *peers} <= set(accuracy.index):
            peer = accuracy[peers].idxmax()
            gap = accuracy[method] - accuracy[peer]
            rows.append(
                [f"{method} accuracy - {peer}", f"{gap:+.2f}", f">= {lead:+.1f}", gap >= lead]
            )
    if {"auto", *trees} <= set(loss.index):
        peer = loss[trees].idxmin()
        ratio = loss["auto"] / loss[peer]
        rows.append([f"auto log loss / {peer}", f"{ratio:.2f}", "< 1", ratio < 1])
    for method, peer in TIMED_AGAINST.items():
        if {method, peer} <= set(seconds.index):
            ratio = seconds[method] / seconds[peer]
            target = ["none", None] if method == "auto" else ["<= 1", ratio <= 1]
            rows.append([f"{method} fit time / {peer}", f"{ratio:.2f}", *target])
    if rows:
        met = {True: "yes", False: "no", None: ""}
        rows = [[*row[:3], met[row[3]]] for row in rows]
        print_table("Against the peers", ["Measure", "Measured", "Target", "Met"], rows)


def print_coverage(fits_by_method):
    rows = []
    for method, tables in fits_by_method.items():
        if not all("conformal" in fit for fits in tables for fit in fits):
            continue
        totals = [pd.DataFrame([fit["conformal"] for fit in fits]) for fits in tables]
        coverage = [100 * np.sum(list(t.covered), 0) / np.sum(list(t.rows), 0) for t in totals]
        rarest = [np.argmin(t.rows[0]) for t in totals]
        means = [
            np.mean([classes.mean() for classes in coverage]),
            np.mean([classes[code] for classes, code in zip(coverage, rarest, strict=True)]),
            np.mean([classes.min() for classes in coverage]),
        ]
        size, empty = (
            np.mean([t["size"].mean() for t in totals]),
            sum(t["empty"].sum() for t in totals),
        )
        rows.append([method, *(f"{mean:.1f}" for mean in means), f"{size:.2f}", empty])
    if rows:
        header = ["Method", "Mean class", "Rarest class", "Worst class", "Mean size", "Empty sets"]
        print_table(
            f"Coverage of {COVERAGE:.0%} conformal sets, %, averaged over tables", header, rows
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", nargs="+", choices=PEERS + OURS, default=PEERS + OURS)
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="file names without .csv")
    parser.add_argument(
        "--conformal",
        nargs="*",
        choices=OURS,
        default=["wagged_slp", "auto"],
        help="methods whose coverage is measured, for up to five more fits each",
    )
    parser.add_argument(
        "--resume", nargs="*", choices=PEERS + OURS, help="reuse the saved fits of these, or of all"
    )
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results/accuracy")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()

    found = {
        p.stem: p
        for part in ("papers", "wider")
        for p in sorted(options.data.glob(f"{part}/*.csv"))
    }
    if not found:
        parser.error(f"{options.data} has no CSV file in papers/ or wider/")
    if unknown := set(options.tables or ()) - found.keys():
        parser.error(f"no table named {sorted(unknown)}; there are {list(found)}")
    tables = options.tables or list(found)
    # Smallest first, so that a fault shows early.
    paths = sorted((found[table] for table in tables), key=lambda path: path.stat().st_size)
    print_report(collect(options, paths), options.methods, tables)


if __name__ == "__main__":
    main()
