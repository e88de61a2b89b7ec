import re
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import psycopg
import pytest

from tests.environments import installed_part
from tests.pages import read
from tests.service.churn import upload_model
from tests.service.harness import free_port, problem, refusal
from tests.service.tables import QUICK, parcels
from wagwalsh_service.settings import Settings

HEAVY = {"numba", "llvmlite", "sklearn", "scipy", "polars", "pandas", "onnx", "matplotlib"}


def test_a_bad_setting_is_named(tmp_path):
    assert "WAGWALSH_MAX_COLUMNS" in refusal(tmp_path / "data", max_columns="many")


@pytest.mark.integration
@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("database_url", "mysql://ann:hunter2@127.0.0.1/db", "WAGWALSH_DATABASE_URL"),
        ("database_url", "postgresql://ann:hunter2@127.0.0.1:{port}/db", "refused"),
        ("store_url", "ftp://ann:hunter2@127.0.0.1/files", "WAGWALSH_STORE_URL"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(tmp_path, setting, value, named):
    said = refusal(tmp_path / "data", **{setting: value.format(port=free_port())})
    assert named in said
    assert "hunter2" not in said


@pytest.mark.integration
def test_a_taken_port_and_an_unusable_folder_are_explained(tmp_path, server):
    assert "--port" in refusal(tmp_path / "data", "--port", str(server.port))
    (tmp_path / "file").touch()
    assert "--data-dir" in refusal(tmp_path / "file")


@pytest.mark.integration
def test_a_database_that_cannot_be_used_is_left_alone(tmp_path):
    (tmp_path / "data").mkdir()
    path = tmp_path / "data" / "wagwalsh.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    assert "newer" in refusal(tmp_path / "data")
    path.write_text("not a database " * 100)
    assert "not a database" in refusal(tmp_path / "data")
    assert path.read_text().startswith("not a database")


@pytest.mark.integration
def test_the_rights_that_postgresql_must_grant_are_named_and_are_enough(
    tmp_path, postgres, start_server
):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    as_guest = url.replace("test@", "guest@")
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute("CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        for target in ("SCHEMA public", f"DATABASE {name}"):
            assert "CREATE right" in refusal(tmp_path / "data", database_url=as_guest)
            owner.execute(f"GRANT CREATE ON {target} TO guest")
    server = start_server(database_url=as_guest)
    server.train(server.upload(parcels()), **QUICK)


def with_sqlite(version):
    """The variables that put an old SQLite before Python's own, which supplies newer symbols."""
    mapped = [each.path for each in psutil.Process().memory_maps() if "libsqlite3" in each.path]
    if not mapped:
        pytest.skip("this Python has SQLite built in")
    return {"LD_PRELOAD": f"{installed_part(f'sqlite-{version}/lib/libsqlite3.so.0')} {mapped[0]}"}


@pytest.mark.integration
def test_an_sqlite_that_is_too_old_is_refused_and_postgresql_still_works(
    tmp_path, postgres, start_server
):
    old = with_sqlite("3.34")
    said = refusal(tmp_path / "data", env=old)
    assert "needs SQLite 3.35 or later, and this Python has 3.34" in said
    start_server(worker=False, env=old, database_url=postgres.new_database()).upload(parcels())


@pytest.mark.integration
def test_the_oldest_sqlite_that_is_accepted_does_the_main_job(start_server):
    server = start_server(env=with_sqlite("3.35"))
    model = server.train(server.upload(parcels()), **QUICK)
    server.client.put("/v1/aliases/live", json={"model_id": model}).raise_for_status()
    rows = {"rows": [{"weight": 1, "depot": "north"}]}
    assert server.client.post("/v1/models/live/predict", json=rows).is_success
    for path in ("/metrics", "/v1/jobs", "/v1/models", "/v1/models/live/drift"):
        assert server.client.get(path).is_success


@pytest.mark.integration
def test_an_idle_connection_is_kept_for_as_long_as_is_set(start_server):
    server = start_server(worker=False, keep_alive_seconds=1)
    # It gives up before the default would close the connection.
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n")
        with connection.makefile("rb") as replies:
            assert replies.read().endswith(b'{"status":"ok"}')


def test_it_starts_as_kubernetes_would_start_it_behind_a_prefix(start_server):
    injected = {
        "WAGWALSH_PORT": "tcp://127.0.0.1:80",
        "WAGWALSH_SERVICE_HOST": "127.0.0.1",
        "WAGWALSH_SERVICE_PORT": "80",
    }
    server = start_server(worker=False, root_path="ml/", env=injected)
    for prefix in ("", "/ml"):  # A proxy may strip it, or not.
        upload = server.client.post(f"{prefix}/v1/datasets", files={"file": parcels()})
        assert upload.headers["Location"] == f"/ml/v1/datasets/{upload.json()['id']}"
        body = {"dataset_id": upload.json()["id"], "target": "target"}
        job = server.client.post(f"{prefix}/v1/jobs", json=body)
        assert job.headers["Location"] == f"/ml/v1/jobs/{job.json()['id']}"


def test_the_api_and_the_worker_import_nothing_heavy():
    modules = "wagwalsh_service.server, wagwalsh_service.worker.main"
    code = f"import sys, {modules}; print(*sys.modules)"
    assert not HEAVY & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


@pytest.mark.skipif(sys.platform != "linux", reason="reads the processes' mapped files")
def test_the_api_and_the_worker_load_nothing_heavy_as_they_work(
    server, client, wine, wagged, churn
):
    job = client.post(f"/v1/models/{wagged}/score", json={"dataset_id": churn["id"]}).json()
    assert server.finish(job)["status"] == "succeeded"
    upload_model(server, client.get(f"/v1/models/{wagged}/file").content)
    assert client.get(f"/v1/models/{wagged}/onnx").is_success
    problem(client.post("/v1/datasets", files={"file": ("t.csv", 'a,b\n1,"2\n')}), 422)

    def heavy(process):
        folders = {part for mapped in process.memory_maps() for part in Path(mapped.path).parts}
        return {name for name in HEAVY for folder in folders if folder.lstrip("_").startswith(name)}

    (worker,) = server.descendants("--supervised")
    assert heavy(psutil.Process(server.process.pid)) == heavy(worker) == set()
    assert {"numba", "polars"} <= heavy(server.warm_child())


def test_every_setting_is_documented():
    page = read("reference/operations.md")
    documented = set(re.findall(r"^\| `WAGWALSH_(\w+)`", page, re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}
