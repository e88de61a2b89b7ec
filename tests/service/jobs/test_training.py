import pytest

from tests.service.harness import problem
from tests.service.tables import QUICK, parcels

JSON = {"Content-Type": "application/json"}


def test_a_job_goes_from_queued_to_a_model(server, client, wine):
    reply = client.post("/v1/jobs", json={"dataset_id": wine["id"], "target": "target", **QUICK})
    queued = reply.json()
    assert reply.status_code == 202
    assert (queued["kind"], queued["status"], queued["model_id"]) == ("training", "queued", None)

    job = client.get(reply.headers["Location"], params={"wait": 200}).json()
    assert (job["status"], job["error"]) == ("succeeded", None)
    assert job["progress"]["done"] == job["progress"]["total"] > 0
    assert job["created_at"] < job["started_at"] < job["finished_at"]
    assert wine["sha256"] in client.get(f"/v1/models/{job['model_id']}").text
    assert server.job(job) == client.post(f"/v1/jobs/{job['id']}/cancel").json() == job
    assert "training job" in problem(client.get(f"/v1/jobs/{job['id']}/result"), 409)


def test_a_model_outlives_its_job_and_its_dataset(server, client):
    dataset = server.upload(parcels())
    job = server.finish(server.submit(dataset, **QUICK))
    assert client.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert client.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert job["id"] in problem(client.get(f"/v1/jobs/{job['id']}"), 404)
    rows = [{"weight": 9.5, "depot": "north"}]
    reply = client.post(f"/v1/models/{job['model_id']}/predict", json={"rows": rows})
    assert reply.json()["predictions"][0]["label"] == "late"


@pytest.mark.parametrize(
    ("change", "status", "named"),
    [
        ({"target": None}, 422, "target"),
        ({"target": "tagret"}, 422, "tagret"),
        ({"target": "a\0b"}, 422, "no column"),
        ({"target": "color_intensity"}, 422, "classif"),
        ({"dataset_id": "ds_" + "0" * 24}, 404, "ds_000"),
        ({"dataset_id": "\0"}, 404, "no dataset"),
        ({"algorithm": "forest"}, 422, "wagged_slp"),
        ({"params": {"n_members": 3}}, 422, "algorithm"),
        ({"preset": "paper"}, 422, "algorithm"),
        ({"algorithm": "wagged_slp", "params": {"n_members": 0}}, 422, "params.n_members"),
        ({"algorithm": "wagged_slp", "params": {"n_hidden": 4}}, 422, "params.n_hidden"),
        ({"algorithm": "walsh_mlp", "params": {"n_members": 10**30}}, 422, "params.n_members"),
        ({"seed": 10**400}, 422, ""),
        ({"columns": ["colour"]}, 422, "colour"),
        ({"time_limit_seconds": 0}, 422, "time_limit_seconds"),
        ({"fold": 3}, 422, "fold"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(client, wine, change, status, named):
    before = client.get("/v1/jobs").json()["total"]
    body = {"dataset_id": wine["id"], "target": "target", **change}
    reply = client.post("/v1/jobs", json={k: v for k, v in body.items() if v is not None})
    assert named in problem(reply, status)
    assert client.get("/v1/jobs").json()["total"] == before


def test_a_target_with_one_class_is_refused(server, client):
    dataset = server.upload(parcels().replace("prompt", "late"))
    reply = client.post("/v1/jobs", json={"dataset_id": dataset["id"], "target": "target"})
    assert "late" in problem(reply, 422)


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"\xff", b'{"target": "\\ud800"}', b'{"seed": NaN}', b"[" * 100_000],
    ids=range(7),
)
def test_a_body_that_is_not_a_request_is_a_422(client, body):
    problem(client.post("/v1/jobs", content=body, headers=JSON), 422)


def test_json_sent_as_a_form_says_which_header_is_missing(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = client.post("/v1/jobs", content=b'{"target": "a"}', headers=form)
    assert "application/json" in problem(reply, 422)


def test_a_huge_body_is_refused(client):
    problem(client.post("/v1/jobs", content=iter([b" " * 2**20] * 3), headers=JSON), 413)


@pytest.mark.parametrize("wait", ["-1", "nan", "1e999", "soon"])
def test_a_bad_wait_is_refused(client, wait):
    assert "wait" in problem(client.get("/v1/jobs/any", params={"wait": wait}), 422)


def test_unknown_calls_are_problems_too(client):
    assert "/v1/job" in problem(client.get("/v1/job"), 404)
    assert "PUT" in problem(client.put("/v1/jobs"), 405)
