"""A frame in, a frame or an array out, with the answers of `predict`."""

import re
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.core.model.trained import each_kind, trained
from tests.core.training.samples import customers, quickly
from wagwalsh import RowError, RowWarning, Table, TrainingWarning, compare_models, score_table
from wagwalsh.model.loading import loads

KINDS = {
    "polars": lambda frame: frame,
    "polars categories": lambda frame: frame.cast({"plan": pl.Categorical}),
    "polars times": lambda frame: frame.cast({"joined": pl.Datetime("ns")}),
    "polars dates as text": lambda frame: frame.cast({"joined": pl.String}),
    "pandas": lambda frame: frame.to_pandas(),
    "pandas objects": lambda frame: frame.to_pandas().astype(object),
    "pandas categories": lambda frame: frame.to_pandas().astype("category"),
    "pandas nullable": lambda frame: frame.to_pandas().convert_dtypes(),
    "pandas arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
}


def odd_customers(n_rows):
    """With every kind of warning, and a category in another spelling."""
    frame = customers(n_rows, seed=1)
    frame[[1, 7], "plan"], frame[2, "plan"], frame[3, "plan"] = "gold", " PRO", "iron"
    frame[[3, 4], "spend"], frame[[4, 5], "joined"] = 1e9, None
    return frame


def assert_same_answers(scored, answers):
    assert [*scored["prediction"]] == [answer["label"] for answer in answers]
    shares = [[answer["confidence"], *answer["probabilities"].values()] for answer in answers]
    np.testing.assert_allclose(scored[list(scored.columns[1:-1])].to_numpy(), shares, atol=1e-5)
    said = [" ".join(warning["message"] for warning in answer["warnings"]) for answer in answers]
    assert [text if isinstance(text, str) else "" for text in scored["warnings"]] == said


@pytest.mark.parametrize("n_rows", [10, 200, 5000])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_frame_gets_the_answers_of_its_rows_sent_a_few_at_a_time(kind, n_rows):
    model, rows = trained(), odd_customers(n_rows)
    frame = KINDS[kind](rows)
    scored = model.predict_frame(frame)
    assert type(scored) is type(frame)
    answers = [a for few in rows.iter_slices(20) for a in model.predict(few.to_dicts())]
    assert_same_answers(scored, answers)


@each_kind
def test_a_frame_has_the_columns_and_values_of_a_scored_file(algorithm, n_classes, tmp_path):
    model, frame = trained(algorithm, n_classes), odd_customers(300)
    options = {"positive_class": model.info.classes[0], "threshold": 0.2}
    score_table(model, Table.from_frame(frame), tmp_path, **options)
    in_file = pl.read_parquet(tmp_path / "scored.parquet").drop(frame.columns)
    scored = model.predict_frame(frame, **options)
    assert scored.schema == in_file.schema
    for found in (scored, in_file):
        assert_same_answers(found, model.predict(frame, **options))


def test_the_index_is_kept_and_a_lazy_frame_stays_lazy():
    model, frame = trained(), customers(6)
    indexed = frame.to_pandas().set_index(pd.Index([5, 5, 3, 1, 0, 9], name="id"))
    pd.testing.assert_index_equal(model.predict_frame(indexed).index, indexed.index)
    assert model.predict_frame(frame.lazy()).collect().equals(model.predict_frame(frame))
    assert model.predict_frame(frame.clear()).schema == model.predict_frame(frame).schema
    assert model.predict_frame(indexed[:0]).dtypes.equals(model.predict_frame(indexed).dtypes)


def test_a_named_index_is_read_as_a_column_but_never_learned_from(tmp_path):
    model, frame = trained(), customers(60).to_pandas()
    indexed = frame.set_index([pd.RangeIndex(100, 160, name="id"), "plan"])

    assert model.predict(indexed) == model.predict(frame)
    score_table(model, indexed, tmp_path)
    scored = pl.read_parquet(tmp_path / "scored.parquet")
    assert scored["id"].to_list() == [*range(100, 160)]
    assert scored["prediction"].to_list() == model.predict_frame(frame)["prediction"].tolist()
    assert compare_models({"a": model, "b": model}, indexed).n_rows == 60
    assert "plan" not in quickly(indexed, cv_folds=2).model.info.features


def numbered():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)))
    return frame.assign(churn=frame[0] - frame[1] + frame[2] > 0)


def test_levels_that_are_named_by_integers_keep_their_own_cells():
    frame = numbered()
    model = quickly(frame, cv_folds=2).model
    assert model.predict(frame.set_index([1, 0])) == model.predict(frame)


def test_levels_whose_names_differ_only_in_case_are_both_read(tmp_path):
    frame = numbered().rename(columns={0: "t", 1: "T"})
    model = quickly(frame, cv_folds=2).model
    indexed = frame.set_index(["t", "T"])

    assert model.predict(indexed) == model.predict(frame)
    scored = score_table(model, indexed, tmp_path)
    assert scored.metrics == score_table(model, frame, tmp_path).metrics


def test_labels_in_the_index_that_would_not_equal_their_predictions_are_named():
    frame = pd.DataFrame({"x": [0, 9] * 20, "churn": [" no", " yes"] * 20})
    model = quickly(frame, cv_folds=2).model
    with pytest.warns(RowWarning, match="where 'churn' has ' no'"):
        model.predict_frame(frame.set_index("churn"))


@pytest.mark.parametrize("names", [["id", None], ["id", "id"], ["", None], [" ", None]], ids=str)
def test_an_index_never_spoils_a_scored_file(names, tmp_path):
    frame = numbered().rename(columns={1: ""})
    model = quickly(frame, cv_folds=2).model
    score_table(model, frame, tmp_path)
    plain = pl.read_parquet(tmp_path / "scored.parquet")

    index = pd.MultiIndex.from_arrays([range(60)] * 2, names=names)
    score_table(model, frame.set_axis(index), tmp_path)
    scored = pl.read_parquet(tmp_path / "scored.parquet")
    assert scored.drop("id", strict=False).equals(plain)


@pytest.mark.parametrize(
    "labels",
    [(0, 1), (-1, 2**62), (False, True), (0.0, 1.0), (0.5, 2.0), ("1", "2"), ("false", "true")],
    ids=str,
)
@pytest.mark.parametrize("library", [pd, pl])
def test_a_prediction_has_the_type_of_the_target(library, labels):
    frame = library.DataFrame({"x": np.arange(40) % 2 * 9, "churn": [*labels] * 20})
    model = loads(quickly(frame, cv_folds=2).model.to_bytes())
    predicted = model.predict_frame(frame)["prediction"]
    assert predicted.dtype == frame["churn"].dtype
    assert (predicted == frame["churn"]).all()
    assert model.classes_.tolist() == [*labels]


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        ("0 1", [0, 1]),
        ("False True", [False, True]),
        ("0.0 1.5", [0, 1.5]),
        ("01 02", ["01", "02"]),
    ],
)
def test_the_labels_of_a_file_have_the_type_that_they_are_written_in(written, labels, tmp_path):
    lines = [f"{row % 2 * 9},{written.split()[row % 2]}" for row in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["x,churn", *lines]))
    predicted = quickly(tmp_path / "t.csv").model.predict_frame(pl.DataFrame({"x": [0, 9]}))
    assert predicted["prediction"].equals(pl.Series(labels, strict=False), check_dtypes=True)


UNEQUAL = {
    "padded": (pd.Series([" no", " yes"]), "'no' where 'churn' has ' no'"),
    "one misspelt": (pd.Series(["no", "yes", "no", "yes", "no", "YES"]), "'yes' .* 'YES'"),
    "intervals": (pd.cut(pd.Series([1, 7]), [0, 5, 10]), r"'\(0, 5\]' where .* Interval"),
    "dates": (pd.Series(pd.to_datetime(["2024-01-01", "2024-07-01"])), "'2024-01-01' where"),
    "float32": (pd.Series([0, 0.1], dtype="float32"), r"0\.1 where 'churn' has 0\.1000"),
}


@pytest.mark.parametrize("n_rows", [60, 3000])
@pytest.mark.parametrize("case", UNEQUAL)
def test_labels_that_would_not_equal_their_predictions_are_named(case, n_rows):
    labels, said = UNEQUAL[case]
    churn = labels.take(np.arange(n_rows) % len(labels))
    frame = pd.DataFrame({"x": np.arange(n_rows) % 2 * 9, "churn": churn})
    with pytest.warns(TrainingWarning) as caught:
        model = quickly(frame, cv_folds=2).model
    assert any(re.search(said, str(each.message)) for each in caught)

    with pytest.warns(RowWarning, match=said) as caught:
        predicted = model.predict_frame(frame)["prediction"]
    assert caught[0].filename == __file__
    assert model.predict_frame(frame.assign(churn=predicted))["prediction"].equals(predicted)


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime])
def test_polars_dates_as_labels_are_named(dtype):
    frame = pl.DataFrame({"x": [0, 9] * 20, "churn": [date(2024, 1, 1), date(2024, 7, 1)] * 20})
    frame = frame.cast({"churn": dtype})
    with pytest.warns(RowWarning, match="'2024-01-01', '2024-07-01'"):
        quickly(frame, cv_folds=2).model.predict_frame(frame)


def test_labels_that_pandas_reads_in_another_type_than_the_files_are_named(tmp_path):
    (tmp_path / "t.csv").write_text("x,churn\n" + "0,01\n9,02\n" * 20)
    with pytest.warns(RowWarning, match="'01' where 'churn' has 1,"):
        quickly(tmp_path / "t.csv").model.predict_frame(pd.read_csv(tmp_path / "t.csv"))


@pytest.mark.parametrize("label", [None, pd.NA, pd.NaT, np.nan, "?", "maybe", [1], {}, object()])
def test_a_label_that_names_no_class_is_no_concern_of_a_prediction(label):
    frame = customers(3).to_pandas().assign(churn=[label] * 3)
    assert len(trained().predict_frame(frame)) == 3
    assert len(trained().predict_frame(pd.concat([frame, frame["churn"]], axis=1))) == 3


def test_a_tables_strings_stay_strings():
    frame = pl.DataFrame({"x": np.arange(40) % 2 * 9, "churn": ["1", "2"] * 20})
    assert quickly(Table.from_frame(frame)).model.classes_.tolist() == ["1", "2"]


def test_predict_proba_gives_an_array_and_sums_up_the_warnings():
    model, frame = trained(), odd_customers(50)
    with pytest.warns(RowWarning, match="'plan' has a category that training never saw in 3 rows"):
        shares = model.predict_proba(frame)
    np.testing.assert_array_equal(shares, model.predict_frame(frame)[:, 2:4].to_numpy())
    assert model.predict_proba([model.schema.example()]).shape == (1, 2)


def test_what_predict_refuses_is_refused():
    model, frame = (
        trained(),
        customers(3000).drop_nulls().to_pandas().assign(noise=1).astype(object),
    )
    with pytest.raises(RowError, match="DataFrame, but got list"):
        model.predict_frame([model.schema.example()])
    frame.loc[2400, "plan"] = "gold"
    with pytest.raises(RowError, match=r"refuses row 2400 .* 'gold'"):
        model.predict_frame(frame, strict=True)
    frame.loc[[10, 2500], "spend"] = [1, True]
    with pytest.raises(RowError, match=r"'spend', row 2500 .* True is not a number"):
        model.predict_frame(frame)
