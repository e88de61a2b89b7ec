import numpy as np
import pytest

from tests.core.training.samples import QUICK, customers, numbers
from wagwalsh import Table, train
from wagwalsh.common.progress import silent
from wagwalsh.ensembles.scoring import OutOfFold
from wagwalsh.training import selection
from wagwalsh.training.fitting import Candidate, Fitter
from wagwalsh.training.folds import stratified_splits
from wagwalsh.training.prepare import prepare
from wagwalsh.training.selection import Selection
from wagwalsh.training.tracker import Tracker
from wagwalsh.training.validation import CrossValidation


def crossed(n_rows):
    """No sum of one-column effects can learn this."""
    values = np.random.default_rng(0).normal(size=(n_rows, 2))
    return values, (values.prod(axis=1) > 0).astype(np.int64)


def validate(values, labels, splits):
    candidates = [Candidate(algorithm, params) for algorithm, params in QUICK.items()]
    validation = CrossValidation(
        Fitter(prepare(Table.from_frame(numbers(values, labels)), "churn")), splits, candidates
    )
    return validation.run(Tracker(silent, validation.n_fits))


def test_auto_takes_networks_where_they_are_needed_and_says_what_it_compared():
    info = train(numbers(*crossed(150)), {"target": "churn", "cv_folds": 4}).model.info
    comparison = info.report.auto
    vector, networks = comparison.candidates
    assert (info.algorithm, networks.algorithm, networks.chosen) == ("walsh_mlp", "walsh_mlp", True)
    assert (vector.algorithm, vector.chosen) == ("wagged_slp", False)
    assert vector.excess_log_loss > 3 * vector.excess_standard_error
    assert comparison.fold_choices == [1] * 4
    assert info.metrics.accuracy > 0.85


@pytest.mark.parametrize(("lead", "choice"), [(0.1, 0), (-0.1, 1)])
def test_the_fits_are_compared_on_the_rows_that_both_left_out(lead, choice):
    labels, right = np.arange(300) % 2, np.random.default_rng(0).uniform(0.4, 0.8, 300)

    def fit(rows, shares):
        return OutOfFold(rows, np.where(labels[rows, None] == [0, 1], shares, 1 - shares))

    # The first also has rows of its own, on which it does badly.
    vector = fit(np.arange(300), np.where(np.arange(300) < 100, 0.01, right + lead)[:, None])
    networks = fit(np.arange(100, 300), right[100:, None])
    assert Selection([vector, networks], labels, None).choice == choice


def test_a_folds_labels_reach_neither_its_model_nor_the_choice_of_it(monkeypatch):
    monkeypatch.setattr(selection, "MARGIN", 0)  # so that luck chooses
    values, labels = np.random.default_rng(0).normal(size=(60, 8)), np.arange(60) % 2
    splits = stratified_splits(labels, None, 2, 0)
    in_first = np.isin(np.arange(60), splits[0].test)
    outcomes = [
        validate(values, np.where(in_first, changed, labels), splits)
        for changed in (labels, 1 - labels, *(values.T > 0))
    ]
    for outcome in outcomes[1:]:
        first_fold = outcome.held_out.fold == 0
        np.testing.assert_array_equal(
            outcome.held_out.probabilities[first_fold],
            outcomes[0].held_out.probabilities[first_fold],
        )
    assert len({o.winner.algorithm for o in outcomes}) > 1, "the labels must matter elsewhere"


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
