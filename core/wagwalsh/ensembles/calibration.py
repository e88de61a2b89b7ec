"""Platt scaling, for any number of classes.

The map is one slope and one offset per class, so that it folds into a weight vector. The fit is
compiled: trial runs calibrate on several threads at once, and would otherwise queue for the GIL.
"""

import math
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.compiled import kernel
from wagwalsh.common.lapack import gram, solve

# The offsets' prior variance, around the value that makes an average row match the class shares.
OFFSET_VARIANCE = 25.0
SLOPE_VARIANCE = 1000.0
MAX_STEPS, MAX_HALVINGS = 50, 30
# The Hessian is summed over this many rows at a time.
BLOCK_ROWS = 256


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
    slope, offsets, log_loss = _fit(
        np.ascontiguousarray(scores, np.float64),
        np.ascontiguousarray(labels, np.int64),
        np.ones(len(scores)) if weights is None else np.ascontiguousarray(weights, np.float64),
    )
    if scores.shape[1] == 1:
        offsets = offsets[1:] - offsets[:1]
    return Calibration(slope, offsets, log_loss)


class _Problem(NamedTuple):
    """The parameters, and their prior, are each class's offset and then the slope."""

    scores: Doubles
    labels: Indices
    weights: Doubles
    smoothing: Doubles
    """Label smoothing: the share of each class's target that goes to the other classes."""
    prior: Doubles


@kernel
def _fit(scores: Doubles, labels: Indices, weights: Doubles) -> tuple[float, Doubles, float]:
    n_classes = max(2, scores.shape[1])
    sizes, total = np.zeros(n_classes), 0.0
    for row in range(len(labels)):
        sizes[labels[row]] += weights[row]
        total += weights[row]
    smoothing, prior = np.zeros(n_classes), np.zeros(n_classes + 1)
    for code in range(n_classes):
        # Less smoothing with more classes, or the many unlikely ones would flatten the slope.
        smoothing[code] = 1 / (sizes[code] * (n_classes - 1) + 2)
        prior[code] = math.log((sizes[code] + 0.5) / (total + 0.5 * n_classes))
    standard, means, deviation = _standardised(scores, weights, total)
    point, summed_loss = _minimum(_Problem(standard, labels, weights, smoothing, prior))
    slope = float(point[n_classes]) / deviation
    for code in range(n_classes):
        point[code] -= slope * means[code]
    return slope, point[:n_classes], summed_loss / total


@kernel
def _standardised(
    scores: Doubles, weights: Doubles, total: float
) -> tuple[Doubles, Doubles, float]:
    """Scores centred by row and by class and scaled to deviation 1, their means and deviation."""
    n_rows, n_given = scores.shape
    n_classes = max(2, n_given)
    centred, means = np.zeros((n_rows, n_classes)), np.zeros(n_classes)
    for row in range(n_rows):
        level = 0.0
        for column in range(n_given):
            centred[row, column + n_classes - n_given] = scores[row, column]
            level += scores[row, column]
        for code in range(n_classes):
            centred[row, code] -= level / n_classes
            means[code] += weights[row] * centred[row, code]
    for code in range(n_classes):
        means[code] /= total
    squares = largest = 0.0
    for row in range(n_rows):
        for code in range(n_classes):
            largest = max(largest, abs(centred[row, code]))
            centred[row, code] -= means[code]
            squares += centred[row, code] * centred[row, code]
    deviation = math.sqrt(squares / centred.size)
    if deviation <= 1e-9 * largest:  # Only rounding is left, which must not become a steep slope.
        deviation = max(largest, 1.0)
    for row in range(n_rows):
        for code in range(n_classes):
            centred[row, code] /= deviation
    return centred, means, deviation


@kernel
def _minimum(problem: _Problem) -> tuple[Doubles, float]:
    """Newton's method from the prior. Returns the point, and the summed log loss there."""
    size = len(problem.prior)
    point, trial, step = np.zeros(size), np.zeros(size), np.zeros(size)
    objective, prior_loss, gradient, hessian = _evaluate(problem, problem.prior)
    loss = prior_loss
    for place in range(size):
        point[place] = problem.prior[place]
    for _ in range(MAX_STEPS):
        for place in range(size):
            step[place] = gradient[place]
        if not solve(hessian, step):
            break
        expected_gain = 0.0
        for place in range(size):
            expected_gain += gradient[place] * step[place]
        if expected_gain < 1e-4:
            break
        for _halving in range(MAX_HALVINGS):
            for place in range(size):
                trial[place] = point[place] - step[place]
                step[place] /= 2
            trial_objective, trial_loss, gradient, hessian = _evaluate(problem, trial)
            if trial_objective < objective:
                point, trial, objective, loss = trial, point, trial_objective, trial_loss
                break
        else:
            break
    return (problem.prior, prior_loss) if point[size - 1] < 0 else (point, loss)


@kernel
def _evaluate(problem: _Problem, point: Doubles) -> tuple[float, float, Doubles, Doubles]:
    """The objective, the true labels' log loss, the gradient and the Hessian's upper triangle."""
    scores, labels, weights, smoothing, prior = problem
    n_rows, n_classes = scores.shape
    objective = loss = 0.0
    gradient, hessian = np.zeros(n_classes + 1), np.zeros((n_classes + 1, n_classes + 1))
    logits, shares = np.zeros(n_classes), np.zeros((BLOCK_ROWS, n_classes))
    products = np.zeros((n_classes, n_classes))
    for row in range(n_rows):
        label, weight, slot = labels[row], weights[row], row % BLOCK_ROWS
        highest = -math.inf
        for code in range(n_classes):
            logits[code] = scores[row, code] * point[n_classes] + point[code]
            highest = max(highest, logits[code])
        total = mean_score = 0.0
        for code in range(n_classes):
            shares[slot, code] = math.exp(logits[code] - highest)
            total += shares[slot, code]
            mean_score += shares[slot, code] * scores[row, code]
        mean_score /= total
        log_total = highest + math.log(total)
        loss += weight * (log_total - logits[label])
        for code in range(n_classes):
            share, centred = shares[slot, code] / total, scores[row, code] - mean_score
            target = 1 - smoothing[label] if code == label else smoothing[label] / (n_classes - 1)
            objective += weight * target * (log_total - logits[code])
            gradient[code] += weight * (share - target)
            gradient[n_classes] += weight * (share - target) * scores[row, code]
            hessian[code, code] += weight * share
            hessian[code, n_classes] += weight * share * centred
            hessian[n_classes, n_classes] += weight * share * centred * centred
            shares[slot, code] = share * math.sqrt(weight)
        if slot == BLOCK_ROWS - 1 or row == n_rows - 1:
            gram(shares[: slot + 1], False, True, products)
    for place in range(n_classes + 1):
        precision = 1 / (OFFSET_VARIANCE if place < n_classes else SLOPE_VARIANCE)
        distance = point[place] - prior[place]
        objective += 0.5 * precision * distance * distance
        gradient[place] += precision * distance
        hessian[place, place] += precision
    for first in range(n_classes):
        for second in range(first, n_classes):
            hessian[first, second] -= products[first, second]
    return objective, loss, gradient, hessian
