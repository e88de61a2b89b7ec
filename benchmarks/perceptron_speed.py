"""How fast wagged perceptrons train, beside scikit-learn in the same run.

    python -m benchmarks.perceptron_speed DATA [--parts epochs fit threads rows] [--repeats 3]

DATA holds CSV files in papers/ and wider/, each with its target in the column `class`.
Ratios are medians over runs that take turns. Only `threads` needs a quiet machine.
"""

from functools import partial

import numpy as np
from sklearn.linear_model import Perceptron

from benchmarks.fit_timing import alternate, geometric_mean, plain_features, run_parts, watched
from benchmarks.papers.study import markdown
from wagwalsh import WaggedPerceptronClassifier
from wagwalsh.wagging.estimator import warm_up

# Each perceptron is shown this many rows, so that the work around a fit counts for little.
STEPS = 1_000_000
N_MEMBERS = 16


def epochs(tables, repeats):
    """Our fit includes encoding, the best-vector check and diagnostics. The peer's has none."""
    rows = []
    for name, data in watched(tables["papers"].items(), "epochs"):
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
        batched, lone = nanoseconds[:, 0] / N_MEMBERS, nanoseconds[:, 1]
        # The peer gets whichever precision suits it better.
        theirs = min(nanoseconds[:, 2:].T, key=np.median)
        figures = np.median([batched, theirs, theirs / batched, theirs / lone], axis=1)
        rows.append([name, *features.shape, *figures.tolist()])
    means = [geometric_mean([row[column] for row in rows]) for column in range(3, 7)]
    header = ["Table", "Rows", "Features", "Ours (ns)", "Peer (ns)", "Ratio", "Ratio, one member"]
    return markdown(header, [*rows, ["**Geometric mean**", "", "", *means]])


if __name__ == "__main__":
    parts = {
        "epochs": ("One row of one epoch, beside `Perceptron(tol=None)`", epochs),
    }
    run_parts(__doc__, WaggedPerceptronClassifier, "forest", warm_up, parts)
