import csv
import io

import jsonschema_rs
import numpy as np
import pytest

import wagwalsh
from tests.service.churn import COLUMNS, ROWS, ask, predictions, upload_model
from tests.service.harness import problem
from wagwalsh.model.loading import loads
from wagwalsh.model.views import walsh_view, weights_view


def test_model_says_what_it_is_and_where_it_came_from(client, churn, wagged):
    model = client.get(f"/v1/models/{wagged}").json()

    assert (model["id"], model["algorithm"]) == (wagged, "wagged_slp")
    assert (model["classes"], model["features"]) == (["no", "yes"], COLUMNS)
    assert 0.7 < model["metrics"]["accuracy"] <= 1
    assert model["dataset_id"] == churn["id"]
    assert model["provenance"]["params"]["n_members"] == 16
    assert model["provenance"]["version"] == wagwalsh.__version__
    assert client.get(f"/v1/jobs/{model['job_id']}").json()["model_id"] == wagged


def test_schema_accepts_its_example_and_so_does_the_model(client, wagged):
    schema = client.get(f"/v1/models/{wagged}/schema").json()

    assert schema["required"] == COLUMNS
    assert jsonschema_rs.is_valid(schema, schema["examples"][0])
    assert predictions(client, wagged, schema["examples"])[0]["warnings"] == []


def test_weights_are_the_librarys_and_only_a_wagged_model_has_them(
    client, wagged, walsh, model_file
):
    weights = client.get(f"/v1/models/{wagged}/weights").json()

    assert weights == weights_view(loads(model_file)).model_dump()
    assert "wagged_slp" in problem(client.get(f"/v1/models/{walsh}/weights"), 422)


def test_walsh_gives_pairs_on_request(client, walsh):
    path = f"/v1/models/{walsh}/walsh"
    plain, full = (client.get(path + q).json() for q in ("", "?pairs=true&added_error=true"))

    assert [member["index"] for member in plain["members"]] == list(range(8))
    assert plain["s2"] is None
    assert np.shape(full["s2"]) == np.shape(full["added_error"]) == (8, 8)
    assert "question" in problem(client.get(f"{path}?question=5"), 422)


def test_walsh_says_what_the_weighting_bought(server, client, churn, wagged):
    model_id = server.train(churn, "churn", "walsh_mlp", cv_folds=2)
    model, view = (client.get(f"/v1/models/{model_id}{part}").json() for part in ("", "/walsh"))

    effect, weights = view["weighting"], np.array([each["weight"] for each in view["members"]])
    assert effect == model["report"]["weighting"]
    assert effect["log_loss"] == pytest.approx(model["metrics"]["log_loss"], rel=1e-4)
    assert min(effect["plain_log_loss"], effect["best_member_log_loss"]) > 0
    assert effect["effective_members"] == pytest.approx(1 / (weights**2).sum())
    assert "plain vote" in effect["summary"]
    shares = [kind["weight"] for kind in effect["kinds"]]
    assert len(shares) > 1
    assert shares == pytest.approx(weights.reshape(len(shares), -1).sum(axis=1))
    assert (
        sum(kind["n_members"] for kind in effect["kinds"] if kind["weight"]) == model["n_members"]
    )
    assert client.get(f"/v1/models/{wagged}/walsh").json()["weighting"] is None


def test_pairs_of_a_large_ensemble_are_the_librarys_too(server, client, churn):
    model = server.train(churn, "churn", params={"n_members": 408, "max_epochs": 2}, cv_folds=2)
    library = loads(client.get(f"/v1/models/{model}/file").content)

    reply = client.get(f"/v1/models/{model}/walsh?pairs=true")

    assert reply.headers["content-type"] == "application/json"
    assert reply.json() == walsh_view(library, pairs=True).model_dump()


def test_held_out_predictions_give_the_reported_accuracy(client, wagged):
    reply = client.get(f"/v1/models/{wagged}/held-out")

    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    accuracy = client.get(f"/v1/models/{wagged}").json()["metrics"]["accuracy"]
    assert np.mean([row["prediction"] == row["actual"] for row in rows]) == pytest.approx(accuracy)
    assert reply.headers["content-type"].startswith("text/csv")


def test_file_predicts_in_the_library_and_once_uploaded(client, wagged, model_file, tmp_path):
    (path := tmp_path / "model").write_bytes(model_file)
    expected = predictions(client, wagged, ROWS)

    reply = client.post("/v1/models", files={"file": model_file})

    assert wagwalsh.load(path).predict(ROWS) == expected
    assert client.get(reply.headers["location"]).json() == reply.json()
    copy = reply.json()["id"]
    assert predictions(client, copy, ROWS) == expected
    assert client.get(f"/v1/models/{copy}/file").content == model_file
    assert "uploaded" in problem(client.get(f"/v1/models/{copy}/held-out"), 404)


def test_retried_upload_makes_one_model(server, model_file):
    retried = {"headers": {"Idempotency-Key": "one upload"}}
    assert upload_model(server, model_file, **retried) == upload_model(
        server, model_file, **retried
    )


def test_an_upload_whose_caller_hangs_up_is_not_stored(start_server, model_file):
    server = start_server(worker=False)
    upload_model(server, model_file)
    [reader] = server.descendants("children.runner")
    stored = server.files()

    server.hang_up_while(reader, "/v1/models", model_file)

    assert server.files() == stored
    assert server.client.get("/v1/models").json()["total"] == 1
    assert '"level":"error"' not in server.log


def test_deleted_model_is_gone_at_once_with_its_files(server, client, churn):
    model = server.train(churn, "churn", cv_folds=2)
    predictions(client, model)
    assert len(list(server.data_dir.glob(f"files/models/{model}*"))) == 2

    assert client.delete(f"/v1/models/{model}").status_code == 204

    assert model in problem(ask(client, model), 404)
    for part in ("", "/schema", "/weights", "/walsh", "/file", "/held-out", "/onnx"):
        assert model in problem(client.get(f"/v1/models/{model}{part}"), 404)
    assert model in problem(client.delete(f"/v1/models/{model}"), 404)
    assert not list(server.data_dir.glob(f"files/models/{model}*"))
