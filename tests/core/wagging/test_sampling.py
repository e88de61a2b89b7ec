import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wagwalsh.wagging.sampling import N_FOLDS, NEVER_HELD_OUT, assign_folds, rows_outside, shards

class_sizes = st.lists(st.integers(1, 300), min_size=2, max_size=6)


def labels_of(sizes):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


@given(class_sizes)
def test_folds_share_out_each_class_evenly(sizes):
    labels = labels_of(sizes)
    folds = assign_folds(labels, None, np.random.default_rng(0))
    for code, size in enumerate(sizes):
        if size == 1:
            assert folds[labels == code] == NEVER_HELD_OUT
        else:
            assert np.ptp(np.bincount(folds[labels == code], minlength=N_FOLDS)) <= 1


@given(class_sizes, st.integers(1, 40))
def test_groups_stay_whole_and_every_member_sees_every_class(sizes, n_groups):
    labels, rng = labels_of(sizes), np.random.default_rng(1)
    groups = np.unique(rng.integers(n_groups, size=len(labels)), return_inverse=True)[1]
    folds = assign_folds(labels, groups, rng)
    for group in np.unique(groups):
        assert len(set(folds[groups == group]) - {NEVER_HELD_OUT}) <= 1
    for member in range(N_FOLDS):
        assert len(set(labels[rows_outside(folds, member)])) == len(sizes)


@given(class_sizes, st.integers(1, 12))
def test_shards_cover_every_row_and_their_weights_restore_the_class_sizes(sizes, n_shards):
    labels = labels_of(sizes)
    samples = shards(labels, n_shards, np.random.default_rng(0))
    assert set(np.concatenate([sample.rows for sample in samples])) == set(range(len(labels)))
    for rows, weights in samples:
        assert len(set(rows)) == len(rows)
        np.testing.assert_allclose(np.bincount(labels[rows], weights), sizes)
