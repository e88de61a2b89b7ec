import json
import pickle
from contextlib import suppress
from functools import cache
from hashlib import sha256

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import wagwalsh
from tests.core.model.trained import each_kind, new_rows, trained
from tests.core.training.samples import ALGORITHMS, customers, quickly
from wagwalsh.errors import ModelFileError, RowError
from wagwalsh.model.file import FORMAT
from wagwalsh.model.loading import loads
from wagwalsh.model.model import INCLUDES
from wagwalsh.model.views import walsh_view, weights_view


@cache
def with_words_and_subjects():
    frame = customers(100).with_columns(pl.col("spend").reverse())
    said = pl.format("{} said {} again", "ticket", pl.col("churn").replace({"no": "goodbye"}))
    frame = frame.with_columns(plan=said).select(pl.all().gather(np.arange(300) // 3))
    model = quickly(frame, cv_folds=2).model
    assert model.inputs.texts
    assert model.memory
    return model.to_bytes()


files = st.builds(with_words_and_subjects) | st.builds(
    cache(lambda *kind: trained(*kind).to_bytes()),
    st.sampled_from(ALGORITHMS),
    st.sampled_from([2, 4]),
)
ROWS = [*new_rows(2), {"spend": 1e300, "plan": "gold", "noise": -1e300, "joined": None}]
ROWS = [row | {"ticket": "T1"} for row in ROWS]


def unpack(file):
    outer = json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])
    return json.loads(outer["__metadata__"]["wagwalsh"]), safetensors.numpy.load(file)


def seal(header, arrays):
    """A file with a true checksum, written as docs/reference/model-file.md says."""
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    blank = safetensors.numpy.save(arrays, {"wagwalsh": json.dumps(header | {"sha256": "0" * 64})})
    return blank.replace(b"0" * 64, sha256(blank).hexdigest().encode(), 1)


def assert_refused_or_usable(file):
    try:
        model = loads(file)
    except ModelFileError:
        return
    with suppress(RowError):  # a column may have been renamed throughout, or changed in kind
        json.dumps(model.predict(ROWS, include=INCLUDES), allow_nan=False)
        assert model.drift(ROWS * 20).model_dump_json()
    views = [model.info, walsh_view(model, pairs=True, added_error=True)]
    if model.info.algorithm == "wagged_slp":
        views.append(weights_view(model))
    json.dumps([model.schema.json_schema(), *(v.model_dump() for v in views)], allow_nan=False)


@each_kind
def test_a_model_comes_back_from_its_file_unchanged(algorithm, n_classes, tmp_path):
    model = quickly(customers(100, n_classes), algorithm, cv_folds=2).model
    model.save(tmp_path / "model")
    loaded = wagwalsh.load(tmp_path / "model")
    assert (loaded.info, loaded.schema) == (model.info, model.schema)
    assert loaded.to_bytes() == (tmp_path / "model").read_bytes()
    for before, after in zip(model.predict(ROWS), loaded.predict(ROWS), strict=True):
        assert after["probabilities"] == pytest.approx(before["probabilities"], abs=1e-6)


@given(files, st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_any_changed_byte_cut_or_addition_is_caught(file, share, flip):
    place = int(share * len(file))
    changed = file[:place] + bytes([file[place] ^ flip]) + file[place + 1 :]
    for damaged in (changed, file[:place], file + bytes([flip])):
        with pytest.raises(ModelFileError, match="damaged"):
            loads(damaged)


@given(st.binary() | st.text().map(lambda text: len(text).to_bytes(8, "little") + text.encode()))
def test_arbitrary_bytes_are_not_a_model(data):
    with pytest.raises(ModelFileError, match="not a wagwalsh model"):
        loads(data)


@pytest.mark.parametrize(
    "data", [pickle.dumps({"weights": [1]}), safetensors.numpy.save({"weights": np.ones(3)})]
)
def test_other_programs_files_are_not_models(data):
    with pytest.raises(ModelFileError, match="not a wagwalsh model"):
        loads(data)


def test_a_later_format_is_named():
    header, arrays = unpack(trained().to_bytes())
    assert loads(seal(header, arrays)).info == trained().info
    with pytest.raises(ModelFileError, match=rf"format 99, .* reads up to format {FORMAT}"):
        loads(seal({"format": 99}, arrays))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_what_a_later_release_adds_to_the_description_is_ignored(algorithm):
    header, arrays = unpack(trained(algorithm).to_bytes())
    info, report = header["info"], header["info"]["report"]
    study = report["history"] or report["votes"]
    for part in (info, info["metrics"], info["provenance"], report, report["validation"], study):
        part["added_later"] = {"figure": 1}
    assert loads(seal(header, arrays)).info == trained(algorithm).info


def test_an_unknown_field_that_could_change_answers_is_refused():
    for find in (lambda h: h["info"]["decision"], lambda h: h["rows"]["columns"][0]):
        header, arrays = unpack(trained().to_bytes())
        find(header)["added_later"] = 1
        with pytest.raises(ModelFileError, match="added_later"):
            loads(seal(header, arrays))


@pytest.mark.parametrize("part", ["scorer", "spectrum", "conformal"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_part_of_another_model_is_caught(algorithm, part):
    header, arrays = unpack(trained(algorithm, 2).to_bytes())
    _, others = unpack(trained(algorithm, 4).to_bytes())
    swapped = {name: array for name, array in others.items() if name.startswith(part)}
    with pytest.raises(ModelFileError):
        loads(seal(header, arrays | swapped))


@settings(max_examples=250)
@given(files, st.data())
def test_a_resealed_file_with_any_array_changed_is_refused_or_works(file, data):
    header, arrays = unpack(file)
    name = data.draw(st.sampled_from(sorted(arrays)))
    array = arrays.pop(name)
    if array.size and data.draw(st.integers(0, 3)):
        limits = np.finfo(array.dtype) if array.dtype.kind == "f" else None
        cells = [0, 1, -1, 2, 100]
        if limits:
            cells += [np.nan, limits.max, limits.min, limits.smallest_subnormal, 1e11, -1e17]
        place = data.draw(st.just(slice(None)) | st.integers(0, array.size - 1))
        arrays[name] = array.copy()
        arrays[name].flat[place] = np.array(data.draw(st.sampled_from(cells))).astype(array.dtype)
    else:
        others = [array[1:], array[:0], array[None], array.T, array.astype(bool), np.zeros(())]
        arrays[data.draw(st.sampled_from([name, "extra"]))] = data.draw(st.sampled_from(others))
    assert_refused_or_usable(seal(header, arrays))


@settings(max_examples=200)
@given(files, st.data())
def test_a_resealed_file_with_any_header_field_changed_is_refused_or_works(file, data):
    header, arrays = unpack(file)
    parent, key = header, data.draw(st.sampled_from(["info", "rows", "rows", "parts"]))
    while isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 7)) < 7:
        parent = parent[key]
        keys = list(parent) if isinstance(parent, dict) else range(len(parent))
        key = data.draw(st.sampled_from(keys))
    others = [None, True, -1, 0, 1e308, 10**30, float("nan"), "", "date", "walsh_mlp", [], {}]
    parent[key] = data.draw(st.sampled_from([*others, [-1e308, 1e308], "remove"]))
    if parent[key] == "remove":
        del parent[key]
    assert_refused_or_usable(seal(header, arrays))
