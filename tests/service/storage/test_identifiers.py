"""What is left of a dataset once it is deleted."""

import csv
import io
import sqlite3
from contextlib import closing

import pytest

from tests.service.harness import problem, wait_until
from tests.service.observability.scraping import log_lines, scrape
from tests.service.tables import QUICK, parcels
from wagwalsh_service.storage.held_out import without_identifiers

SECRET = b"@example.org"
CHOICE = {"positive_class": "late", "threshold": 0.3}


def people(seed=0):
    """Its first column has emails, one of them with every character that CSV must quote."""
    header, _, *lines = parcels(seed=seed).splitlines()
    lines = [line.replace(",", f".{seed}@example.org,", 1) for line in lines]
    return "\n".join([header, '"a,""b""\nrow,c@example.org",1.5,north,prompt', *lines]) + "\n"


def held_out(server, model):
    return server.client.get(f"/v1/models/{model}/held-out").raise_for_status().content


def rows(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def decided(server, model):
    reply = server.client.post(f"/v1/models/{model}/decision", json=CHOICE)
    return reply.raise_for_status().json()


def delete(server, dataset, **options):
    server.client.delete(f"/v1/datasets/{dataset['id']}", params=options).raise_for_status()


def files_with_identifiers(server):
    paths = (path for path in server.data_dir.rglob("*") if path.is_file())
    return [path.name for path in paths if SECRET in path.read_bytes()]


def test_deleting_a_dataset_leaves_no_identifier_anywhere(start_server, start_worker, database):
    server, worker = start_server(worker=False, **database), start_worker(**database)
    first, second = server.upload(people()), server.upload(people(1))
    model, other = server.train(first, **QUICK), server.train(second, **QUICK)
    stacked = {"dataset_ids": [second["id"], first["id"]]}
    job = server.finish(server.client.post(f"/v1/models/{model}/retrain", json=stacked).json())
    copy = decided(server, model)
    made_from_first = [model, job["model_id"], copy["id"]]
    before = {each: held_out(server, each) for each in [*made_from_first, other]}
    assert all(SECRET in content for content in before.values())

    delete(server, first)
    for each in made_from_first:
        assert rows(held_out(server, each)) == [row[1:] for row in rows(before[each])]
    assert held_out(server, other) == before[other]
    later = decided(server, model)
    assert later["metrics"] == copy["metrics"]
    assert held_out(server, later["id"]) == held_out(server, copy["id"])

    scoring = server.client.post(f"/v1/models/{model}/score", json={"dataset_id": second["id"]})
    server.finish(scoring.json())
    # Its scratch folder outlasts the job, and a query of its own can put off emptying the log.
    worker.stop()
    delete(server, second, with_jobs=True)
    assert [job["model_id"] for job in server.client.get("/v1/jobs").json()["items"]] == [model]
    assert files_with_identifiers(server) == []


def test_a_removal_that_was_cut_short_is_finished_and_meanwhile_hidden(start_server):
    server = start_server()
    model = server.train(server.upload(people()), **QUICK)
    # All that a kill straight after the commit leaves, as does a deletion by 0.1.0.
    with closing(sqlite3.connect(server.data_dir / "wagwalsh.db")) as database, database:
        database.execute("DELETE FROM datasets")
    assert SECRET not in held_out(server, model)
    assert SECRET not in held_out(server, decided(server, model)["id"])

    server.kill()
    server.start()
    stored = server.data_dir / "files" / "models"
    wait_until(lambda: not (stored / f"{model}.held-out.csv").exists())
    assert not [path for path in stored.iterdir() if SECRET in path.read_bytes()]
    assert len(rows(held_out(server, model))) == 121


def test_a_deletion_while_the_store_is_away_is_finished_when_it_is_back(start_server, start_worker):
    server, worker = start_server(worker=False), start_worker()
    dataset = server.upload(people())
    model = server.train(dataset, **QUICK)
    worker.stop()  # One that started with the server again would make the store's folder anew.
    server.restart(stray_file_seconds=1)  # Not before, as it also gives up a slow upload.
    store = server.data_dir / "files"
    away = store.rename(server.data_dir / "away")
    delete(server, dataset)
    problem(server.client.get(f"/v1/models/{model}/held-out"), 503)
    assert scrape(server.client)("pending_identifier_removals") == 1
    assert any(line.get("model_id") == model and "cause" in line for line in log_lines(server))

    away.rename(store)
    assert SECRET not in held_out(server, model)
    wait_until(lambda: not scrape(server.client)("pending_identifier_removals"))
    wait_until(lambda: not scrape(server.client)("pending_removals"))
    server.stop()
    assert files_with_identifiers(server) == []


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_rows_are_cut_alike_however_the_file_arrives(size):
    whole = b'"i,d",row_,row,"a\nb"\n"x\n""y"",",,1,"l\n,"\n,"",2,\n'
    chunks = (whole[start : start + size] for start in range(0, len(whole), size))
    assert b"".join(without_identifiers(chunks)) == b'row,"a\nb"\n1,"l\n,"\n2,\n'
