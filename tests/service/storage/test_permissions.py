"""Who else on the machine can read what the service writes."""

import shutil
import stat
from pathlib import Path

import pytest

from tests.service.harness import wait_until
from tests.service.tables import QUICK, parcels

RELEASED = Path(__file__).parents[2] / "released" / "v1" / "data"


def with_umask(mask):
    return ["sh", "-c", f'umask {mask}; exec "$@"', "sh"]


def open_to(folder, bits):
    return [
        str(path.relative_to(folder)) for path in folder.rglob("*") if path.lstat().st_mode & bits
    ]


@pytest.mark.parametrize("was_used", [False, True], ids=["empty", "from the release"])
def test_all_that_is_written_in_an_open_folder_is_private(start_server, tmp_path, was_used):
    data = tmp_path / "data"
    data.mkdir()
    if was_used:
        shutil.copytree(RELEASED, data, dirs_exist_ok=True)
    (data / "notes.txt").write_text("someone else's")
    for path in (data, *data.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    server = start_server(launcher=with_umask("000"))
    server.train(server.upload(parcels()), **QUICK)
    written = {"wagwalsh.db-wal", "wagwalsh.db.lock", "wagwalsh.db.notices", "scratch", "workers"}
    wait_until(lambda: not server.files("scratch"))
    assert written <= {path.name for path in data.iterdir()}
    assert open_to(data, stat.S_IRWXG | stat.S_IRWXO) == ["notes.txt"]
    assert stat.S_IMODE(data.stat().st_mode) == 0o755


def test_a_folder_that_is_set_up_for_a_group_stays_open_to_it(start_server, tmp_path):
    store = tmp_path / "store"
    store.mkdir()
    store.chmod(0o2770)
    server = start_server(worker=False, store_url=store.as_uri(), launcher=with_umask("002"))
    server.upload(parcels())
    assert len(open_to(store, stat.S_IWGRP)) == 2
    assert open_to(store, stat.S_IRWXO) == []
