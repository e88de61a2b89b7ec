import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wagwalsh.features.sampling import (
    NEVER_HELD_OUT,
    assign_folds,
    assign_member_folds,
    stratified_sample,
)

N_FOLDS = 8

class_sizes = st.lists(st.integers(1, 300), min_size=2, max_size=6)


def labels_of(sizes):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


@given(class_sizes)
def test_folds_share_out_each_class_evenly(sizes):
    labels = labels_of(sizes)
    folds = assign_member_folds(labels, None, N_FOLDS, np.random.default_rng(0))
    for code, size in enumerate(sizes):
        if size == 1:
            assert folds[labels == code] == NEVER_HELD_OUT
        else:
            assert np.ptp(np.bincount(folds[labels == code], minlength=N_FOLDS)) <= 1


@given(class_sizes, st.integers(1, 40))
def test_groups_stay_whole_and_every_member_sees_every_class(sizes, n_groups):
    labels, rng = labels_of(sizes), np.random.default_rng(1)
    groups = np.unique(rng.integers(n_groups, size=len(labels)), return_inverse=True)[1]
    folds = assign_member_folds(labels, groups, N_FOLDS, rng)
    for group in np.unique(groups):
        assert len(set(folds[groups == group]) - {NEVER_HELD_OUT}) <= 1
    for member in range(N_FOLDS):
        assert len(set(labels[folds != member])) == len(sizes)


def test_groups_of_unequal_size_fill_the_folds_evenly():
    groups = np.repeat(np.arange(8), np.arange(1, 9))
    folds = assign_folds(np.zeros_like(groups), groups, 4, np.random.default_rng(0))
    assert np.bincount(folds).tolist() == [9] * 4


@given(class_sizes, st.integers(1, 100))
def test_a_samples_weights_restore_the_class_sizes(sizes, quota):
    labels = labels_of(sizes)
    rows, weights = stratified_sample(labels, quota, np.random.default_rng(0))
    assert np.bincount(labels[np.unique(rows)]).tolist() == np.minimum(sizes, quota).tolist()
    np.testing.assert_allclose(np.bincount(labels[rows], weights), sizes)
