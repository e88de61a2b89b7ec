"""Text, times, bounds and lists get one answer through every way in."""

import io
import json
import struct

import jsonschema_rs
import numpy as np
import polars as pl
import pytest

from tests.service.churn import ask, chances, predictions, upload_model
from tests.service.harness import problem
from tests.service.tables import QUICK
from tests.service.tickets import OTHER_TICKET, TICKET

ROWS = [TICKET, OTHER_TICKET]
AS_WRITTEN = [row | {"tags": ";".join(row["tags"]), "scores": str(row["scores"])} for row in ROWS]


@pytest.fixture(scope="module")
def expected(client, triage):
    answers = predictions(client, triage, AS_WRITTEN, strict=True)
    assert [answer["label"] for answer in answers] == ["yes", "no"]
    return pytest.approx(chances(answers), abs=1e-6)


def tensors(rows):
    cells = {name: np.array([row[name] for row in rows]) for name in TICKET}
    return [
        {
            "name": name,
            "shape": array.shape,
            "datatype": "FP64" if array.dtype.kind == "f" else "BYTES",
            "data": array.ravel().tolist(),
        }
        for name, array in cells.items()
    ]


def probabilities(reply):
    assert reply.status_code == 200, reply.text
    return np.reshape(reply.json()["outputs"][1]["data"], (-1, 2))


def test_lists_are_cells_in_both_json_forms_and_in_both_schemas(client, triage, expected):
    components = client.get("/openapi.json").json()["components"]
    request_schema = {"$ref": "#/components/schemas/PredictRequest", "components": components}
    for body in {"rows": ROWS}, {"columns": [*TICKET], "data": [[*r.values()] for r in ROWS]}:
        jsonschema_rs.validate(request_schema, body)
        reply = client.post(f"/v1/models/{triage}/predict", json=body | {"strict": True})
        assert chances(reply.json()["predictions"]) == expected
    row_schema = client.get(f"/v1/models/{triage}/schema").json()
    for row in [*ROWS, *AS_WRITTEN, *row_schema["examples"]]:
        jsonschema_rs.validate(row_schema, row)
    assert predictions(client, triage, row_schema["examples"], strict=True)


@pytest.mark.parametrize(
    ("name", "cell"),
    [("scores", [1, 2]), ("scores", [[1, 2, 3]]), ("message", ["a"]), ("called", 13.5)],
)
def test_a_cell_of_the_wrong_form_is_refused_by_its_columns_name(client, triage, name, cell):
    assert f"Column '{name}'" in problem(ask(client, triage, [TICKET | {name: cell}]), 422)


@pytest.mark.parametrize("rows", [ROWS, AS_WRITTEN], ids=["wide tensors", "text"])
def test_tensors_as_json_and_as_bytes(client, triage, expected, rows):
    path, inputs, raw = f"/v2/models/{triage}/infer", tensors(rows), b""
    assert probabilities(client.post(path, json={"inputs": inputs})) == expected

    for tensor in inputs:
        packed = b"".join(
            struct.pack("<d", cell)
            if tensor["datatype"] == "FP64"
            else struct.pack("<I", len(cell)) + cell.encode()
            for cell in tensor.pop("data")
        )
        tensor["parameters"], raw = {"binary_data_size": len(packed)}, raw + packed
    header = json.dumps({"inputs": inputs}).encode()
    length = {"Inference-Header-Content-Length": str(len(header))}
    assert probabilities(client.post(path, content=header + raw, headers=length)) == expected


def test_metadata_describes_tensors_that_can_carry_every_cell(client, triage):
    listed = client.get(f"/v2/models/{triage}").json()["inputs"]
    assert {tensor["name"]: (tensor["datatype"], tensor["shape"]) for tensor in listed} == (
        dict.fromkeys(TICKET, ("BYTES", [-1])) | {"scores": ("FP64", [-1, 3])}
    )


def test_only_a_column_of_lists_takes_a_wide_tensor(client, triage):
    inputs = tensors([TICKET | {"message": ["two", "texts"]}])
    reply = client.post(f"/v2/models/{triage}/infer", json={"inputs": inputs})
    assert reply.status_code == 400
    assert "'message' has the shape [1, 2]" in reply.json()["error"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_a_scored_file(server, client, triage, expected, suffix):
    file = io.BytesIO()
    writers = {"csv": "write_csv", "parquet": "write_parquet", "jsonl": "write_ndjson"}
    getattr(pl.DataFrame(AS_WRITTEN if suffix == "csv" else ROWS), writers[suffix])(file)
    body = {"dataset_id": server.upload(file.getvalue(), f"new.{suffix}")["id"], "strict": True}
    job = server.finish(client.post(f"/v1/models/{triage}/score", json=body).json())
    assert job["error"] is None
    scored = pl.read_csv(client.get(f"/v1/jobs/{job['id']}/result").content)
    assert scored.select("probability_no", "probability_yes").to_numpy() == expected


def test_weights_name_parts_and_words_and_onnx_names_what_it_cannot_read(client, triage):
    view = client.get(f"/v1/models/{triage}/weights").json()
    parts = {(entry["column"], entry["part"]) for entry in view["entries"]}
    assert parts >= {("opened", "hour"), ("tags", "has app"), ("scores", "entry 0")}
    words = {entry["word"]: entry["weights"][0] for entry in view["words"]}
    assert words["refund"] > 0 > words["thanks"]
    assert "column 'message'" in problem(client.get(f"/v1/models/{triage}/onnx"), 422)


def test_an_imported_model_reads_a_megabyte_of_words_only_in_a_child(
    start_server, client, triage, expected
):
    content = client.get(f"/v1/models/{triage}/file").content
    model = upload_model(start_server(worker=False), content)
    server = start_server(worker=False)
    for padding, n_children in [(0, 0), (10_000, 0), (100_000, 1)]:
        rows = [row | {"message": row["message"] + " " * 10 * padding} for row in ROWS]
        assert chances(predictions(server.client, model, rows)) == expected
        assert len(server.descendants("runner")) == n_children


def test_a_doubtful_result_is_in_the_model_and_not_in_the_log(server, client):
    leaky = server.upload("secret_leak,y\n" + "a,x\nb,z\n" * 40)
    model = client.get(f"/v1/models/{server.train(leaky, 'y', **QUICK)}").json()
    assert "target_leak" in [warning["code"] for warning in model["warnings"]]
    assert "secret_leak" not in server.log
