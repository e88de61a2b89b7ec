"""A bucket that refuses, is slow or falls silent, and the variables that say where it is."""

import random

import pytest

from tests.service.churn import predictions, upload_model
from tests.service.harness import PATIENCE, free_port, problem, refusal, wait_until
from tests.service.late_labels import (
    CUSTOMERS,
    labels_of,
    recording_alias,
    rows_of,
    submit_outcomes,
)
from tests.service.observability.scraping import log_lines, scrape
from tests.service.seaweedfs import KEYS
from tests.service.tables import QUICK, parcels

pytestmark = pytest.mark.integration

DENIED = 403, "AccessDenied"
SIGNED = "Credential="  # In the request's headers, which the proxy's refusals repeat.


def upload(server, content):
    return server.client.post("/v1/datasets", files={"file": ("table.csv", content)})


def noise(n_megabytes):
    """A table that takes about this much room in the store."""
    source = random.Random(0)
    return "a,b\n" + "".join(
        f"{source.randbytes(500).hex()},1\n" for _ in range(n_megabytes * 2100)
    )


@pytest.fixture
def on_s3(seaweedfs, store_proxy):
    return {"store_url": seaweedfs.new_store(), "env": store_proxy.env}


@pytest.mark.parametrize(
    ("action", "reply", "cause"),
    [
        ("list", (404, "NoSuchBucket"), "(404 NoSuchBucket)"),
        ("list", (301, "PermanentRedirect"), "AWS_REGION"),
        ("write", DENIED, "(403 AccessDenied)"),
        ("read", DENIED, "(403 AccessDenied)"),
        ("delete", (200, "AccessDenied"), "(AccessDenied)"),
    ],
)
def test_a_refusal_stops_the_start(tmp_path, on_s3, store_proxy, action, reply, cause):
    store_proxy.refusals[action] = reply
    said = refusal(tmp_path / "data", **on_s3)
    assert f"refuses to {action}" in said
    assert cause in said
    assert SIGNED not in said


def test_a_wrong_key_stops_the_start(tmp_path, seaweedfs):
    env = seaweedfs.env | {"AWS_SECRET_ACCESS_KEY": "hunter2"}
    said = refusal(tmp_path / "data", store_url=seaweedfs.new_store(), env=env)
    assert "403 SignatureDoesNotMatch" in said
    assert "hunter2" not in said


def test_a_later_refusal_is_told_from_an_outage(start_server, on_s3, store_proxy, seaweedfs):
    server = start_server(**on_s3)
    server.warm_child()
    assert seaweedfs.keys(on_s3["store_url"]) == []
    dataset = server.upload(parcels())

    store_proxy.refusals["write"] = DENIED
    for table in (parcels(), noise(1)):
        reply = upload(server, table)
        assert "refuses to write files (403 AccessDenied)" in problem(reply, 500)
        assert "Retry-After" not in reply.headers
    assert "403 AccessDenied" in server.finish(server.submit(dataset, **QUICK))["error"]
    assert "A job is waiting" not in server.log
    logged = {(line["level"], line.get("action"), line.get("cause")) for line in log_lines(server)}
    assert ("error", "write", "403 AccessDenied") in logged

    store_proxy.refusals = {"list": DENIED}
    assert "403 AccessDenied" in problem(server.client.get("/health/ready"), 503)

    for passing in ((503, "SlowDown"), (400, "RequestTimeout")):
        store_proxy.refusals = {"write": passing}
        assert f"{passing[1]}). Try again" in problem(upload(server, parcels()), 503)
    job = server.submit(dataset, **QUICK)
    wait_until(lambda: "A job is waiting" in server.log)
    store_proxy.refusals = {}
    assert server.finish(job)["status"] == "succeeded"
    assert SIGNED not in server.log
    assert KEYS["AWS_SECRET_ACCESS_KEY"] not in server.log


def test_a_part_may_take_longer_than_the_store_may_be_silent(start_server, on_s3, store_proxy):
    server = start_server(worker=False, store_stall_seconds=3, **on_s3)
    store_proxy.bytes_per_second = 1_000_000  # Over 5 s for a part.
    assert server.upload(noise(7))["n_rows"] == 7 * 2100


def test_a_silent_store_is_noticed_and_loaded_models_stay_in_service(
    start_server, on_s3, store_proxy, model_file
):
    server = start_server(worker=False, store_stall_seconds=2, **on_s3)
    client, model = server.client, upload_model(server, model_file)
    answers = predictions(client, model)
    store_proxy.answering.clear()

    for table in (parcels(), noise(1)):
        assert "TimedOut" in problem(upload(server, table), 503)
    assert "store" in problem(client.get("/health/ready"), 503)
    assert "wagwalsh_store_up 0" in client.get("/metrics").text
    assert "read" not in {line.get("action") for line in log_lines(server)}  # For drift.
    assert client.get("/health/serving").is_success
    assert client.get("/v2/health/ready").is_success
    assert predictions(client, model) == answers

    store_proxy.answering.set()
    wait_until(lambda: scrape(client)("store_up"))


def test_a_silent_store_does_not_hold_an_outcomes_call(
    start_server, on_s3, store_proxy, model_file
):
    server = start_server(worker=False, store_stall_seconds=10 * PATIENCE, **on_s3)
    alias = recording_alias(server, upload_model(server, model_file))
    labels, rows = server.upload(labels_of(CUSTOMERS)), rows_of(CUSTOMERS[:6])
    predictions(server.client, alias, rows[:1])  # Loads the model.
    store_proxy.answering.clear()
    predictions(server.client, alias, rows[1:])

    assert submit_outcomes(server, alias, labels).status_code == 202
    wait_until(lambda: "may miss the latest answers" in server.log)

    store_proxy.answering.set()
    wait_until(lambda: scrape(server.client)("recorded_rows_total", alias=alias) == 6)


def test_the_endpoint_for_s3_comes_before_the_general_one(start_server, seaweedfs):
    store_url, nothing = seaweedfs.new_store(), f"https://127.0.0.1:{free_port()}"
    endpoints = {"AWS_ENDPOINT_URL_S3": seaweedfs.endpoint, "AWS_ENDPOINT_URL": nothing}
    start_server(worker=False, store_url=store_url, env=seaweedfs.env | endpoints).upload(parcels())
    assert len(seaweedfs.keys(store_url)) == 1


def test_an_empty_endpoint_counts_as_unset(start_server, seaweedfs):
    env = seaweedfs.env | {"AWS_ENDPOINT_URL_S3": "", "AWS_ALLOW_HTTP": "true"}
    start_server(worker=False, store_url=seaweedfs.new_store(), env=env).upload(parcels())


def test_an_endpoint_that_cannot_be_used_is_named(tmp_path, seaweedfs):
    for name, value in (
        ("AWS_ALLOW_HTTP", "false"),
        ("AWS_ENDPOINT_URL", seaweedfs.endpoint.removeprefix("http://")),
    ):
        env = seaweedfs.env | {name: value}
        assert name in refusal(tmp_path / "data", store_url=seaweedfs.new_store(), env=env)
