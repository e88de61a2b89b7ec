"""What `include` adds to a scored file, and `by` to its result."""

import csv

import numpy as np
import polars as pl
import pytest

from tests.core.model.trained import each_kind, trained
from tests.core.training.samples import customers, quickly
from wagwalsh import RowError, Table, TableError, read_table, score_table, train

NEW = customers(300, seed=1)
REASONS = {"include": ["contributions"]}


@pytest.fixture
def score(tmp_path):
    def score(frame, model=None, **options):
        result = score_table(model or trained(), Table.from_frame(frame), tmp_path, **options)
        return result, pl.read_parquet(tmp_path / "scored.parquet")

    return score


def assert_sums_to_log_odds(scored, label):
    total = scored.select(pl.sum_horizontal("base_log_odds", "^contribution_.*$")).to_series()
    share = scored[f"probability_{label}"].to_numpy()
    assert 1 / (1 + np.exp(-total.to_numpy())) == pytest.approx(share, abs=1e-5)
    assert np.ptp(scored["base_log_odds"].to_numpy()) < 1e-5


@each_kind
def test_contributions_sum_to_the_log_odds_of_one_class_in_every_row(score, algorithm, n_classes):
    model = trained(algorithm, n_classes)
    label = model.info.classes[1]
    result, scored = score(NEW, model, positive_class=label, **REASONS)
    assert result.contributions.toward == label
    assert result.decision == model.info.decision
    assert scored["prediction"].n_unique() > 1
    assert_sums_to_log_odds(scored, label)


@pytest.mark.parametrize(("named", "threshold"), [(0, None), (1, 0.3), ("1.0", 0.3)])
def test_reasons_point_toward_a_class_however_it_is_named(score, named, threshold):
    x = np.random.default_rng(0).normal(size=(2, 80))
    frame = pl.DataFrame({"x": x[0], "y": (x.sum(axis=0) > 0).astype(int)})
    model = train(frame, "y", algorithm="wagged_slp", params={"n_members": 2}, cv_folds=2).model
    result, scored = score(frame, model, positive_class=named, threshold=threshold, **REASONS)
    assert result.contributions.toward == str(named)[0]
    assert_sums_to_log_odds(scored, result.contributions.toward)


def test_a_vote_of_many_classes_is_explained_too(score):
    model = quickly(customers(200, 3), "walsh_mlp", {"holdout": False, "n_members": 6}).model
    assert_sums_to_log_odds(score(NEW.head(20), model, positive_class="b", **REASONS)[1], "b")


@pytest.mark.parametrize("algorithm", ["wagged_slp", "walsh_mlp"])
@pytest.mark.parametrize(("named", "toward"), [(None, "yes"), ("no", "no")])
def test_columns_agree_with_predict(score, algorithm, named, toward):
    model = trained(algorithm)
    options = {"include": ["contributions", "conformal", "interval", "agreement"], "coverage": 0.99}
    result, scored = score(NEW, model, positive_class=named, **options)
    assert result.contributions.toward == toward
    for row, answer in zip(scored.to_dicts(), model.predict(NEW, **options), strict=True):
        sign = 1 if answer["label"] == toward else -1
        moves = {c["column"]: sign * c["contribution"] for c in answer["contributions"]["columns"]}
        assert {name: row[f"contribution_{name}"] for name in moves} == pytest.approx(moves)
        pushing = [name for name in sorted(moves, key=moves.get)[::-1] if moves[name] >= 0.02]
        reasons = [row[f"reason_{n}"] for n in (1, 2, 3)]
        assert [reason.split()[0] for reason in reasons if reason] == pushing[:3]
        assert row["agreement"] == answer["agreement"]
        ends = {"low": row["interval_low"], "high": row["interval_high"]}
        assert ends == pytest.approx(answer["interval"], abs=1e-5)
        assert row["conformal"].split(" | ") == answer["conformal"]["labels"]
        assert row["conformal_size"] == len(answer["conformal"]["labels"])


def test_reasons_quote_the_cell_and_stay_text_in_a_spreadsheet(score, tmp_path):
    model = quickly(customers(400).rename({"spend": "=spend"})).model
    frame = NEW.rename({"spend": "=spend"}).with_columns(reason_1=pl.lit("mine"))
    _, scored = score(frame, model, **REASONS)
    with (tmp_path / "scored.csv").open(encoding="utf-8", newline="") as file:
        highest = max(csv.DictReader(file), key=lambda row: float(row["'=spend"]))
    assert highest["reason_1"] == "mine"
    assert highest["reason_1_2"] == "'=spend = " + highest["'=spend"]
    reasons = pl.concat([scored["reason_1_2"], scored["reason_2"], scored["reason_3"]])
    assert reasons.str.contains("^(plan|noise) is missing$").any()


@pytest.mark.parametrize(
    ("n_classes", "options", "words"),
    [
        (4, REASONS, "Name it in `positive_class`"),
        (2, REASONS | {"positive_class": "maybe"}, "not a class of the target"),
        (2, {"positive_class": "no"}, "needs a `threshold`"),
        (2, {"include": ["members"]}, "`include` must be"),
        (2, {"include": ["conformal"], "coverage": 2}, "coverage"),
        (2, {"by": "plans"}, "`by`.*nearest name is 'plan'"),
        (2, {"by": "ticket"}, "'ticket' is an identifier"),
    ],
)
def test_bad_options_are_refused_by_name(score, n_classes, options, words):
    with pytest.raises(RowError, match=words):
        score(NEW, trained(n_classes=n_classes), **options)


def test_a_segment_has_the_figures_of_its_rows_alone(score):
    regions = ["North", "North", " north", "south", "", "N/A"] * 50
    result, _ = score(NEW.with_columns(region=pl.Series(regions)), by="Region")
    assert result.by == "region"
    found = [(segment.kind, segment.value, segment.n_rows) for segment in result.segments]
    assert found == [("value", "North", 150), ("value", "south", 50), ("missing", None, 100)]
    alone, _ = score(NEW.gather_every(6, 3))
    assert result.segments[1].label_counts == alone.label_counts
    assert result.segments[1].metrics.confusion_matrix == alone.metrics.confusion_matrix
    assert result.segments[1].metrics.log_loss == pytest.approx(alone.metrics.log_loss)


def test_segments_without_labels_have_counts_alone(score):
    result, _ = score(NEW.drop("churn"), by="plan")
    assert [segment.value for segment in result.segments] == ["free", "plus", "pro", None]
    assert {segment.metrics for segment in result.segments} == {None}


ROW = np.arange(300)
DAY = np.datetime64("2024-01-30")


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        (ROW % 3 + 10**12, ("value", "1000000000000", 100), ("value", "1000000000002", 100)),
        (ROW % 100 / 2, ("range", "under 4.5", 27), ("range", "44.5 and over", 33)),
        (ROW / 7, ("range", "under 4.2", 30), ("range", "38.5 and over", 30)),
        (np.maximum(ROW - 200, 0), ("range", "under 1", 201), ("range", "69 and over", 31)),
        (
            DAY + (ROW % 2).astype("m8[D]"),
            ("value", "2024-01-30", 150),
            ("value", "2024-01-31", 150),
        ),
        (DAY + ROW.astype("m8[D]"), ("period", "2024-01", 2), ("period", "2024-11", 24)),
        (DAY + 10 * ROW.astype("m8[D]"), ("period", "2024", 34), ("period", "2032", 10)),
        ([f"shop {n % 60}" for n in ROW], ("value", "shop 0", 5), ("other", "(other)", 50)),
        ([""] * 300, ("missing", None, 300), ("missing", None, 300)),
    ],
)
def test_many_values_become_ranges_periods_or_the_rest(score, cells, first, last):
    result, _ = score(NEW.with_columns(key=pl.Series(cells)), by="key")
    found = [(segment.kind, segment.value, segment.n_rows) for segment in result.segments]
    assert (found[0], found[-1]) == (first, last)
    assert sum(segment.n_rows for segment in result.segments) == 300
    assert ("merged_segments" in [w.code for w in result.warnings]) == (last[0] == "other")


def test_numbers_that_the_model_takes_for_codes_make_no_ranges(score):
    frame = NEW.with_columns(shop=ROW % 60)
    model = quickly(Table.from_frame(frame).with_kinds({"shop": "categorical"})).model
    result, _ = score(frame, model, by="shop")
    assert {segment.kind for segment in result.segments} == {"value", "other"}


def test_dates_with_two_meanings_make_no_segments(tmp_path):
    days = pl.Series(["01/02/2024", "03/04/2024"] * 150)
    NEW.with_columns(paid=days).write_csv(tmp_path / "new.csv")
    with pytest.raises(TableError, match="`date_order`"):
        score_table(trained(), read_table(tmp_path / "new.csv"), tmp_path, by="paid")
