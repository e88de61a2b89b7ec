"""Turning an ensemble's scores into probabilities that can be trusted.

The map is one slope and one offset per class, so that it folds into a weight vector.
"""

from typing import NamedTuple

import numpy as np

from wagwalsh.arrays import Doubles, Indices

# The offsets' prior variance, around the value that makes an average row match the class shares.
OFFSET_VARIANCE = 25.0


class Calibration(NamedTuple):
    """`scores * slope + offsets` are logits, for `logits_to_probabilities`."""

    slope: float
    offsets: Doubles
    log_loss: float
    """On the rows that it was fitted to."""


def fit_calibration(
    scores: Doubles, labels: Indices, weights: Doubles | None = None
) -> Calibration:
    """Fit to scores that the scored rows did not help to train.

    `scores` is (rows, classes), or (rows, 1) toward the second of two classes. `weights` says how
    many rows each stands for. Targets are softened as Platt proposed, so that a perfect separation
    of few rows does not become certainty. The slope is never negative.
    """
    if scores.shape[1] == 1:
        slope, offsets, loss = fit_calibration(np.hstack([-scores, scores]) / 2, labels, weights)
        return Calibration(slope, offsets[1:] - offsets[:1], loss)

    n_rows, n_classes = scores.shape
    weights = np.ones(n_rows) if weights is None else weights
    # One class to a row from here on: sums over few classes are then sums of long vectors.
    centred = np.ascontiguousarray(scores.T, np.float64) - scores.mean(axis=1)
    means = centred @ weights / weights.sum()
    centred -= means[:, None]
    size = float(centred.std()) or 1.0
    centred /= size
    sizes = np.bincount(labels, weights, n_classes)
    # Less of it with more classes, or far-fetched ones would drag the slope down.
    doubt = 1 / (sizes[labels] * (n_classes - 1) + 2)
    targets = np.tile(doubt / (n_classes - 1), (n_classes, 1))
    targets[labels, np.arange(n_rows)] = 1 - doubt
    prior = np.append(np.log((sizes + 0.5) / (sizes + 0.5).sum()), 0.0)
    stiffness = np.append(np.full(n_classes, 1 / OFFSET_VARIANCE), 1e-3)

    def evaluate(point: Doubles) -> tuple[float, Doubles]:
        logs = centred * point[-1] + point[:-1, None]
        logs -= logs.max(axis=0)
        logs -= np.log(np.exp(logs).sum(axis=0))
        penalty = 0.5 * stiffness @ (point - prior) ** 2
        return float(penalty - (targets * logs).sum(axis=0) @ weights), logs

    point = prior
    loss, logs = evaluate(point)
    for _ in range(50):
        gradient, hessian = _derivatives(centred, np.exp(logs), targets, weights)
        gradient += stiffness * (point - prior)
        step = np.linalg.solve(hessian + np.diag(stiffness), gradient)
        if gradient @ step < 1e-4:
            break
        for _ in range(30):
            trial_loss, trial_logs = evaluate(point - step)
            if trial_loss < loss:
                break
            step /= 2
        else:
            break
        point, loss, logs = point - step, trial_loss, trial_logs
    if point[-1] < 0:
        point = prior
        _, logs = evaluate(point)
    slope = float(point[-1]) / size
    log_loss = -float(logs[labels, np.arange(n_rows)] @ weights / weights.sum())
    return Calibration(slope, point[:-1] - slope * means, log_loss)


def _derivatives(
    scores: Doubles, shares: Doubles, targets: Doubles, weights: Doubles
) -> tuple[Doubles, Doubles]:
    """Gradient and Hessian of the log loss in (offsets, slope). Arrays are (classes, rows)."""
    errors = (shares - targets) * weights
    weighted = shares * weights
    deviations = scores - (shares * scores).sum(axis=0)
    hessian = np.empty((len(scores) + 1,) * 2)
    hessian[:-1, :-1] = np.diag(weighted.sum(axis=1)) - weighted @ shares.T
    hessian[-1, :-1] = hessian[:-1, -1] = (weighted * deviations).sum(axis=1)
    hessian[-1, -1] = (weighted * deviations**2).sum()
    return np.append(errors.sum(axis=1), (errors * scores).sum()), hessian
