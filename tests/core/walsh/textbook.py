"""Levenberg-Marquardt as the books have it: the whole Jacobian, J'J, and one solve per try."""

import numpy as np
from scipy.linalg import solve
from scipy.special import expit


def errors_and_jacobian(inputs, signs, weights, logistic):
    n_nodes = (len(weights) - 1) // (inputs.shape[1] + 1)
    hidden, output = weights[: -n_nodes - 1].reshape(n_nodes, -1), weights[-n_nodes - 1 :]
    sums = inputs @ hidden.T
    nodes = expit(sums) if logistic else np.maximum(sums, 0)
    node_slopes = nodes * (1 - nodes) if logistic else sums > 0
    answers = nodes @ output[:-1] + output[-1]
    if logistic:
        errors, slopes = (signs > 0) - expit(answers), expit(answers) * expit(-answers)
    else:
        slopes = signs * answers < 1
        errors = (signs - answers) * slopes
    by_hidden = (node_slopes * output[:-1])[:, :, None] * inputs[:, None, :]
    jacobian = np.column_stack([by_hidden.reshape(len(inputs), -1), nodes, np.ones(len(inputs))])
    return errors, jacobian * slopes[:, None]


def train(inputs, signs, weights, damping, epochs, logistic):
    """The weights and the damping after `epochs` accepted steps."""
    for _ in range(epochs):
        errors, jacobian = errors_and_jacobian(inputs, signs, weights, logistic)
        curvature, gradient = jacobian.T @ jacobian, jacobian.T @ errors
        while damping <= 1e10:
            damped = curvature.copy()
            damped.flat[:: len(weights) + 1] += damping
            trial = weights + solve(damped, gradient, assume_a="pos", overwrite_a=True)
            new_errors = errors_and_jacobian(inputs, signs, trial, logistic)[0]
            if new_errors @ new_errors < errors @ errors:
                weights, damping = trial, damping / 10
                break
            damping *= 10
    return weights, damping
