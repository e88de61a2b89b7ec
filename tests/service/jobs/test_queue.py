from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.harness import problem
from tests.service.tables import QUICK, parcels


def test_jobs_wait_in_a_bounded_queue(start_server, database):
    server = start_server(worker=False, max_queued_jobs=3, **database)
    client, dataset = server.client, server.upload(parcels())
    body = {"dataset_id": dataset["id"], "target": "target", **QUICK}

    def post(key, **change):
        return client.post("/v1/jobs", json=body | change, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(8) as pool:
        assert len({reply.json()["id"] for reply in pool.map(post, ["same"] * 8)}) == 1
        replies = list(pool.map(post, map(str, range(8))))
    assert sorted(reply.status_code for reply in replies) == [202] * 2 + [429] * 6
    assert "WAGWALSH_MAX_QUEUED_JOBS" in problem(post("late"), 429)
    first = post("same").json()
    assert first["id"] in problem(post("same", seed=1), 422)
    assert server.job(first, wait=0.1)["status"] == "queued"
    assert first["progress"]["queue_position"] == 1
    listed = client.get("/v1/jobs").json()["items"]
    assert [job["progress"]["queue_position"] for job in listed] == [3, 2, 1]
    assert {job["progress"]["seconds_left"] for job in listed} == {None}

    dataset_path = f"/v1/datasets/{dataset['id']}"
    assert "job_" in problem(client.delete(dataset_path), 409)
    problem(client.patch(dataset_path, json={"kinds": {"depot": "text"}}), 409)
    assert "Cancel" in problem(client.delete(f"/v1/jobs/{first['id']}"), 409)
    assert len(server.files()) == 1

    for job in client.get("/v1/jobs", params={"status": "queued"}).json()["items"]:
        assert client.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
    totals = {
        query: client.get(f"/v1/jobs?{query}").json()["total"]
        for query in ("status=queued", "status=cancelled&kind=training", "kind=scoring")
    }
    assert list(totals.values()) == [0, 3, 0]
    assert client.delete(dataset_path).status_code == 204
    assert post("same").json()["id"] == first["id"]


@pytest.mark.integration
def test_the_bound_holds_for_posts_that_share_no_dataset(start_server, postgres):
    server = start_server(worker=False, max_queued_jobs=1, database_url=postgres.new_database())
    datasets = [server.upload(parcels()) for _ in range(8)]

    def post(dataset):
        return server.client.post(
            "/v1/jobs", json={"dataset_id": dataset["id"], "target": "target"}
        )

    with ThreadPoolExecutor(len(datasets)) as pool:
        for _ in range(10):
            replies = sorted(pool.map(post, datasets), key=lambda reply: reply.status_code)
            assert [reply.status_code for reply in replies] == [202] + [429] * 7
            server.client.post(f"/v1/jobs/{replies[0].json()['id']}/cancel")
