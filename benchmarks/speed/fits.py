"""The estimators' default fits: beside a random forest and CatBoost, and on two threads."""

from functools import partial

import numpy as np

from benchmarks.accuracy.peers import make_peer
from benchmarks.speed.kernels import plain_features, read_tables
from benchmarks.speed.report import print_table
from benchmarks.speed.timing import alternate, geometric_mean
from wagwalsh import WaggedPerceptronClassifier, WalshEnsembleClassifier

TABLES = ["credit", "sick", "spambase", "satimage", "magic", "adult"]
PEERS = {WaggedPerceptronClassifier: "forest", WalshEnsembleClassifier: "catboost"}


def measure(_folder, options):
    """Our fit includes encoding and calibration. The peer is handed encoded rows."""
    rows, tables = [], read_tables(options.data, TABLES)
    for estimator, peer in PEERS.items():
        estimator().fit(*tables[TABLES[0]].rows(slice(None)))  # Loads the kernels.
        ratios = np.array([_ratios(estimator, peer, data) for data in tables.values()])
        for measured, own in zip((f"against {peer}", "speed-up"), ratios.T, strict=True):
            cells = (f"{ratio:.2f}" for ratio in (*own, geometric_mean(own)))
            rows.append([f"{estimator.__name__}, {measured}", *cells])
    print_table(
        "A default fit by the clock, on two threads: against its peer, and against one thread",
        ["", *TABLES, "Geometric mean"],
        rows,
    )


def _ratios(estimator, peer, data):
    make = partial(estimator, categorical_features=data.categorical, random_state=0)
    jobs = [partial(make(n_jobs=n).fit, data.values, data.labels) for n in (1, 2)]
    one, two = np.median(alternate(jobs, 3), axis=0)
    [[theirs]] = alternate([partial(make_peer(peer, 2).fit, plain_features(data), data.labels)], 1)
    return two / theirs, one / two
