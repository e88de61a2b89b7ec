"""Breiman's bias and variance for 0/1 loss, as Windeatt and Zor measure them (their Fig. 4)."""

import warnings
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from wagwalsh.common.arrays import Doubles, Indices, Mask, pick
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import single_threaded_blas
from wagwalsh.ensembles.examples import checked_weights
from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding_fit import fit_encoding
from wagwalsh.features.row_weights import in_effective_rows
from wagwalsh.features.sampling import Splits, sample_held_out, stratified_sample
from wagwalsh.walsh.comparison import Labels, Marks
from wagwalsh.walsh.estimator import WalshEnsembleClassifier
from wagwalsh.walsh.results import BayesEstimate, BiasVariance, Decomposition, Weighting

# The paper varies the kernel's degree and the constant C, and does not say over what.
MAX_DEGREE = 4
REGULARISATIONS = (0.1, 1.0, 10.0)
SVC_SETTINGS = tuple(product(range(1, MAX_DEGREE + 1), REGULARISATIONS))
# A support vector classifier's cost grows faster than the square of its rows.
MAX_SVC_ROWS = 3000
MAX_SVC_STEPS = 200_000


class Bayes(NamedTuple):
    """The estimate of the Bayes classifier, and how it did on rows that it had not seen."""

    estimate: BayesEstimate
    right: Doubles
    """(rows,) The share of folds holding the row out that got it right. NaN if none did."""


def bias_variance(
    estimator: WalshEnsembleClassifier,
    values: Doubles,
    labels: Labels,
    folds: Splits,
    *,
    sample_weight: Doubles | None = None,
    groups: Indices | None = None,
    progress: Progress = silent,
) -> BiasVariance:
    """Decompose the members' held-out error, for the majority vote and for Eq. 9's."""
    weights = checked_weights(sample_weight, len(labels))
    folds = sample_held_out(folds, weights)
    categorical = () if estimator.categorical_features is None else estimator.categorical_features

    def report(stage: str, done: int, n_folds: int) -> None:
        progress(stage, done, 2 * n_folds)

    bayes = estimate_bayes(
        values, labels, folds, categorical=categorical, weights=weights, progress=report
    )
    marked = []
    for done, (train, test) in enumerate(folds, start=len(folds) + 1):
        fitted = clone(estimator).fit(
            values[train], labels[train], pick(weights, train), pick(groups, train)
        )
        marks = fitted.poll(values[test]).marks(labels[test], pick(weights, test))
        marked.append((marks, bayes.right[test]))
        report("bias and variance", done, len(folds))
    return BiasVariance(
        bayes=bayes.estimate, majority=decompose(marked, "maj"), weighted=decompose(marked, "w1p")
    )


def decompose(marked: Sequence[tuple[Marks, Doubles]], weighting: Weighting) -> Decomposition:
    """Split the members' error beyond Bayes, given each fold's marks and `Bayes.right` on its rows.

    Bias is the part on rows where the vote and Bayes disagree, and variance is the rest. The vote
    only sorts the rows: every member counts alike in both parts.
    """
    members_right = np.concatenate([m.members_right / m.members_asked for m, _ in marked])
    vote_right = np.concatenate([marks.vote_right[weighting] for marks, _ in marked])
    bayes_right = np.concatenate([right for _, right in marked])
    known = ~np.isnan(bayes_right)
    # With two classes, two answers differ exactly when one of them is right.
    biased = (vote_right != (bayes_right > 0.5))[known]
    shortfall = (bayes_right - members_right)[known]
    weights = np.concatenate([marks.weights for marks, _ in marked])[known]
    return Decomposition(
        error=1 - np.average(members_right[known], weights=weights),
        bias=np.average(shortfall * biased, weights=weights),
        variance=np.average(shortfall * ~biased, weights=weights),
        vote_error=1 - np.average(vote_right[known], weights=weights),
    )


def estimate_bayes(
    values: Doubles,
    labels: Labels,
    folds: Splits,
    *,
    categorical: Sequence[int] = (),
    weights: Doubles | None = None,
    progress: Progress = silent,
) -> Bayes:
    """The polynomial-kernel SVC with the lowest held-out error over `folds`, which may overlap."""
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        raise TrainingError(
            f"Bias and variance need a target with two classes, and this has {len(classes)}: "
            "a member answers a two-class question, so only then does it give a label."
        )
    weights = np.ones(len(codes)) if weights is None else weights
    right, tested = np.zeros((len(SVC_SETTINGS), len(codes))), np.zeros(len(codes))
    for done, (train, test) in enumerate(folds):
        progress("bias and variance", done, len(folds))
        with single_threaded_blas():
            seen = _capped(train, codes)
            right[:, test] += _svc_marks(values, codes, weights, seen, test, categorical)
        tested[test] += 1
    progress("bias and variance", len(folds), len(folds))
    accuracy = (right * weights).sum(axis=1) / (tested * weights).sum()
    best = int(accuracy.argmax())
    degree, regularisation = SVC_SETTINGS[best]
    error = 1 - accuracy[best]
    return Bayes(
        BayesEstimate(error=error, degree=degree, regularisation=regularisation),
        right[best] / np.where(tested > 0, tested, np.nan),
    )


def _capped(rows: Indices, codes: Indices) -> Indices:
    """About MAX_SVC_ROWS of the rows at most, with each class in its share."""
    n_parts = -(-len(rows) // MAX_SVC_ROWS)
    quotas = -(-np.bincount(codes[rows]) // n_parts)
    return rows[stratified_sample(codes[rows], quotas, np.random.default_rng(0)).rows]


def _svc_marks(
    values: Doubles,
    codes: Indices,
    weights: Doubles,
    train: Indices,
    test: Indices,
    categorical: Sequence[int],
) -> Mask:
    """(settings, test rows) Whether each SVC is right. Kernels are (1 + x.y / mean x.x)^degree."""
    encoding = fit_encoding(values[train], categorical=categorical, style="standard").encoding
    seen, unseen = (encoding.transform(values[rows]).astype(np.float64) for rows in (train, test))
    scale = float(np.square(seen).sum(axis=1).mean()) or 1.0
    train_base, test_base = 1 + seen @ seen.T / scale, 1 + unseen @ seen.T / scale
    train_kernel, test_kernel = np.ones_like(train_base), np.ones_like(test_base)
    marks = []
    for _ in range(MAX_DEGREE):
        train_kernel *= train_base
        test_kernel *= test_base
        for regularisation in REGULARISATIONS:
            machine = SVC(C=regularisation, kernel="precomputed", max_iter=MAX_SVC_STEPS)
            # One that ran out of steps is scored like the others, by its held-out error.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                machine.fit(train_kernel, codes[train], in_effective_rows(weights[train]))
            marks.append(machine.predict(test_kernel) == codes[test])
    return np.array(marks)
