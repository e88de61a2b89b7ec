import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.core.model.trained import each_kind, new_rows, trained
from tests.core.training.samples import customers, quickly
from wagwalsh import train
from wagwalsh.errors import RowError
from wagwalsh.model.loading import loads
from wagwalsh.model.model import COMPILED_ROWS, INCLUDES
from wagwalsh.model.prediction import Prediction
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.table import Table


@each_kind
def test_answers_are_plain_json_in_the_declared_shape(algorithm, n_classes):
    model, rows = trained(algorithm, n_classes), new_rows()
    rows[0] |= {"spend": 1e300, "plan": "gold"}
    answers = model.predict(rows, include=INCLUDES)
    assert json.loads(json.dumps(answers, allow_nan=False)) == answers
    assert {warning["column"] for warning in answers[0]["warnings"]} >= {"spend", "plan"}
    for answer in answers:
        assert Prediction.model_validate(answer).model_dump(exclude_unset=True) == answer
        shares = answer["probabilities"]
        assert answer["confidence"] == shares[answer["label"]] == max(shares.values())
        assert sum(shares.values()) == pytest.approx(1)
    assert model.predict([], include=INCLUDES) == []


@each_kind
def test_an_answer_does_not_depend_on_the_other_rows(algorithm, n_classes):
    model, rows = trained(algorithm, n_classes), new_rows(50)
    among = model.predict(rows, include=INCLUDES)[17]
    [alone] = model.predict([rows[17]], include=INCLUDES)
    assert alone["probabilities"] == pytest.approx(among["probabilities"], abs=1e-5)
    for part in ("label", "agreement", "conformal", "contributions"):
        assert alone[part] == among[part]


def test_frames_are_answered_like_lists_of_rows():
    rows = new_rows()
    rows[0] = dict.fromkeys(rows[0])
    typed = pd.DataFrame(rows).astype({"joined": "datetime64[s]", "plan": "category"})
    for frame in (pl.DataFrame(rows), pd.DataFrame(rows), typed.convert_dtypes()):
        for answer, expected in zip(*map(trained().predict, (frame, rows)), strict=True):
            assert answer["probabilities"] == pytest.approx(expected["probabilities"])
            assert answer["warnings"] == expected["warnings"]


@each_kind
def test_agreement_is_the_share_of_members_asked_that_side_with_the_label(algorithm, n_classes):
    model = trained(algorithm, n_classes)
    classes, options = model.info.classes, model.classifier.scorer.member_options
    for answer in model.predict(new_rows(), include=["members", "agreement"]):
        code = classes.index(answer["label"])
        n_asked = sum(any(code in option for option in member) for member in options)
        n_siding = sum(answer["label"] in member["classes"] for member in answer["members"])
        assert len(answer["members"]) == model.n_members
        assert answer["agreement"] == n_siding / n_asked


@each_kind
def test_conformal_sets_cover_each_class_of_new_rows(algorithm, n_classes):
    rows = new_rows(2000, n_classes)
    answers = trained(algorithm, n_classes).predict(rows, include=["conformal"])
    sets = [answer["conformal"]["labels"] for answer in answers]
    truth = np.array([row["churn"] for row in rows])
    covered = np.array([label in labels for label, labels in zip(truth, sets, strict=True)])
    # One model's coverage varies with its 400 training rows, by a standard error of 0.015.
    assert np.mean([covered[truth == label].mean() for label in set(truth)]) >= 0.9 - 3 * 0.015
    assert all(answer["label"] in labels for answer, labels in zip(answers, sets, strict=True))
    assert np.mean([len(labels) for labels in sets]) < 0.6 * n_classes


@pytest.mark.parametrize(("n_classes", "positive"), [(2, "no"), (4, "c")])
@pytest.mark.parametrize("threshold", [0.05, 0.6])
def test_a_threshold_decides_the_label_and_is_stated(n_classes, positive, threshold):
    model = trained("wagged_slp", n_classes)
    for answer in model.predict(new_rows(100), positive_class=positive, threshold=threshold):
        others = dict(answer["probabilities"])
        expected = positive if others.pop(positive) >= threshold else max(others, key=others.get)
        assert answer["label"] == expected
        assert answer["confidence"] == answer["probabilities"][expected]
        assert answer["decision"]["threshold"] == threshold


def test_a_request_overrides_the_threshold_that_the_job_set():
    model = quickly(customers(), positive_class="yes", threshold=0).model
    assert {answer["label"] for answer in model.predict(new_rows())} == {"yes"}
    assert {answer["label"] for answer in model.predict(new_rows(), threshold=0.5)} == {"no", "yes"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"threshold": 0.3}, "needs a `positive_class`"),
        ({"positive_class": "yes"}, "needs a `threshold`"),
        ({"positive_class": "maybe", "threshold": 0.3}, "'maybe'"),
        ({"positive_class": "yes", "threshold": float("nan")}, "from 0 to 1"),
        ({"include": ["votes"]}, "'votes'"),
        ({"include": "members"}, "must be a list"),
        ({"include": ["conformal"], "coverage": 90}, "at most 1"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, cause):
    with pytest.raises(RowError, match=cause):
        trained().predict(new_rows(1), **options)


def test_a_saved_model_predicts_with_numpy_alone(tmp_path):
    trained("walsh_mlp").save(tmp_path / "model")
    program = """
import sys, wagwalsh, wagwalsh.model.views, wagwalsh.ensembles.metrics
model = wagwalsh.load(sys.argv[1])
model.predict([model.schema.example()], include=wagwalsh.model.model.INCLUDES)
model.predict_proba([model.schema.example()] * 5000, n_jobs=2)
str(model)
heavy = {"numba", "sklearn", "scipy", "polars", "pandas", "pyarrow", "matplotlib"}
print(sorted(heavy & set(sys.modules)))
"""
    command = [sys.executable, "-c", program, tmp_path / "model"]
    assert subprocess.check_output(command, text=True) == "[]\n"


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"n_hidden": 5, "votes": "hard"},
        {"encoding": "standard", "activation": "relu"},
        {"activation": "logistic"},
    ],
)
def test_very_many_rows_get_the_answers_that_a_few_do(params, n_classes):
    spec = {"target": "churn", "algorithm": "walsh_mlp", "cv_folds": 2, "params": params}
    model = loads(train(customers(200, n_classes), spec).model.to_bytes())
    odd = [{"spend": None, "plan": "new"}, {"spend": 1e30}, {"spend": -1e30, "plan": None}]
    rows = [row | change for row in new_rows(100) for change in [{}, *odd]]
    few = model.probabilities(values := model.decoder.from_rows(rows).values)
    many = model.probabilities(values, n_rows=COMPILED_ROWS)
    np.testing.assert_allclose(many, few, atol=1e-5)


def test_a_frame_that_trained_a_model_is_read_alike_by_it():
    size = np.array([0.1, 0.2, 0.3] * 20, np.float32)
    ratio = np.array([*np.linspace(0, 1, 59), np.inf])
    frame = pd.DataFrame({"size": size, "ratio": ratio, "churn": ["no", "yes", "no"] * 20})
    frame["band"] = pd.cut(frame["size"], 2)
    frame["month"] = pd.period_range("2020-01", periods=60, freq="M")
    model = quickly(Table.from_frame(frame, ReadOptions(kinds={"size": "categorical"}))).model
    assert model.info.features == ["size", "ratio", "band", "month"]

    answers = model.predict(frame)

    assert [answer["label"] for answer in answers] == frame["churn"].to_list()
    assert [w["code"] for answer in answers for w in answer["warnings"]] == ["missing_value"]
    text = {name: [*map(str, frame[name])] for name in ("band", "month")}
    assert model.predict(pl.LazyFrame({"size": size, "ratio": ratio, **text})) == answers
    assert model.predict(pd.concat([frame, frame["churn"]], axis=1)) == answers
    with pytest.raises(RowError, match="more than one column named 'size'"):
        model.predict(pd.concat([frame, frame["size"]], axis=1))
