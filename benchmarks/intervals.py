"""How often a model trained on other rows falls inside a prediction's interval.

    python -m benchmarks.intervals DATA [--tables NAME ...]

Each table is dealt into two training sets, of two fifths of its rows each, and test rows.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track

from benchmarks.accuracy.fits import plan_job
from benchmarks.accuracy.report import print_table
from benchmarks.accuracy.tables import find_tables, read_as_a_job_does
from wagwalsh.common.progress import silent
from wagwalsh.features.sampling import assign_folds
from wagwalsh.training.stability import N_FITS, fit_intervals
from wagwalsh.training.tracker import Tracker

METHODS = ["wagged_slp", "walsh_mlp"]
SIZES = {"Under 500": 500, "500 to 4,000": 4000, "Over 4,000": np.inf}


def coverage(method, data):
    """The share of test rows inside, the mean width, and the number of training rows."""
    parts = assign_folds(data.labels, None, 5, np.random.default_rng(0))
    plans = [plan_job(method, data, np.isin(parts, own)) for own in ((0, 1), (2, 3))]
    [candidate], test = plans[0].validation.candidates, data.take(parts == 4)
    first, second = (plan.fitter.fit(candidate, slice(None)) for plan in plans)
    own, other = first.probabilities(test), second.probabilities(test)
    values = first.design.values(test)
    cells = np.arange(len(values)), own.argmax(axis=1)
    spreads = first.estimator.classifier_.member_spread(values, cells[1], len(data.classes))
    intervals = fit_intervals(plans[0].fitter, candidate, Tracker(silent, N_FITS))
    low, high = intervals.bounds(own[cells], spreads)
    inside = (low <= other[cells]) & (other[cells] <= high)
    return {
        "inside": inside.mean(),
        "width": (high - low).mean(),
        "rows": len(plans[0].data.labels),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", metavar="NAME")
    options = parser.parse_args()
    found = find_tables(options.data)
    results = pd.DataFrame(
        {"method": method, **coverage(method, read_as_a_job_does(found[name][1]))}
        for name in track(options.tables or list(found), "Fitting", console=Console(stderr=True))
        for method in METHODS
    )
    results["size"] = pd.cut(results.rows, [0, *SIZES.values()], labels=list(SIZES))
    rows = {
        f"{method}, {size.lower()} rows": {
            "Tables": len(own),
            "Inside": f"{own.inside.mean():.1%}",
            "Lowest": f"{own.inside.min():.1%}",
            "Highest": f"{own.inside.max():.1%}",
            "Mean width": f"{own.width.mean():.2f}",
        }
        for (method, size), own in results.groupby(["method", "size"], observed=True)
    }
    print_table("Intervals", rows)


if __name__ == "__main__":
    main()
