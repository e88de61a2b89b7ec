import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import customers, quickly, warned
from wagwalsh import TrainingError, TrainingResult, decide, retrain

ROWS = np.arange(300)
FRAME = customers().with_columns(shop=ROWS % 30, size=1 + ROWS % 7 / 3)


def flagged(result, label="yes"):
    return (result.held_out["prediction"] == label).mean()


@pytest.mark.parametrize(
    ("frame", "options", "positive"),
    [
        (FRAME.drop("joined"), {"class_weight": "balanced"}, "no"),
        (FRAME.drop("joined"), {"group_column": "shop", "weight_column": "size"}, "yes"),
        (FRAME, {"time_column": "joined"}, "yes"),
        (customers(n_classes=3).drop("joined").rename({"ticket": "weight"}), {}, "b"),
        (FRAME.drop("joined").with_columns(churn="=" + pl.col("churn")), {}, "=yes"),
    ],
)
def test_result_is_that_of_training_with_the_threshold(frame, options, positive, tmp_path):
    files = tmp_path / "model", tmp_path / "held-out.csv"
    quickly(frame, **options).save(*files)
    rule = {"positive_class": positive, "threshold": 0.2}
    expected = quickly(frame, **options | rule | {"class_weight": None})

    decided = decide(TrainingResult.load(*files), **rule)

    unlike = {"provenance": {"choice"}}
    info = decided.model.info
    assert info.model_dump(exclude=unlike) == expected.model.info.model_dump(exclude=unlike)
    assert decided.held_out.cast(expected.held_out.schema).equals(expected.held_out)
    assert decided.model.predict(frame) == expected.model.predict(frame)


def test_figures_that_cannot_follow_the_rule_are_dropped():
    trained = quickly(FRAME)
    assert trained.model.info.report.validation.latest
    assert decide(trained, "yes", threshold=0.1).model.info.report.validation.latest is None


def test_costs_give_the_threshold_at_which_both_answers_cost_alike():
    decided = decide(quickly(FRAME), "YES", false_positive_cost=1, false_negative_cost=9)
    assert decided.model.info.decision.threshold == pytest.approx(0.1)
    assert decided.model.info.decision.positive_class == "yes"


def test_top_share_is_met_and_worked_out_afresh_in_retraining():
    decided = decide(quickly(FRAME), "yes", top_share=0.1)
    again = retrain(decided.model, [FRAME, customers(seed=1).with_columns(shop=1, size=1)])

    assert flagged(decided) == flagged(again) == pytest.approx(0.1)
    assert again.model.info.decision.threshold != decided.model.info.decision.threshold
    assert np.sum(again.model.info.metrics.confusion_matrix, axis=0).tolist() == [540, 60]


@pytest.mark.parametrize(("share", "expected"), [(0.45, 0.25), (0.1, 0.25)])
def test_tied_rows_go_together_with_a_warning(share, expected):
    trained = quickly(FRAME)
    chances = np.repeat([0.1, 0.4, 0.6, 0.9], 75)
    tied = trained.held_out.with_columns(probability_yes=chances, probability_no=1 - chances)

    decided = decide(TrainingResult(trained.model, tied), "yes", top_share=share)

    assert flagged(decided) == expected
    assert "25%" in warned(decided, "top_share_missed")[0].message
    assert not warned(decide(decided, "yes", threshold=0.5), "top_share_missed")


def test_errors_allow_for_groups_that_an_older_file_does_not_name():
    frame = pl.concat([customers(75).drop("ticket").with_row_index("shop")] * 4)
    trained = quickly(frame, group_column="shop")
    older = TrainingResult(trained.model, trained.held_out.drop("group"))

    exact, estimated = (decide(each, "yes", threshold=0.2) for each in (trained, older))

    errors = [dict(each.model.info.metrics.standard_errors) for each in (exact, estimated)]
    assert errors[1] == pytest.approx(errors[0])
    assert warned(estimated, "estimated_standard_errors")
    assert not warned(exact, "estimated_standard_errors")


def test_monotone_keeps_its_meaning_when_the_positive_class_changes():
    trained = quickly(FRAME, monotone={"spend": "increasing"})
    again = retrain(decide(trained, "no", threshold=0.5).model, [FRAME])
    assert again.held_out["probability_yes"].equals(trained.held_out["probability_yes"])


@pytest.mark.parametrize(
    "asked", [{}, {"threshold": 0.2, "top_share": 0.1}, {"false_negative_cost": 3}]
)
def test_exactly_one_way_is_needed(asked):
    with pytest.raises(TrainingError, match="exactly one"):
        decide(quickly(customers(60)), "yes", **asked)
