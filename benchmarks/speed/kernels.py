"""The papers' kernels, by CPU time on one thread, beside scikit-learn and the textbook step."""

import time
import warnings
from functools import partial

import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.accuracy.tables import find_tables, read_as_a_job_does
from benchmarks.papers.study import Data
from benchmarks.speed.report import print_table
from benchmarks.speed.timing import alternate, geometric_mean
from tests.core.walsh import textbook
from wagwalsh import WaggedPerceptronClassifier, WalshEnsembleClassifier
from wagwalsh.features.encoding_fit import fit_encoding
from wagwalsh.walsh.levenberg_marquardt import MIN_DAMPING, train
from wagwalsh.walsh.starts import nguyen_widrow_start

WALSH_TABLES = ["bcw", "credit", "credita", "diabetes", "heart", "ion", "voting"]
STEP_TABLES = ["credit", "ion"]
# Each perceptron is shown this many rows, so that the work around a fit counts for little.
STEPS = 1_000_000
N_PERCEPTRONS, N_NETWORKS, N_PEER_NETWORKS, N_NODES, DAMPING = 16, 200, 5, 64, 0.001
REPEATS = 3


def measure(_folder, options):
    tables = read_tables(options.data, [path.stem for path in options.data.glob("papers/*.csv")])
    fifths = {name: _training_fifth(tables[name]) for name in WALSH_TABLES}
    with threadpool_limits(1):
        epochs = np.array([_perceptron_steps(data) for data in tables.values()])
        by_work = {
            f"One row of a perceptron's epoch, {N_PERCEPTRONS} members": epochs[..., [0, 2]],
            "The same, one member": epochs[..., 1:],
            "One Walsh member at the paper's protocol": [*map(_members, fifths.values())],
            "One Levenberg-Marquardt step": [_step(fifths[name]) for name in STEP_TABLES],
        }
    print_table(
        f"The papers' kernels (medians of {REPEATS} alternating runs, geometric means over tables)",
        ["Work", "Tables", "Ours, us", "The peer, us", "The peer's time over ours"],
        [_row(work, np.array(seconds)) for work, seconds in by_work.items()],
    )


def read_tables(folder, names):
    """{name: Data}, each read as a job would read it."""
    paths = find_tables(folder)
    read = {name: read_as_a_job_does(paths[name][1]) for name in names}
    return {
        name: Data(own.values, own.labels, own.schema.categorical) for name, own in read.items()
    }


def plain_features(data):
    """Standard scores and indicators: the papers' input, and the peers'."""
    return fit_encoding(data.values, categorical=data.categorical, style="standard").features()


def _cpu_seconds(jobs):
    """(repeats, jobs) A first run of ours loads its kernels."""
    jobs[0]()
    return alternate(jobs, REPEATS, time.process_time)


def _perceptron_steps(data):
    """Our fit includes encoding, the best-vector check and diagnostics. The peer's has none."""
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
        *(partial(ours(n_members=n).fit, data.values, data.labels) for n in (N_PERCEPTRONS, 1)),
        *(partial(peer.fit, features.astype(kind), data.labels) for kind in ("f4", "f8")),
    ]
    batched, lone, *peers = _cpu_seconds(jobs).T / (n_epochs * len(features))
    # The peer gets whichever precision suits it better.
    return np.column_stack([batched / N_PERCEPTRONS, lone, min(peers, key=np.median)])


def _training_fifth(data):
    values, _, labels, _ = train_test_split(
        data.values, data.labels, train_size=0.2, stratify=data.labels, random_state=0
    )
    return Data(values, labels, data.categorical)


def _members(data):
    """Our fit includes encoding, weights and the spectrum. The peer is handed encoded rows."""
    ours = WalshEnsembleClassifier.from_paper(categorical_features=data.categorical, random_state=0)
    peer = BaggingClassifier(MLPClassifier(N_NODES), N_PEER_NETWORKS, random_state=0)
    jobs = [
        partial(ours.fit, data.values, data.labels),
        partial(peer.fit, plain_features(data).astype(float), data.labels),
    ]
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        return _cpu_seconds(jobs) / [N_NETWORKS, N_PEER_NETWORKS]


def _step(data):
    """One accepted step from one start, in double precision on both sides."""
    features, signs = plain_features(data), 2.0 * data.labels - 1
    inputs, row_weights = np.column_stack([features, np.ones(len(features))]), np.ones(len(signs))
    start = nguyen_widrow_start(
        N_NODES, features.min(axis=0), features.max(axis=0), np.random.default_rng(0)
    )

    def ours():
        weights = start.copy()
        train(inputs, np.empty((0, 0)), signs, row_weights, weights, DAMPING, MIN_DAMPING, 1, True)
        return weights

    theirs = partial(textbook.train, inputs, signs, start, DAMPING, 1, logistic=True)
    np.testing.assert_allclose(ours(), theirs()[0], atol=1e-4)
    return _cpu_seconds([lambda: [ours() for _ in range(50)], theirs]) / [50, 1]


def _row(work, seconds):
    """`seconds` is (tables, repeats, ours and the peer's)."""
    times = (f"{1e6 * geometric_mean(own):,.4g}" for own in np.median(seconds, axis=1).T)
    ratio = geometric_mean(np.median(seconds[..., 1] / seconds[..., 0], axis=1))
    return [work, str(len(seconds)), *times, f"{ratio:,.1f}x"]
