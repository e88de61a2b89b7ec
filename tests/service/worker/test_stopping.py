"""Work that is stopped on purpose, or whose process is killed. These jobs would take minutes."""

import pytest

from tests.service.harness import is_gone, wait_until
from tests.service.tables import ENDLESS, QUICK, parcels


@pytest.fixture
def dataset(server):
    """Also checks that no model comes of the stopped job, and that the next job runs."""
    dataset = server.upload(parcels())
    models = server.client.get("/v1/models").json()["total"]
    yield dataset
    server.train(dataset, **QUICK)
    assert server.client.get("/v1/models").json()["total"] == models + 1
    wait_until(lambda: not server.files("scratch"))


def test_cancel_ends_the_process_and_skips_a_queued_job(server, client, dataset):
    child = server.warm_child()
    running, waiting = server.submit(dataset, **ENDLESS), server.submit(dataset, **ENDLESS)
    wait_until(lambda: server.job(running)["progress"]["done"] > 0)
    progress = server.job(running)["progress"]
    assert progress["stage"].startswith(("fold 1 of", "final fit"))
    assert progress["done"] < progress["total"]
    assert server.job(waiting)["status"] == "queued"

    for job in (waiting, running):
        assert client.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
    wait_until(lambda: is_gone(child), seconds=20)
    assert server.job(waiting)["started_at"] is None


def test_a_time_limit_ends_the_process(server, dataset):
    child = server.warm_child()
    job = server.finish(server.submit(dataset, time_limit_seconds=1.5, **ENDLESS))
    assert job["status"] == "failed"
    assert "time limit of 1.5 s" in job["error"]
    wait_until(lambda: is_gone(child), seconds=20)


def test_a_killed_child_fails_its_job_with_a_reason(server, dataset):
    child = server.warm_child()
    job = server.submit(dataset, **ENDLESS)
    wait_until(lambda: server.job(job)["progress"]["total"] > 0)
    child.kill()
    job = server.finish(job)
    assert (job["status"], job["model_id"]) == ("failed", None)
    assert "memory" in job["error"]


@pytest.mark.integration
def test_a_child_that_is_killed_while_idle_costs_no_job(server, dataset):
    child = server.warm_child()
    child.kill()
    wait_until(lambda: is_gone(child))
