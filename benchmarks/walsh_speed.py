"""How fast Walsh ensembles train, beside peers in the same run.

    python -m benchmarks.walsh_speed DATA [--parts protocol step fit threads rows] [--repeats 3]

DATA holds CSV files in papers/ and wider/, each with its target in the column `class`.
Ratios are medians over runs that take turns.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from benchmarks.fit_timing import alternate, geometric_mean, plain_features, run_parts, watched
from benchmarks.papers.study import Data, markdown
from tests.core.walsh import textbook
from wagwalsh import WalshEnsembleClassifier
from wagwalsh.walsh.levenberg_marquardt import MIN_DAMPING, train
from wagwalsh.walsh.starts import nguyen_widrow_start

PAPER_TABLES = ["bcw", "credit", "credita", "diabetes", "heart", "ion", "voting"]
STEP_TABLES = ["credit", "ion"]
N_MEMBERS, N_PEER_MEMBERS, N_NODES, DAMPING = 200, 5, 64, 0.001


def training_fifth(data):
    values, _, labels, _ = train_test_split(
        data.values, data.labels, train_size=0.2, stratify=data.labels, random_state=0
    )
    return Data(values, labels, data.categorical)


def protocol(tables, repeats):
    """Our fit includes encoding, weights and the spectrum. The peer is handed encoded rows."""
    rows = []
    for name in watched(PAPER_TABLES, "paper's protocol"):
        data = training_fifth(tables["papers"][name])
        ours = WalshEnsembleClassifier.from_paper(
            categorical_features=data.categorical, random_state=0
        )
        peer = BaggingClassifier(MLPClassifier(N_NODES), N_PEER_MEMBERS, random_state=0)
        jobs = [
            partial(ours.fit, data.values, data.labels),
            partial(peer.fit, plain_features(data).astype(float), data.labels),
        ]
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            each = 1000 * alternate(jobs, repeats) / [N_MEMBERS, N_PEER_MEMBERS]
        rows.append(_row(name, len(data.labels), each))
    rows.append(["**Geometric mean**", "", "", "", geometric_mean([row[-1] for row in rows])])
    return markdown(["Table", "Rows", "Ours (ms)", "Peer (ms)", "Ratio"], rows)


def step(tables, repeats):
    """One accepted step from one start, in double precision on both sides."""
    rows = []
    for name in watched(STEP_TABLES, "one step"):
        data = training_fifth(tables["papers"][name])
        features = plain_features(data)
        inputs = np.column_stack([features, np.ones(len(features))])
        signs = 2.0 * data.labels - 1
        start = nguyen_widrow_start(
            N_NODES, features.min(axis=0), features.max(axis=0), np.random.default_rng(0)
        )
        ours = partial(_our_step, inputs, signs, start)
        theirs = partial(textbook.train, inputs, signs, start, DAMPING, 1, logistic=True)
        np.testing.assert_allclose(ours(), theirs()[0], atol=1e-4)
        jobs = [lambda ours=ours: [ours() for _ in range(50)], theirs]
        rows.append(_row(name, len(start), 1000 * alternate(jobs, repeats) / [50, 1]))
    return markdown(["Table", "Weights", "Ours (ms)", "Textbook (ms)", "Ratio"], rows)


def _our_step(inputs, signs, start):
    weights = start.copy()
    train(
        inputs, np.empty((0, 0)), signs, np.ones(len(signs)), weights, DAMPING, MIN_DAMPING, 1, True
    )
    return weights


def _row(name, size, milliseconds):
    ratio = float(np.median(milliseconds[:, 1] / milliseconds[:, 0]))
    return [name, size, *np.median(milliseconds, axis=0).tolist(), ratio]


def warm_up():
    values, labels = np.arange(40.0).reshape(20, 2), np.arange(20) % 2
    WalshEnsembleClassifier(2).fit(values, labels)
    WalshEnsembleClassifier.from_paper(n_members=2).fit(values, labels)


if __name__ == "__main__":
    parts = {
        "protocol": ("One member at the paper's protocol, beside bagged MLPs", protocol),
        "step": ("One step, beside Levenberg-Marquardt that forms J'J", step),
    }
    run_parts(__doc__, WalshEnsembleClassifier, "catboost", warm_up, parts)
