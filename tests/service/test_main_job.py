import csv

import pytest

from tests.service.tables import QUICK, parcels


def predictions(server, model, rows):
    body = {"rows": rows, "include": ["members"]}
    reply = server.client.post(f"/v1/models/{model}/predict", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()["predictions"]


def test_everything_is_there_after_a_restart(start_server, database):
    server = start_server(**database)
    dataset = server.upload(parcels())
    job = server.finish(server.submit(dataset, **QUICK))
    rows = [{"weight": weight, "depot": "north"} for weight in range(10)]
    before = predictions(server, job["model_id"], rows)
    assert server.stop() == 0

    server = start_server(worker=False, **database)
    assert server.client.get(f"/v1/datasets/{dataset['id']}").json() == dataset
    assert server.job(job) == job
    assert predictions(server, job["model_id"], rows) == before


@pytest.mark.integration
def test_both_algorithms_learn_credit(start_server, shared_data):
    path = shared_data / "papers" / "credit.csv"
    with path.open() as file:
        rows = list(csv.DictReader(file))[::50]
    server = start_server()
    dataset = server.upload(path)
    target = dataset["columns"][-1]["name"]

    answers = {}
    for algorithm in ("wagged_slp", "walsh_mlp"):
        model = server.train(dataset, target, algorithm)
        assert server.client.get(f"/v1/models/{model}").json()["metrics"]["accuracy"] >= 0.84
        answers[model] = predictions(server, model, rows)
        members = answers[model][0]["members"]
        assert len(members) > 1
        assert all(0.5 <= member["confidence"] <= 1 for member in members)
        walsh = server.client.get(f"/v1/models/{model}/walsh").json()
        assert {one["index"] for one in members} <= {one["index"] for one in walsh["members"]}
        assert all(one["n11"] + one["n00"] > 0 for one in walsh["members"])
        assert None not in (walsh["s2m"], walsh["s2w"])

    server.restart()
    assert {model: predictions(server, model, rows) for model in answers} == answers
