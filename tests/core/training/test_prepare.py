"""Targets, chosen columns, groups and times."""

import numpy as np
import polars as pl
import pytest

from tests.core.tables.samples import NAMES, as_csv, spelled, warning
from wagwalsh.errors import TrainingError
from wagwalsh.tables.table import Table
from wagwalsh.training.prepare import prepare
from wagwalsh.training.targets import check_target


def labelled(labels):
    return as_csv([["x", "y"], *([row % 7 + 0.5, label] for row, label in enumerate(labels))])


@pytest.fixture(scope="module")
def table(read):
    return read(as_csv(spelled()))


@pytest.mark.parametrize(
    "classes",
    [
        ["2", "10"],
        ["0.0", "1.0"],
        ["-1", "+1"],
        ["01", "02"],
        ["007", "07", "7"],
        ["0,5", "1,5"],
        ["False", "True"],
        ["+", "-"],
        ["Mild", "None"],
        ["Mild", "NA", "None"],
        ["NA", "None"],
        ["1", "2", "None"],
        ["EU", "NA"],
        ["2024-01-31", "2024-02-29"],
    ],
    ids=" ".join,
)
def test_labels_keep_their_spelling(read, classes):
    data = prepare(read(labelled(classes[::-1] * 8)), "y")
    assert data.classes == classes
    assert [data.classes[label] for label in data.labels] == classes[::-1] * 8


@pytest.mark.parametrize(
    ("labels", "classes"), [([True, False], ["false", "true"]), ([1.0, 0.0], ["0", "1"])]
)
def test_typed_labels_are_spelled_as_in_json(labels, classes):
    frame = pl.DataFrame({"x": [1.5, 2.5] * 4, "y": labels * 4})
    assert prepare(Table.from_frame(frame), "y").classes == classes


@pytest.mark.parametrize("labels", [["1", "0", "1.0", "1"], ["yes", "no", " YES", "yes"]])
def test_spellings_of_a_label_are_one_class(read, labels):
    data = prepare(read(labelled(labels * 3)), "y")
    assert data.classes == [labels[1], labels[0]]
    assert data.labels.tolist() == [1, 0, 1, 1] * 3


@pytest.mark.parametrize("labels", [["0", "1", "NA"], ["no", "yes", "NA"], ["cat", "dog", "?"]])
def test_rows_with_no_label_are_left_out(read, labels):
    data = prepare(read(labelled(labels * 4)), "y")
    assert data.classes == labels[:2]
    assert data.row_numbers.tolist() == [0, 1, 3, 4, 6, 7, 9, 10]
    assert f"4 rows with no label in 'y' (empty, or {labels[2]!r})" in warning(
        data, "missing_labels"
    )


def test_a_label_that_looks_missing_is_named_and_can_be_made_so(read):
    content = labelled(["cat", "dog", "NA"] * 4)
    assert "`missing`" in warning(prepare(read(content), "y"), "label_looks_missing")
    assert prepare(read(content, missing=["NA"]), "y").classes == ["cat", "dog"]


@pytest.mark.parametrize(
    ("labels", "match"),
    [
        (["a"] * 9, "only one class, 'a'"),
        ([""] * 9, "no row has a label"),
        ([n + 0.5 for n in range(30)] * 9, "does not do regression"),
        (list(range(0, 600, 3)) * 9, "does not do regression"),
        ([f"name {n}" for n in range(40)], "40 different values in 40"),
        ([f"c{n}" for n in range(300)] * 9, "at most 200 classes"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused_from_the_profile(read, labels, match):
    with pytest.raises(TrainingError, match=match):
        check_target(read(labelled(labels)).profile, "y")


def test_many_numeric_classes_train_once_they_are_declared(read):
    table = read(labelled(list(range(0, 180, 3)) * 4), kinds={"y": "categorical"})
    assert prepare(table, "y").classes[:5] == ["0", "3", "6", "9", "12"]


@pytest.mark.parametrize(
    ("arguments", "match"),
    [
        ({"target": "chrun"}, "`target`.*'chrun'.*nearest name is 'churn'"),
        ({"columns": ["agee"]}, "`columns`.*nearest name is 'age'"),
        ({"columns": ["age", "Churn"]}, "cannot also be in `columns`"),
        ({"columns": []}, "No column is left"),
        ({"group_column": "town"}, "`group_column`"),
        ({"time_column": "city"}, "dates or numbers"),
        ({"time_column": "age"}, "no value in 1 labelled row"),
    ],
)
def test_a_wrong_column_is_named(table, arguments, match):
    with pytest.raises(TrainingError, match=match):
        prepare(table, **{"target": "churn"} | arguments)


def test_a_job_can_choose_its_columns_even_an_identifier(table):
    data = prepare(table, "churn", ["income", "ticket"])
    assert data.schema.names == ["ticket", "income"]
    assert data.schema.categorical == [0]
    assert not data.warnings


def test_groups_and_times_follow_the_rows(table):
    data = prepare(table, "churn", group_column="city", time_column="joined")
    cities = table.text(["city"]).to_series().to_list()
    assert len(set(zip(cities, data.groups, strict=True))) == len(set(data.groups)) == 5
    assert data.schema.names == [name for name in NAMES[1:-1] if name != "city"]
    assert data.times.tolist() == data.values[:, data.schema.names.index("joined")].tolist()


def test_a_category_of_unlabelled_rows_only_is_not_in_the_schema(read):
    table = read("x,y\n" + "red,a\nblue,b\n" * 3 + "teal,\n", header=True)
    assert prepare(table, "y").schema.columns[0].categories == ["blue", "red"]


def test_a_word_that_recurs_among_numbered_classes_is_a_class(read):
    grades = [*map(str, range(1, 13)), "K"]
    rows = "".join(f"{n % 7},{grade}\n" for n, grade in enumerate([*grades * 5, "tbd"]))
    data = prepare(read("x,y\n" + rows), "y")
    assert [data.classes[code] for code in data.labels] == grades * 5
    assert [warning.code for warning in data.warnings] == ["missing_labels", "label_looks_missing"]
    assert prepare(read("x,y\n" + rows, missing=["K"]), "y").classes == grades[:-1]


def test_labels_that_are_one_number_do_not_merge_unnoticed(read):
    table = read("x,y\n" + "1,1.1\n2,1.10\n3,1.2\n" * 5)
    assert "'1.1', '1.10'" in warning(prepare(table, "y"), "merged_spellings")
    assert prepare(table.with_kinds({"y": "categorical"}), "y").classes == ["1.1", "1.10", "1.2"]
    assert prepare(read("x,y\n" + "1,1\n2,1.0\n3,0\n" * 5), "y").warnings == []


def test_a_time_that_marks_a_missing_value_is_missing_in_training(read):
    never = "1900-01-01 00:00:00"
    rows = f"{never},a\n2024-01-01 10:00:00,b\n2024-02-01 10:00:00,a\n" * 5
    data = prepare(read("seen,y\n" + rows, missing=[never]), "y")
    assert np.isnan(data.values[:, 0]).tolist() == [True, False, False] * 5
