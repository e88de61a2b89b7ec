"""Andersen and Martinez's method and its options, through the estimator."""

import numpy as np
import pytest
from sklearn.datasets import make_classification

from wagwalsh import WaggedPerceptronClassifier


def noisy_table(n_rows=200, n_classes=2, **options):
    return make_classification(
        n_rows, 8, n_informative=5, n_classes=n_classes, flip_y=0.15, random_state=1, **options
    )


def paper(**overrides):
    quick = {"n_members": 10, "max_epochs": 30, "random_state": 0}
    return WaggedPerceptronClassifier.from_paper(**quick | overrides)


def sums(encoding, vectors, values):
    """(rows, vectors, outputs) Each vector's weighted sum."""
    inputs = np.column_stack([encoding.transform(values), np.ones(len(values))])
    return np.einsum("ri,vio->rvo", inputs, vectors)


def test_the_preset_has_the_papers_settings_and_plain_encoding():
    estimator = WaggedPerceptronClassifier.from_paper()
    assert (estimator.n_members, estimator.max_epochs, estimator.learning_rate) == (100, 10_000, 1)
    values, labels = noisy_table()
    features = paper().fit(values, labels).classifier_.encoding.transform(values)
    np.testing.assert_allclose(features, (values - values.mean(0)) / values.std(0), atol=1e-5)


def test_wagging_answers_by_the_sign_of_the_summed_weights():
    values, labels = noisy_table()
    model = paper().fit(values, labels)
    total = sums(model.classifier_.encoding, model.vectors_, values).sum(axis=1)[:, 0]
    np.testing.assert_array_equal(model.predict(values), total > 0)
    np.testing.assert_array_equal(model.predict_proba(values)[:, 1] > 0.5, total > 0)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_bagging_answers_by_majority_and_a_tie_goes_to_the_first_class(n_classes):
    values, labels = noisy_table(n_classes=n_classes)
    model = paper(n_members=4, combine="vote", keep="last").fit(values, labels)
    scores = sums(model.classifier_.encoding, model.vectors_, values)
    answers = (scores[..., 0] > 0).astype(int) if n_classes == 2 else scores.argmax(axis=2)
    votes = np.array([np.bincount(row, minlength=n_classes) for row in answers])
    assert ((votes == 2).sum(axis=1) == 2).any()
    np.testing.assert_array_equal(model.predict(values), votes.argmax(axis=1))
    np.testing.assert_allclose(model.predict_proba(values), (votes + 1 / n_classes) / 5)


def test_a_sum_of_exactly_zero_answers_the_first_class():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(3, size=(300, 5)), rng.integers(2, size=300)
    model = paper(categorical_features=range(5)).fit(values, labels)
    scores = sums(model.classifier_.encoding, model.vectors_, values)[..., 0]
    assert (scores == 0).sum() > 50
    votes = model.classifier_.member_votes(values.astype(float))
    np.testing.assert_array_equal(votes.choice, scores > 0)


def test_the_best_vector_has_the_best_training_accuracy_of_its_run():
    values, labels = noisy_table()
    model = paper().fit(values, labels)

    def accuracy(vectors):
        answers = sums(model.classifier_.encoding, vectors, values)[..., 0] > 0
        return (answers == labels[:, None]).mean(axis=0)

    history = model.history_
    np.testing.assert_allclose(accuracy(model.vectors_), history.member_best_accuracy)
    assert accuracy(model.last_vectors_).mean() == pytest.approx(history.mean_accuracy[-1])
    assert accuracy(model.last_vectors_).mean() < accuracy(model.vectors_).mean() - 0.03
    last = paper(keep="last").fit(values, labels)
    np.testing.assert_array_equal(last.vectors_, model.last_vectors_)


def test_the_learning_rate_only_scales_a_perceptron_that_starts_from_zero():
    values, labels = noisy_table()
    whole, quarter = (paper(learning_rate=rate).fit(values, labels) for rate in (1, 0.25))
    np.testing.assert_array_equal(whole.vectors_, 4 * quarter.vectors_)


def test_normalising_gives_each_member_the_same_length():
    model = paper(normalize=True).fit(*noisy_table())
    raw, scaled = (np.linalg.norm(v, axis=(1, 2)) for v in (model.vectors_, model.scorer_.members))
    assert np.ptp(raw) > 0.1 * raw.mean()
    np.testing.assert_allclose(scaled, scaled[0], rtol=1e-5)


def test_smoothing_with_momentum_converges_sooner_on_a_thin_margin():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(150, 10)) @ (0.3 * np.eye(10) + 1)
    labels = values[:, ::2].sum(axis=1) > values[:, 1::2].sum(axis=1)
    plain, smoothed = (
        paper(max_epochs=20_000, **options).fit(values, labels).history_
        for options in ({}, {"window": 50, "momentum": 0.9})
    )
    assert min(plain.member_best_accuracy + smoothed.member_best_accuracy) == 1
    assert np.median(smoothed.member_epochs) < np.median(plain.member_epochs) / 2


def test_history_has_the_first_and_last_hundred_epochs_of_the_traced_run():
    values, labels = noisy_table()
    estimator = paper(max_epochs=1000)
    trace = estimator.trace(values, labels)
    assert not hasattr(estimator, "classes_")
    history = estimator.fit(values, labels).history_
    assert history.epochs[:100] + history.epochs[-100:] == [*range(1, 101), *range(901, 1001)]
    assert history.epochs == sorted(set(history.epochs))
    assert history.accuracy == trace.accuracy[np.array(history.epochs) - 1].tolist()
    answers = sums(trace.encoding, trace.vectors, values)[..., 0] > 0
    np.testing.assert_allclose((answers == labels[:, None]).mean(axis=0), trace.accuracy)
    best = trace.vectors[history.member_best_epoch[0] - 1]
    np.testing.assert_array_equal(best, estimator.vectors_[0])


def test_a_member_that_stopped_keeps_its_last_accuracy_in_the_history():
    values, _ = noisy_table()
    history = paper(max_epochs=5000).fit(values, values[:, 0] > values[:, 1]).history_
    assert min(history.member_epochs) < max(history.member_epochs) == history.epochs[-1] < 5000
    assert history.lowest_accuracy[-1] == 1


@pytest.mark.parametrize("shares", [[0.7, 0.3], [0.3, 0.7], [0.3, 0.3, 0.4]], ids=str)
def test_the_spectrum_counts_each_members_answers_on_the_training_rows(shares):
    values, labels = noisy_table(n_classes=len(shares), weights=shares)
    model = paper(n_members=3).fit(values, labels)
    choices = model.classifier_.member_votes(values).choice
    asked = [np.argmin(shares)] if len(shares) == 2 else range(3)
    entries = [(member, code) for member in range(3) for code in asked]
    spectrum = model.spectrum_
    assert spectrum.indices.tolist() == [member for member, _ in entries]
    for entry, (member, code) in enumerate(entries):
        said, truth = choices[:, member] == code, labels == code
        expected = [said & truth, ~said & truth, ~said & ~truth, said & ~truth]
        assert [count[entry] for count in spectrum.counts] == np.sum(expected, axis=1).tolist()
        assert np.flatnonzero(spectrum.sides[entry] > 0).tolist() == [code]
