"""The headline holds for new customers and new rows, however often the old ones repeat."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss

from tests.core.training.samples import ALGORITHMS, accuracy, numbers, quickly, warned
from tests.onnx_runs import Exported
from wagwalsh import to_onnx, train
from wagwalsh.model.loading import loads
from wagwalsh.model.views import weights_view

NAMES = {
    "codes": lambda who: [f"{number * 7919 % 99991:05}-QX" for number in who],
    "numbers": lambda who: who * 7919 % 99991 + 100_000,
    "names": lambda who: [f"Ann{number % 71} de Lee{number // 71}" for number in who],
}


def cases(n_rows, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, 4)).round(3)
    return values, values[:, 0] + rng.normal(size=n_rows) > 0


def months(n_customers=400, n_months=3, names="codes", seed=0):
    """Each customer keeps its traits, and its label but for one row in twenty."""
    values, labels = cases(n_customers, seed)
    who = np.repeat(np.arange(n_customers), n_months)
    flipped = np.random.default_rng(seed + 1).random(len(who)) < 0.05
    labels = np.where(labels[who] ^ flipped, "yes", "no")
    month = np.arange(len(who)) % n_months
    return numbers(values[who], labels, month=month, ref=NAMES[names](who + seed * 10_000))


@cache
def trained(algorithm):
    return quickly(months(1500), algorithm)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_headline_is_for_new_customers_with_known_ones_beside_it(algorithm):
    result, new = trained(algorithm), months(3000, seed=1)
    model = loads(result.model.to_bytes())
    metrics, validation = model.info.metrics, model.info.report.validation
    assert (validation.method, validation.column, validation.seen.column) == ("group", "ref", "ref")
    assert metrics.accuracy == pytest.approx(accuracy(model, new), abs=0.03)
    assert validation.seen.metrics.accuracy > 0.85
    assert accuracy(model, months(1500, 4).filter(month=3)) > 0.88
    [warning] = warned(result, "repeated_subjects")
    assert f"{validation.seen.metrics.accuracy:.1%}" in warning.message
    assert not warned(result, "target_leak")

    without = quickly(months(1500).drop("ref"), algorithm).model
    assert accuracy(model, new) > accuracy(without, new) - 0.01
    assert model.predict([model.schema.example() | {"ref": "someone new"}], strict=True)


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("n_months", [2, 12])
def test_subjects_are_found_however_they_are_named(names, n_months):
    frame = months(150, n_months, names)
    model = quickly(frame, cv_folds=2).model
    assert model.info.report.validation.column == "ref"
    assert accuracy(model, frame) > 0.9
    strangers = NAMES[names](np.array([1000, 2000]))
    first, second = model.predict([frame.row(0, named=True) | {"ref": ref} for ref in strangers])
    assert first == second


def test_a_quantity_that_happens_to_name_subjects_stays_an_input():
    frame = months().with_columns(x0=(pl.col("x0") * 10_000).round()).drop("ref", "x1", "x2", "x3")
    info = quickly(frame, cv_folds=2).model.info
    assert (info.report.validation.column, info.report.importance[0].column) == ("x0", "x0")
    assert info.metrics.accuracy > info.metrics.baseline_accuracy + 0.1


@pytest.mark.parametrize("sizes", [[3] * 300 + [400], [1] * 900 + [12] * 100, [40] * 15])
def test_subjects_are_found_however_their_rows_are_shared_out(sizes):
    frame = months(len(sizes), max(sizes))
    frame = frame.filter(frame["month"].to_numpy() < np.repeat(sizes, max(sizes)))
    assert quickly(frame, cv_folds=2).model.info.report.validation.column == "ref"


def effects(who):
    """Each value moves the label, and no other column says which value a row has."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(len(who), 2))
    labels = (
        values[:, 0] + 2 * rng.normal(size=who.max() + 1)[who] + rng.logistic(size=len(who)) > 0
    )
    return numbers(values, np.where(labels, "yes", "no"), ref=[f"p{code}" for code in who])


def test_a_panel_needs_no_traits():
    assert warned(quickly(effects(np.arange(3000) % 200), cv_folds=2), "repeated_subjects")


def test_what_may_be_subjects_or_categories_gets_both_figures():
    result = quickly(effects(np.random.default_rng(1).integers(200, size=3000)))
    info = result.model.info
    unseen, [warning] = info.report.validation.unseen, warned(result, "worse_on_new_values")
    new = effects(np.arange(3000)).with_columns(pl.col("ref") + "x")
    assert unseen.metrics.accuracy == pytest.approx(accuracy(result.model, new), abs=0.04)
    assert unseen.metrics.accuracy < info.metrics.accuracy - 0.08
    assert f"{unseen.metrics.accuracy:.1%}" in warning.message


def test_validation_by_time_gives_the_figure_for_new_subjects_too():
    result = quickly(months(n_months=6), time_column="month")
    unseen = result.model.info.report.validation.unseen
    assert unseen.metrics.accuracy < 0.8 < result.model.info.metrics.accuracy
    assert warned(result, "worse_on_new_values")[0].column == "ref"


@pytest.mark.parametrize("n_rows", [300, 1500])
def test_a_few_categories_that_decide_the_label_are_no_subjects(n_rows):
    state = np.arange(n_rows) % 30
    frame = numbers(cases(n_rows, 0)[0], state % 3 == 0, state=[f"s{code}" for code in state])
    assert quickly(frame, cv_folds=2).model.info.metrics.accuracy > 0.99


def test_a_subjects_own_traits_are_no_leak_but_its_outcome_is():
    frame = months(100).with_columns(pl.col("churn").first().over("ref"))
    result = quickly(frame.with_columns(left=pl.col("churn") == "yes"), cv_folds=2)
    assert [warning.column for warning in warned(result, "target_leak")] == ["left"]


def test_subjects_are_found_in_a_column_that_the_job_leaves_out():
    info = quickly(months(), columns=["x0", "x1"], cv_folds=2).model.info
    assert (info.features, info.report.validation.column) == (["x0", "x1"], "ref")


def test_what_is_known_of_a_subject_shows_in_contributions_weights_and_onnx():
    model, frame = trained("wagged_slp").model, pl.concat([months(20), months(20, seed=1)])
    answers = model.predict(frame, include=["contributions"])
    Exported(to_onnx(model)).check(frame, answers)
    [entry] = [entry for entry in weights_view(model).entries if entry.column == "ref"]
    for answer, ref in zip(answers, frame["ref"], strict=True):
        explained, shares = answer["contributions"], answer["probabilities"]
        moved = {found["column"]: found["contribution"] for found in explained["columns"]}
        log_odds = np.log(answer["confidence"] / shares[explained["against"]])
        assert explained["base"] + sum(moved.values()) == pytest.approx(log_odds, abs=1e-4)
        assert abs(moved["ref"]) == pytest.approx(abs(entry.rates.get(ref, 0)), abs=1e-5)


@pytest.mark.parametrize("n_towns", [60, 1000])
def test_a_wide_category_with_real_effects_stays_an_input(n_towns):
    rng = np.random.default_rng(0)
    town = rng.zipf(1.2, 4000) % n_towns if n_towns > 60 else rng.integers(n_towns, size=4000)
    values = rng.normal(size=(4000, 2))
    labels = 1.5 * rng.normal(size=n_towns)[town] + values[:, 0] + rng.normal(size=4000) > 0
    info = quickly(numbers(values, labels, town=[f"t{code}" for code in town])).model.info
    assert info.report.validation.method == "stratified"
    assert info.report.importance[0].column == "town"


@pytest.mark.parametrize("flipped", [0, 0.25])
def test_copies_neither_flatter_the_report_nor_spoil_the_calibration(flipped):
    def copied(n_rows, seed):
        values, labels = cases(n_rows, seed)
        rng = np.random.default_rng(seed)
        rows = np.repeat(np.arange(n_rows), rng.integers(1, 6, n_rows))
        return numbers(values[rows], labels[rows] ^ (rng.random(len(rows)) < flipped))

    def loss(frame):
        answers = model.predict(frame)
        return log_loss(frame["churn"], [answer["probabilities"]["true"] for answer in answers])

    frame = copied(600, 0).sample(fraction=1, shuffle=True, seed=0)
    result = train(frame.head(1300), {"target": "churn", "algorithm": "walsh_mlp", "cv_folds": 3})
    model = loads(result.model.to_bytes())
    reported = model.info.metrics.log_loss
    assert loss(copied(3000, 1)) == pytest.approx(reported, abs=0.05)
    assert loss(frame.slice(1300)) < min(reported + 0.02, np.log(2))
    assert warned(result, "duplicate_rows")
    Exported(to_onnx(model)).check(frame.tail(50), model.predict(frame.tail(50)))


def test_rows_that_an_identifier_tells_apart_are_not_called_duplicates():
    values, labels = cases(100, 0)
    frame = numbers(values.repeat(3, axis=0), labels.repeat(3))
    assert warned(quickly(frame), "duplicate_rows")
    passengers = frame.with_columns(passenger=pl.format("P{}", pl.int_range(300)))
    assert not warned(quickly(passengers), "duplicate_rows")
