"""What docs/reference/model-file.md says that a model does not hold."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wagwalsh
from tests.core.training.samples import ALGORITHMS, quickly
from wagwalsh.errors import RowError

N_ROWS = 300


def patients(name="Zqxjv", phone="5550199"):
    """Each column has a few private cells."""
    rng = np.random.default_rng(0)
    weight, rows = rng.normal(75, 10, N_ROWS), range(N_ROWS)
    cells = {
        "email": [f"{name}{n}@example.org" for n in rows],
        "weight": [f"{value:.1f}" for value in weight],
        "seen": [f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}" for n in rows],
        "share": [f"{n % 61}%" for n in rows],
        "arrived": [f"{n % 24:02}:{n % 59:02}:00" for n in rows],
        "readings": [f"[{n % 7}, {n % 11}.5, {n % 13}]" for n in rows],
        "y": [str(int(value)) for value in (weight > 70).astype(int) + (weight > 80)],
    }
    for name_of, column in cells.items():
        if name_of != "email":
            column[7] = f'ask Dr {name}\'s "nurse"\nat {"length " * 40}'
    cells["weight"][9], cells["weight"][11] = name, f"{phone} {name}"
    cells["seen"][13] = cells["share"][13] = cells["arrived"][13] = phone
    cells["y"][7], cells["y"][15] = "1", name
    return pl.DataFrame(cells)


def fit(frame, algorithm="wagged_slp"):
    return quickly(frame, algorithm, target="y", cv_folds=2).model


@pytest.fixture(scope="module")
def model():
    return fit(patients())


def assert_holds_none(model):
    for held in (model.to_bytes(), json.dumps(model.schema.json_schema()).encode()):
        assert b"zqxjv" not in held.lower()
        assert b"5550199" not in held


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_other_private_cells_give_the_very_same_file(algorithm):
    """So nothing in it, not even a digest, can confirm a guess."""
    one, other = fit(patients(), algorithm), fit(patients("Wkbpt", "5550123"), algorithm)
    assert one.schema.names == ["weight", "seen", "share", "arrived", "readings"]
    assert_holds_none(one)
    assert b"zqxjv" not in wagwalsh.to_onnx(one).lower()
    provenance = other.info.provenance.model_copy(
        update={"dataset_hash": one.info.provenance.dataset_hash}
    )
    other = replace(other, info=other.info.model_copy(update={"provenance": provenance}))
    assert one.to_bytes() == other.to_bytes()


def test_the_training_table_can_be_scored(model, tmp_path):
    patients().write_csv(tmp_path / "patients.csv")
    result = wagwalsh.score_table(model, wagwalsh.read_table(tmp_path / "patients.csv"), tmp_path)
    assert result.n_rows == N_ROWS
    summary = "Column 'weight' has no value, or one that cannot be read, in 3 rows."
    assert summary in [warning.message for warning in result.warnings]
    warned = [n for n, answer in enumerate(model.predict(patients())) if answer["warnings"]]
    assert warned == [7, 9, 11, 13]


def test_unreadable_text_is_never_scored_in_silence(model):
    row = model.schema.example()
    [answer] = model.predict([row | {"weight": "heavy"}])
    [warning] = answer["warnings"]
    assert (warning["code"], warning["column"]) == ("missing_value", "weight")
    assert "cannot be read" in warning["message"]
    with pytest.raises(RowError, match="cannot be read"):
        model.predict([row | {"weight": "heavy"}], strict=True)


@pytest.mark.parametrize("cells", [{"share": "5 kg"}, {"weight": [1, 2]}, {"weight": {"a": 1}}])
def test_a_fault_that_training_never_met_is_refused(cells):
    model = fit(patients(phone="unknown to us"))
    with pytest.raises(RowError):
        model.predict([model.schema.example() | cells])


def test_retraining_adds_none(model, tmp_path):
    clean = fit(patients()[16:])
    with pytest.raises(RowError):
        clean.predict(patients())
    again = wagwalsh.retrain(clean, [patients()[16:], patients()]).model
    assert_holds_none(again)
    assert len(again.predict(patients())) == N_ROWS


def test_retraining_drops_the_cells_that_the_first_release_kept(model):
    old = model.schema.columns[0].model_copy(
        update={"missing": ["-999", "Zqxjv"], "unparseable": []}
    )
    schema = model.schema.with_columns([old, *model.schema.columns[1:]])
    released = replace(model, inputs=replace(model.inputs, schema=schema))
    again = wagwalsh.retrain(released, [patients()[16:]]).model
    assert_holds_none(again)
    for cell in ("Zqxjv", -999):
        [answer] = again.predict([again.schema.example() | {"weight": cell}])
        assert [warning["code"] for warning in answer["warnings"]] == ["missing_value"]


@pytest.mark.parametrize("cell", ["07731.25", "50.10"])
def test_a_number_that_could_be_a_code_is_not_quoted(cell, tmp_path):
    codes = [f"{50 + n % 37}.1" for n in range(N_ROWS - 1)]
    patients().with_columns(level=pl.Series([*codes, cell])).write_csv(tmp_path / "t.csv")
    model = fit(wagwalsh.read_table(tmp_path / "t.csv"))
    [warning] = [w for w in model.info.warnings if w.code == "maybe_codes"]
    assert "the cell at line" in warning.message
    assert cell not in warning.message


def test_a_file_may_have_a_few_unreadable_cells_but_not_a_column_of_them(model, tmp_path):
    def score(frame):
        return wagwalsh.score_table(model, wagwalsh.Table.from_frame(frame), tmp_path)

    assert score(patients("Other")).n_rows == N_ROWS
    with pytest.raises(RowError, match=r"Column 'weight'.*'heavy'"):
        score(patients().with_columns(weight=pl.lit("heavy")))


def test_a_number_whose_comma_was_assumed_is_not_quoted(tmp_path):
    lines = [f'"{n % 9 + 1},{n + 613}",{n % 2}' for n in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["pay,y", *lines]))
    [message] = [w.message for w in fit(tmp_path / "t.csv").info.warnings if "comma" in w.message]
    assert "613" not in message
