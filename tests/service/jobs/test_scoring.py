import csv
import io
from uuid import uuid4

import polars as pl
import pytest

from tests.service.harness import problem
from tests.service.tables import QUICK, parcels


@pytest.fixture(scope="module")
def model(server):
    return server.train(server.upload(parcels()), **QUICK)


def score(server, model, content, headers=None, **options):
    body = {"dataset_id": server.upload(content)["id"], **options}
    return server.client.post(f"/v1/models/{model}/score", json=body, headers=headers)


def result(server, job, **params):
    return server.client.get(f"/v1/jobs/{job['id']}/result", params=params)


def test_a_scored_file_keeps_its_rows_and_agrees_with_predict(server, client, model):
    content = parcels(50, seed=1)
    reply = score(server, model, content)
    assert reply.status_code == 202
    job = server.finish(client.get(reply.headers["Location"]).json())
    assert (job["kind"], job["status"], job["model_id"]) == ("scoring", "succeeded", model)
    assert job["result"]["n_rows"] == 50
    assert job["result"]["metrics"]["accuracy"] > 0.7

    rows = list(csv.DictReader(io.StringIO(content)))
    answers = client.post(f"/v1/models/{model}/predict", json={"rows": rows}).json()["predictions"]
    for scored in (
        pl.read_csv(result(server, job).content),
        pl.read_parquet(result(server, job, format="parquet").content),
    ):
        assert scored["ticket"].to_list() == [row["ticket"] for row in rows]
        assert scored["prediction"].to_list() == [answer["label"] for answer in answers]
        confidences = [answer["confidence"] for answer in answers]
        assert scored["confidence"].to_list() == pytest.approx(confidences, abs=1e-5)

    assert client.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert not [name for name in server.files() if job["id"] in name]


def test_a_threshold_applies_and_no_target_means_no_metrics(server, model):
    content = "depot,weight\nnorth,0.5\nsouth,1.5\n"
    job = server.finish(score(server, model, content, positive_class="late", threshold=0).json())
    assert job["result"]["label_counts"] == {"late": 2, "prompt": 0}
    assert job["result"]["metrics"] is None


def test_a_job_gives_reasons_and_segments(server, model):
    options = {"include": ["contributions"], "positive_class": "late", "by": "depot"}
    job = server.finish(score(server, model, parcels(seed=1), **options).json())
    assert job["result"]["contributions"] == {"toward": "late", "exact": True}
    segments = job["result"]["segments"]
    assert [segment["value"] for segment in segments] == ["east", "north", "south"]
    assert sum(segment["metrics"]["n_rows"] for segment in segments) == 120
    heaviest = pl.read_csv(result(server, job).content).sort("weight").row(-1, named=True)
    assert heaviest["reason_1"] == f"weight = {heaviest['weight']:.3f}"


def test_what_cannot_be_scored_is_refused_before_it_is_queued(server, model):
    assert "depot" in problem(score(server, model, "weight,size\n1,2\n3,4\n"), 422)
    assert "lost" in problem(score(server, model, parcels(), positive_class="lost"), 422)
    assert "`by`" in problem(score(server, model, parcels(), by="van"), 422)
    assert "include" in problem(score(server, model, parcels(), include=["members"]), 422)
    assert "nobody" in problem(score(server, "nobody", parcels()), 404)


def test_a_failed_job_quotes_the_cell_but_the_log_does_not(server, model):
    content = "depot,weight\nnorth,1\nconfidential-place,2\n"
    job = server.finish(score(server, model, content, strict=True).json())
    assert job["status"] == "failed"
    assert "confidential-place" in job["error"]
    assert "confidential-place" not in server.log
    assert "failed" in problem(result(server, job), 409)


def test_a_retry_gets_the_first_job_even_when_the_model_is_gone(server, client):
    dataset = server.upload(parcels())
    path = f"/v1/models/{server.train(dataset, **QUICK)}"
    request = {"json": {"dataset_id": dataset["id"]}, "headers": {"Idempotency-Key": str(uuid4())}}
    job = server.finish(client.post(f"{path}/score", **request).json())
    assert client.delete(path).status_code == 204
    assert client.post(f"{path}/score", **request).json() == job


def test_a_changed_scored_file_is_not_sent_as_if_sound(server, model):
    job = server.finish(score(server, model, parcels()).json())
    (path,) = server.data_dir.glob(f"files/results/{job['id']}*.csv")
    path.write_bytes(path.read_bytes().replace(b"late", b"lost", 1))
    assert "damaged" in problem(result(server, job), 410)
    assert result(server, job, format="parquet").status_code == 200


def test_a_file_with_two_meanings_is_scored_as_in_training_and_not_trained_on(server):
    rows = (f"{n % 28 + 1:02d}/{n % 12 + 1:02d}/2024,{'ab'[n % 12 < 6]}\n" for n in range(120))
    model = server.train(
        server.upload("day,target\n" + "".join(rows)), **QUICK | {"target": "target"}
    )
    content = "day,target\n" + "02/11/2024,a\n11/02/2024,b\n" * 10
    job = server.finish(score(server, model, content, strict=True).json())
    assert job["result"]["metrics"]["accuracy"] == 1
    body = {"dataset_id": server.upload(content)["id"], "target": "target"}
    assert "`date_order`" in problem(server.client.post("/v1/jobs", json=body), 422)
