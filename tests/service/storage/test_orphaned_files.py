"""A process is killed between storing a file and committing its record."""

import subprocess
import sys
from contextlib import closing

import pytest

from tests.service.harness import wait_until
from tests.service.tables import parcels
from wagwalsh_service.errors import UnavailableError
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings

DIE_BEFORE_THE_COMMIT = """
import contextlib, itertools, os, sys
from wagwalsh_service.errors import UnavailableError
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings

services = Services(Settings(data_dir=sys.argv[1]))
with services.scratch.folder() as folder:
    (folder / "new").write_text("never acknowledged")
    for key in map("datasets/orphan{}".format, itertools.count()):  # A slow write is given up.
        with contextlib.suppress(UnavailableError), services.files.adding({key: folder / "new"}):
            (services.store.folder / f"{key}#1").write_text("half written")
            os.kill(os.getpid(), 9)
"""


@pytest.fixture
def services(tmp_path):
    with closing(Services(Settings(data_dir=tmp_path / "data"))) as made:
        made.open()
        yield made


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_text("contents")
    return tmp_path / "source"


def test_what_a_killed_process_left_is_removed_and_nothing_else(start_server):
    server = start_server(worker=False)
    server.upload(parcels())
    acknowledged = server.files()
    server.restart(stray_file_seconds=2)  # Not before, as it also gives up a slow upload.
    command = [sys.executable, "-c", DIE_BEFORE_THE_COMMIT, server.data_dir]
    assert subprocess.run(command, check=False).returncode == -9
    wait_until(lambda: server.files() == acknowledged and not server.files("scratch"))


def test_a_store_that_is_opened_with_an_empty_database_loses_nothing(services, source, tmp_path):
    with services.files.adding({"models/kept": source}):
        pass
    mistaken = Settings(data_dir=tmp_path / "other", store_url=services.store.folder.as_uri())
    for opened in (Services(mistaken), services):
        with closing(opened):
            opened.open()
            opened.files.sweep(older_than_seconds=0)
    assert services.store.read("models/kept") == b"contents"


def test_a_record_never_commits_for_a_file_that_a_sweep_has_taken(services, source):
    class SweptMeanwhile(dict):
        def items(self):
            yield from super().items()
            services.files.sweep(older_than_seconds=0)

    with (
        pytest.raises(UnavailableError),
        services.files.adding(SweptMeanwhile({"models/slow": source})),
    ):
        pytest.fail("the transaction was opened")
    assert not any(services.store.folder.glob("models/*"))


def test_a_sweep_spares_a_scratch_folder_that_is_in_use(services):
    with services.scratch.folder() as folder:
        services.scratch.sweep()
        assert folder.exists()
    assert not folder.exists()
