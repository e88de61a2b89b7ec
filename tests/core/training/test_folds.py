import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wagwalsh.training.folds import stratified_splits, time_splits

codes = st.lists(st.integers(0, 4), min_size=4, max_size=60).map(np.array)
fold_counts = st.integers(2, 8)


@given(codes, fold_counts)
def test_stratified_folds_test_each_row_once_and_share_out_each_class(labels, n_folds):
    splits = stratified_splits(labels, None, n_folds, seed=0)
    assert len(splits) == min(n_folds, len(labels))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(labels)))
    assert all(sorted([*train, *test]) == list(range(len(labels))) for train, test in splits)
    counts = [np.bincount(labels[test], minlength=5) for _, test in splits]
    assert np.ptp(counts, axis=0).max() <= 1


@given(codes, fold_counts, st.integers(2, 20))
def test_no_group_is_on_both_sides_of_a_fold(labels, n_folds, n_groups):
    groups = 7 * (np.arange(len(labels)) ** 2 % n_groups)
    splits = stratified_splits(labels, groups, n_folds, seed=0)
    assert len(splits) == min(n_folds, len(set(groups)))
    for train, test in splits:
        assert len(train) > 0
        assert len(test) > 0
        assert not set(groups[train]) & set(groups[test])


def test_groups_that_hold_a_rare_class_go_to_different_folds():
    groups = np.arange(1000) // 10
    labels = np.isin(np.arange(1000), [5, 15, 25, 35, 45]).astype(np.int64)
    splits = stratified_splits(labels, groups, 5, seed=0)
    assert [(labels[test].sum(), len(test)) for _, test in splits] == [(1, 200)] * 5


@given(st.lists(st.integers(0, 30), min_size=2, max_size=80), fold_counts)
def test_time_folds_train_on_the_strict_past(times, n_folds):
    times = np.array([*times, 31], float)
    splits = time_splits(times, n_folds)
    assert 1 <= len(splits) <= n_folds
    assert all(times[train].max() < times[test].min() for train, test in splits)
