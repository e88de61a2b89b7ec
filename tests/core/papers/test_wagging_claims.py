"""Andersen and Martinez's findings, seeded and at a small size."""

import numpy as np
import pytest
from sklearn.datasets import make_classification

from wagwalsh import WaggedPerceptronClassifier


def accuracies(seed):
    """Test accuracy of single members (last and best vector), of their vote and of their mean."""
    values, labels = make_classification(
        3200, 12, n_informative=8, flip_y=0.2, n_clusters_per_class=1, random_state=seed
    )
    train, test = slice(200), slice(200, None)

    def fit(**changes):
        model = WaggedPerceptronClassifier.from_paper(
            n_members=32, max_epochs=100, random_state=seed, **changes
        )
        return model.fit(values[train], labels[train])

    def mean_member(model):
        return np.mean(model.classifier_.member_votes(values[test]).choice == labels[test, None])

    wagged = fit()
    return {
        "last": mean_member(fit(keep="last")),
        "best": mean_member(wagged),
        "bagged": fit(combine="vote").score(values[test], labels[test]),
        "wagged": wagged.score(values[test], labels[test]),
    }


@pytest.fixture(scope="module")
def accuracy():
    tables = [accuracies(seed) for seed in range(6)]
    return {key: np.mean([table[key] for table in tables]) for key in tables[0]}


def test_the_best_vector_beats_the_last_and_the_average_beats_both(accuracy):
    assert accuracy["best"] > accuracy["last"] + 0.03
    assert accuracy["wagged"] > accuracy["best"] + 0.01


def test_one_averaged_vector_does_as_well_as_the_vote_of_all(accuracy):
    assert accuracy["wagged"] == pytest.approx(accuracy["bagged"], abs=0.005)


def test_more_epochs_do_not_steady_the_training_accuracy():
    values, labels = make_classification(250, 10, flip_y=0.3, random_state=0)
    model = WaggedPerceptronClassifier.from_paper(max_epochs=3000, random_state=0)
    accuracy = model.trace(values, labels).accuracy
    first, last = accuracy[:100], accuracy[-100:]
    assert last.mean() == pytest.approx(first.mean(), abs=0.025)
    assert last.std() > first.std() / 2
    assert accuracy.max() > last.mean() + 0.05


def test_smoothing_with_momentum_converges_ten_times_sooner_on_sonar(shared_data):
    cells = np.loadtxt(shared_data / "papers" / "sonar.csv", str, delimiter=",", skiprows=1)

    def epochs(**changes):
        model = WaggedPerceptronClassifier.from_paper(n_members=8, random_state=0, **changes)
        history = model.fit(cells[:, :-1].astype(float), cells[:, -1]).history_
        assert min(history.member_best_accuracy) == 1
        return np.median(history.member_epochs)

    assert epochs() > 10 * epochs(window=50, momentum=0.99)
