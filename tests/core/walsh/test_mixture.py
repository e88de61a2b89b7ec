"""The default ensemble: its kinds, their weights, and what the report says of them."""

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from tests.core.model.trained import trained
from tests.core.training.samples import customers, numbers, quickly
from wagwalsh import WalshEnsembleClassifier, train
from wagwalsh.model.views import walsh_view


def checkerboard(n_rows, seed=0):
    """Only deep, finely cut members can learn this."""
    values = np.random.default_rng(seed).uniform(0, 4, (n_rows, 2))
    return values, values.astype(int).sum(axis=1) % 2


@pytest.fixture(scope="module")
def board():
    return WalshEnsembleClassifier(random_state=0).fit(*checkerboard(1500))


def test_weights_favour_the_kinds_that_suit_the_table_and_beat_a_plain_vote(board):
    kinds = sorted(board.weighing_.kinds, key=lambda kind: kind.log_loss)
    assert kinds[0].weight > 0.25
    assert kinds[-1].weight == 0
    assert len({(*kind.hidden, kind.epochs) for kind in kinds}) == len(kinds)
    new, truth = checkerboard(2000, seed=1)
    weighted, plain = (
        log_loss(truth, model.predict_proba(new)) for model in (board, board.reweighted("maj"))
    )
    assert weighted < 0.95 * plain


def test_pruned_kinds_leave_the_model_and_stay_in_the_spectrum(board):
    spectrum, scorer = board.spectrum_, board.classifier_.scorer
    assert sum(map(len, scorer.stacks)) == spectrum.kept.sum() < len(spectrum.kept)
    np.testing.assert_array_equal(scorer.member_weights, spectrum.weights[spectrum.kept])


def test_a_member_is_counted_on_the_fold_that_it_did_not_see(board):
    counted = np.sum(board.spectrum_.counts, axis=0)
    assert set(counted.tolist()) <= {1500 // 8, 1500 // 8 + 1}


def test_each_members_confidence_is_a_probability():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8000, 4))
    labels = (2 * values[:, 0] + rng.logistic(size=8000) > 0).astype(int)
    model = WalshEnsembleClassifier(16, random_state=0).fit(values[:2000], labels[:2000])
    votes = model.classifier_.member_votes(values[2000:])
    right = votes.choice == labels[2000:, None]
    for low, high in [(0.5, 0.7), (0.7, 0.9), (0.9, 1)]:
        among = (low <= votes.confidence) & (votes.confidence <= high)
        assert right[among].mean() == pytest.approx(votes.confidence[among].mean(), abs=0.04)


def test_the_report_and_the_spectrum_say_what_the_weighting_bought():
    spec = {"target": "churn", "algorithm": "walsh_mlp", "cv_folds": 2}
    model = train(numbers(*checkerboard(2400)), spec).model
    effect = model.info.report.weighting
    assert walsh_view(model).weighting == effect
    assert effect.log_loss == pytest.approx(model.info.metrics.log_loss, rel=1e-3)
    assert effect.log_loss < effect.plain_log_loss - 2 * effect.standard_error
    assert effect.log_loss < effect.best_member_log_loss
    assert sum(kind.weight for kind in effect.kinds) == pytest.approx(1)
    weights = model.classifier.scorer.member_weights
    assert effect.effective_members == pytest.approx(1 / (weights**2).sum())
    heaviest = max(effect.kinds, key=lambda kind: kind.weight)
    assert effect.summary.startswith("Keep this weighting")
    assert heaviest.name in effect.summary


def test_alike_members_are_said_to_gain_nothing_from_their_weights():
    effect = trained("walsh_mlp").info.report.weighting
    assert effect.log_loss == effect.plain_log_loss
    assert "level" in effect.summary
    assert trained("wagged_slp").info.report.weighting is None


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_member_that_knows_only_some_classes_has_no_log_loss(n_classes):
    model = quickly(customers(90, n_classes), "walsh_mlp", preset="paper", cv_folds=2).model
    assert (model.info.report.weighting.best_member_log_loss is None) == (n_classes > 2)


@pytest.mark.parametrize("cuts", [[3.8], [3.2, 4.2]])
def test_hard_votes_rank_a_class_that_is_never_the_most_probable(cuts):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8000, 3))
    labels = np.digitize(values[:, 0] + rng.logistic(size=8000), cuts)
    model = WalshEnsembleClassifier(16, votes="hard", random_state=0)
    model.fit(values[:2000], labels[:2000])
    assert roc_auc_score(labels[2000:] == 0, model.predict_proba(values[2000:])[:, 0]) > 0.65
