from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss

from tests.core.training.samples import ALGORITHMS, QUICK, customers, numbers, quickly, warned
from wagwalsh import train
from wagwalsh.errors import TrainingError
from wagwalsh.model.loading import loads

each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


@each_algorithm
def test_the_metrics_are_those_of_the_held_out_predictions_and_hold_on_new_rows(algorithm):
    frame = customers()
    result = quickly(frame, algorithm)
    metrics, held_out = result.model.info.metrics, result.held_out

    assert held_out["ticket"].equals(frame["ticket"])
    assert held_out["actual"].to_list() == frame["churn"].to_list()
    assert metrics.accuracy == pytest.approx((held_out["actual"] == held_out["prediction"]).mean())
    assert metrics.log_loss == pytest.approx(log_loss(frame["churn"], held_out["probability_yes"]))
    assert metrics.accuracy > 0.83
    assert [w.column for w in result.model.info.warnings] == ["ticket"]

    fresh = customers(2000, seed=1)
    labels = [answer["label"] for answer in result.model.predict(fresh.to_dicts())]
    accuracy = (fresh["churn"] == pl.Series(labels)).mean()
    assert accuracy == pytest.approx(metrics.accuracy, abs=3 * metrics.standard_errors.accuracy)


@each_algorithm
def test_the_report_ranks_columns_and_describes_the_members(algorithm):
    report = quickly(customers(), algorithm).model.info.report
    assert [entry.column for entry in report.importance[:2]] == ["spend", "plan"]
    assert all(abs(entry.importance) < 0.05 for entry in report.importance[2:])
    assert 0.6 < report.members.low < report.members.mean < report.members.high
    assert (report.votes is not None) == (algorithm == "walsh_mlp")
    assert (report.history is not None) == (algorithm == "wagged_slp")
    assert (report.validation.method, len(report.validation.fold_accuracy)) == ("stratified", 5)


def test_the_vote_that_the_model_uses_has_its_error_among_the_five():
    info = quickly(customers(), "walsh_mlp", {"weighting": "ada"}).model.info
    assert info.report.votes.ada == pytest.approx(1 - info.metrics.accuracy)


def test_a_job_can_sweep_and_split_bias_from_variance():
    grid = {"n_hidden": [2, 8], "epochs": [1, 3]}
    result = quickly(customers(120), "walsh_mlp", sweep=grid, bias_variance=True, cv_folds=2)
    report = result.model.info.report
    assert [(c.n_hidden, c.epochs) for c in report.sweep.cells] == [(2, 1), (2, 3), (8, 1), (8, 3)]
    split, bayes = report.bias_variance.majority, report.bias_variance.bayes
    assert split.error == pytest.approx(bayes.error + split.bias + split.variance)


@each_algorithm
def test_the_paper_preset_keeps_every_setting_that_is_not_overridden(algorithm):
    changed = {"n_members": 9, "max_epochs": 2}
    spec = {"target": "churn", "algorithm": algorithm, "preset": "paper", "params": changed}
    provenance = train(customers(100), spec).model.info.provenance
    assert provenance.preset == "paper"
    assert provenance.params.items() >= (changed | {"encoding": "standard"}).items()


@each_algorithm
def test_one_seed_gives_one_file_on_any_number_of_threads(algorithm):
    spec = {"target": "churn", "algorithm": algorithm, "params": QUICK[algorithm], "cv_folds": 2}
    files = [
        train(customers(100), spec | {"seed": seed}, n_jobs=n_jobs).model.to_bytes()
        for seed, n_jobs in [(1, 1), (1, 2), (2, 1)]
    ]
    assert files[0] == files[1] != files[2]


@each_algorithm
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_progress_counts_folds_and_members_and_only_rises(algorithm, n_jobs):
    calls = []
    spec = {"target": "churn", "algorithm": algorithm, "params": QUICK[algorithm], "cv_folds": 3}
    train(customers(100), spec, n_jobs=n_jobs, progress=lambda *call: calls.append(call))
    stages, done, totals = zip(*calls, strict=True)
    assert all(earlier <= later for earlier, later in pairwise(done))
    assert (done[0], set(totals)) == (0, {done[-1]})
    assert any(stage.startswith("fold 2 of 3: ") and "members" in stage for stage in stages)


@pytest.mark.parametrize("failing", ["final fit: ", "fold 1 of 5: "])
def test_an_error_in_one_fit_stops_those_beside_it(failing):
    stages = []

    def progress(stage, done, total):
        stages.append(stage)
        if stage.startswith(failing):
            raise KeyError(stage)

    spec = {"target": "churn", "algorithm": "wagged_slp", "params": {"n_members": 1000}}
    with pytest.raises(KeyError, match=failing):
        train(customers(3000), spec, n_jobs=2, progress=progress)
    assert not any("1000 of 1000" in stage or "fold 2" in stage for stage in stages)


def test_a_lazy_frame_is_collected_once():
    collected = []
    lazy = customers(100).lazy().map_batches(lambda frame: collected.append(1) or frame)
    quickly(lazy, cv_folds=2)
    assert collected == [1]


def test_groups_stop_a_model_being_credited_for_recognising_them():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 5)
    values = rng.normal(size=(60, 40))[patient] + 0.01 * rng.normal(size=(300, 40))
    frame = numbers(values, patient % 2, patient=[f"p{code}" for code in patient])
    by_group = quickly(frame, group_column="patient").model.info
    assert quickly(frame.drop("patient")).model.info.metrics.accuracy > 0.9
    assert by_group.metrics.accuracy < 0.7
    assert by_group.metrics.standard_errors.accuracy > 0.05
    assert "patient" not in by_group.features


def test_time_order_shows_that_a_rule_has_changed():
    rng = np.random.default_rng(0)
    values, day = rng.normal(size=(300, 1)), rng.permutation(300)
    result = quickly(numbers(values, (values[:, 0] > 0) ^ (day >= 250), day=day), time_column="day")
    *before, after = result.model.info.report.validation.fold_accuracy
    assert min(before) > 0.85
    assert after < 0.15
    assert sorted(day[result.held_out["row"] - 1]) == list(range(50, 300))


def test_one_group_among_the_labelled_rows_is_refused():
    frame = pl.DataFrame({"x": range(9), "shop": [*"aaaaaaaab"], "churn": [*"nynynyny", None]})
    with pytest.raises(TrainingError, match="same value in 'shop'"):
        quickly(frame, columns=["x"], group_column="shop")


def test_class_rates_of_a_wide_category_are_fitted_inside_the_folds():
    rng = np.random.default_rng(0)
    shop = [f"shop {code}" for code in rng.integers(300, size=1200)]
    frame = numbers(rng.normal(size=(1200, 1)), rng.integers(2, size=1200), shop=shop)
    assert quickly(frame, columns=["shop", "x0"]).model.info.metrics.auc < 0.56


@each_algorithm
@pytest.mark.parametrize("counts", [(20, 20, 1), (1, 20, 20), (19, 1), (10, 10), (2, 1), (3, 2, 2)])
def test_tiny_tables_and_lone_rows_train_with_aligned_probabilities(algorithm, counts):
    codes = np.repeat(np.arange(len(counts)), counts)
    values = 10 * codes[:, None] + np.random.default_rng(0).normal(size=(len(codes), 2))
    result = quickly(numbers(values, np.array([*"abc"])[codes]), algorithm)
    model = loads(result.model.to_bytes())
    assert model.info.metrics.log_loss < 3
    assert bool(warned(result, "rare_class")) == (min(counts) < 10)
    for code in np.flatnonzero(np.array(counts) >= 10):
        [answer] = model.predict([{"x0": 10.0 * code, "x1": 10.0 * code}])
        assert answer["label"] == "abc"[code]
        assert model.info.metrics.per_class[code].recall > 0.8


def test_class_weights_and_thresholds_change_labels_but_not_probabilities():
    frame = customers()
    plain = quickly(frame)
    weighted = quickly(frame, class_weight={"YES": 4})
    cut = quickly(frame, positive_class="yes", threshold=0.2)
    for result in (weighted, cut):
        chance = result.held_out["probability_yes"]
        assert chance.equals(plain.held_out["probability_yes"])
        assert ((result.held_out["prediction"] == "yes") == (chance >= 0.2)).all()
        recalls = [run.model.info.metrics.per_class[1].recall for run in (plain, result)]
        assert recalls[0] < recalls[1]
    assert weighted.model.info.decision.class_weight == {"no": 1, "yes": 4}
    balanced = quickly(frame, class_weight="balanced").model.info.decision.class_weight
    assert balanced == pytest.approx({"no": 150 / 165, "yes": 150 / 135})


def test_held_out_rows_keep_their_numbers_and_identifiers_beside_blank_labels():
    frame = customers(60).rename({"ticket": "row"})
    frame[0, "churn"] = None
    held_out = quickly(frame).held_out
    assert held_out.select("row_", "row").row(0) == ("T1", 2)


def test_training_from_a_path_tells_what_reading_skipped_and_assumed(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(
        "Orders\n\nday,price,churn\n" + '24-01-28,"1,234",no\n23-05-12,"2,500",yes\n' * 9
    )
    codes = {warning.code for warning in quickly(path).model.info.warnings}
    assert codes >= {"skipped_lines", "date_order_assumed", "number_style_assumed"}


def test_a_column_with_two_meanings_can_be_dropped():
    days = [f"0{1 + row % 9}/0{1 + row % 7}/2024" for row in range(60)]
    frame = numbers(np.arange(60.0)[:, None] % 7, np.arange(60) % 2, day=days)
    assert quickly(frame, drop=["day"], cv_folds=2).model.info.features == ["x0"]
