import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from sqlite3 import connect

import pytest

from tests.service.churn import ask, churn_csv, predictions, upload_model
from tests.service.harness import Server, problem
from tests.service.observability.scraping import scrape
from wagwalsh.model.loading import loads


@pytest.fixture(scope="module")
def small(tmp_path_factory, model_file):
    """A server with no worker, whose cache has room for two models."""
    settings = {
        "model_cache_bytes": int(2.5 * loads(model_file).nbytes),
        "max_model_bytes": len(model_file),
    }
    with closing(
        Server(tmp_path_factory.mktemp("cache") / "data", worker=False, **settings)
    ) as new:
        yield new.start()


def stored_file(server, model):
    return server.data_dir / "files" / "models" / f"{model}.safetensors"


@contextmanager
def table_away(server, table):
    """Makes the server's queries fail, as they do when the database is gone."""
    with closing(connect(server.data_dir / "wagwalsh.db", timeout=60)) as database:
        database.execute(f"ALTER TABLE {table} RENAME TO {table}_away")
        try:
            yield
        finally:
            database.execute(f"ALTER TABLE {table}_away RENAME TO {table}")


def test_least_recently_used_model_makes_room(small, model_file):
    first, second, third = (upload_model(small, model_file) for _ in range(3))
    for model in (first, second, first, third):
        predictions(small.client, model)
    for model in (first, second, third):
        stored_file(small, model).unlink()

    statuses = [ask(small.client, model).status_code for model in (first, second, third)]

    assert statuses == [200, 410, 200]
    metrics = scrape(small.client)
    assert metrics("cached_models") == 2
    assert metrics("cached_model_bytes") <= small.settings["model_cache_bytes"]


def test_requests_that_arrive_during_a_load_all_get_the_model(small, model_file):
    model = upload_model(small, model_file)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: predictions(small.client, model), range(8)))
    assert answers == [answers[0]] * 8


def test_damaged_file_spoils_only_its_model_and_only_until_it_is_restored(small, model_file):
    client = small.client
    damaged, sound = upload_model(small, model_file), upload_model(small, model_file)
    stored_file(small, damaged).write_bytes(model_file[: len(model_file) // 2])

    for reply in (
        ask(client, damaged),
        client.get(f"/v1/models/{damaged}/file"),
        client.put("/v1/aliases/broken", json={"model_id": damaged}),
    ):
        assert f"model {damaged} is damaged" in problem(reply, 410)
    assert damaged in [model["id"] for model in client.get("/v1/models").json()["items"]]
    expected = predictions(client, sound)

    stored_file(small, damaged).write_bytes(model_file)
    assert predictions(client, damaged) == expected


def test_model_whose_file_is_gone_can_be_deleted(small, model_file):
    model = upload_model(small, model_file)
    stored_file(small, model).unlink()

    assert "missing from the store" in problem(ask(small.client, model), 410)
    assert small.client.delete(f"/v1/models/{model}").status_code == 204


def test_database_outage_is_a_503_until_it_ends(small, model_file):
    model = upload_model(small, model_file)
    expected = predictions(small.client, model)

    with table_away(small, "models"), table_away(small, "jobs"):
        time.sleep(1)
        assert "database" in problem(ask(small.client, model), 503)
        assert small.client.get(f"/v2/models/{model}/ready").status_code == 503
        assert scrape(small.client)("database_up") == 0

    assert predictions(small.client, model) == expected


def test_model_that_a_job_will_score_with_is_not_deleted(small, model_file):
    client, model = small.client, upload_model(small, model_file)
    body = {"dataset_id": small.upload(churn_csv())["id"]}
    job = client.post(f"/v1/models/{model}/score", json=body).json()

    assert job["id"] in problem(client.delete(f"/v1/models/{model}"), 409)
    assert scrape(client)("queue_depth") == 1

    client.post(f"/v1/jobs/{job['id']}/cancel")
    assert client.delete(f"/v1/models/{model}").status_code == 204
    assert scrape(client)("jobs", kind="scoring", status="cancelled") == 1


def test_upload_past_its_limit_is_refused(small, model_file):
    reply = small.client.post("/v1/models", files={"file": model_file + b" "})
    assert "WAGWALSH_MAX_MODEL_BYTES" in problem(reply, 413)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: b"",
        lambda file: b"age,churn\n34,yes\n",
        lambda file: file[: len(file) // 2],
        lambda file: file[:-1] + bytes([file[-1] ^ 1]),
    ],
    ids=["empty", "a table", "cut short", "one bit changed"],
)
def test_bad_file_is_not_stored(small, model_file, spoil):
    server, client = small, small.client
    before = set(server.data_dir.glob("files/models/*")), client.get("/v1/models").json()["total"]

    assert "damaged" in problem(client.post("/v1/models", files={"file": spoil(model_file)}), 422)

    after = set(server.data_dir.glob("files/models/*")), client.get("/v1/models").json()["total"]
    assert after == before


def test_list_is_newest_first_and_leaves_out_reports(small, model_file):
    server, client = small, small.client
    older, newer = upload_model(server, model_file), upload_model(server, model_file)

    first, second = (client.get(f"/v1/models?limit=1&offset={n}").json() for n in (0, 1))

    assert [page["items"][0]["id"] for page in (first, second)] == [newer, older]
    assert first["total"] >= 2
    whole = client.get(f"/v1/models/{newer}").json()
    assert whole.pop("report")["importance"]
    assert first["items"] == [whole]
