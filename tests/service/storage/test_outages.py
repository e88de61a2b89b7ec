"""The disk fills up, or the database or the store goes away, and then comes back."""

import random
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.service.churn import predictions, upload_model
from tests.service.harness import problem, wait_until
from tests.service.late_labels import recording_alias
from tests.service.observability.scraping import scrape
from tests.service.tables import QUICK, parcels

pytestmark = pytest.mark.integration

ROWS = {"rows": [{"weight": 1, "depot": "north"}]}


def upload(server, content):
    return server.client.post("/v1/datasets", files={"file": content})


def predicts(server, model):
    return server.client.post(f"/v1/models/{model}/predict", json=ROWS).is_success


def held_job(server, dataset):
    child = server.warm_child()
    child.suspend()
    return server.until_running(server.submit(dataset, **QUICK)), child


@pytest.fixture(params=[1, 2], ids="{} processes".format)
def cramped(start_server, tmp_path, request):
    """A server on a small disk that only it sees, and that goes with it."""
    (tmp_path / "data").mkdir()
    mount = 'mount -t tmpfs -o size=20m tmpfs "$0" && exec "$@"'
    server = start_server(
        launcher=["unshare", "-rm", "sh", "-c", mount, tmp_path / "data"], processes=request.param
    )
    server.data_dir = Path(f"/proc/{server.process.pid}/root{server.data_dir}")
    return server


def test_a_disk_that_uploads_have_filled_can_be_emptied_through_the_api(cramped):
    noise = random.Random(0)
    for n_rows in (8000, 100):
        table = "a,b\n" + "".join(f"{noise.randbytes(100).hex()},1\n" for _ in range(n_rows))
        while (reply := upload(cramped, table)).is_success:
            pass
        assert "disk is full" in problem(reply, 507)
    for dataset in cramped.client.get("/v1/datasets?limit=1000").json()["items"]:
        assert cramped.client.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert cramped.files() == []
    cramped.upload(parcels())


def test_a_full_disk_stops_recording_but_not_predictions(cramped, model_file):
    alias = recording_alias(cramped, upload_model(cramped, model_file))
    filler = cramped.data_dir / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while file.write(bytes(4096)):
            pass

    def counted(name):
        return scrape(cramped.client)(name, alias=alias)

    predictions(cramped.client, alias)
    wait_until(lambda: counted("dropped_rows_total") == 1)
    filler.unlink()
    predictions(cramped.client, alias)
    wait_until(lambda: counted("recorded_rows_total") == 1)


def test_a_disk_that_something_else_fills(cramped):
    server = cramped
    dataset = server.upload(parcels())
    model = server.train(dataset, **QUICK)
    stored = server.files()
    assert "disk is full" in problem(upload(server, b"1,2\n" * 6_000_000), 507)

    job, child = held_job(server, dataset)
    filler = server.data_dir / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while file.write(bytes(4096)):
            pass
    assert "disk is full" in problem(upload(server, parcels()), 507)
    assert predicts(server, model)
    child.resume()
    wait_until(lambda: "A job is waiting" in server.log or server.job(job)["error"])

    filler.unlink()
    assert "disk is full" in server.finish(job)["error"]
    assert (server.files(), server.files("scratch")) == (stored, [])
    assert predicts(server, server.train(server.upload(parcels()), **QUICK))


def test_postgresql_is_away_for_longer_than_a_worker_may_be_silent(start_server, postgres):
    server = start_server(database_url=postgres.new_database(), worker_timeout_seconds=2)
    client, dataset = server.client, server.upload(parcels())
    model = server.train(dataset, **QUICK)
    assert predicts(server, model)
    job, child = held_job(server, dataset)
    started = server.job(job)["started_at"]

    postgres.stop()
    try:
        child.resume()
        wait_until(lambda: "A job is waiting" in server.log)
        time.sleep(3)
        assert client.get("/health/live").is_success
        for reply in (
            client.get("/health/serving"),
            client.get("/health/ready"),
            client.get("/v1/jobs"),
            upload(server, parcels()),
        ):
            assert "database" in problem(reply, 503)
            assert "Retry-After" in reply.headers
    finally:
        postgres.start()

    wait_until(server.is_ready)
    job = server.finish(job)
    assert (job["status"], job["started_at"]) == ("succeeded", started)
    assert predicts(server, model)
    server.train(dataset, **QUICK)
    assert len(server.files()) == 1 + 3 * 2


def test_sqlite_is_locked_by_another_program(start_server):
    server = start_server(worker=False)
    dataset = server.upload(parcels())
    with closing(sqlite3.connect(server.data_dir / "wagwalsh.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in problem(upload(server, parcels()), 503)
        assert server.client.get(f"/v1/datasets/{dataset['id']}").json() == dataset
    server.upload(parcels())
    assert len(server.files()) == 2


def test_the_store_is_away(start_server, tmp_path):
    server = start_server()
    dataset, store = server.upload(parcels()), server.data_dir / "files"
    server.warm_child()
    store.rename(tmp_path / "away")
    assert "store" in problem(server.client.get("/health/ready"), 503)
    assert "store" in problem(upload(server, parcels()), 503)
    job = server.submit(dataset, **QUICK)
    wait_until(lambda: "A job is waiting" in server.log or server.job(job)["error"])

    (tmp_path / "away").rename(store)
    assert server.is_ready()
    assert server.finish(job)["status"] == "succeeded"
    assert len(server.files()) == 3
