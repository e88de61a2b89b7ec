import numpy as np
import pytest

from wagwalsh.ensembles.scoring import softmax
from wagwalsh.model.conformal import ConformalSets


def badly_calibrated(rng, class_rows):
    """A weak model that nearly always answers the first class."""
    labels = np.repeat(np.arange(len(class_rows)), class_rows)
    logits = rng.normal(size=(len(labels), len(class_rows))) + np.eye(len(class_rows))[labels]
    logits[:, 0] += 4
    return labels, softmax(logits)


@pytest.mark.parametrize("coverage", [0.8, 0.9, 0.95])
def test_every_class_is_covered_however_rare(coverage):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        sets = ConformalSets.fit(*badly_calibrated(rng, [300, 199, 25, 3]))
        labels, probabilities = badly_calibrated(rng, [100] * 4)
        inside = sets.members(probabilities, probabilities.argmax(axis=1), coverage)
        covered.append(inside[np.arange(400), labels].reshape(4, 100).mean(axis=1))
    by_class = np.mean(covered, axis=0)
    assert by_class.min() >= coverage - 0.01
    assert by_class[1] <= coverage + 0.02, "sets should be no larger than they must"


def test_a_set_holds_its_label_even_when_every_class_is_below_its_floor():
    labels = np.arange(200) % 2
    sets = ConformalSets.fit(labels, np.where(np.eye(2)[labels], 0.99, 0.01))
    unsure, label = np.array([[0.4, 0.6]]), np.array([1])
    assert sets.members(unsure, label, 0.9).tolist() == [[False, True]]
    assert sets.members(unsure, label, 1.0).tolist() == [[True, True]]


def test_tied_probabilities_are_all_covered():
    labels, constant = np.arange(200) % 2, np.tile([0.7, 0.3], (200, 1))
    assert ConformalSets.fit(labels, constant).members(constant, labels * 0, 0.9).all()
