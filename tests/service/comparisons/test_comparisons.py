from uuid import uuid4

import pytest

from tests.service.harness import problem
from tests.service.tables import QUICK, parcels


@pytest.fixture(scope="module")
def training(server):
    return server.upload(parcels())


@pytest.fixture(scope="module")
def models(server, training):
    """A model that knows a parcel's weight, and one that does not."""
    return server.train(training, **QUICK), server.train(training, **QUICK, drop=["weight"])


def compare(server, dataset, models, headers=None, **options):
    body = {"dataset_id": dataset["id"], "models": list(models), **options}
    return server.client.post("/v1/comparisons", json=body, headers=headers)


def test_the_better_model_is_named_and_an_alias_is_remembered(server, client, models):
    good, poor = models
    client.put("/v1/aliases/compared", json={"model_id": poor})
    dataset, key = server.upload(parcels(seed=1)), {"Idempotency-Key": str(uuid4())}
    reply = compare(server, dataset, ["compared", good], key)
    assert reply.status_code == 202
    job = server.finish(client.get(reply.headers["Location"]).json())
    result = job["result"]
    assert (job["kind"], result["best_model_id"]) == ("comparison", good)
    found = [(m["model_id"], m["name"], m["trained_on_dataset"]) for m in result["models"]]
    assert found == [(poor, "compared", False), (good, good, False)]
    assert "'compared'" in result["reason"]
    gap = result["differences"][0]["log_loss"]
    assert gap["difference"] < -2 * gap["standard_error"] < 0
    assert "no file" in problem(client.get(f"/v1/jobs/{job['id']}/result"), 409)
    for query, is_listed in (("", False), ("kind=comparison", True), ("kind=all", True)):
        assert (job in client.get(f"/v1/jobs?{query}").json()["items"]) == is_listed

    assert "same model" in problem(compare(server, dataset, ["compared", poor]), 422)
    client.delete("/v1/aliases/compared")
    assert compare(server, dataset, ["compared", good], key).json() == job


def test_the_training_file_is_known_when_it_is_uploaded_again(server, models):
    result = server.finish(compare(server, server.upload(parcels()), models).json())["result"]
    assert [model["trained_on_dataset"] for model in result["models"]] == [True, True]
    assert "was trained on this dataset" in result["reason"]


def test_what_cannot_be_compared_is_refused_before_it_is_queued(server, training, models, wagged):
    unlabelled = server.upload("depot,weight\nnorth,1\nsouth,2\n")
    assert "needs labels" in problem(compare(server, unlabelled, models), 422)
    lacking = server.upload("depot,target\nnorth,late\nsouth,prompt\n")
    assert "'weight'" in problem(compare(server, lacking, models), 422)
    assert wagged in problem(compare(server, training, [*models, wagged]), 422)
    assert "models" in problem(compare(server, training, models[:1]), 422)
    assert "'van'" in problem(compare(server, training, models, group_column="van"), 422)
    assert "nobody" in problem(compare(server, training, [*models, "nobody"]), 404)
