"""Faults that users of other model servers have met, each on a small table, through a model."""

import math

import numpy as np
import orjson
import polars as pl
import pytest

from tests.core.tables.samples import as_csv, quick_model, warning
from wagwalsh.errors import RowError, TableError, TrainingError
from wagwalsh.tables.file_scoring import score_table
from wagwalsh.training.prepare import prepare
from wagwalsh.training.targets import check_target

ROW = {"width": 3.5, "age": 40, "kids": 1, "floor": 2, "branch": "07", "country": "NA"}
ROW |= {"colour": "red", "seen": "2025-03-01T00:00:00Z"}


@pytest.fixture(scope="module")
def model(read):
    """Every column moves the answer, so two cells that are read alike give equal answers."""
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(400):
        width, age, hours = rng.uniform(1, 6), rng.integers(20, 70), rng.integers(96)
        kids, floor, branch, country, colour = rng.integers([3, 3, 3, 3, 2])
        score = width - age / 15 + kids + floor - branch + country - 2 * colour + hours / 30
        rows.append(
            [
                *(round(width, 2), age, kids, floor + 1),
                *(["007", "07", "7"][branch], ["NA", "NO", "SE"][country], ["red", "blue"][colour]),
                f"{np.datetime64('2025-02-27T00:00:00') + np.timedelta64(hours, 'h')}Z",
                "Mild" if score + rng.normal() > 3 else "None",
            ]
        )
    return quick_model(read(as_csv([[*ROW, "y"], *rows]), kinds={"floor": "categorical"}), "y")


def answer(model, **cells):
    return model.predict([ROW | cells])[0]


def test_features_are_not_matched_by_position(model):
    assert model.predict([dict(reversed(ROW.items()))]) == [answer(model)]
    assert answer(model, width=40, age=3.5) != answer(model)
    with pytest.raises(RowError, match="'age'"):
        model.predict([{name: cell for name, cell in ROW.items() if name != "age"}])


def test_no_format_guesses_its_own_types(model, read, tmp_path):
    assert answer(model, floor=2) == answer(model, floor=2.0) == answer(model, floor="2")
    assert answer(model, floor=2) != answer(model, floor=3)
    score_table(model, read(as_csv([ROW, ROW.values()])), tmp_path)
    (scored,) = pl.read_parquet(tmp_path / "scored.parquet").to_dicts()
    assert scored["confidence"] == pytest.approx(answer(model)["confidence"], abs=1e-6)
    assert scored["warnings"] is None


def test_a_gap_in_a_column_that_was_always_filled_is_scored_with_a_warning(model):
    scored = answer(model, kids=None)
    assert [(w["code"], w["column"]) for w in scored["warnings"]] == [("missing_value", "kids")]
    assert sum(scored["probabilities"].values()) == pytest.approx(1)


def test_codes_are_not_read_as_numbers(model):
    assert len({answer(model, branch=code)["confidence"] for code in ("007", "07", "7")}) == 3


def test_real_values_are_not_taken_for_missing(model, read):
    assert model.info.classes == ["Mild", "None"]
    assert model.schema.columns[model.schema.names.index("country")].categories == [
        "NA",
        "NO",
        "SE",
    ]
    assert answer(model, country="NA")["warnings"] == []
    numbers = read("x,y\n1,a\nNA,b\n?,a\n2,b\n").profile.columns[0]
    assert (numbers.kind, numbers.n_missing) == ("numeric", 2)


def test_an_unseen_category_warns_and_another_spelling_does_not(model):
    (warning,) = answer(model, colour="teal")["warnings"]
    assert (warning["code"], warning["column"]) == ("unseen_category", "colour")
    assert answer(model, colour="Red ") == answer(model) != answer(model, colour="blue")


def test_dates_do_not_depend_on_how_they_are_sent(model):
    assert answer(model, seen="2025-03-01T02:00:00+02:00") == answer(model)
    assert answer(model, seen="2025-03-01T02:00:00Z") != answer(model)


def test_huge_numbers_and_nan_never_give_a_nan_probability(model):
    for width in (1e39, -1.7e308, math.nan):
        scored = orjson.loads(orjson.dumps(answer(model, width=width)))
        assert sum(scored["probabilities"].values()) == pytest.approx(1)
        assert [warning["column"] for warning in scored["warnings"]] == ["width"]
    with pytest.raises(RowError, match="'width'"):
        answer(model, width=float("1e999"))


def test_huge_numbers_in_a_file_train(read):
    cells = ["1e39", "-1e308", "1e308", "1e999", "NaN", *range(5, 200, 5)]
    table = read(as_csv([["x", "y"], *([cell, "ab"[n % 2]] for n, cell in enumerate(cells))]))
    assert table.profile.columns[0].n_missing == 2
    assert 0.5 <= quick_model(table, "y").predict([{"x": 7}])[0]["confidence"] <= 1


def test_a_mark_does_not_hide_the_first_header(read):
    profile = read("y;price\nok;1,5\n".encode("utf-8-sig")).profile
    assert (profile.names, profile.columns[1].minimum) == (["y", "price"], 1.5)


@pytest.mark.parametrize("row", ["3", "3,a,b", '3,"a'])
def test_rows_do_not_vanish(read, row):
    with pytest.raises(TableError, match="line 4"):
        read(f"x,y\n1,a\n2,b\n{row}\n4,b\n5,a\n")


def test_blank_targets_are_left_out_and_counted(read):
    table = read("x,y\n" + "1.5,a\n2.5,b\n" * 20 + "3.5,\n4.5, \n")
    data = prepare(table, "y")
    assert (data.classes, len(data.values)) == (["a", "b"], 40)
    assert "2 rows" in warning(data, "missing_labels")


def test_a_numeric_target_does_not_train_as_classes(read):
    prices = read(as_csv([["x", "price"], *([n % 7, 99.5 + 3 * n] for n in range(500))]))
    with pytest.raises(TrainingError, match="This service classifies"):
        check_target(prices.profile, "price")


def test_identifiers_do_not_explode_the_encoding(read):
    rows = ([f"T{n}", n % 7, "ab"[n % 2]] for n in range(1, 50_001))
    data = prepare(read(as_csv([["ticket", "x", "y"], *rows])), "y")
    assert data.schema.names == ["x"]
    assert "'ticket'" in warning(data, "column_left_out")


def test_a_rare_class_trains_and_probabilities_stay_aligned(read):
    rows = [[n % 5, "a"] for n in range(20)] + [[50 + n % 5, "c"] for n in range(20)] + [[25, "b"]]
    model = quick_model(read(as_csv([["x", "y"], *rows])), "y")
    (rare,) = [warning for warning in model.info.warnings if warning.code == "rare_class"]
    assert "'b'" in rare.message
    for x, label in ((2, "a"), (52, "c")):
        probabilities = model.predict([{"x": x}])[0]["probabilities"]
        assert list(probabilities) == ["a", "b", "c"]
        assert probabilities[label] > 0.5


def test_a_column_that_gives_away_the_target_is_named(read):
    rows = ([n % 7, ["no", "yes"][n % 2], ["kept", "sent back"][n % 2]] for n in range(60))
    model = quick_model(read(as_csv([["x", "refunded", "y"], *rows])), "y")
    assert [w.column for w in model.info.warnings if w.code == "target_leak"] == ["refunded"]


def test_the_label_is_the_likeliest_class_however_unbalanced(read):
    rows = ([n / 10, "yes" if n in (90, 93, 96, 98, 99) else "no"] for n in range(100))
    model = quick_model(read(as_csv([["x", "y"], *rows])), "y")
    for scored in model.predict([{"x": n / 10} for n in range(120)]):
        probabilities = scored["probabilities"]
        assert scored["confidence"] == probabilities[scored["label"]] == max(probabilities.values())
