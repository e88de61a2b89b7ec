"""Published files, as they were saved, go through upload, training and scoring over HTTP."""

import csv
import io
import json

import polars as pl
import pytest

QUICK = {"params": {"n_members": 8}, "cv_folds": 2}


@pytest.fixture(scope="module")
def raw(shared_data):
    return shared_data / "raw"


def scored(server, model_id, dataset):
    reply = server.client.post(f"/v1/models/{model_id}/score", json={"dataset_id": dataset["id"]})
    assert reply.status_code == 202, reply.text
    job = server.finish(reply.json())
    assert job["status"] == "succeeded", job
    return job


def download(server, job, form):
    reply = server.client.get(f"/v1/jobs/{job['id']}/result", params={"format": form})
    assert reply.status_code == 200, reply.text
    return reply


@pytest.mark.integration
def test_every_awkward_file_trains(server, raw, subtests):
    described = json.loads((raw / "EXPECTED.json").read_text(encoding="utf-8"))
    with_target = {n: e for n, e in described.items() if n != "_about" and e["target"]}
    assert len(with_target) > 10
    for name, expected in with_target.items():
        with subtests.test(name):
            dataset = server.upload(raw / name)
            assert dataset["n_rows"] == expected["rows"]
            names = [column["name"] for column in dataset["columns"]]
            model_id = server.train(dataset, names[expected["target_index"]], **QUICK)
            model = server.client.get(f"/v1/models/{model_id}").json()
            support = {entry["label"]: entry["support"] for entry in model["metrics"]["per_class"]}
            assert support == expected["classes"]
            usable = [
                sent
                for sent, known in zip(names, expected["column_names"], strict=True)
                if expected["kinds"].get(known) in ("numeric", "categorical")
                and known not in expected["constant"]
            ]
            # Free text is an input only where its words help, as the Titanic's names do.
            texts = {c["name"] for c in dataset["columns"] if c["left_out"] == "free_text"}
            assert [name for name in model["features"] if name not in texts] == usable


def test_the_titanic_test_file_scores_as_its_rows_would(server, raw):
    model_id = server.train(server.upload(raw / "titanic_train.csv"), "Survived", **QUICK)
    job = scored(server, model_id, server.upload(raw / "titanic_test.csv"))
    assert job["result"]["metrics"] is None

    sent = list(csv.DictReader(io.StringIO((raw / "titanic_test.csv").read_text(encoding="utf-8"))))
    rows = list(csv.DictReader(io.StringIO(download(server, job, "csv").text)))
    assert [row["PassengerId"] for row in rows] == [row["PassengerId"] for row in sent]
    assert [row["Fare"] for row in rows if "'Fare'" in row["warnings"]] == [""]

    reply = server.client.post(f"/v1/models/{model_id}/predict", json={"rows": sent})
    answers = reply.json()["predictions"]
    assert [row["prediction"] for row in rows] == [answer["label"] for answer in answers]
    shares = pl.read_parquet(download(server, job, "parquet").content)["probability_1"].to_list()
    assert shares == pytest.approx([answer["probabilities"]["1"] for answer in answers], abs=1e-5)


@pytest.mark.integration
def test_a_headerless_test_file_is_measured_though_its_labels_end_in_a_dot(server, raw):
    model_id = server.train(server.upload(raw / "adult.data"), "column_15", **QUICK)
    metrics = scored(server, model_id, server.upload(raw / "adult.test"))["result"]["metrics"]
    assert metrics["n_rows"] == 4055
    assert metrics["accuracy"] > metrics["baseline_accuracy"] + 0.04
