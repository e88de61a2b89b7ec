import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.core.features.test_sampling import class_sizes, labels_of
from wagwalsh.wagging.sharding import shards


@given(class_sizes, st.integers(1, 12))
def test_shards_cover_every_row_and_their_weights_restore_the_class_sizes(sizes, n_shards):
    labels = labels_of(sizes)
    samples = shards(labels, n_shards, np.random.default_rng(0))
    assert set(np.concatenate([sample.rows for sample in samples])) == set(range(len(labels)))
    for rows, weights in samples:
        assert len(set(rows)) == len(rows)
        np.testing.assert_allclose(np.bincount(labels[rows], weights), sizes)
