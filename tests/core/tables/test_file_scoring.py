"""A scored file has the input's rows, and the answers that a request would get."""

import csv
import errno
import io
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.core.tables.samples import (
    NAMES,
    as_csv,
    as_parquet,
    as_xlsx,
    one_column,
    people,
    people_frame,
    quick_model,
    spelled,
)
from wagwalsh.errors import RowError
from wagwalsh.tables.file_scoring import score_table
from wagwalsh.tables.reading import grid
from wagwalsh.tables.scoring import batch_scorer, known_labels
from wagwalsh.tables.writing import write_csv

HEADER, *BODY = spelled()


@pytest.fixture(scope="module")
def model(read):
    return quick_model(read(as_csv(spelled())))


@pytest.fixture(scope="module")
def expected(model):
    return yes_shares(model, people_frame().to_dicts())


@pytest.fixture
def score(read, tmp_path):
    """Score a file's content, and give the result and the scored rows."""

    def score(model, content, reading=(), **options):
        read(content, **dict(reading)).save(tmp_path / "table")
        result = score_table(model, tmp_path / "table", tmp_path / "out", **options)
        return result, pl.read_parquet(tmp_path / "out" / "scored.parquet")

    return score


def yes_shares(model, rows):
    shares = [answer["probabilities"][model.info.classes[1]] for answer in model.predict(rows)]
    assert np.ptp(shares) > 0.05
    return pytest.approx(shares, abs=1e-6)


def model_of(read, cells, **options):
    """A model of one column `x`, whose three values give three different answers."""
    rows = [
        [cell, "b" if n < 3 * (j + 1) else "a"] for n in range(12) for j, cell in enumerate(cells)
    ]
    return quick_model(read(as_csv([["x", "y"], *rows], ";"), **options), "y")


FORMS = {
    "the training file": as_csv(spelled()),
    "other order and case": as_csv([[cell.upper() for cell in row[::-1]] for row in spelled()]),
    "continental": as_csv(
        spelled(
            income=lambda value: f"{value:,}".translate(str.maketrans(",.", ".,")),
            joined=lambda date: date.strftime("%d/%m/%Y"),
            member=lambda flag: str(int(flag)),
        ),
        ";",
    ),
    "american": as_csv(spelled(income="{:,}".format, joined=lambda d: d.strftime("%m/%d/%Y"))),
    "xlsx": as_xlsx(data=[NAMES, *people()]),
    "parquet": as_parquet(people_frame()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gets_the_answers_of_a_request(model, expected, score, form):
    result, scored = score(model, FORMS[form])
    assert scored["probability_yes"].to_list() == expected
    assert (result.n_rows, result.n_rows_with_warnings) == (40, 2)
    right = [label == row[-1] for label, row in zip(scored["prediction"], BODY, strict=True)]
    assert result.metrics.accuracy == pytest.approx(np.mean(right))


def test_batches_keep_rows_order_and_identifiers(model, expected, score, tmp_path, monkeypatch):
    monkeypatch.setattr(batch_scorer, "_MAX_BATCH_ROWS", 333)
    monkeypatch.setattr(grid, "BATCH_CELLS", 5000)
    rows = [[f"{n:05d}", *BODY[n % 40][1:-1]] for n in range(1200)]
    steps = []
    result, scored = score(
        model, as_csv([HEADER[:-1], *rows]), progress=lambda *step: steps.append(step)
    )
    assert scored["ticket"].to_list() == [row[0] for row in rows]
    assert scored["probability_yes"].to_list()[-40:] == expected
    assert scored["age"].to_list()[:40] == [row[1] for row in people()]
    assert "'age'" in scored["warnings"][1165]
    assert result.metrics is None
    assert result.label_counts == dict(scored["prediction"].value_counts().rows())
    assert "Column 'age' has no value in 30 rows." in [w.message for w in result.warnings]
    assert len(steps) > 3
    assert steps[-1] == ("scoring", 1200, 1200)

    with (tmp_path / "out" / "scored.csv").open(encoding="utf-8", newline="") as file:
        header, *written = csv.reader(file)
    assert header == scored.columns
    assert [row[:7] for row in written] == rows
    assert [row[7] for row in written] == scored["prediction"].to_list()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "scored.csv",
        "scored.parquet",
    ]


@pytest.mark.parametrize(
    ("trained", "cells", "meant"),
    [
        (["007", "07", "7"], ["7", "7"], ["7", "7"]),
        (["007", "012", "A1"], ["7", "12"], ["007", "012"]),
        (["NA", "NO", "SE"], ["NA"], ["NA"]),
        (["1", "2", "many"], ["2", "1.0"], ["2", "1"]),
        (["1", "20", "300"], ["001", "01", "020"], [1, 1, 20]),
        (["1", "20", "300"], list(map(str, range(12))), list(range(12))),
        (["1.234", "2,5", "2.500"], ["1.234", "2.5"], [1.234, 2.5]),
        (["1,234", "2.5", "2,500"], ["1,234", "2,5"], [1.234, 2.5]),
        (["01/02/2024", "13/02/2024", "1/1/2024"], ["01/02/2024", "01/20/2024"], None),
    ],
)
def test_a_small_file_whose_column_looks_different(read, score, trained, cells, meant):
    model = model_of(read, trained)
    _, scored = score(model, one_column(cells), {"header": True})
    rows = [{"x": cell} for cell in meant or ["2024-01-02", "2024-01-20"]]
    shares = [answer["probabilities"]["b"] for answer in model.predict(rows)]
    assert scored["probability_b"].to_list() == pytest.approx(shares, abs=1e-6)
    assert scored["warnings"].null_count() == len(cells)


DAY_FIRST = ["01/02/2024", "13/06/2024", "20/11/2024"]
GROUPED = ["1.850.000", "850.000", "2.500"]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("trained", "cells", "meant"),
    [
        (DAY_FIRST, ["02/11/2024", "11/02/2024"], ["2024-11-02", "2024-02-11"]),
        (
            ["06/13/2024", "01/02/2024", "11/20/2024"],
            ["02.11.2024", "11.02.2024"],
            ["2024-02-11", "2024-11-02"],
        ),
        (GROUPED, ["850.000", "2.500"], [850_000, 2500]),
        (["850,5", "1,850", "2,5"], ["850,000", "2,500"], [850, 2.5]),
        (["1,850,000", "850,000", "2,500"], ["850,000", "2,500"], [850_000, 2500]),
    ],
)
def test_an_ambiguous_file_is_read_as_in_training(read, score, trained, cells, meant, delimiter):
    model = model_of(read, trained)
    result, scored = score(model, one_column(cells, delimiter=delimiter), strict=True)
    assert scored["probability_b"].to_list() == yes_shares(model, [{"x": cell} for cell in meant])
    assert result.warnings == []


def test_text_in_a_typed_format_is_read_as_in_training_and_numbers_are_not(read, score):
    model = model_of(read, GROUPED)
    for cells, meant in [(["850.000", "2.500"], [850_000, 2500]), ([1.234, 900_000], None)]:
        _, scored = score(model, as_xlsx(data=[["x"], *([cell] for cell in cells)]))
        rows = [{"x": cell} for cell in meant or cells]
        assert scored["probability_b"].to_list() == yes_shares(model, rows)


@pytest.mark.parametrize(
    ("content", "meant"),
    [
        ('[{"x": 850.000}, {"x": 900000}]', 850),
        ('{"x": [850.000, 900000]}', 850),
        ('[["x"], [850.000], [900000]]', 850),
        (as_parquet(pl.DataFrame({"x": [Decimal("850.000"), Decimal("900000.000")]})), 850),
        ('[{"x": "850.125"}, {"x": "2.125"}]', 850_125),
        (as_parquet(pl.DataFrame({"x": ["850.125", "2.125"]})), 850_125),
        ("x,n\n850.125,1\n2.125,2\n", 850_125),
    ],
    ids=["objects", "columns", "lists", "decimals", "JSON text", "Parquet text", "CSV"],
)
def test_the_type_of_a_number_decides_and_not_its_spelling(read, score, content, meant):
    model = model_of(read, GROUPED)
    _, scored = score(model, content)
    assert scored["x"][0] == meant
    assert scored["confidence"][0] == pytest.approx(model.predict([{"x": meant}])[0]["confidence"])


def test_codes_that_look_like_numbers_come_out_as_they_went_in(read, score):
    model = model_of(read, ["1.1", "1.10", "1.2"], kinds={"x": "categorical"})
    _, scored = score(model, "x,other,amount\n1.1,2.1,0.5\n1.10,2.10,1.50\n1.2,2.2,2\n")
    assert [row[:3] for row in scored.rows()[:2]] == [("1.1", "2.1", 0.5), ("1.10", "2.10", 1.5)]


def test_a_guess_that_the_year_is_first_yields_to_training(read, score):
    model = model_of(read, ["13/01/02", "13/06/15", "20/11/30"])
    years = range(1, 32)
    result, scored = score(model, one_column(f"15/03/{year:02d}" for year in years))
    meant = [{"x": f"{2000 + year}-03-15"} for year in years]
    assert scored["probability_b"].to_list() == yes_shares(model, meant)
    assert "day first, as in training" in result.warnings[0].message


def test_other_columns_count_only_if_they_have_changed_since_training(read, score):
    rows = [[GROUPED[n % 3], n / 8, "ab"[n % 3 == 1]] for n in range(36)]
    model = quick_model(read(as_csv([["x", "z", "y"], *rows])), "y")
    _, scored = score(model, "x,z\n850.000,0.5\n2.500,0.5\n")
    meant = [{"x": 850_000, "z": 0.5}, {"x": 2500, "z": 0.5}]
    assert scored["probability_b"].to_list() == yes_shares(model, meant)

    rows = [[DAY_FIRST[n % 3], "30/01/2024" if n % 2 else "", "ab"[n % 3 == 2]] for n in range(36)]
    model = quick_model(read(as_csv([["x", "z", "y"], *rows])), "y")
    result, scored = score(model, "x,z\n02/11/2024,01/30/2024\n11/02/2024,01/30/2024\n")
    meant = [{"x": day, "z": "2024-01-30"} for day in ("2024-02-11", "2024-11-02")]
    assert scored["probability_b"].to_list() == yes_shares(model, meant)
    assert "'x' was read month first" in result.warnings[0].message


@pytest.mark.parametrize(
    ("trained", "cells", "option"),
    [
        (DAY_FIRST, ["13/03/2024", "03/13/2024", "03/12/2024"], "date_order"),
        (
            ["2024-02-01", "2024-06-13", "2024-11-20"],
            ["13/03/2024", "03/13/2024", "03/12/2024"],
            "date_order",
        ),
        (["2024-02-01", "2024-06-13", "2024-11-20"], ["02/11/2024"], "date_order"),
        (GROUPED, ["1.850.000", "2.5", "2.500"], "decimal"),
        (["1", "20", "3000"], ["1,234"], "decimal"),
    ],
)
def test_what_neither_the_file_nor_training_settles_is_refused(read, score, trained, cells, option):
    with pytest.raises(RowError, match=f"`{option}`"):
        score(model_of(read, trained), one_column(cells), {"header": True})


def test_average_precision_is_of_the_models_class_in_every_file(model, score):
    described = model.info.report.calibration.label
    for more in ("yes", "no"):
        rows = [row for row in BODY if row[-1] == more] * 9 + BODY
        metrics = score(model, as_csv([HEADER, *rows]))[0].metrics
        by_class = {each.label: each.average_precision for each in metrics.per_class}
        assert metrics.average_precision == by_class[described]


def test_labels_in_another_vocabulary_of_yes_and_no_are_known(model, score):
    rows = [[*row[:-1], int(row[-1] == "yes")] for row in BODY]
    assert (
        score(model, as_csv([HEADER, *rows]))[0].metrics
        == score(model, FORMS["parquet"])[0].metrics
    )


def test_headerless_files_line_up_with_or_without_the_target(read, score, model, expected):
    target_first = [[row[-1], *row[1:-1], row[0]] for row in BODY]
    headerless = quick_model(read(as_csv(target_first)), "column_1")
    result, scored = score(headerless, as_csv(target_first))
    assert result.metrics.n_rows == 40
    result, without = score(headerless, as_csv(row[1:] for row in target_first))
    assert without["probability_yes"].to_list() == scored["probability_yes"].to_list()
    assert result.metrics is None
    assert "matched_by_position" in [warning.code for warning in result.warnings]

    with pytest.raises(RowError, match="6 columns where training had 8"):
        score(headerless, as_csv(row[1:-1] for row in target_first))
    with pytest.raises(RowError, match="`names`"):
        score(model, as_csv(BODY))
    assert score(model, as_csv(BODY), {"names": NAMES})[1]["probability_yes"].to_list() == expected


def test_a_refused_file_names_the_cause_and_leaves_nothing(model, score, tmp_path):
    with pytest.raises(RowError, match=r"'income' \(the nearest name sent is 'incme'\)"):
        score(model, as_csv(spelled()).replace("income", "incme"))
    with pytest.raises(RowError, match=r"`strict` refuses line 7.*'age'"):
        score(model, as_csv(spelled()), strict=True)
    bad_cell = as_csv([*spelled(), [BODY[0][0], "old", *BODY[0][2:]]])
    with pytest.raises(RowError, match=r"'age', line 42: 'old'.*`missing`"):
        score(model, bad_cell)
    assert list((tmp_path / "out").iterdir()) == []
    assert score(model, bad_cell, {"missing": ["old"]})[0].n_rows_with_warnings == 3


def test_metrics_use_the_rows_whose_labels_the_model_knows(model, score):
    labels = ["", "maybe", "YES", "no."] * 10
    rows = [[*row[:-1], label] for row, label in zip(BODY, labels, strict=True)]
    result, _ = score(model, as_csv([HEADER, *rows]), positive_class="yes", threshold=0)
    assert result.metrics.confusion_matrix == [[0, 10], [0, 10]]
    assert result.decision.threshold == 0
    messages = {warning.code: warning.message for warning in result.warnings}
    assert "10 rows" in messages["missing_labels"]
    assert "'maybe'" in messages["unknown_labels"]


def test_metrics_of_a_very_long_file_say_that_they_are_sampled(model, score, monkeypatch):
    monkeypatch.setattr(known_labels, "MAX_PROBABILITIES", 200)
    result, _ = score(model, as_csv([HEADER, *BODY * 10]))
    assert 70 < result.metrics.n_rows < 130
    assert "sampled_metrics" in [warning.code for warning in result.warnings]


def test_input_columns_are_never_overwritten(model, score):
    rows = [[*HEADER, "prediction", "*"], *([*row, "mine", "=1+1"] for row in BODY)]
    _, scored = score(model, as_csv(rows))
    assert scored.columns[8:11] == ["prediction", "*", "prediction_2"]
    assert scored.row(0)[8:10] == ("mine", "=1+1")


@pytest.mark.parametrize("save", [as_csv, lambda rows: as_xlsx(data=rows)], ids=["csv", "xlsx"])
def test_blank_rows_keep_their_places(model, expected, score, monkeypatch, save):
    monkeypatch.setattr(batch_scorer, "_MAX_BATCH_ROWS", 7)
    rows = BODY.copy()
    places = [0, 8, *range(20, 36), 50]
    for place in places:
        rows.insert(place, [""] * len(HEADER))
    result, scored = score(model, save([HEADER, *rows]))
    assert scored["ticket"].to_list() == [row[0] or None for row in rows]
    assert scored.drop_nulls("ticket")["probability_yes"].to_list() == expected
    assert (result.n_rows, result.n_rows_with_warnings) == (59, 21)
    assert result.metrics.n_rows == 40


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("x,n\nGood,1\nPoor,2\nAverage,3\n", ["Good", "Poor", "Average"]),
        ("x,n\nAverage,3\n", ["Average"]),
        ("x,n\nGood,1\n,\nTotal,3\n,\n", ["Good", None, "Total", None]),
        ("x,n\nGood,1\n,\nPoor,\n", ["Good", None, "Poor"]),
        ("x\nGood\n\nPoor\nTotal\n", ["Good", None, "Poor", "Total"]),
        ('x\nGood\nPoor\n""\n\n', ["Good", "Poor", None]),
        (" x\n---\nGood\nPoor\n(2 rows)\n\n", ["Good", "Poor"]),
    ],
)
def test_rows_that_training_would_drop_are_scored(read, score, content, cells):
    model = model_of(read, ["Good", "Average", "Poor"])
    result, scored = score(model, content)
    assert scored["x"].to_list() == cells
    answers = model.predict([{"x": cell} for cell in cells])
    assert scored["confidence"].to_list() == pytest.approx([a["confidence"] for a in answers])
    skipped = [w.message for w in result.warnings if w.code == "skipped_lines"]
    assert len(skipped) == content.endswith("\n\n")


def test_a_blank_first_row_is_scored_in_a_file_with_no_header(read, score):
    _, scored = score(model_of(read, ["1", "20", "300"]), ",\n1,5\n20,6\n", {"names": ["x", "n"]})
    assert scored["x"].to_list() == [None, 1, 20]


def test_the_result_names_whatever_was_skipped(read, score):
    model = model_of(read, ["1", "20", "300"])
    content = "Sales\nx,n\n1,5\n\n20,6\nx,n\n300,7\n4,5,6\nTotal,18\n"
    result, scored = score(model, content, {"ragged": "skip"})
    assert scored["x"].to_list() == [1, 20, 300]
    said = " ".join(warning.message for warning in result.warnings)
    for part in ("line 1 ('Sales')", "1 empty line", "line 6", "line 8", "line 9: 'Total'"):
        assert part in said


def test_a_scored_file_can_be_scored_again(read, score, tmp_path):
    cells = {"=kind": ["=x", "'=x", "@y"] * 12, "-debt": ["-$5", "$7", "-$9", "$2"] * 9}
    frame = pl.DataFrame(cells | {"y": ["-no", "+yes", "+yes"] * 12})
    model = quick_model(read(as_parquet(frame)), "y")
    _, first = score(model, as_parquet(frame))
    written = (tmp_path / "out" / "scored.csv").read_text(encoding="utf-8")
    assert written.startswith("'=kind,'-debt")
    result, second = score(model, written, strict=True)
    assert second["confidence_2"].to_list() == first["confidence"].to_list()
    assert (result.metrics.n_rows, result.metrics.accuracy) == (36, 1)
    assert read("x,y\n'-5,a\n3,b\n").profile.columns[0].minimum == -5


def test_written_text_never_becomes_a_formula():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "  =1", "-x", "\uff1d1", "\r=1"]
    harmless = ["-3.5", "+7", "-1,5", "-1e-05", "+", "-", "a=b", "<=50K", "ok"]
    frame = pl.DataFrame({"=name": formulas + harmless, "*": [-1.5] * 18})
    file = io.BytesIO()
    write_csv(frame.cast({"=name": pl.Categorical}), file)
    header, *rows = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    assert header == ["'=name", "*"]
    escaped = ["'" + cell.replace("\t", "\t'").replace("\r", "\r'") for cell in formulas]
    assert rows == [[cell, "-1.5"] for cell in escaped + harmless]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_is_an_os_error(read):
    with pytest.raises(OSError, match="No space") as failure:
        read(one_column(range(30_000))).save("/dev/full")
    assert failure.value.errno == errno.ENOSPC
