"""How fast wagged perceptrons train, beside scikit-learn in the same run.

    python -m benchmarks.perceptron_speed DATA [--parts epochs fit threads rows] [--repeats 3]

DATA holds CSV files in papers/ and wider/, each with its target in the column `class`.
Ratios are medians over runs that take turns. Only `threads` needs a quiet machine.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Perceptron
from threadpoolctl import threadpool_limits

from benchmarks.fit_timing import (
    alternate,
    geometric_mean,
    growing_rows,
    read_tables,
    two_threads,
    watched,
)
from benchmarks.papers.study import markdown
from wagwalsh import WaggedPerceptronClassifier
from wagwalsh.encoding_fit import fit_encoding
from wagwalsh.wagging.estimator import warm_up

PARTS = ["epochs", "fit", "threads", "rows"]
# Each perceptron is shown this many rows, so that the work around a fit counts for little.
STEPS = 1_000_000
N_MEMBERS = 16
THREADED_TABLES = ["credit", "sick", "spambase", "satimage", "magic", "adult"]


def plain_features(data):
    """Standard scores and indicators: the paper's input, and the peers'."""
    return fit_encoding(data.values, categorical=data.categorical, style="standard").features()


def epochs(tables, repeats):
    """Our fit includes encoding, the best-vector check and diagnostics. The peer's has none."""
    rows = []
    for name, data in watched(tables.items(), "epochs"):
        n_epochs, features = STEPS // len(data.labels), plain_features(data)
        ours = partial(
            WaggedPerceptronClassifier.from_paper,
            max_epochs=n_epochs,
            error_threshold=None,
            categorical_features=data.categorical,
            random_state=0,
        )
        peer = Perceptron(tol=None, max_iter=n_epochs)
        jobs = [
            *(partial(ours(n_members=n).fit, data.values, data.labels) for n in (N_MEMBERS, 1)),
            *(partial(peer.fit, features.astype(kind), data.labels) for kind in ("f4", "f8")),
        ]
        nanoseconds = 1e9 * alternate(jobs, repeats) / (n_epochs * len(features))
        team, lone = nanoseconds[:, 0] / N_MEMBERS, nanoseconds[:, 1]
        # The peer gets whichever precision suits it better.
        theirs = min(nanoseconds[:, 2:].T, key=np.median)
        figures = np.median([team, theirs, theirs / team, theirs / lone], axis=1)
        rows.append([name, *features.shape, *figures.tolist()])
    means = [geometric_mean([row[column] for row in rows]) for column in range(3, 7)]
    header = ["Table", "Rows", "Features", "Ours (ns)", "Peer (ns)", "Ratio", "Ratio, one member"]
    return markdown(header, [*rows, ["**Geometric mean**", "", "", *means]])


def default_fit(tables, repeats):
    """Our fit includes encoding and calibration. The forest is handed encoded rows."""
    rows = []
    for name, data in watched(tables.items(), "default fit"):
        ours = WaggedPerceptronClassifier(categorical_features=data.categorical, random_state=0)
        jobs = [
            partial(ours.fit, data.values, data.labels),
            partial(RandomForestClassifier(random_state=0).fit, plain_features(data), data.labels),
        ]
        milliseconds = 1000 * alternate(jobs, repeats)
        ratio = float(np.median(milliseconds[:, 1] / milliseconds[:, 0]))
        rows.append([name, *np.median(milliseconds, axis=0).tolist(), ratio])
    means = [geometric_mean([row[column] for row in rows]) for column in range(1, 4)]
    header = ["Table", "Ours (ms)", "Forest (ms)", "Ratio"]
    return markdown(header, [*rows, ["**Geometric mean**", *means]])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    papers = read_tables(args.data / "papers")
    tables = papers | read_tables(args.data / "wider")
    threaded = {name: tables[name] for name in THREADED_TABLES}
    parts = {
        "epochs": ("One row of one epoch, beside `Perceptron(tol=None)`", partial(epochs, papers)),
        "fit": ("Default fit, beside a random forest", partial(default_fit, tables)),
        "threads": ("Two threads", partial(two_threads, WaggedPerceptronClassifier, threaded)),
        "rows": ("Ten times the rows", partial(growing_rows, WaggedPerceptronClassifier)),
    }
    warm_up()
    with threadpool_limits(1):
        for title, measure in map(parts.get, args.parts):
            print(f"## {title}\n\n{measure(args.repeats)}\n", flush=True)


if __name__ == "__main__":
    main()
