import numpy as np
import pytest

from wagwalsh import WaggedPerceptronClassifier
from wagwalsh.model.segments import Segments


@pytest.mark.parametrize("n_classes", [2, 4])
def test_segments_give_the_probabilities_of_the_ramps(n_classes):
    random = np.random.default_rng(0)
    smooth, skewed = random.normal(size=(400, 2)), random.lognormal(0, 3, 400)
    values = np.column_stack([smooth, random.integers(3, size=(400, 2)), skewed])
    labels = np.argsort(np.argsort(np.abs(smooth[:, 0]) + values[:, 2])) * n_classes // 400
    values[::9, 1] = np.nan
    estimator = WaggedPerceptronClassifier(n_members=8, categorical_features=[2], random_state=0)
    classifier = estimator.fit(values, labels).classifier_
    odd = [[np.nan] * 5, [1e300, -1e300, -1, 7, 0], [0, 0, 1, 1, 1e39]]
    rows = np.tile(np.vstack([values, odd]), (100, 1))

    quick = Segments.of(classifier).probabilities(rows)

    np.testing.assert_allclose(quick, classifier.probabilities(rows), atol=1e-6)
