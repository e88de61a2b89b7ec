"""TableEncoder in scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from tests.core.tables.samples import people_frame
from wagwalsh import TableEncoder, WaggedPerceptronClassifier
from wagwalsh.errors import RowError, TableError

POLARS = people_frame().drop("churn")
PANDAS = pd.DataFrame(POLARS.to_dicts()).astype({"joined": "datetime64[ns]", "city": "category"})


@pytest.mark.parametrize("encoding", ["piecewise", "standard", "codes"])
def test_pandas_and_polars_give_the_same_features_in_any_order(encoding):
    encoder = TableEncoder(encoding)
    features = encoder.fit_transform(POLARS)
    assert np.isfinite(features).all() or encoding == "codes"
    np.testing.assert_array_equal(TableEncoder(encoding).fit_transform(PANDAS), features)
    for frame in (POLARS, POLARS.lazy(), PANDAS[PANDAS.columns[::-1]], PANDAS.convert_dtypes()):
        np.testing.assert_array_equal(encoder.transform(frame), features)
    np.testing.assert_array_equal(encoder.transform(PANDAS[7:8]), features[7:8])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(encoder)).transform(POLARS), features)


def test_features_are_named_and_identifiers_are_left_out():
    encoder = TableEncoder("standard").set_output(transform="pandas")
    features = encoder.fit_transform(PANDAS.set_index(PANDAS.index + 100))
    assert features.index[0] == 100
    assert features["city=Zürich"].tolist() == (PANDAS["city"] == "Zürich").tolist()
    assert features["age:missing"].tolist() == PANDAS["age"].isna().tolist()
    income = PANDAS["income"]
    assert features["income"].tolist() == pytest.approx(
        ((income - income.mean()) / income.std(ddof=0)).tolist(), abs=1e-5
    )
    assert "ticket" not in encoder.schema_.names
    assert list(encoder.feature_names_in_) == POLARS.columns
    names = TableEncoder().fit(POLARS).get_feature_names_out()
    assert len(set(names)) == len(names) > features.shape[1]


def test_later_frames_are_held_to_the_columns():
    with pytest.raises(NotFittedError):
        TableEncoder().transform(POLARS)
    encoder = TableEncoder("codes", columns=["city", "age"], kinds={"age": "categorical"}).fit(
        POLARS
    )
    assert encoder.schema_.categorical == [0, 1]
    unseen = pl.DataFrame({"city": ["Bern"], "age": [POLARS["age"].min()]})
    assert encoder.transform(unseen).tolist() == [[0, -1]]
    with pytest.raises(RowError, match="'Bern'"):
        encoder.set_params(strict=True).transform(unseen)
    with pytest.raises(RowError, match="lacks the column 'age'"):
        encoder.transform(PANDAS.drop(columns="age"))
    with pytest.raises(RowError, match="more than one column named 'age'"):
        encoder.transform(PANDAS[["age", "age", "city"]])


def test_an_array_is_matched_by_position():
    array = [[1.5, "red"], [2.5, "blue"], [None, "red"]]
    encoder = TableEncoder("codes").fit(array)
    np.testing.assert_array_equal(encoder.transform(array), [[1.5, 1], [2.5, 0], [np.nan, 1]])
    with pytest.raises(RowError, match="expecting 2 features"):
        encoder.transform(np.ones((1, 3)))
    with pytest.raises(TableError, match="2-D"):
        encoder.transform([1.5, "red"])


@pytest.mark.parametrize("frame", [POLARS, PANDAS], ids=["polars", "pandas"])
def test_it_works_in_a_searched_pipeline(frame):
    labels = np.where(POLARS["income"] > 45_000, "high", "low")
    pipeline = make_pipeline(
        TableEncoder(), WaggedPerceptronClassifier(8, random_state=0, n_jobs=1)
    )
    grid = {"tableencoder__encoding": ["piecewise", "standard"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(frame, labels)
    assert search.best_score_ > 0.7


def test_target_encoding_helps_with_many_categories_and_does_not_leak_the_label():
    rng = np.random.default_rng(0)
    shops = rng.integers(300, size=3000)
    frame = pl.DataFrame({"shop": [f"s{shop}" for shop in shops]})

    def training_auc(labels):
        features = TableEncoder().fit_transform(frame, labels)
        return roc_auc_score(
            labels, LogisticRegression().fit(features, labels).decision_function(features)
        )

    assert training_auc(shops % 2) > 0.95
    assert training_auc(rng.integers(2, size=3000)) < 0.6


@pytest.mark.parametrize("encoding", ["codes", "standard"])
def test_a_stray_note_in_training_does_not_make_all_text_missing(encoding):
    frame = pl.DataFrame({"weight": [f"{50 + n % 37}.5" for n in range(199)] + ["see note"]})
    encoder = TableEncoder(encoding)
    np.testing.assert_array_equal(encoder.fit_transform(frame), encoder.transform(frame))
    with pytest.raises(RowError, match="heavy"):
        encoder.transform(pl.DataFrame({"weight": ["heavy"]}))
