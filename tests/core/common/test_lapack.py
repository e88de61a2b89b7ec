import itertools

import numpy as np
import pytest

from wagwalsh.common.lapack import multiply


@pytest.mark.parametrize("orders", ["CC", "CF", "FC"])
def test_multiply_equals_numpy_at_every_edge_of_shape(orders):
    random = np.random.default_rng(0)
    for n_rows, depth, n_columns in itertools.product((0, 1, 2, 5), repeat=3):
        left = np.asarray(random.normal(size=(n_rows, depth)), order=orders[0])
        right = np.asarray(random.normal(size=(depth, n_columns)), order=orders[1])
        out = np.full((n_rows, n_columns), np.nan)
        multiply(left, right, out)
        np.testing.assert_allclose(out, left @ right)
