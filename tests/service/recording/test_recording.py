"""An alias keeps its rows and answers, for as long as it was told to."""

import json
import struct

import pytest
from sqlalchemy import update

from tests.service.churn import COLUMNS, ROW, predictions, upload_model
from tests.service.harness import problem, wait_until
from tests.service.late_labels import (
    CUSTOMERS,
    labels_of,
    outcomes,
    put,
    recording_alias,
    rows_of,
    warning_codes,
)
from tests.service.observability.scraping import log_lines, scrape
from wagwalsh_service.recording import segments
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.tables import SegmentRecord

ROWS = rows_of(CUSTOMERS)


def predict_and_wait(server, alias, rows):
    before = scrape(server.client)("recorded_rows_total", alias=alias)
    predictions(server.client, alias, rows)
    wait_until(lambda: scrape(server.client)("recorded_rows_total", alias=alias) > before)


def test_the_setting_stays_until_it_is_changed(server, client, wagged):
    alias = recording_alias(server, wagged)
    path = f"/v1/aliases/{alias}"
    assert put(server, alias, model_id=wagged)["record"] == {"id_column": "customer", "days": 30}
    assert put(server, alias, record={"id_column": "id"})["record"]["days"] == 90
    assert put(server, alias, record=None) == client.get(path).json() | {"record": None}
    both = {"record": {"id_column": "id"}, "stop_recording": True}
    assert "not both" in problem(client.put(path, json=both), 422)
    assert client.get(f"{path}/history").json()["total"] == 1

    assert "`model_id`, or `record`" in problem(client.put(path, json={}), 422)
    for record in ({"days": 3}, {"id_column": " "}, {"id_column": "id", "days": 0}, True):
        assert "record" in problem(client.put(path, json={"record": record}), 422)
    problem(client.put("/v1/aliases/unmade", json={"record": {"id_column": "id"}}), 404)


def test_every_way_of_asking_is_recorded(server, client, wagged):
    alias = recording_alias(server, wagged, "a misspelled column")
    path = f"/v1/models/{alias}/predict"
    odd = ROWS[0] | {"note": "two\nlines\0", "nan": float("nan"), "deep": [[{"a": 1}]], "": 1}
    client.post(path, content="\ufeff" + json.dumps({"rows": [odd]}, indent=2)).raise_for_status()
    put(server, alias, record={"id_column": "customer"})  # It applies to what is kept, too.
    predictions(client, alias, [])
    predictions(client, alias, [ROW] * 3000 + ROWS[1:2])  # Answered in blocks.
    in_child = json.dumps({"rows": [ROW, ROWS[2]]}) + " " * 9_000_000
    client.post(path, content=in_child).raise_for_status()

    inputs = [{"name": n, "shape": [1], "datatype": "BYTES", "data": [ROWS[3][n]]} for n in COLUMNS]
    ids = {"name": "customer", "shape": [1], "datatype": "INT64"}
    header = json.dumps({"inputs": [*inputs, ids | {"parameters": {"binary_data_size": 8}}]})
    client.post(
        f"/v2/models/{alias}/versions/{wagged}/infer",
        content=header.encode() + struct.pack("<q", 2**60 + 1),
        headers={"Inference-Header-Content-Length": str(len(header))},
    ).raise_for_status()
    matrix = {"name": "x", "shape": [5], "datatype": "BYTES", "data": [*ROW.values()]}
    client.post(f"/v2/models/{alias}/infer", json={"inputs": [matrix]}).raise_for_status()
    put(server, alias, stop_recording=True)
    predictions(client, alias, ROWS)

    result = outcomes(server, alias, labels_of(CUSTOMERS) + f"{2**60 + 1},no\n")
    assert (result["n_matched"], result["n_answers"]) == (4, 3006)
    assert result["unmatched_answers"]["without_id"] == 3002
    total = scrape(client)
    assert total("recorded_rows_total", alias=alias) == 3006
    assert total("recorded_rows_without_id_total", alias=alias) == 3003
    assert total("dropped_rows_total", alias=alias) == 0


def test_files_are_merged_and_expire_and_go_with_their_alias(start_server, database, model_file):
    server = start_server(worker=False, **database)
    model = upload_model(server, model_file)
    alias, other = recording_alias(server, model), recording_alias(server, model)

    def stored():
        return sorted(server.data_dir.glob("files/recorded/*"))

    predict_and_wait(server, alias, ROWS[:10])
    predictions(server.client, alias, ROWS[10:20])
    server.stop()  # What is still in memory is stored first.
    assert len(stored()) == 2
    services = Services(Settings(data_dir=server.data_dir, **database))
    with services.database.write() as session:
        an_hour_ago = int(stored()[0].stat().st_mtime) - 3600
        session.execute(update(SegmentRecord).values(last_at=an_hour_ago))
    segments.tidy(services)
    services.close()
    [merged] = stored()

    server = start_server(**database)
    predict_and_wait(server, alias, ROWS[20:25])
    [latest] = set(stored()) - {merged}
    latest.write_bytes(latest.read_bytes()[:-9])
    labels = server.upload(labels_of(CUSTOMERS))
    result = outcomes(server, alias, labels)
    assert result["n_matched"] == 20
    assert "damaged_recording" in warning_codes(result)

    predict_and_wait(server, other, ROWS)
    [kept] = set(stored()) - {merged, latest}
    server.restart(stray_file_seconds=2)  # Not before, as it also gives up a slow write.
    put(server, alias, record={"id_column": "customer", "days": 2 / 86400})
    put(server, alias, record=None)
    wait_until(lambda: stored() == [kept])

    predictions(server.client, other, ROWS)
    server.client.delete(f"/v1/aliases/{other}").raise_for_status()
    put(server, other, model_id=model, record={"id_column": "customer"})
    assert outcomes(server, other, labels)["n_answers"] == 0
    wait_until(lambda: not stored())


def test_a_full_buffer_or_an_absent_store_costs_only_the_recording(start_server, model_file):
    server = start_server(worker=False, record_buffer_bytes=5000)
    alias = recording_alias(server, upload_model(server, model_file))

    def dropped(reason):
        return scrape(server.client)("dropped_rows_total", alias=alias, reason=reason)

    predictions(server.client, alias, ROWS)
    assert dropped("buffer") == 150
    away = (server.data_dir / "files").rename(server.data_dir / "away")
    for n_rows in (1, 2):
        predictions(server.client, alias, ROWS[:1])
        wait_until(lambda: dropped("store") == n_rows)  # noqa: B023
    away.rename(server.data_dir / "files")
    predict_and_wait(server, alias, ROWS[:1])
    assert sum("not recorded" in line["message"] for line in log_lines(server)) == 2


@pytest.mark.integration
def test_a_job_sees_what_every_replica_has_just_answered(
    start_server, tmp_path, postgres, seaweedfs, model_file
):
    shared = {"database_url": postgres.new_database(), "store_url": seaweedfs.new_store()}
    first = start_server(env=seaweedfs.env, **shared)
    second = start_server(
        data_dir=tmp_path / "second", worker=False, processes=2, env=seaweedfs.env, **shared
    )
    alias = recording_alias(first, upload_model(first, model_file))
    table = first.upload(labels_of(CUSTOMERS))
    first.warm_child()
    for number, row in enumerate(ROWS):
        predictions((first, second)[number % 2].client, alias, [row])
    assert outcomes(first, alias, table)["n_matched"] == 150
    second.client.delete(f"/v1/aliases/{alias}").raise_for_status()
    wait_until(lambda: not any("recorded" in key for key in seaweedfs.keys(shared["store_url"])))
