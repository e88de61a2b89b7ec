"""Feature crosses, from their choice to the file, the explanation and the ONNX graph."""

import numpy as np
import polars as pl
import pytest

from tests.onnx_runs import Exported
from wagwalsh import WalshEnsembleClassifier, to_onnx, train
from wagwalsh.features.crosses_fit import add_crosses
from wagwalsh.features.encoding_fit import fit_encoding
from wagwalsh.model.loading import loads


def shops_and_prices(n_rows, seed):
    """The label is a fixed coin toss for each shop and price, which no curve can follow."""
    rng = np.random.default_rng(seed)
    shop, price = rng.integers(20, size=n_rows), rng.integers(25, size=n_rows)
    label = np.random.default_rng(99).random((20, 25))[shop, price] < 0.5
    columns = {"shop": [f"s{n}" for n in shop], "price": price * 0.35, "noise": rng.random(n_rows)}
    return pl.DataFrame(columns | {"y": np.where(label, "yes", "no")})


@pytest.fixture(scope="module")
def model():
    params = {"n_members": 16, "max_epochs": 3}
    spec = {"target": "y", "algorithm": "walsh_mlp", "params": params, "cv_folds": 2}
    return loads(train(shops_and_prices(4000, 0), spec).model.to_bytes())


def test_a_pair_that_decides_the_label_is_found_and_named(model):
    new = shops_and_prices(500, 1)
    answers = model.predict(new, include=["contributions"])
    assert (new["y"] == pl.Series([answer["label"] for answer in answers])).mean() > 0.9
    assert model.info.report.importance[-1].column == "noise"
    effects = dict.fromkeys(model.info.features, 0.0)
    for entry in (entry for answer in answers for entry in answer["contributions"]["columns"]):
        effects[entry["column"]] += abs(entry["contribution"])
    assert min(effects["shop"], effects["price"]) > 5 * effects["noise"]


def test_many_rows_on_threads_are_scored_as_few_are(model):
    rows = shops_and_prices(9000, 2).with_columns(pl.col("price").round(1))
    values = model.decoder.from_rows(rows.to_dicts()).values
    few_at_a_time = np.vstack([model.probabilities(few) for few in np.array_split(values, 500)])
    np.testing.assert_allclose(model.probabilities(values, 2), few_at_a_time, atol=1e-5)
    np.testing.assert_array_equal(model.probabilities(values, 2), model.probabilities(values, 1))


def test_crosses_are_exported(model):
    odd = pl.DataFrame(
        {"shop": [None, "new", "s1", "s1"], "price": [0.35, 0.35, None, 1e300], "noise": 0.5}
    )
    for rows in (shops_and_prices(200, 1), odd):
        Exported(to_onnx(model)).check(rows, model.predict(rows))


def test_columns_whose_effects_are_smooth_get_no_crosses():
    rng = np.random.default_rng(0)
    values = rng.integers(30, size=(3000, 5)).astype(float)
    labels = values[:, 0] - 15 + 5 * rng.logistic(size=3000) > 0
    assert (
        WalshEnsembleClassifier(16, random_state=0).fit(values, labels).classifier_.encoding.crosses
        is None
    )


def test_no_row_sees_its_own_label_and_no_lone_pair_is_stored():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(60, size=(4000, 2)).astype(float), rng.integers(2, size=4000)
    data = fit_encoding(values, labels, categorical=[0, 1])
    crossed = add_crosses(data, np.arange(4000), np.full((4000, 2), 0.5), rng)
    _, which, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)

    crosses = crossed.encoding.crosses
    assert crosses.columns.T.tolist() == [[0, 1]]
    assert len(crosses.keys) == np.count_nonzero(counts > 1)
    assert not crosses.transform(values[counts[which] == 1]).any()
    assert abs(np.corrcoef(crossed.features()[:, -2], labels)[0, 1]) < 0.05
    assert abs(np.corrcoef(crosses.transform(values)[:, 0], labels)[0, 1]) > 0.4
