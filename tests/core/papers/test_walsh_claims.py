"""Windeatt and Zor's findings at 64 nodes and one epoch, seeded and at a small size."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import ShuffleSplit

from wagwalsh import WalshEnsembleClassifier
from wagwalsh.walsh.bias_variance import bias_variance
from wagwalsh.walsh.results import SweepGrid
from wagwalsh.walsh.sweep import sweep


@pytest.fixture(scope="module")
def protocol():
    """The paper's 20/80 splits, of a table with its tables' size and class shares."""
    values, labels = make_classification(
        600, 20, n_informative=6, weights=[0.65], class_sep=1.5, flip_y=0.05, random_state=0
    )
    splits = list(ShuffleSplit(4, train_size=0.2, random_state=0).split(values))
    return WalshEnsembleClassifier.from_paper(n_members=60, random_state=0), values, labels, splits


@pytest.fixture(scope="module")
def cells(protocol):
    return sweep(*protocol, SweepGrid(n_hidden=[64], epochs=[1, 4])).cells


def test_after_one_epoch_the_walsh_weighted_vote_is_well_ahead_of_the_majority(cells):
    votes = cells[0].votes
    assert votes.w1p + 0.03 < votes.maj < votes.base
    assert np.max([votes.w1d, votes.ada, votes.lin]) < votes.maj


def test_the_lead_fades_as_the_members_get_stronger(cells):
    weak, strong = (cell.votes for cell in cells)
    assert strong.base < weak.base
    assert abs(strong.maj - strong.w1p) < (weak.maj - weak.w1p) / 2


def test_the_weights_trade_bias_for_variance(protocol):
    result = bias_variance(*protocol)
    assert result.weighted.bias < result.majority.bias / 2
    assert result.weighted.variance > result.majority.variance
