"""Models are compared on the same rows, and one is named the best only when that is clear."""

import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import QUICK, customers, quickly
from wagwalsh import RowError, Table, compare_models, score_table, train
from wagwalsh.tables.scoring import known_labels

NEW = customers(600, seed=1)


@pytest.fixture(scope="module")
def good():
    spec = {"target": "churn", "algorithm": "wagged_slp", "params": QUICK["wagged_slp"]}
    return train(customers(400), spec, dataset_hash="january").model


@pytest.fixture(scope="module")
def poor():
    return quickly(customers(400), drop=["spend"]).model


def compare(frame, options=(), **models):
    return compare_models(models, frame, **dict(options))


def messages(result):
    return {warning.code: warning.message for warning in result.warnings}


def test_each_model_has_the_metrics_of_a_scored_file_and_the_better_wins(good, poor, tmp_path):
    result = compare(NEW, poor=poor, good=good)
    assert (result.best_model_id, result.n_rows) == ("good", 600)
    scored = [score_table(model, Table.from_frame(NEW), tmp_path).metrics for model in (poor, good)]
    assert [model.metrics for model in result.models] == scored
    [pair] = result.differences
    assert (pair.model_id, pair.against) == ("good", "poor")
    assert pair.log_loss.difference == pytest.approx(scored[1].log_loss - scored[0].log_loss)
    right = [(m.predict_frame(NEW)["prediction"] == NEW["churn"]).to_numpy() for m in (poor, good)]
    gains = right[1].astype(float) - right[0]
    assert pair.accuracy.standard_error == pytest.approx(gains.std() / np.sqrt(600))


def test_two_thresholds_differ_only_by_a_metric_of_labels():
    models = {
        name: quickly(customers(400), positive_class="yes", threshold=threshold).model
        for name, threshold in [("eager", 0.02), ("even", 0.5)]
    }
    tied = compare(NEW, **models)
    assert tied.best_model_id is None
    assert "set `metric` to accuracy" in tied.reason
    assert compare(NEW, {"metric": "accuracy"}, **models).best_model_id == "even"


def test_a_file_is_known_as_the_one_that_a_model_learned_from(good, tmp_path):
    NEW.write_csv(file := tmp_path / "new.csv")
    models = {"good": good, "own": quickly(file).model}
    result = compare_models(models, file)
    assert [model.trained_on_dataset for model in result.models] == [False, True]


def test_a_winner_that_was_trained_on_the_table_is_named(good, poor):
    result = compare(customers(400), {"dataset_hash": "january"}, good=good, poor=poor)
    assert [model.trained_on_dataset for model in result.models] == [True, None]
    assert "'good' was trained on this dataset" in result.reason
    assert "'good'" in messages(result)["trained_on_dataset"]
    result = compare(NEW, {"dataset_hash": "march"}, good=good, poor=poor)
    assert result.models[0].trained_on_dataset is False
    assert "trained" not in result.reason


def test_copies_of_a_group_add_no_certainty(good):
    def with_homes(frame):
        return frame.with_columns(home="H" + (pl.int_range(pl.len()) // 2).cast(pl.String))

    grouped = quickly(with_homes(customers(400)), group_column="home").model
    once = with_homes(NEW)
    thrice = pl.concat([once, once, once.with_columns(pl.col("home").str.to_lowercase())])
    results = [compare(frame, good=good, grouped=grouped) for frame in (once, thrice)]
    assert [result.group_column for result in results] == ["home", "home"]
    errors = [result.differences[0].log_loss.standard_error for result in results]
    assert errors[0] == pytest.approx(errors[1], rel=1e-3)
    assert "'home'" in messages(compare(NEW, good=good, grouped=grouped))["groups_unknown"]


def test_classes_match_in_another_spelling():
    def labelled(frame, no, yes):
        return frame.with_columns(pl.col("churn").replace({"no": no, "yes": yes}))

    models = {
        "plain": quickly(labelled(customers(400), "stays", "Goes")).model,
        "loud": quickly(labelled(customers(400), "STAYS", "GOES")).model,
    }
    result = compare(labelled(NEW, "Stays", "goes"), **models)
    assert result.best_model_id is None
    assert result.models[0].metrics == result.models[1].metrics
    assert result.models[0].metrics.accuracy > 0.8


def test_rows_without_labels_are_counted_and_not_read(good, poor):
    unlabelled = NEW.head(50).with_columns(spend=pl.lit("ask"), churn=pl.lit(None, pl.String))
    frame = pl.concat([NEW.with_columns(pl.col("spend").cast(pl.String)), unlabelled])
    result = compare(frame, good=good, poor=poor)
    assert result.n_rows == 600
    assert "50 rows" in messages(result)["missing_labels"]
    with pytest.raises(RowError, match=r"'good' cannot read a row.*'ask'"):
        compare(frame.with_columns(pl.col("churn").fill_null("no")), good=good, poor=poor)


def test_a_large_table_gives_every_model_the_same_sample(good, monkeypatch):
    monkeypatch.setattr(known_labels, "MAX_PROBABILITIES", 800)
    result = compare(NEW, one=good, other=good)
    assert 150 < result.n_rows < 250
    assert result.differences[0].log_loss.standard_error == 0
    assert "sampled_metrics" in messages(result)


@pytest.mark.parametrize(
    ("frame", "metric", "words"),
    [
        (NEW.head(4), "log_loss", "only 4 rows"),
        (NEW.filter(churn="no"), "auc", "all of one class"),
        (NEW.sort("churn").head(333), "balanced_accuracy", "rarest class has only 3 rows"),
    ],
)
def test_too_little_evidence_names_no_winner(good, poor, frame, metric, words):
    result = compare(frame, {"metric": metric}, good=good, poor=poor)
    assert result.best_model_id is None
    assert words in result.reason


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (NEW.drop("churn"), {}, "needs labels.*'churn'"),
        (NEW.with_columns(churn=pl.lit("")), {}, "'churn' is empty"),
        (NEW.with_columns(churn=pl.lit("maybe")), {}, "No row has.*'maybe'"),
        (NEW.drop("spend"), {}, "'good' cannot score.*'spend'"),
        (NEW, {"group_column": "tickets"}, "`group_column`.*'ticket'"),
        (NEW, {"metric": "f1"}, "`metric`"),
    ],
)
def test_what_cannot_be_compared_is_refused_by_name(good, poor, frame, options, words):
    with pytest.raises(RowError, match=words):
        compare(frame, options, poor=poor, good=good)


def test_models_of_other_questions_are_refused(good):
    with pytest.raises(RowError, match=r"'good' and 'other'.*classes 'no', 'yes'.*'a'"):
        compare(NEW, good=good, other=quickly(customers(200, 3)).model)
    with pytest.raises(RowError, match="predicts 'churn', and the other 'plan'"):
        compare(NEW, good=good, other=quickly(customers(200), target="plan").model)
    with pytest.raises(RowError, match="2 to 10 models"):
        compare(NEW, good=good)
