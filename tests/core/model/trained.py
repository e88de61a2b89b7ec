"""Models that the tests of this folder share, each as it comes back from its file."""

from functools import cache

import pytest

from tests.core.training.samples import ALGORITHMS, customers, quickly
from wagwalsh.model.loading import loads

each_kind = pytest.mark.parametrize(
    ("algorithm", "n_classes"), [(name, n_classes) for name in ALGORITHMS for n_classes in (2, 4)]
)


@cache
def trained(algorithm="wagged_slp", n_classes=2):
    return loads(quickly(customers(400, n_classes), algorithm).model.to_bytes())


def new_rows(n_rows=20, n_classes=2):
    return customers(n_rows, n_classes, seed=1).to_dicts()
