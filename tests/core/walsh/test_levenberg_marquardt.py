import numpy as np
import pytest
from scipy.optimize import approx_fprime

from tests.core.walsh import textbook
from wagwalsh.walsh.levenberg_marquardt import MIN_DAMPING, train
from wagwalsh.walsh.starts import nguyen_widrow_start


def problem(n_rows, n_features, n_nodes, seed=0):
    rng = np.random.default_rng(seed)
    inputs = np.column_stack([rng.normal(size=(n_rows, n_features)), np.ones(n_rows)])
    signs = np.sign(inputs[:, 0] * inputs[:, 1] + rng.normal(size=n_rows) / 2)
    return inputs, signs, rng.normal(size=n_nodes * (n_features + 2) + 1) / 2


def run(inputs, signs, start, damping, epochs, logistic, dtype=np.float64, gram=None, counts=1):
    weights = start.astype(dtype)
    gram = np.empty((0, 0), dtype) if gram is None else gram
    roots = np.sqrt(counts * np.ones(len(signs))).astype(dtype)
    arrays = inputs.astype(dtype), gram, signs.astype(dtype), roots, weights
    return weights, train(*arrays, damping, MIN_DAMPING, epochs, logistic)


@pytest.mark.parametrize("logistic", [True, False])
def test_the_textbook_jacobian_is_the_derivative(logistic):
    inputs, signs, weights = problem(12, 3, 4)

    def answers(point):
        return -textbook.errors_and_jacobian(inputs, signs, point, logistic)[0]

    jacobian = textbook.errors_and_jacobian(inputs, signs, weights, logistic)[1]
    np.testing.assert_allclose(jacobian, approx_fprime(weights, answers), atol=1e-5)


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize(
    "shape", [(40, 6, 12), (700, 3, 4)], ids=["fewer rows than weights", "more rows than weights"]
)
def test_steps_equal_the_textbook_ones(shape, logistic):
    inputs, signs, start = problem(*shape)
    weights, damping = run(inputs, signs, start, 1.0, 3, logistic)
    expected, expected_damping = textbook.train(inputs, signs, start, 1.0, 3, logistic)
    assert np.abs(expected - start).max() > 0.1
    np.testing.assert_allclose(weights, expected, atol=1e-5)
    assert damping == pytest.approx(expected_damping)


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("shape", [(40, 6, 12), (300, 3, 4)], ids=str)
def test_weighted_steps_equal_those_on_repeated_rows(shape, logistic):
    inputs, signs, start = problem(*shape)
    counts = np.random.default_rng(0).integers(1, 6, len(signs))
    repeated = inputs.repeat(counts, axis=0), signs.repeat(counts)
    np.testing.assert_allclose(
        run(inputs, signs, start, 1.0, 3, logistic, counts=counts)[0],
        textbook.train(*repeated, start, 1.0, 3, logistic)[0],
        atol=1e-5,
    )


def test_a_failed_step_is_tried_again_with_more_damping():
    inputs, signs, start = problem(60, 4, 12, seed=1)
    weights, damping = run(inputs, signs, 4 * start, 1e-6, 1, True)
    expected, expected_damping = textbook.train(inputs, signs, 4 * start, 1e-6, 1, True)
    assert damping == pytest.approx(expected_damping)
    assert damping > 1e-7
    np.testing.assert_allclose(weights, expected, atol=1e-3)


def test_single_precision_and_a_shared_gram_matrix_give_the_same_step():
    inputs, signs, start = problem(50, 6, 12)
    expected = run(inputs, signs, start, 1.0, 1, False)[0]
    single = run(inputs, signs, start, 1.0, 1, False, np.float32)[0]
    np.testing.assert_allclose(single, expected, atol=1e-3)
    shared = run(inputs, signs, start, 1.0, 2, True, gram=inputs @ inputs.T)[0]
    np.testing.assert_allclose(shared, run(inputs, signs, start, 1.0, 2, True)[0], atol=1e-9)


def test_nguyen_widrow_nodes_are_spread_evenly_over_the_inputs_ranges():
    low, high = np.float32([0, -5, 2]), np.float32([1, 15, 2])
    weights = nguyen_widrow_start(9, low, high, np.random.default_rng(0))
    hidden = weights[:36].reshape(9, 4)
    length = 4 * 0.7 * np.sqrt(9)
    np.testing.assert_allclose(np.linalg.norm(hidden[:, :3] * (high - low) / 2, axis=1), length)
    at_the_middle = hidden[:, :3] @ (high + low) / 2 + hidden[:, 3]
    np.testing.assert_allclose(abs(at_the_middle), abs(np.linspace(-length, length, 9)), atol=1e-9)
