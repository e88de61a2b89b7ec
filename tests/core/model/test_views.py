import json
import math
from calendar import isleap, monthrange
from datetime import date

import numpy as np
import polars as pl
import pytest

from tests.core.model.trained import each_kind, trained
from tests.core.training.samples import customers, quickly
from wagwalsh.errors import WagwalshError
from wagwalsh.model.views import walsh_view, weights_view


def part_of(day, part):
    places = {"day of month": day.day, "day of year": day.timetuple().tm_yday}
    turns = {
        "day of month": (day.day - 0.5) / monthrange(day.year, day.month)[1],
        "season": (places["day of year"] - 0.5) / (365 + isleap(day.year)),
    }
    waves = {
        f"{cycle} {name}": wave(2 * np.pi * turn)
        for cycle, turn in turns.items()
        for name, wave in [("sine", np.sin), ("cosine", np.cos)]
    }
    return (places | waves | {"weekday": f"{day:%A}"})[part]


def by_hand(view, row):
    """The probability of each class that has a vector, from the JSON alone."""
    scores = np.array(view["bias"])
    for entry in view["entries"]:
        cell = row[entry["column"]]
        if cell is not None and entry["part"]:
            cell = part_of(cell, entry["part"])
        elif isinstance(cell, date):
            cell = (cell - date(1970, 1, 1)).days
        if entry["kind"] == "range":
            raw = min(max(entry["fill"] if cell is None else cell, entry["low"]), entry["high"])
        elif entry["kind"] == "rate":
            raw = entry["rates"].get(cell, 0)
        else:
            raw = cell is None if entry["kind"] == "missing" else cell == entry["category"]
        scores += (raw - entry["centre"]) * entry["scale"] * np.array(entry["weights"])
    odds = np.exp(scores)
    return odds / (odds.sum() + (view["link"] == "sigmoid"))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("encoding", ["piecewise", "standard"])
def test_the_weights_alone_reproduce_the_probabilities(n_classes, encoding):
    frame = customers(600, n_classes).with_columns(
        town=pl.format("town {}", pl.int_range(600) % 70)
    )
    model = quickly(frame, params={"encoding": encoding}, cv_folds=2).model
    view = json.loads(weights_view(model).model_dump_json())
    rows = frame.head(60).to_dicts()
    rows[0] |= {"spend": None, "town": "elsewhere", "noise": 500.0}
    rows[1] |= {"town": None, "joined": None}
    for row, answer in zip(rows, model.predict(rows), strict=True):
        expected = [answer["probabilities"][name] for name in view["classes"]]
        assert by_hand(view, row) == pytest.approx(expected, abs=1e-5)
    kinds = {entry["kind"] for entry in view["entries"]}
    assert kinds >= {"range", "missing", "category"}
    assert ("rate" in kinds) == (encoding == "piecewise")


def test_a_walsh_model_has_no_weight_vector():
    with pytest.raises(WagwalshError, match="this one is walsh_mlp"):
        weights_view(trained("walsh_mlp"))


@each_kind
def test_the_spectrum_names_sides_and_pairs_members_within_questions(algorithm, n_classes):
    model = trained(algorithm, n_classes)
    view = walsh_view(model, pairs=True, added_error=True)
    kept = {member.index for member in view.members if member.kept}
    assert kept == set(model.classifier.scorer.member_indices)
    means = []
    for i, one in enumerate(view.members):
        assert one.s1 == one.n11 + one.n00 - one.n10 - one.n01
        for j, other in enumerate(view.members[:i]):
            paired = (one.side0, one.side1) == (other.side0, other.side1)
            assert paired == (view.s2[i][j] is not None) == (one.question == other.question)
            if paired:
                means.append(view.s2[i][j] / one.n_rows)
                assert math.isclose(view.added_error[i][j], (means[-1] + one.gamma) / 2)
    assert view.s2m == pytest.approx(np.mean(means))
    assert walsh_view(model).s2 is None


@pytest.mark.parametrize("algorithm", ["wagged_slp", "walsh_mlp"])
def test_one_question_can_be_seen_alone(algorithm):
    model = trained(algorithm, 4)
    whole = walsh_view(model, pairs=True, added_error=True)
    view = walsh_view(model, pairs=True, added_error=True, question=2)
    own = [place for place, member in enumerate(whole.members) if member.question == 2]
    assert view.members == [whole.members[place] for place in own]
    assert view.s2 == [[whole.s2[i][j] for j in own] for i in own]
    assert view.added_error == [[whole.added_error[i][j] for j in own] for i in own]
    with pytest.raises(WagwalshError, match="question must be from 0"):
        walsh_view(model, question=99)
