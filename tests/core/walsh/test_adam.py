"""The compiled minibatch kernels, against dense arithmetic and finite differences."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.special import log_softmax

from wagwalsh.ensembles.scoring import one_logit_each
from wagwalsh.features.encoding_fit import fit_encoding
from wagwalsh.walsh.mixture import adam
from wagwalsh.walsh.mixture.kinds import KINDS
from wagwalsh.walsh.mixture.members import AdamMembers
from wagwalsh.walsh.networks import Networks
from wagwalsh.walsh.params import WalshParams

ROWS = np.arange(150)
each_shape = pytest.mark.parametrize(
    ("n_classes", "hidden", "activation", "style"),
    [
        (2, (41, 8), None, "piecewise"),
        (3, (5,), "relu", "piecewise"),
        (4, (32, 3, 7), None, "standard"),
    ],
)


def start(n_classes, hidden, activation, style):
    """One member after an epoch, on skewed numbers, gaps, few categories and many."""
    rng = np.random.default_rng(0)
    values = np.c_[
        rng.lognormal(0, 2, 150), rng.normal(size=150), rng.integers([2, 3, 70], size=(150, 3))
    ]
    values[::7, 1] = np.nan
    data = fit_encoding(values, ROWS % n_classes, categorical=[3, 4], style=style, pieces=[6])
    kind, params = KINDS[0]._replace(hidden=hidden), WalshParams(activation=activation)
    members = AdamMembers([data], kind, params, [ROWS], [None], rng)
    members.train_epoch(0)
    return data, members


def dense_logits(data, members):
    networks = Networks.stack(
        np.arange(data.encoding.n_features), [members.layers(0)], members.activation
    )
    return networks.logits(data.features().astype(np.float64))[:, 0]


@each_shape
def test_the_sparse_pass_equals_the_stored_network(n_classes, hidden, activation, style):
    data, members = start(n_classes, hidden, activation, style)
    np.testing.assert_allclose(members.logits(0, ROWS), dense_logits(data, members), atol=1e-3)


@each_shape
def test_the_gradient_is_that_of_the_log_loss(n_classes, hidden, activation, style):
    data, members = start(n_classes, hidden, activation, style)
    [parameters], shape = members.weights, members._shape
    rule = members._rule
    targets = np.c_[1 - rule.targets, rule.targets] if n_classes == 2 else rule.targets
    found, saved = np.zeros_like(parameters), parameters.copy()
    adam.backpropagate(
        parameters, shape, rule, members._sparse[0], data.labels, ROWS, members._scratches[0], found
    )

    def loss(step):
        parameters[:] = saved + step
        logs = log_softmax(one_logit_each(dense_logits(data, members)), axis=1)
        return -(logs * targets[data.labels]).sum(axis=1).mean()

    # Along a random direction within each part: the scales, and each layer's weights and biases.
    bounds = np.union1d(shape.starts, shape.starts[1 : len(hidden) + 1] - 1)
    for low, high in pairwise(bounds):
        step = np.zeros(parameters.shape)
        step[low:high] = 1e-4 * np.random.default_rng(low).normal(size=step[low:high].shape)
        expected = np.vdot(found, step)
        assert (loss(step) - loss(-step)) / 2 == pytest.approx(expected, rel=0.03, abs=1e-7)
