"""The scripts of docs/guides/deploy.md, on a service that is in use."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.environments import conda_program
from tests.pages import code_block
from tests.service.churn import ROWS, churn_csv, predictions
from tests.service.harness import PATIENCE, environment, wait_until
from tests.service.postgres import programs
from tests.service.tables import QUICK
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings

NOBODY = 65534
# Stops the script between the snapshot and the copy, until a line comes on standard input.
PAUSE_BEFORE_THE_COPY = """
rclone() {
    if [ "$1" = copy ]; then echo paused; read -r _; fi
    command rclone "$@"
}
"""


@pytest.fixture(params=["SQLite and its files", "PostgreSQL and S3"])
def site(request, tmp_path):
    """`site(name)` is a new place for a service: its options, and the scripts' variables."""

    def new(name):
        options, variables = {"data_dir": tmp_path / name}, {"DATA": str(tmp_path / name)}
        if request.param.startswith("PostgreSQL"):
            seaweedfs = request.getfixturevalue("seaweedfs")
            database = request.getfixturevalue("postgres").new_database()
            store = seaweedfs.new_store()
            options |= {"database_url": database, "store_url": store, "env": seaweedfs.env}
            variables = {"DATABASE": database, "STORE": store.replace("//", "")}
            variables |= seaweedfs.rclone("s3")
        folders = [conda_program("rclone").parent, programs(), os.environ["PATH"]]
        variables |= {
            "BACKUP": str(tmp_path / "Ann's backup"),
            "PATH": os.pathsep.join(map(str, folders)),
            "RCLONE_CONFIG": os.devnull,
        }
        return SimpleNamespace(
            options=options,
            env=environment(extra=variables),
            back_up=code_block("guides/deploy.md", f"# Back up {request.param}"),
            restore=code_block("guides/deploy.md", f"# Restore {request.param}"),
        )

    return new


def as_nobody(data):
    """A launcher. Python and pytest's folder may lie in root's own, so it gets a view of them."""
    folders = [Path(each).resolve() for each in (sys.base_prefix, sys.prefix, Path.cwd(), data)]
    closed = {p for folder in folders for p in folder.parents if not p.stat().st_mode & 0o001}
    names = dict(enumerate(map(shlex.quote, map(str, folders)), 3))
    script = [f"exec {fd}<{name}" for fd, name in names.items()]
    for parent in sorted(closed, reverse=True):
        script.append(f"mount -t tmpfs -o mode=755 none {shlex.quote(str(parent))}")
    for fd, name in names.items():
        script.append(f"mkdir -p {name} && mount -c --rbind /proc/self/fd/{fd} {name}")
    script.append(f'exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups "$@"')
    return ["unshare", "--mount", "sh", "-ec", "\n".join(script), "sh"]


def contents(server, model, scoring):
    paths = [
        "/v1/datasets",
        "/v1/aliases/production/history",
        f"/v1/models/{model}",
        f"/v1/models/{model}/file",
        f"/v1/models/{model}/held-out",
        f"/v1/jobs/{scoring['id']}",
        f"/v1/jobs/{scoring['id']}/result",
    ]
    replies = {path: server.client.get(path).raise_for_status().content for path in paths}
    return replies, predictions(server.client, "production", ROWS)


@pytest.mark.integration
def test_a_backup_of_a_service_in_use_restores_whole(site, start_server):
    old, new = site("old"), site("new")
    server = start_server(**old.options)
    client = server.client
    dataset, spare = server.upload(churn_csv()), server.upload(churn_csv(60))
    model = server.train(dataset, "churn", **QUICK)
    client.put("/v1/aliases/production", json={"model_id": model}).raise_for_status()
    scoring = client.post(f"/v1/models/{model}/score", json={"dataset_id": spare["id"]}).json()
    server.finish(scoring)
    server.warm_child().suspend()
    running = server.until_running(server.submit(dataset, "churn", **QUICK))
    queued = server.submit(dataset, "churn", **QUICK)
    before = contents(server, model, scoring)

    with subprocess.Popen(
        ["sh", "-c", PAUSE_BEFORE_THE_COPY + old.back_up],
        env=old.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as backup:
        assert backup.stdout.readline() == "paused\n"
        for path in (
            "aliases/production",
            f"jobs/{scoring['id']}",
            f"models/{model}",
            f"datasets/{spare['id']}",
        ):
            client.delete(f"/v1/{path}").raise_for_status()
        server.upload(churn_csv(70))
        backup.communicate("\n", timeout=PATIENCE)
    assert backup.returncode == 0
    server.kill()

    subprocess.run(["sh", "-c", new.restore], env=new.env, check=True)
    restored = start_server(worker_timeout_seconds=3, **new.options)
    assert contents(restored, model, scoring) == before
    assert [restored.finish(job)["status"] for job in (running, queued)] == ["succeeded"] * 2
    restored.train(spare, "churn", **QUICK)

    again = subprocess.run(["sh", "-c", new.restore], env=new.env, capture_output=True, check=False)
    assert again.returncode != 0
    assert b"exists" in again.stderr
    assert restored.client.get("/v1/models").json()["total"] == 4


@pytest.mark.integration
@pytest.mark.skipif(os.geteuid() != 0, reason="it needs two users")
@pytest.mark.parametrize("site", ["SQLite and its files"], indirect=True)
def test_a_backup_by_root_holds_removals_only_while_it_runs(site, start_server):
    place = site("data")
    data = place.options["data_dir"]
    data.mkdir()
    os.chown(data, NOBODY, NOBODY)
    server = start_server(data_dir=data, worker=False, launcher=as_nobody(data))
    during, after = server.upload(churn_csv(60)), server.upload(churn_csv(70))
    server.restart(stray_file_seconds=1)  # Not before, as it also gives up a slow upload.
    script = ["sh", "-c", PAUSE_BEFORE_THE_COPY + place.back_up]
    with subprocess.Popen(
        script, env=place.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as backup:
        assert backup.stdout.readline() == "paused\n"
        server.client.delete(f"/v1/datasets/{during['id']}").raise_for_status()
        assert len(server.files("files/datasets")) == 2
        backup.communicate("\n", timeout=PATIENCE)
    assert backup.returncode == 0
    server.client.delete(f"/v1/datasets/{after['id']}").raise_for_status()
    wait_until(lambda: not server.files())
    assert '"level":"error"' not in server.log


@pytest.mark.parametrize("ending", ["removed", "forgotten"])
def test_a_hold_keeps_deleted_files_until_it_ends(tmp_path, ending):
    (tmp_path / "source").write_text("contents")
    with closing(Services(Settings(data_dir=tmp_path / "data"))) as services:
        services.open()
        file, hold = services.store.folder / "models/old", services.store.folder / "holds/backup"
        with services.files.adding({"models/old": tmp_path / "source"}):
            hold.parent.mkdir()
            hold.touch()
        with services.database.write() as session:
            services.files.release(session, ["models/old"])
        services.files.sweep(older_than_seconds=0)
        assert file.exists()

        if ending == "removed":
            hold.unlink()
        else:
            os.utime(hold, (time.time() - 25 * 3600,) * 2)
        services.files.sweep(older_than_seconds=0)
        assert not file.exists()
