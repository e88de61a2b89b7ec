"""A target encoding must not let a model read a training row's label back."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from wagwalsh import WaggedPerceptronClassifier, WalshEnsembleClassifier


@pytest.mark.parametrize("kind", [WaggedPerceptronClassifier, WalshEnsembleClassifier])
@pytest.mark.parametrize(("n_rows", "n_categories"), [(450, 70), (200, 60)])
def test_out_of_fold_rows_do_not_flatter_a_column_of_many_rare_categories(
    kind, n_rows, n_categories
):
    gaps = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        values, labels = rng.integers([n_categories, 5], size=(3450, 2)), rng.integers(2, size=3450)
        model = kind(categorical_features=[0, 1], random_state=0).fit(
            values[:n_rows], labels[:n_rows]
        )
        rows, probabilities = model.out_of_fold_
        new = log_loss(labels[450:], model.predict_proba(values[450:]))
        gaps.append(new - log_loss(labels[rows], probabilities))
    assert np.mean(gaps) < 0.025
