from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wagwalsh
from tests.core.model.trained import trained
from tests.core.training.samples import accuracy, customers, labelled, quickly
from wagwalsh.model.drift.distributions import Distributions, bins_of
from wagwalsh.model.loading import loads


@cache
def model():
    return loads(quickly(customers(3000), cv_folds=2).model.to_bytes())


def later(n_rows=500, seed=1):
    """Customers like those of training, who joined a year on."""
    return customers(n_rows, seed=seed).with_columns(pl.col("joined").dt.offset_by("1y"))


def drifted(drift):
    return {column.name: column.change for column in drift.columns if column.drifted}


def fitted(frame, **options):
    return quickly(frame, cv_folds=2, **options).model


@pytest.mark.parametrize(("n_rows", "n_draws"), [(200, 60), (5000, 5), (1_000_000, 1)])
def test_unchanged_rows_raise_nothing(n_rows, n_draws):
    for seed in range(1, n_draws + 1):
        rows = later(n_rows, seed)
        assert model().drift(rows).status == trained().drift(rows).status == "ok"


def test_a_slight_shift_is_measured_and_raises_nothing():
    drift = model().drift(later(100_000).with_columns(pl.col("spend") + 4))
    assert drift.status == "ok"
    assert drift.columns[0].name == "spend"
    assert 0.1 < drift.columns[0].distance < 0.25


@pytest.mark.parametrize(
    ("name", "damaged", "words"),
    [
        ("spend", pl.col("spend") * 0, "It is 0 in 100% of rows, against 0% in training."),
        ("spend", pl.col("spend") * 100, "It is above 1"),
        ("noise", pl.col("noise") / 3, "It is "),
        ("spend", pl.when(pl.col("spend") > 90).then("spend"), "It is empty in 3"),
        ("plan", pl.col("plan").replace("pro", "premium"), "a value that training never saw in"),
        ("plan", pl.col("plan").replace("pro", "free"), "It is 'pro' in 0% of rows"),
        ("joined", pl.date(1970, 1, 1), "It is 1970-01-01 in 100% of rows"),
    ],
)
def test_a_damaged_column_is_named_in_200_rows(name, damaged, words):
    drift = model().drift(later(200).with_columns(damaged.alias(name)))
    assert list(drifted(drift)) == [name]
    assert words in drift.columns[0].change
    assert drift.status == "drifted"
    assert f"'{name}'" in drift.summary
    assert f"'{name}'" in drift.expected_accuracy.caveat
    for side in ("training", "now"):
        assert sum(getattr(bar, side) for bar in drift.columns[0].bins) == pytest.approx(1)


def test_columns_are_ranked_by_what_matters_to_the_model():
    drift = model().drift(later().with_columns(pl.col("noise") * 0, pl.col("spend") + 20))
    spend, noise = drift.columns[:2]
    assert (spend.name, noise.name) == ("spend", "noise")
    assert spend.distance < noise.distance
    assert drift.predictions.drifted
    assert drift.predictions.change.startswith("The label is 'yes' in 8")


def test_expected_accuracy_follows_rows_that_are_harder():
    hard = later(20_000).filter(pl.col("spend").is_between(90, 115))
    expected = model().drift(hard).expected_accuracy
    assert expected.value == pytest.approx(accuracy(model(), hard), abs=0.02)
    assert expected.value < expected.held_out - 0.06


def test_a_column_that_is_nearly_always_zero_is_judged_by_its_other_values():
    def table(seed):
        rng = np.random.default_rng(seed)
        gain = np.where(rng.random(8000) < 0.012, rng.uniform(100, 900, 8000).round(), 0)
        return labelled(rng.random(8000) < 0.5, gain=gain)

    own, new = fitted(table(0)), table(1)
    assert not drifted(own.drift(new))
    assert "is 0 in 100%" in drifted(own.drift(new.with_columns(gain=0)))["gain"]
    rescaled = drifted(own.drift(new.with_columns(pl.col("gain") / 100)))
    assert "of the rows where it is not 0" in rescaled["gain"]


def test_new_rare_categories_words_and_subjects_are_no_drift():
    def table(seed):
        rng = np.random.default_rng(seed)
        truth = np.repeat(rng.random(300) < 0.4, 4)
        filler = rng.integers(500, size=(1200, 6))
        return labelled(
            truth,
            customer_id=[f"C{seed}-{row // 4}" for row in range(1200)],
            shop=[f"shop{code}" for code in rng.zipf(1.4, 1200)],
            said=[
                " ".join(["angry" if is_true else "calm", *(f"w{word}x" for word in words)])
                for is_true, words in zip(truth ^ (rng.random(1200) < 0.2), filler, strict=True)
            ],
        )

    own = fitted(table(0), columns=["customer_id", "shop", "said"], group_column="customer_id")
    assert own.inputs.texts
    assert not drifted(own.drift(table(1)))
    assert not drifted(own.drift(table(0)))
    assert "its words" in drifted(own.drift(table(1).with_columns(said=pl.lit("redacted"))))["said"]


def test_later_snapshots_are_no_drift():
    def table(first):
        month = np.arange(900) % 3 + first
        frame = labelled(np.arange(900) % 2 == 0, month=month)
        return frame.with_columns(taken=pl.date(2026, pl.col("month") + 1, 1))

    own = fitted(table(0), time_column="month", columns=["month", "taken", "noise"])
    assert not drifted(own.drift(table(3)))


def test_zeroed_dates_are_named_when_training_had_earlier_ones():
    def table(first, last):
        days = np.random.default_rng(0).integers(365 * (first - 1970), 365 * (last - 1970), 600)
        return labelled(days > np.median(days), born=pl.Series(days).cast(pl.Date))

    own = fitted(table(1940, 2000))
    assert not drifted(own.drift(table(1940, 2000)))
    assert not drifted(own.drift(table(1990, 2010)))
    zeroed = drifted(own.drift(table(1940, 2000).with_columns(born=pl.date(1970, 1, 1))))
    assert "It is 1970-01-01 in 100% of rows" in zeroed["born"]


def test_traffic_may_follow_the_rows_or_their_weights():
    frame = customers(2000).with_columns(weight=pl.when(plan="pro").then(9).otherwise(1))
    own = fitted(frame, weight_column="weight")
    written_out = frame.select(pl.all().repeat_by("weight").explode(empty_as_null=False))
    assert own.drift(frame).status == own.drift(written_out).status == "ok"
    assert "plan" in drifted(own.drift(frame.filter(plan="free")))


def test_labels_may_follow_the_weights_of_a_class_that_was_sampled():
    frame = customers(2000).with_columns(weight=pl.when(churn="no").then(6).otherwise(1))
    written_out = frame.select(pl.all().repeat_by("weight").explode(empty_as_null=False))
    assert fitted(frame, weight_column="weight").drift(written_out).status == "ok"


def test_the_training_rows_are_no_drift_when_only_later_ones_were_held_out():
    rng, day = np.random.default_rng(0), np.arange(1500)
    load = rng.normal(day / 500, 1)
    frame = labelled(load > 1.5, day=day, load=load)
    own = fitted(frame, time_column="day", columns=["load"])
    assert own.drift(frame).status == "ok"
    assert own.drift(frame.filter(pl.col("load") < 1.5)).predictions.drifted


def test_the_labels_of_a_few_new_subjects_are_no_drift():
    def table(seed):
        rng = np.random.default_rng(seed)
        level = np.repeat(rng.normal(size=40), 50) + rng.normal(0, 0.1, 2000)
        return labelled(level > 0, patient=np.arange(2000) // 50, level=level)

    own = fitted(table(0), group_column="patient", columns=["level"])
    assert {own.drift(table(seed)).status for seed in range(1, 21)} == {"ok"}


def test_single_precision_is_no_drift():
    rates = np.random.default_rng(0).choice([0.1, 0.3, 0.7], 1000)
    frame = labelled(rates > 0.2, rate=rates)
    rounded = frame.with_columns(pl.col("rate").cast(pl.Float32).cast(pl.Float64))
    assert fitted(frame).drift(rounded).status == "ok"


def test_too_few_rows_give_no_verdict():
    few = model().drift(later(29).with_columns(spend=0))
    assert (few.status, few.n_rows, few.columns) == ("too_few_rows", 29, [])
    assert not few.predictions.drifted
    assert model().drift([]).expected_accuracy is None


def test_a_model_without_distributions_says_so():
    drift = replace(model(), distributions=None).drift(later().with_columns(spend=0))
    assert (drift.status, drift.columns) == ("no_reference", [])
    assert "no reference" in drift.summary
    assert drift.predictions.drifted
    assert [warning.code for warning in drift.warnings()] == ["drift"]


def test_no_training_row_can_be_recognised_by_its_probabilities():
    own = model().predict_proba(customers(3000).drop_nulls())[:, 1].astype(np.float32)
    assert np.isin(model().distributions.probabilities[..., 1], own).mean() < 0.05


def test_a_scored_file_gives_the_drift_of_all_its_batches(tmp_path):
    rows = later(45_000).with_columns(pl.col("spend") * 2)
    result = wagwalsh.score_table(model(), wagwalsh.Table.from_frame(rows), tmp_path)
    assert result.drift.columns == model().drift(rows).columns
    assert [w.message for w in result.warnings if w.code == "drift"] == [result.drift.summary]


NUMBERS = st.floats(allow_infinity=False) | st.sampled_from([0.0, -0.0, 1.0, 1 + 1e-7])


@given(st.data())
@settings(max_examples=60, derandomize=True, deadline=None)
def test_counting_by_sorting_agrees_with_finding_each_bin(data):
    each = st.lists(NUMBERS.filter(np.isfinite), min_size=1, max_size=5).map(np.unique)
    points = data.draw(st.lists(each, min_size=2, max_size=2))
    values = np.reshape(data.draw(st.lists(st.tuples(NUMBERS, NUMBERS), max_size=12)), (-1, 2))
    sizes = np.array([*map(len, points)])
    found = Distributions(np.arange(2), sizes, np.concatenate(points), None, None, None)
    slowly = [
        np.bincount(bins_of(column, own), minlength=2 * len(own) + 2)
        for column, own in zip(values.T, points, strict=True)
    ]
    assert found.count(values).tolist() == np.concatenate(slowly).tolist()


def test_a_labelled_file_warns_when_the_model_has_got_worse(tmp_path):
    def codes(rows, **options):
        result = wagwalsh.score_table(model(), wagwalsh.Table.from_frame(rows), tmp_path, **options)
        return {warning.code for warning in result.warnings} - {"missing_value"}

    assert codes(later()) == codes(later(), positive_class="yes", threshold=0.01) == set()
    assert codes(later().with_columns(pl.col("churn").reverse())) == {"worse_than_training"}


def test_retraining_names_a_table_with_a_broken_column():
    tables = {"March": later().with_columns(spend=0), "April": later(seed=2)}
    warnings = wagwalsh.retrain(model(), tables).model.info.warnings
    [message] = [warning.message for warning in warnings if warning.code == "drift"]
    assert message.startswith("March differs from the old model's training rows in 'spend'.")
    assert "It is 0 in 100% of rows" in message
