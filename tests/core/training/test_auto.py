import numpy as np
import pytest

from tests.core.training.samples import QUICK, customers, numbers
from wagwalsh import train
from wagwalsh.common.progress import silent
from wagwalsh.ensembles.metrics import log_losses
from wagwalsh.training import selection
from wagwalsh.training.fitting import Candidate, Fitter
from wagwalsh.training.folds import Folds
from wagwalsh.training.selection import Race
from wagwalsh.training.tracker import Tracker
from wagwalsh.training.validation import CrossValidation

VECTOR, NETWORKS = (Candidate(algorithm, params) for algorithm, params in QUICK.items())


@pytest.fixture
def erratic(monkeypatch):
    """Candidates that are quick to fit, and among which luck alone chooses."""
    monkeypatch.setattr(selection, "VARIANT_MARGIN", 0)
    one_run = {"n_members": 1, "keep": "last"}
    return [Candidate("wagged_slp", one_run | {"max_epochs": n}, "paper") for n in (3, 4, 5)]


def crossed(n_rows):
    """No sum of one-column effects can learn this."""
    values = np.random.default_rng(0).normal(size=(n_rows, 2))
    return values, (values.prod(axis=1) > 0).astype(np.int64)


def validate(values, labels, candidates, folds):
    validation = CrossValidation(Fitter(values, labels, 2, []), folds, candidates)
    return validation.run(Tracker(silent, validation.max_fits))


def test_auto_takes_networks_where_they_are_needed_and_says_what_it_compared():
    info = train(numbers(*crossed(150)), {"target": "churn", "cv_folds": 4}).model.info
    comparison = info.report.auto
    [chosen] = [candidate for candidate in comparison.candidates if candidate.chosen]
    vector = comparison.candidates[0]
    assert (info.algorithm, chosen.algorithm) == ("walsh_mlp", "walsh_mlp")
    assert vector.algorithm == "wagged_slp"
    assert vector.excess_log_loss > 3 * vector.excess_standard_error
    assert len(comparison.fold_choices) == 4
    assert info.metrics.accuracy > 0.85


def test_the_first_of_two_that_are_as_good_wins_and_a_clear_loser_stops_early():
    values, labels = crossed(1000)
    twin = Candidate("walsh_mlp", NETWORKS.params | {"damping": 1.0001})
    fitter, splits = Fitter(values, labels, 2, []), Folds.stratified(labels, None, 5, 0).splits()
    for first, second in [(NETWORKS, twin), (twin, NETWORKS)]:
        race = Race(fitter, [VECTOR, first, second], splits)
        assert race.winner is first
        assert [candidate.n_folds for candidate in race.comparison([]).candidates] == [1, 5, 5]


def test_the_single_vector_is_kept_where_networks_have_nothing_to_add():
    values = np.random.default_rng(0).normal(size=(600, 4))
    labels = (values.sum(axis=1) + np.random.default_rng(1).logistic(size=600) > 0).astype(np.int64)
    splits = Folds.stratified(labels, None, 5, 0).splits()
    assert Race(Fitter(values, labels, 2, []), [VECTOR, NETWORKS], splits).winner is VECTOR


@pytest.mark.parametrize("n_folds", [2, 5])
def test_a_folds_labels_reach_neither_its_model_nor_the_choice_of_it(n_folds, erratic):
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(60, 8)), np.arange(60) % 2
    folds = Folds.stratified(labels, None, n_folds, 0)
    outcomes = [
        validate(values, np.where(folds.block == 0, changed, labels), erratic, folds)
        for changed in (labels, 1 - labels, values[:, 0] > 0, values[:, 1] > 0)
    ]
    for outcome in outcomes[1:]:
        first_fold = outcome.held_out.fold == 0
        np.testing.assert_array_equal(
            outcome.held_out.probabilities[first_fold],
            outcomes[0].held_out.probabilities[first_fold],
        )
    assert len({outcome.winner for outcome in outcomes}) > 1, "the labels must matter elsewhere"


def test_the_reported_loss_is_not_the_flattered_one_that_won(erratic):
    gaps = []
    for seed in range(8):
        values, labels = np.random.default_rng(seed).normal(size=(40, 3)), np.arange(40) % 2
        outcome = validate(values, labels, erratic, Folds.stratified(labels, None, 4, seed))
        reported, won = (
            log_losses(labels[held_out.rows], held_out.probabilities).mean()
            for held_out in (outcome.held_out, outcome.winner_held_out)
        )
        gaps.append(reported - won)
    assert np.mean(gaps) > 0


@pytest.mark.integration
@pytest.mark.parametrize(
    "options", [{"time_column": "joined"}, {"group_column": "plan"}, {"cv_folds": 2}]
)
def test_auto_works_with_every_kind_of_fold(options):
    assert train(customers(150), {"target": "churn", **options}).model.info.metrics.auc > 0.8


@pytest.mark.integration
def test_shuffled_labels_give_an_auc_near_one_half():
    aucs = []
    for seed in range(3):
        frame = customers(200, seed=seed)
        info = train(frame.with_columns(frame["churn"].shuffle(seed)), "churn").model.info
        assert "no_better_than_baseline" in [warning.code for warning in info.warnings]
        aucs.append(info.metrics.auc)
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.07)


@pytest.mark.integration
def test_auto_learns_credit(shared_data):
    info = train(shared_data / "papers/credit.csv", "class", n_jobs=-1).model.info
    assert info.metrics.accuracy >= 0.84
