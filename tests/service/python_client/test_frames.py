"""A frame gives the same model and the same answers through a server as in the library."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wagwalsh

QUICK = {"algorithm": "wagged_slp", "params": {"n_members": 4}, "cv_folds": 2}
N = 120


def awkward():
    rng = np.random.default_rng(0)
    x, gaps = rng.normal(size=N), rng.random(N) < 0.2
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, N), "D")
    columns = {
        "x": np.where(gaps, np.nan, x),
        "single": rng.choice([0.1, 0.7, 1.234], N).astype(np.float32),
        "count": pd.Series(rng.integers(0, 9, N), dtype="Int64").mask(gaps),
        "flag": pd.Series(x > 0.5, dtype=object).mask(gaps, None),
        "floor": pd.Categorical(rng.integers(1, 4, N)),
        "band": pd.cut(x, 3),
        "code": rng.choice(["007", "7", "12"], N),
        "city": pd.Series(rng.choice(["Zürich", "NA", "東京"], N), dtype="string").mask(gaps),
        "price": [Decimal(f"1.{n}") for n in rng.integers(200, 204, N)],
        "comma": [f"{value:.2f}".replace(".", ",") for value in x * 100],
        "mixed": [value if value > 0 else f"{value:.3f}" for value in x.round(3).tolist()],
        "typed": [[1.234, 2.345, "?"][n % 3] for n in range(N)],
        "level": [[1, "2", 3, "4"][n % 4] for n in range(N)],
        "day": pd.Series(days).mask(gaps),
        "zoned": days.tz_localize("Asia/Tokyo"),
        "date": days.date,
        "month": days.to_period("M"),
        "wait": pd.to_timedelta(rng.integers(0, 9000, N), "s"),
        "time": [dt.time(hour) for hour in rng.integers(0, 24, N)],
        "tags": [["a", "b", "c"][:n] for n in rng.integers(1, 4, N)],
        "vector": list(rng.normal(size=(N, 2))),
        7: rng.integers(0, 200, N).astype(np.uint8),
        "y": (x + rng.normal(size=N) > 0).astype(int),
    }
    return pd.DataFrame(columns).set_axis([f"row {n}" for n in range(N, 0, -1)])


def in_polars():
    frame = (
        awkward()
        .drop(columns=["band", "mixed", "typed", "level", "month", "floor"])
        .rename(columns=str)
    )
    return pl.from_pandas(frame).with_columns(pl.col("code").cast(pl.Categorical))


@pytest.fixture(scope="module")
def served(remote):
    return remote.train(awkward(), target="y", **QUICK)


def test_a_pandas_frame_of_every_type(remote, served):
    frame = awkward()
    local = wagwalsh.train(frame, target="y", **QUICK).model

    assert len(served.features) == len(frame.columns) - 1
    assert remote.download_model(served).schema == local.schema
    assert served.metrics == local.info.metrics
    pd.testing.assert_frame_equal(remote.predict_frame(served, frame), local.predict_frame(frame))
    for rows in (frame, frame.rename(columns=str).to_dict("records")):
        answers, expected = remote.predict(served, rows), local.predict(frame)
        assert [a["warnings"] for a in answers] == [a["warnings"] for a in expected]
        assert [a["confidence"] for a in answers] == pytest.approx(
            [a["confidence"] for a in expected], abs=1e-5
        )


def test_a_polars_frame_of_every_type(remote):
    frame = in_polars()
    local = wagwalsh.train(frame, "y", **QUICK).model
    model = remote.train(frame.lazy(), "y", **QUICK)

    assert remote.download_model(model).schema == local.schema
    assert_frame_equal(remote.predict_frame(model, frame), local.predict_frame(frame))
    assert isinstance(remote.predict_frame(model, frame.lazy()), pl.LazyFrame)


@pytest.mark.parametrize(
    "labels",
    [[True, False], ["1", "0"], ["true", "false"], pd.Categorical([3, 4]), [0.5, 1.5]],
    ids=["bool", "digits", "words", "category", "float"],
)
def test_predictions_compare_equal_to_the_target(remote, labels):
    frame = pd.DataFrame({"x": np.tile([1.0, 9.0], 20), "y": pd.Series(labels).take([0, 1] * 20)})

    with pytest.warns(wagwalsh.TrainingWarning, match="'x'"):
        model = remote.train(frame, target="y", positive_class=labels[0], **QUICK)

    assert remote.predict_frame(model, frame)["prediction"].tolist() == frame["y"].tolist()
    flagged = remote.predict_frame(model, frame, positive_class=labels[1], threshold=0)
    assert set(flagged["prediction"]) == {labels[1]}


def test_labels_that_would_not_equal_their_predictions_are_named(remote):
    frame = awkward()[["x", "y"]].assign(y=lambda rows: np.where(rows["y"], " yes", " no"))

    with pytest.warns(wagwalsh.TrainingWarning, match="where 'y' has ' "):
        model = remote.train(frame, target="y", **QUICK)
    with pytest.warns(wagwalsh.RowWarning, match="these labels: 'no', 'yes'") as caught:
        remote.predict_frame(model, frame)
    assert caught[0].filename == __file__


def test_no_rows_give_no_rows(remote, served):
    assert remote.predict(served, []) == []
    assert remote.predict_frame(served, awkward().head(0)).shape == (0, 5)


def test_a_cell_that_cannot_be_sent_matters_only_if_the_model_reads_it(remote, served):
    frame = awkward()
    assert len(remote.predict_frame(served, frame.assign(other=object()))) == N
    with pytest.raises(wagwalsh.ServerError, match="'x', row 0"):
        remote.predict_frame(served, frame.assign(x=object()))
    with pytest.raises(wagwalsh.ServerError, match="not a finite number"):
        remote.predict_frame(served, frame.assign(x=pd.Series(np.inf, frame.index, object)))


def test_an_index_never_takes_the_place_of_a_column(remote, served):
    frame = awkward()
    renamed = frame.rename(columns={"x": "X"}).set_axis(pd.RangeIndex(N, name="x"))

    expected = remote.predict_frame(served, frame)["confidence"]
    assert remote.predict_frame(served, renamed)["confidence"].tolist() == expected.tolist()


def test_a_named_index_is_read_as_a_column(remote, served):
    frame = awkward()
    indexed = frame.set_index("city")

    assert remote.predict(served, indexed) == remote.predict(served, frame)
    assert remote.drift(served, indexed) == remote.drift(served, frame)
    rival = remote.decide(served, 1, threshold=0.3)
    assert remote.compare([served, rival], indexed).n_rows == N


def test_a_lone_column_is_not_taken_for_a_row(remote, served):
    with pytest.raises(wagwalsh.ServerError, match="lacks"):
        remote.predict_frame(served, pd.DataFrame({"other": np.ones(len(served.features))}))


def test_a_frame_past_the_limits_goes_in_batches_with_a_key_that_only_predicts(start_server):
    keys = {"api_key": "the-key-that-does-all", "predict_key": "the-key-that-predicts"}
    server = start_server(worker=False, max_predict_bytes=2000, **keys)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(500), "b": rng.random(500), "y": [0, 1] * 250})
    local = wagwalsh.train(frame, "y", **QUICK).model

    with wagwalsh.connect(server.url, keys["api_key"]) as admin:
        admin.upload_model(local, alias="small")
    with wagwalsh.connect(server.url, keys["predict_key"]) as remote:
        scored = remote.predict_frame("small", frame)
        labels = [answer["label"] for answer in remote.predict("small", frame)]
        frame.loc[417, "a"] = np.nan
        with pytest.raises(wagwalsh.ServerError, match="row 417 "):
            remote.predict_frame("small", frame, strict=True)
        with pytest.raises(wagwalsh.ServerError) as refused:
            remote.models()

    pd.testing.assert_frame_equal(scored[:400], local.predict_frame(frame[:400]))
    assert labels == scored["prediction"].astype(str).tolist()
    assert refused.value.status == 403
