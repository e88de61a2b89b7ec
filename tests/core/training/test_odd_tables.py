import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.training.samples import ALGORITHMS, QUICK
from wagwalsh import train
from wagwalsh.errors import TrainingError
from wagwalsh.model.loading import loads
from wagwalsh.model.model import INCLUDES
from wagwalsh.model.views import walsh_view

CELLS = [
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from([0.0, 1e-300, 1e300, -1.0]),
    st.integers(0, 3),
    st.sampled_from("xyz"),
]


@st.composite
def jobs(draw):
    n_rows, algorithm = draw(st.integers(3, 25)), draw(st.sampled_from(ALGORITHMS))

    def column(cells):
        return draw(st.lists(cells, min_size=n_rows, max_size=n_rows))

    kinds = draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3))
    columns = {f"c{index}": column(cells | st.none()) for index, cells in enumerate(kinds)}
    columns |= {"when": column(st.integers(0, 9)), "y": column(st.sampled_from("aaabbc"))}
    spec = {
        "target": "y",
        "algorithm": algorithm,
        "preset": draw(st.sampled_from(["default", "paper"])),
        "params": QUICK[algorithm] | {"max_epochs": 2},
        "cv_folds": draw(st.integers(2, 4)),
    } | draw(st.sampled_from([{}, {"group_column": "when"}, {"time_column": "when"}]))
    if draw(st.integers(0, 9)) == 9:
        spec |= {"algorithm": "auto", "preset": "default", "params": {}}
    return pl.DataFrame(columns), spec


@pytest.mark.integration
@settings(max_examples=150)
@given(jobs())
def test_any_small_table_is_refused_or_gives_a_file_that_loads_and_answers(job):
    frame, spec = job
    try:
        result = train(frame, spec)
    except TrainingError:
        return
    model = loads(result.model.to_bytes())
    answers = model.predict(frame, include=INCLUDES)
    json.dumps([answers, walsh_view(model, pairs=True).model_dump()], allow_nan=False)
    assert len(answers) == len(frame)
    assert model.info.metrics.n_rows == len(result.held_out)
