"""`kill -9` of each process. A suspended child holds a short job open for as long as needed."""

import random
import sqlite3
import threading
import time
from contextlib import closing, suppress

import httpx
import pytest

from tests.service.harness import is_gone, wait_until
from tests.service.tables import ENDLESS, QUICK, parcels

pytestmark = pytest.mark.integration

# No test waits this long, so any takeover under it happened without waiting for silence.
NEVER = 3600


def held_job(server, runner=None):
    child = (runner or server).warm_child()
    child.suspend()
    job = server.submit(server.upload(parcels()), **QUICK)
    # The link to the dataset is the last thing made before the child is called.
    server.until_running(job)
    wait_until(lambda: (runner or server).files("scratch"))
    time.sleep(0.5)
    return job, child


def assert_one_model(server, job):
    job = server.finish(job)
    assert job["status"] == "succeeded", job
    assert [model["id"] for model in server.client.get("/v1/models").json()["items"]] == [
        job["model_id"]
    ]


def test_serve_replaces_a_killed_worker_and_the_job_ends_once(start_server):
    server = start_server(worker_timeout_seconds=NEVER)
    job, child = held_job(server)
    child.parent().kill()
    wait_until(lambda: is_gone(child))
    assert_one_model(server, job)
    assert len(server.files()) == 3
    wait_until(lambda: not server.files("scratch"))


def test_a_killed_api_leaves_no_orphan_and_loses_no_job(start_server):
    server = start_server(worker_timeout_seconds=NEVER)
    job, _ = held_job(server)
    family = server.descendants()
    assert len(family) == 3  # The worker, its child, and the child that read the upload.
    server.process.kill()
    server.process.wait()
    wait_until(lambda: all(map(is_gone, family)))
    assert_one_model(server.start(), job)


def test_a_job_that_keeps_killing_its_worker_fails_and_the_next_runs(start_server):
    server = start_server()
    dataset = server.upload(parcels())
    fatal, next_job = server.submit(dataset, **ENDLESS), server.submit(dataset, **QUICK)
    starts = {None}
    for _ in range(3):
        wait_until(lambda: server.job(fatal)["started_at"] not in starts)
        starts.add(server.job(fatal)["started_at"])
        server.descendants("--supervised")[0].kill()
    fatal = server.finish(fatal)
    assert fatal["status"] == "failed"
    assert "memory" in fatal["error"]
    assert_one_model(server, next_job)


def test_a_silent_worker_loses_its_job_and_cannot_end_it_again(
    start_server, start_worker, database, tmp_path
):
    (tmp_path / "data").mkdir()
    sqlite_file = tmp_path / "data" / "wagwalsh.db"
    shared = {
        "database_url": f"sqlite:///{sqlite_file}",
        "store_url": (tmp_path / "data" / "files").as_uri(),
        "worker_timeout_seconds": 5,
        **database,
    }
    server = start_server(worker=False, **shared)
    first = start_worker(tmp_path / "first", **shared)
    job, child = held_job(server, first)
    with closing(sqlite3.connect(sqlite_file, timeout=60)) as connection:
        connection.execute("BEGIN IMMEDIATE")  # So that it is not stopped with the lock in hand.
        child.parent().suspend()
    second = start_worker(tmp_path / "second", **shared)
    assert_one_model(server, job)
    ended = server.job(job)

    second.stop()
    child.resume()
    child.parent().resume()
    wait_until(lambda: "Job ended" in first.log)
    assert server.job(job) == ended
    assert_one_model(server, job)
    wait_until(lambda: len(server.files()) == 3)
    server.train({"id": job["dataset_id"]}, **QUICK)


def test_a_second_worker_leaves_a_living_one_its_job(start_server, start_worker):
    server = start_server(worker_timeout_seconds=10)
    job, child = held_job(server)
    started = server.job(job)["started_at"]
    start_worker(worker_timeout_seconds=10)
    server.train({"id": job["dataset_id"]}, **QUICK)
    time.sleep(12)
    child.resume()
    assert server.finish(job)["started_at"] == started


def test_nothing_acknowledged_is_lost_when_everything_is_killed_at_random(start_server):
    server = start_server(stray_file_seconds=NEVER)
    rng, datasets, jobs = random.Random(0), [], []
    for _ in range(3):
        server.warm_child()
        datasets.append(server.upload(parcels()))
        killer = threading.Timer(rng.uniform(0.5, 2), server.kill)
        killer.start()
        with suppress(httpx.TransportError):
            for _ in range(15):
                datasets.append(server.upload(parcels()))
                jobs.append(server.submit(datasets[-1], **QUICK))
        killer.join()
        server.start()

    client = server.client
    assert all(client.get(f"/v1/datasets/{one['id']}").json() == one for one in datasets)
    every_job = client.get("/v1/jobs?limit=1000").json()["items"]
    assert {job["id"] for job in jobs} <= {job["id"] for job in every_job}
    ended = [server.finish(job) for job in every_job]
    assert all(job["model_id"] or "memory" in job["error"] for job in ended)
    models = {model["id"] for model in client.get("/v1/models?limit=1000").json()["items"]}
    assert models == {job["model_id"] for job in ended} - {None} != set()
    rows = {"rows": [{"weight": 1, "depot": "north"}]}
    assert all(client.post(f"/v1/models/{id}/predict", json=rows).is_success for id in models)

    server.stop()
    server = start_server(worker=False, stray_file_seconds=1)
    owned = server.client.get("/v1/datasets").json()["total"] + 2 * len(models)
    wait_until(lambda: len(server.files()) == owned and not server.files("scratch"))
