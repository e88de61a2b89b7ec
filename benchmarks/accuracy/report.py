"""The benchmark's tables of results, in Markdown."""

import numpy as np
import pandas as pd

from benchmarks.accuracy.fits import COVERAGE, N_BINS

LARGE_ROWS = 10_000


def print_table(title, rows):
    """`rows` is {heading: {column: cell}}."""
    frame = pd.DataFrame(rows).T.fillna("")
    print(f"\n### {title}\n")
    for cells in (["", *frame], ["---"] * (frame.shape[1] + 1), *frame.itertuples()):
        print(f"| {' | '.join(map(str, cells))} |")


def geometric_mean(cells):
    return np.exp(np.log(cells).mean())


def shown(cells, digits):
    return cells.map(f"{{:.{digits}f}}".format)


def print_report(fits):
    """`fits` has a row for each fit: its suite, table, n_rows and method, and its results."""
    for suite, own in fits.groupby("suite", sort=False):
        print_suite(suite, own)
    if len(walsh := fits[fits.method == "walsh_mlp"]):
        means = walsh.groupby(["suite", "table"])[["log_loss", "plain_log_loss"]].mean()
        ratios = means.log_loss / means.plain_log_loss
        by_suite = {**ratios.groupby("suite").agg(geometric_mean), "all": geometric_mean(ratios)}
        title = "W1P's log loss against MAJ's, with the same members"
        print_table(title, {"Geometric mean": shown(pd.Series(by_suite), 3)})
    if "members" in fits:
        print_member_calibration(fits.dropna(subset="members"))
    if "conformal" in fits:
        print_coverage(fits.dropna(subset="conformal"))


def print_suite(suite, fits):
    accuracy, loss, error, seconds = (
        fits.pivot_table(measure, "table", "method", sort=False)
        for measure in ("accuracy", "log_loss", "error", "seconds")
    )
    rows = {
        "Mean accuracy, %": shown(accuracy.mean(), 2),
        "Mean log loss": shown(loss.mean(), 4),
        "CPU seconds a fit": shown(geometric_mean(seconds), 2),
    }
    if "catboost" in loss:
        large = fits[fits.n_rows > LARGE_ROWS].table.unique()
        ratios = loss.div(loss.catboost, axis=0)
        # An AUC of 1 would leave no error to divide by.
        error = error.clip(lower=1e-4)
        against = {
            "Log loss": geometric_mean(ratios),
            f"Log loss, {len(large)} tables of over {LARGE_ROWS:,} rows": geometric_mean(
                ratios.loc[large]
            ),
            "Log loss, worst table": ratios.max(),
            "Error as in TabArena": geometric_mean(error.div(error.catboost, axis=0)),
            "CPU time": geometric_mean(seconds.div(seconds.catboost, axis=0)),
        }
        rows |= {f"{name}, against CatBoost": shown(cells, 3) for name, cells in against.items()}
    if len(auto := fits[fits.method == "auto"]):
        rows["Fits that chose the single vector"] = {
            "auto": f"{sum(auto.chosen == 'wagged_slp')} of {len(auto)}"
        }
    print_table(f"{len(loss)} {suite} tables", rows)
    for title, frame, digits in (
        ("Log loss", loss, 4),
        ("Accuracy, %", accuracy, 1),
        ("CPU seconds", seconds, 2),
    ):
        print_table(f"{title}, {suite} tables", dict(shown(frame, digits).iterrows()))


def print_member_calibration(fits):
    """Each table counts alike. The gap is a table's expected calibration error, in the median."""
    rows = {}
    for method, own in fits.groupby("method", sort=False):
        totals = np.array(
            [np.sum(list(table.members), axis=0) for _, table in own.groupby("table")]
        )
        totals /= totals[:, :1].sum(axis=2, keepdims=True)
        share, stated, right = totals.sum(axis=0)
        gaps = np.abs(totals[:, 1] - totals[:, 2]).sum(axis=1)
        rows[method] = {
            f"From {low / N_BINS:.1f}": f"{stated[low] / size:.1%}, {right[low] / size:.1%}"
            for low, size in enumerate(share)
            if size and low >= N_BINS / 2
        } | {"Median gap": f"{np.median(gaps):.1%}", "Worst gap": f"{gaps.max():.1%}"}
    print_table("Single members: mean confidence, and how often they were right", rows)


def print_coverage(fits):
    rows = {}
    for method, own in fits.groupby("method", sort=False):
        totals = [pd.DataFrame(list(table.conformal)) for _, table in own.groupby("table")]
        coverage = [np.sum(list(t.covered), 0) / np.sum(list(t.rows), 0) for t in totals]
        rarest = [
            classes[np.argmin(t.rows[0])] for classes, t in zip(coverage, totals, strict=True)
        ]
        rows[method] = {
            "Tables": len(totals),
            "Mean class": f"{np.mean([classes.mean() for classes in coverage]):.1%}",
            "Rarest class": f"{np.mean(rarest):.1%}",
            "Worst class": f"{np.mean([classes.min() for classes in coverage]):.1%}",
            "Mean size": f"{np.mean([t['size'].mean() for t in totals]):.2f}",
        }
    print_table(f"Coverage of {COVERAGE:.0%} conformal sets, averaged over tables", rows)
