"""Many sparse columns as one score for each class, by logistic regression on folds."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.threads import parallel_map

# The prior variance of a weight, for rows of length about 1. It is scikit-learn's C.
VARIANCE = 2.5
# A model that calibrates the score gains nothing from a closer fit.
TOLERANCE = 0.02
MAX_STEPS = 30
# A column's counts by class start from this many rows at the classes' shares.
PRIOR_ROWS = 4.0
MIN_CONTRAST = 0.1


class LinearScore(NamedTuple):
    """`matrix @ weights + bias` gives log odds: one for each class, or one toward the second."""

    weights: Doubles
    bias: Doubles
    out_of_fold: Doubles
    """(rows, outputs) Each row's score from the other folds. A later model must learn from these,
    or it would trust the score as it fits the rows that taught it."""


def fit_linear_score(
    matrix: Any,
    labels: Indices,
    n_classes: int,
    folds: Indices,
    weights: Doubles | None = None,
    n_jobs: int | None = None,
    counts: Any = None,
) -> LinearScore:
    """The mean of the fits that each leave out one of two or more folds.

    `matrix` is a SciPy sparse matrix or linear operator, whose rows have a length of about 1.
    `counts` is the same before any scaling. With it, a column that is commoner in one class than
    in the rest may have a larger weight, as in Wang and Manning's naive Bayes features.
    """
    weights = np.ones(len(labels)) if weights is None else weights / weights.mean()
    targets = np.eye(n_classes)[labels][:, int(n_classes == 2) :]
    held_out = [folds == fold for fold in np.unique(folds)]
    fit = partial(_fit, matrix, counts, targets)
    fits = list(parallel_map(fit, [weights * ~rows for rows in held_out], n_jobs))
    out_of_fold = np.empty(targets.shape)
    for rows, (slopes, bias) in zip(held_out, fits, strict=True):
        out_of_fold[rows] = (matrix @ slopes + bias)[rows]
    slopes, bias = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
    return LinearScore(slopes, bias, out_of_fold)


def _fit(matrix: Any, counts: Any, targets: Doubles, weights: Doubles) -> tuple[Doubles, Doubles]:
    problem = _Logistic(matrix, counts, targets, weights[:, None])
    start = np.zeros((matrix.shape[1] + 1) * targets.shape[1])
    steepness = np.linalg.norm(problem.loss(start)[1])
    options: Any = {"gtol": TOLERANCE * steepness + 1e-9, "maxiter": MAX_STEPS}
    options["initial_trust_radius"] = 100.0
    found = minimize(
        problem.loss, start, jac=True, hessp=problem.curvature, method="trust-ncg", options=options
    ).x.reshape(-1, targets.shape[1])
    return found[:-1] * problem.scales, found[-1] + problem.prior


class _Logistic:
    """The penalised loss of flattened weights, whose last row moves the bias from its prior."""

    def __init__(self, matrix: Any, counts: Any, targets: Doubles, weights: Doubles) -> None:
        self._matrix, self._transposed = matrix, matrix.T
        self._targets, self._weights = targets, weights
        shares = ((weights * targets).sum(axis=0) + 0.5) / (weights.sum() + 1)
        self._is_binary = targets.shape[1] == 1
        self.prior = np.log(shares) - self._is_binary * np.log1p(-shares)
        self.scales = 1.0 if counts is None else _scales(counts, targets, weights, shares)
        self._point = self._shares = np.empty(0)

    def loss(self, point: Doubles) -> tuple[float, Doubles]:
        logits = self._forward(point) + self.prior
        if self._is_binary:
            losses, shares = np.logaddexp(0, logits) - self._targets * logits, expit(logits)
        else:
            logs = log_softmax(logits, axis=1)
            losses, shares = -self._targets * logs, np.exp(logs)
        self._point, self._shares = point.copy(), shares
        total = (self._weights * losses).sum() + point @ point / (2 * VARIANCE)
        return float(total), self._backward(shares - self._targets) + point / VARIANCE

    def curvature(self, point: Doubles, direction: Doubles) -> Doubles:
        if not np.array_equal(point, self._point):
            self.loss(point)
        moves = self._shares * self._forward(direction)
        moves -= self._shares * moves.sum(axis=1, keepdims=True)
        return self._backward(moves) + direction / VARIANCE

    def _forward(self, point: Doubles) -> Doubles:
        rows = point.reshape(-1, self._targets.shape[1])
        return np.asarray(self._matrix @ (rows[:-1] * self.scales) + rows[-1])

    def _backward(self, errors: Doubles) -> Doubles:
        errors = errors * self._weights
        return np.append(self._transposed @ errors * self.scales, errors.sum(axis=0))


def _scales(counts: Any, targets: Doubles, weights: Doubles, shares: Doubles) -> Doubles:
    """(columns, outputs) Their mean square, over the counted cells, is 1."""
    totals, inside = counts.T @ weights + PRIOR_ROWS, counts.T @ (weights * targets)
    contrasts = np.abs(logit((inside + PRIOR_ROWS * shares) / totals) - logit(shares))
    contrasts += MIN_CONTRAST
    return np.asarray(np.sqrt(contrasts / np.average(contrasts, axis=0, weights=totals[:, 0])))
