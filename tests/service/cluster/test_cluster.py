"""Replicas and workers that share PostgreSQL and an S3 store, and nothing else."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from threading import Event

import pytest

from tests.service.churn import ROWS, ask, churn_csv, predictions, upload_model
from tests.service.harness import is_gone, problem, wait_until
from tests.service.tables import ENDLESS, QUICK

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def model_file(cluster):
    first = cluster.replicas[0]
    model = first.train(cluster.churn, "churn", **QUICK)
    return first.client.get(f"/v1/models/{model}/file").content


def starts(worker, job):
    """How often this worker has started the job."""
    lines = [json.loads(line) for line in worker.log.splitlines() if "Job started" in line]
    return [line["job_id"] for line in lines].count(job["id"])


def models_of(replica, job):
    models = replica.client.get("/v1/models?limit=1000").json()["items"]
    return [model["id"] for model in models if model["job_id"] == job["id"]]


def answering(replica, ref):
    reply = ask(replica.client, ref)
    assert reply.status_code == 200, reply.text
    return reply.json()["model_id"]


def point(replica, alias, model):
    replica.client.put(f"/v1/aliases/{alias}", json={"model_id": model}).raise_for_status()


@contextmanager
def held(workers):
    """Keep any job that starts from ending, by suspending the processes that would do its work."""
    children = [worker.warm_child() for worker in workers]
    for child in children:
        child.suspend()
    try:
        yield children
    finally:
        for child in children:
            if not is_gone(child):
                child.resume()


@contextmanager
def traffic(replicas, ref):
    """Predict without pause. Gives the models that answer each replica's caller, in order."""
    done, seen = Event(), [[] for _ in replicas]

    def keep_asking(replica, answers):
        while not done.wait(0.002):
            answers.append(answering(replica, ref))

    with ThreadPoolExecutor(len(replicas)) as pool:
        callers = [pool.submit(keep_asking, *pair) for pair in zip(replicas, seen, strict=True)]

        def all_answered_by(model):
            for caller in filter(lambda caller: caller.done(), callers):
                caller.result()
            return all(answers[-1:] == [model] for answers in seen)

        try:
            yield seen, all_answered_by
        finally:
            done.set()
    for caller in callers:
        caller.result()


def test_processes_that_start_together_on_a_new_database_all_come_up(cluster):
    for worker in cluster.workers:
        wait_until(lambda worker=worker: worker.process.poll() or "Worker started" in worker.log)
    for process in (*cluster.replicas, *cluster.workers):
        assert process.process.poll() is None, process.log
        assert "error" not in {json.loads(line)["level"] for line in process.log.splitlines()}


@pytest.mark.parametrize("algorithm", ["wagged_slp", "walsh_mlp"])
def test_what_one_replica_trains_the_other_serves(cluster, algorithm):
    first, second = cluster.replicas
    job = first.submit(
        cluster.churn, "churn", algorithm=algorithm, cv_folds=2, params={"n_members": 8}
    )
    model = second.finish(job)["model_id"]
    answers = predictions(second.client, model, ROWS)
    assert answers == predictions(first.client, model, ROWS)
    assert {answer["label"] for answer in answers} == {"yes", "no"}

    body = {"dataset_id": cluster.churn["id"]}
    scoring = first.finish(second.client.post(f"/v1/models/{model}/score", json=body).json())
    for path in (f"/v1/jobs/{scoring['id']}/result", f"/v1/models/{model}/held-out"):
        assert len(second.client.get(path).text.splitlines()) == cluster.churn["n_rows"] + 1
    for process in (*cluster.replicas, *cluster.workers):
        assert {path.name for path in process.data_dir.iterdir()} <= {"scratch", "workers"}


def test_a_table_large_enough_to_be_stored_in_parts_reaches_a_worker_whole(cluster):
    first, second = cluster.replicas
    rng = random.Random(0)
    lines = [f"{rng.randbytes(1000).hex()},{n % 50},{n % 50 < 20}" for n in range(8000)]
    dataset = first.upload("\n".join(["ticket,size,target", *lines]))
    model = second.train(dataset, **QUICK)
    assert second.client.get(f"/v1/models/{model}").json()["metrics"]["accuracy"] > 0.9


def test_a_post_that_is_sent_to_both_replicas_at_once_makes_one_job(cluster):
    def post(replica):
        body = {"dataset_id": cluster.churn["id"], "target": "churn", **QUICK}
        reply = replica.client.post("/v1/jobs", json=body, headers={"Idempotency-Key": "once"})
        return reply.raise_for_status().json()["id"]

    with ThreadPoolExecutor(6) as pool:
        (job_id,) = set(pool.map(post, cluster.replicas * 3))
    assert cluster.replicas[0].finish({"id": job_id})["status"] == "succeeded"


def test_workers_share_the_queue_and_start_each_job_once(cluster):
    first, second = cluster.replicas
    with held(cluster.workers):
        jobs = [one.submit(cluster.churn, "churn", **QUICK) for one in cluster.replicas * 3]
        for job in jobs[:2]:
            first.until_running(job)
        assert [second.job(job)["status"] for job in jobs[2:]] == ["queued"] * 4
    for job in jobs:
        assert [second.finish(job)["model_id"]] == models_of(first, job)
        assert sum(starts(worker, job) for worker in cluster.workers) == 1
    assert all(any(starts(worker, job) for job in jobs) for worker in cluster.workers)


def test_every_replica_follows_an_alias_and_no_request_fails_meanwhile(cluster, model_file):
    first, second = cluster.replicas
    old, new, newest = (upload_model(first, model_file) for _ in range(3))
    point(first, "production", old)
    with traffic(cluster.replicas, "production") as (seen, all_answered_by):
        wait_until(lambda: all_answered_by(old))
        point(first, "production", new)
        wait_until(lambda: all_answered_by(new))
        second.client.post("/v1/aliases/production/rollback").raise_for_status()
        wait_until(lambda: all_answered_by(old))
        point(second, "production", newest)
        second.client.delete(f"/v1/models/{old}").raise_for_status()
        wait_until(lambda: all_answered_by(newest))
    for answers in seen:
        assert [model for model, _ in groupby(answers)] == [old, new, old, newest]
    history = first.client.get("/v1/aliases/production/history").json()["items"]
    assert [move["model_id"] for move in history] == [newest, old, new, old]


def test_an_alias_never_names_a_model_that_is_deleted_at_the_same_moment(cluster, model_file):
    first, second = cluster.replicas
    with ThreadPoolExecutor(2) as pool:
        for _ in range(10):
            model = upload_model(first, model_file)
            answering(first, model)  # So that the move does not lose each race by loading it.
            move = pool.submit(first.client.put, "/v1/aliases/raced", json={"model_id": model})
            deletion = pool.submit(second.client.delete, f"/v1/models/{model}")
            outcome = move.result().is_success, deletion.result().status_code
            assert outcome in {(True, 409), (False, 204)}
            assert move.result().is_success or move.result().status_code == 404


def test_moves_from_both_replicas_at_once_leave_one_unbroken_history(cluster, model_file):
    first = cluster.replicas[0]
    models = [upload_model(first, model_file) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(point, cluster.replicas * 4, ["contested"] * 8, models))
    history = first.client.get("/v1/aliases/contested/history").json()["items"]
    trail = [move["model_id"] for move in history]
    assert sorted(trail) == sorted(models)
    assert [move["previous_model_id"] for move in history] == [*trail[1:], None]
    assert first.client.get("/v1/aliases/contested").json()["model_id"] == trail[0]


def test_what_one_replica_deletes_the_other_stops_serving(cluster, model_file):
    first, second = cluster.replicas
    before = cluster.stored()
    model = upload_model(first, model_file)
    point(first, "retired", model)
    assert answering(second, "retired") == answering(second, model) == model
    assert "retired" in problem(second.client.delete(f"/v1/models/{model}"), 409)

    for collection, ref in (("aliases", "retired"), ("models", model)):
        first.client.delete(f"/v1/{collection}/{ref}").raise_for_status()
        wait_until(lambda ref=ref: ask(second.client, ref).status_code != 200)
        assert ref in problem(ask(second.client, ref), 404)
    assert cluster.stored() == before


def test_the_store_goes_away_and_comes_back(cluster, seaweedfs, model_file):
    first, second = cluster.replicas
    model, doomed = (upload_model(first, model_file) for _ in range(2))
    answers = predictions(first.client, model)
    before = set(cluster.stored())
    seaweedfs.close()
    try:
        for replica in cluster.replicas:
            assert "store" in problem(replica.client.get("/health/ready"), 503)
            for probe in ("/health/live", "/health/serving", "/v2/health/ready"):
                assert replica.client.get(probe).is_success
        assert predictions(first.client, model) == answers
        assert "store" in problem(ask(second.client, model), 503)
        refused = second.client.post("/v1/datasets", files={"file": ("churn.csv", churn_csv())})
        assert "store" in problem(refused, 503)
        second.client.delete(f"/v1/models/{doomed}").raise_for_status()
        job = first.submit(cluster.churn, "churn", **QUICK)
        wait_until(lambda: any("A job is waiting" in worker.log for worker in cluster.workers))
    finally:
        seaweedfs.start()

    trained = second.finish(job)["model_id"]
    assert trained, second.job(job)
    assert second.is_ready()
    assert predictions(second.client, model) == answers
    kept = {key for key in before if doomed not in key}
    wait_until(lambda: {key for key in cluster.stored() if trained not in key} == kept)


def test_a_cancel_through_one_replica_stops_a_job_from_the_other(cluster):
    first, second = cluster.replicas
    children = [worker.warm_child() for worker in cluster.workers]
    job = first.submit(cluster.churn, "churn", **ENDLESS)
    wait_until(lambda: first.job(job)["progress"]["total"])
    second.client.post(f"/v1/jobs/{job['id']}/cancel").raise_for_status()
    wait_until(lambda: any(map(is_gone, children)))
    assert first.job(job)["status"] == "cancelled"


def test_the_job_of_a_killed_worker_ends_once_on_the_other(cluster):
    first, second = cluster.replicas
    before = cluster.stored()
    with held(cluster.workers):
        job = first.submit(cluster.churn, "churn", **QUICK)
        (killed,) = wait_until(lambda: [one for one in cluster.workers if starts(one, job)])
        killed.kill()
    try:
        model = second.finish(job)["model_id"]
        assert models_of(first, job) == [model]
        assert [starts(worker, job) for worker in cluster.workers] == [1, 1]
        assert answering(second, model) == model
        assert len(cluster.stored()) == len(before) + 2
    finally:
        killed.start()
