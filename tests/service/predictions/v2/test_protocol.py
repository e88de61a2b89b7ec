import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.service.churn import COLUMNS, ROW, ROWS, chances, predictions
from wagwalsh_service.predictions.v2.schemas import InferenceResponse

NUMERIC = ("age", "income")


def tensor(name, data, datatype="FP64", shape=None):
    return {"name": name, "datatype": datatype, "shape": shape or np.shape(data), "data": data}


def columns(rows=ROWS):
    return [
        tensor(name, [row[name] for row in rows], "FP64" if name in NUMERIC else "BYTES")
        for name in COLUMNS
    ]


def as_bytes(name, datatype, shape, size):
    parameters = {"binary_data_size": size}
    return {"name": name, "datatype": datatype, "shape": shape, "parameters": parameters}


def outputs(reply):
    assert reply.status_code == 200, reply.text
    return {out["name"]: np.reshape(out["data"], out["shape"]) for out in reply.json()["outputs"]}


def error(reply, status=400):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/json")
    assert list(reply.json()) == ["error"]
    return reply.json()["error"]


@pytest.fixture(scope="module")
def infer(client, wagged):
    def post(inputs, raw=None, model=wagged, **fields):
        body = json.dumps({"inputs": inputs, **fields}).encode()
        headers = {} if raw is None else {"Inference-Header-Content-Length": str(len(body))}
        return client.post(
            f"/v2/models/{model}/infer", content=body + (raw or b""), headers=headers
        )

    return post


def test_server_describes_itself(client):
    assert client.get("/v2").json()["extensions"] == ["binary_tensor_data"]
    assert client.get("/v2/health/live").json() == {"live": True}
    assert client.get("/v2/health/ready").json() == {"ready": True}


def test_model_is_described_by_alias_and_by_version(client, infer, wagged, walsh):
    client.put("/v1/aliases/protocol", json={"model_id": wagged})

    metadata = client.get("/v2/models/protocol").json()

    assert (metadata["name"], metadata["versions"]) == ("protocol", [wagged])
    assert [(entry["name"], entry["datatype"]) for entry in metadata["inputs"]] == [
        (entry["name"], entry["datatype"]) for entry in columns()
    ]
    assert json.loads(metadata["properties"]["classes"]) == ["no", "yes"]
    current, other = (f"protocol/versions/{model}" for model in (wagged, walsh))
    assert client.get(f"/v2/models/{current}").json() == metadata
    assert client.get(f"/v2/models/{current}/ready").json() == {"name": "protocol", "ready": True}
    assert infer(columns(), model=current).json() == infer(columns(), model="protocol").json()
    assert wagged in error(infer(columns(), model=other), 404)


@pytest.mark.parametrize(
    "inputs",
    [
        columns(),
        [*columns()[::-1], tensor("note", ["a", "b", "c"], "BYTES")],
        [entry | {"shape": [3, 1]} for entry in columns()],
        [tensor("x", [list(row.values()) for row in ROWS], "BYTES")],
        [tensor("x", [str(cell) for row in ROWS for cell in row.values()], "BYTES", [3, 5])],
    ],
    ids=["columns", "reordered, one extra", "shape (rows, 1)", "nested matrix", "flat matrix"],
)
def test_every_layout_gives_the_answers_of_predict(client, infer, wagged, inputs):
    expected = predictions(client, wagged, ROWS)

    reply = infer(inputs, id="call-1")

    assert outputs(reply)["label"].tolist() == [answer["label"] for answer in expected]
    np.testing.assert_allclose(outputs(reply)["probabilities"], chances(expected), atol=1e-9)
    assert InferenceResponse(**reply.json()).model_dump(exclude_unset=True) == reply.json()
    assert (reply.json()["id"], reply.json()["model_version"]) == ("call-1", wagged)


@pytest.mark.parametrize("n_rows", [3, 120_000], ids=["small", "in a child"])
def test_binary_and_json_tensors_mix_both_ways(infer, n_rows):
    rows = ROWS * (n_rows // 3)
    ages = np.array([row["age"] for row in rows], "<i2").tobytes()
    plans = b"".join(struct.pack("<I", len(row["plan"])) + row["plan"].encode() for row in rows)
    inputs = columns(rows)
    inputs[0] = as_bytes("age", "INT16", [n_rows], len(ages))
    inputs[2] = as_bytes("plan", "BYTES", [n_rows], len(plans))
    wanted = [{"name": "probabilities"}, {"name": "label", "parameters": {"binary_data": False}}]

    reply = infer(inputs, ages + plans, outputs=wanted, parameters={"binary_data_output": True})

    split = int(reply.headers["inference-header-content-length"])
    expected = outputs(infer(columns()))
    assert json.loads(reply.content[:split])["outputs"][1]["data"][-3:] == list(expected["label"])
    probabilities = np.frombuffer(reply.content[split:], "<f8").reshape(n_rows, 2)
    np.testing.assert_allclose(probabilities[-3:], expected["probabilities"], atol=1e-5)


def test_every_output_is_returned_when_none_is_named(client, infer, wagged):
    rows = [ROW, ROW | {"age": None}]
    offered = [output["name"] for output in client.get(f"/v2/models/{wagged}").json()["outputs"]]
    found = outputs(infer(columns(rows)))
    assert list(found) == offered == ["label", "probabilities", "warnings"]
    assert [len(json.loads(listed)) for listed in found["warnings"]] == [0, 1]


def test_warnings_are_stated_even_when_their_output_is_not_asked_for(client, infer, wagged):
    rows = [ROW, ROW | {"age": None, "plan": "gold"}]

    stated = infer(columns(rows), outputs=[{"name": "label"}]).json()["parameters"]
    listed = outputs(infer(columns(rows), outputs=[{"name": "warnings"}]))["warnings"]

    assert stated["rows_with_warnings"] == 1
    assert "'age'" in stated["first_warning"]
    assert [*map(json.loads, listed)] == [a["warnings"] for a in predictions(client, wagged, rows)]
    assert "'age'" in error(infer(columns(rows), parameters={"strict": True}))


def test_threshold_is_applied_and_stated(infer):
    rule = {"positive_class": "yes", "threshold": 0}
    reply = infer(columns(), parameters=rule)
    assert set(outputs(reply)["label"]) == {"yes"}
    assert rule.items() <= reply.json()["parameters"].items()


@pytest.mark.parametrize(
    ("inputs", "raw", "cause"),
    [
        ([], None, "inputs"),
        (columns()[1:], None, "'age'"),
        (columns()[:1], None, "'income'"),
        ([*columns(), columns()[0]], None, "Two inputs"),
        ([tensor("x", [[1.0] * 4])], None, "'age', 'income', 'plan', 'floor', 'joined'"),
        ([tensor("x", [1.0] * 4, shape=[1, 5])], None, "4 were sent"),
        ([tensor("x", [[1.0] * 4, [1.0] * 6], shape=[2, 5])], None, "Row 0"),
        ([tensor("x", [1.0] * 5, shape=[-1, 5])], None, "shape"),
        ([tensor("x", [1.0] * 5, "FP128")], None, "datatype"),
        ([tensor("x", "12345", shape=[5])], None, "must be a list"),
        ([tensor("x", None, shape=[5])], None, "needs either"),
        ([tensor("age", [1.0]), *columns()[1:]], None, "shape"),
        ([tensor("age", [1.0, "old", 2.0]), *columns()[1:]], None, "'age', row 1"),
        ([tensor("age", [1.0, True, 2.0]), *columns()[1:]], None, "'age', row 1"),
        ([as_bytes("x", "FP32", [1, 5], 20)], None, "Inference-Header-Content-Length"),
        ([as_bytes("x", "FP32", [1, 5], 19)], bytes(19), "whole number"),
        ([as_bytes("x", "FP32", [1, 5], 20)], bytes(21), "no input declares"),
        ([as_bytes("x", "BYTES", [1, 5], 5)], b"\x09\0\0\0a", "middle"),
        ([as_bytes("x", "BYTES", [1, 5], 5)], b"\x01\0\0\0\xff", "UTF-8"),
    ],
)
def test_bad_input_is_a_400_that_names_the_cause(infer, inputs, raw, cause):
    assert cause in error(infer(inputs, raw))


def test_other_errors_have_the_protocols_shape(client, infer, wagged):
    assert "'label'" in error(infer(columns(), outputs=[{"name": "predict"}]))
    assert "'nobody'" in error(infer(columns(), model="nobody"), 404)
    assert "'nobody'" in error(client.get("/v2/models/nobody/ready"), 404)
    assert error(client.get("/v2/repository/index"), 404)
    path = f"/v2/models/{wagged}/infer"
    assert error(client.get(path), 405)
    for length in ("x", "-1", "0", "3"):
        headers = {"Inference-Header-Content-Length": length}
        assert repr(length) in error(client.post(path, content=b"{}", headers=headers))


@given(
    st.sampled_from(["BOOL", "UINT8", "INT64", "UINT64", "FP16", "FP32", "FP64", "BYTES"]),
    st.data(),
)
def test_any_bytes_get_probabilities_or_a_400(infer, datatype, data):
    size = 3 * int("".join(filter(str.isdigit, datatype)) or 8) // 8
    raw = data.draw(st.binary(min_size=size, max_size=size))
    inputs = columns()
    place = data.draw(st.integers(0, len(COLUMNS) - 1))
    inputs[place] = as_bytes(COLUMNS[place], datatype, [3], size)

    reply = infer(inputs, raw)

    if reply.is_success:
        np.testing.assert_allclose(outputs(reply)["probabilities"].sum(axis=1), 1)
    else:
        assert error(reply)


@pytest.mark.parametrize(
    ("cell", "status"),
    [("1", 200), ("NaN", 200), ("[" * 1000 + "]" * 1000, 400), ("[" * 5000 + "]" * 5000, 400)],
    ids=["number", "NaN", "deep", "deeper"],
)
def test_a_matrix_of_numbers_alone_is_parsed_as_safely(client, wagged, cell, status):
    width = len(client.get(f"/v1/models/{wagged}").json()["features"])
    body = json.dumps({"inputs": [tensor("rows", ["CELL"] + [None] * (width - 1))]})
    reply = client.post(f"/v2/models/{wagged}/infer", content=body.replace('"CELL"', cell))
    assert reply.status_code == status, reply.text
