from contextlib import redirect_stderr
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import wagwalsh
from wagwalsh.training.keywords import ReadKeywords, TrainingKeywords

QUICK = {"algorithm": "wagged_slp", "params": {"n_members": 4}, "cv_folds": 2}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60).round(2)
    y = x + rng.normal(size=60) > 0
    return pd.DataFrame({"x": np.where(x < -1, -999, x), "floor": [1, 2, 3] * 20, "y": y})


def test_every_option_is_a_keyword():
    reading, training = wagwalsh.ReadOptions.model_fields, wagwalsh.TrainingSpec.model_fields
    assert ReadKeywords.__optional_keys__ == {*reading}
    assert sorted(TrainingKeywords.__optional_keys__) == sorted([*reading, *training])


def test_keywords_give_the_model_that_the_long_way_gives(frame, tmp_path):
    frame.to_csv(file := tmp_path / "table.csv", index=False)
    reading = {"missing": [-999], "kinds": {"floor": "categorical"}}
    table = wagwalsh.read_table(file, wagwalsh.ReadOptions(**reading))
    expected = wagwalsh.train(table, wagwalsh.TrainingSpec(target="y", seed=3, **QUICK)).model

    for source in (file, frame):
        model = wagwalsh.train(source, target="y", seed=3, **reading, **QUICK).model
        assert model.predict_proba(frame[frame.x > -1]) == pytest.approx(
            expected.predict_proba(frame[frame.x > -1])
        )
        assert model.schema.columns[0].range[0] >= -1
        assert model.schema.columns[1].kind == "categorical"


def test_a_keyword_replaces_a_field_of_the_spec(frame):
    spec = wagwalsh.TrainingSpec(target="y", seed=1, drop=["floor"], **QUICK)
    info = wagwalsh.train(frame, spec, seed=2).model.info
    assert (info.provenance.seed, info.features) == (2, ["x"])


def test_a_class_is_named_as_the_frame_holds_it(frame):
    label = frame["y"].max()
    trained = wagwalsh.train(frame, "y", class_weight={label: 2}, **QUICK)

    assert trained.model.info.decision.class_weight == {"false": 1, "true": 2}
    assert trained.model.predict_frame(frame, positive_class=label, threshold=0).prediction.all()
    assert wagwalsh.decide(trained, label, threshold=0.1).model.info.decision.threshold == 0.1


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((), {}, "Name the column to predict"),
        (("y",), {"target": "x"}, "given twice"),
        (("y",), {"algoritm": "auto"}, "nearest is `algorithm`"),
        (("y",), {"n_members": 5}, "in `params`"),
        (("y",), {"decimal": "!"}, "Bad reading option. decimal"),
    ],
)
def test_a_mistake_is_named(frame, arguments, options, words):
    with pytest.raises(wagwalsh.TrainingError, match=words):
        wagwalsh.train(frame, *arguments, **options)


def test_a_result_taken_for_a_model_says_where_the_model_is(frame):
    with pytest.raises(AttributeError, match=r"\.model\.predict_frame"):
        wagwalsh.train(frame, target="y", **QUICK).predict_frame(frame)


def test_options_for_reading_are_not_ignored_for_a_table(frame):
    with pytest.raises(wagwalsh.TableError, match="read already"):
        wagwalsh.train(wagwalsh.Table.from_frame(frame), "y", missing=["-999"])


@pytest.mark.parametrize("progress", [True, False])
def test_progress_draws_a_bar_on_request(frame, capsys, progress):
    wagwalsh.train(frame, "y", progress=progress, **QUICK)
    printed = capsys.readouterr()
    assert (printed.out, "%" in printed.err) == ("", progress)


def test_a_notebooks_bar_is_not_written_where_it_would_look_like_an_error(frame, capsys):
    class OutStream(StringIO):
        __module__ = "ipykernel.iostream"

    with redirect_stderr(OutStream()) as errors:
        wagwalsh.train(frame, "y", progress=True, **QUICK)
    assert (errors.getvalue(), "%" in capsys.readouterr().out) == ("", True)
