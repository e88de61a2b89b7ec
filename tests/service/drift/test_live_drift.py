import csv
import io
from contextlib import closing

import pytest
from sqlalchemy import create_engine, text

from tests.service.churn import COLUMNS, ROW, churn_csv, predictions, upload_model
from tests.service.cli.terminal import Cli
from tests.service.harness import problem, wait_until
from tests.service.observability.scraping import scrape
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.database import database_url

USUAL = [*csv.DictReader(io.StringIO(churn_csv(400)))][150:]
ZEROED = [row | {"income": 0} for row in USUAL]


def drift(client, ref, **query):
    return client.get(f"/v1/models/{ref}/drift", params=query).raise_for_status().json()


def drifted(found):
    return [column["name"] for column in found["columns"] if column["drifted"]]


@pytest.fixture
def model(server, model_file):
    """A copy that has had no traffic."""
    return upload_model(server, model_file)


def test_traffic_is_judged_as_it_comes(client, model):
    assert drift(client, model)["status"] == "too_few_rows"
    for row in USUAL[:40]:
        predictions(client, model, [row])
    answers = predictions(client, model, USUAL[40:], threshold=0.0, positive_class="yes")
    found = drift(client, model)
    assert (found["status"], found["n_rows"], found["model_id"]) == ("ok", 250, model)
    assert {answer["label"] for answer in answers} == {"yes"}
    assert found["predictions"]["classes"][1]["now"] < 0.7

    client.put("/v1/aliases/watched", json={"model_id": model}).raise_for_status()
    predictions(client, "watched", ZEROED)
    found = drift(client, "watched", hours=1)
    assert drifted(found) == ["income"]
    assert found["columns"][0]["change"] == "It is 0 in 50% of rows, against 0% in training."
    assert sum(period["n_rows"] for period in found["periods"]) == 500
    total = scrape(client)
    labels = {"alias": "watched", "model": model, "hours": "24"}
    assert (total("drift_rows", **labels), total("drift_columns", **labels)) == (500, 1)
    assert total("drift_distance", column="income", **labels) == found["columns"][0]["distance"]
    assert total("drift_expected_accuracy", **labels) == found["expected_accuracy"]["value"]
    client.delete("/v1/aliases/watched").raise_for_status()


def test_every_way_of_asking_is_counted_but_not_refusals_or_trials(client, model):
    tensors = [
        {"name": name, "shape": [2], "datatype": "BYTES", "data": [str(ROW[name])] * 2}
        for name in COLUMNS
    ]
    client.post(f"/v2/models/{model}/infer", json={"inputs": tensors}).raise_for_status()
    predictions(client, model, ZEROED * 30, include=["members"])  # A child answers this one.
    assert client.post(f"/v1/models/{model}/predict", json={"rows": [ROW, {}]}).status_code == 422
    for rows in ([ROW], ZEROED * 30):
        predictions(client, model, rows, include=["members"], track_drift=False)
    found = drift(client, model)
    assert (found["n_rows"], drifted(found)) == (7502, ["income"])


def test_the_command_shows_traffic_or_a_file(server, client, model, tmp_path):
    cli = Cli(server.url, tmp_path)
    assert "0 rows so far" in cli("drift", model, "--check", code=9).stderr
    predictions(client, model, ZEROED)
    assert "It is 0 in 100% of rows" in cli("drift", model, "--check", code=8).stdout
    (tmp_path / "usual.csv").write_text(churn_csv(400))
    found = cli.json("drift", model, "usual.csv", "--check")
    assert (found["status"], found["n_rows"]) == ("ok", 400)
    assert "--hours" in cli.error(3, "drift", model, "--hours", 0)
    assert drift(client, model)["n_rows"] == 250


def test_replicas_add_up_and_old_traffic_leaves_the_window(start_server, database, model_file):
    first, second = (start_server(worker=False, **database) for _ in range(2))
    model = upload_model(first, model_file)
    predictions(first.client, model, ZEROED)
    predictions(second.client, model, ZEROED)
    wait_until(lambda: drift(first.client, model)["n_rows"] == 500, seconds=60)

    engine = create_engine(database_url(Settings(data_dir=first.data_dir, **database)))
    with closing(engine.connect()) as connection:
        # As if those rows had come three days ago, and no more in the 200 minutes after.
        connection.execute(text("UPDATE traffic SET minute = minute - 3 * 1440"))
        latest = "FROM traffic ORDER BY minute DESC LIMIT 1"
        for _ in range(200):
            connection.execute(
                text(f"INSERT INTO traffic SELECT model_id, minute + 1, totals {latest}")
            )
        connection.commit()
        predictions(second.client, model, USUAL)
        second.stop()  # It writes what it holds.
        assert connection.scalar(text("SELECT count(*) FROM traffic")) <= 6

        today, week = drift(first.client, model), drift(first.client, model, hours=168)
        assert (today["n_rows"], today["status"]) == (250, "ok")
        assert (week["n_rows"], drifted(week)) == (750, ["income"])
        assert [period["n_rows"] for period in week["periods"] if period["n_rows"]][-1] == 250
        assert drift(first.client, model, hours=8784)["n_rows"] == 750

        predictions(first.client, model, USUAL)
        first.client.delete(f"/v1/models/{model}").raise_for_status()
        first.stop()
        connection.rollback()
        assert connection.scalar(text("SELECT count(*) FROM traffic")) == 0
    engine.dispose()
    assert "Traceback" not in first.log


def test_it_can_be_turned_off(start_server, model_file):
    server = start_server(worker=False, live_drift=False)
    model = upload_model(server, model_file)
    predictions(server.client, model, ZEROED)
    assert "WAGWALSH_LIVE_DRIFT" in problem(server.client.get(f"/v1/models/{model}/drift"), 409)
