from contextlib import ExitStack, closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import wagwalsh_service.app  # noqa: F401  (it imports every table)
from tests.service.harness import Server, wait_until
from tests.service.tables import parcels
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.tables import Record

TABLES = Record.metadata.tables


def test_the_migration_builds_the_tables_that_the_code_declares(tmp_path, database):
    with closing(Services(Settings(data_dir=tmp_path / "é 50% off?#", **database))) as services:
        services.open()
        with services.database.engine.connect() as connection:
            ours = {"include_name": lambda name, kind, _: kind != "table" or name in TABLES}
            context = MigrationContext.configure(connection, opts=ours)
            assert compare_metadata(context, Record.metadata) == []


@pytest.mark.integration
def test_replicas_that_start_together_migrate_safely(tmp_path, database):
    with ExitStack() as stack:
        replicas = [
            stack.enter_context(closing(Server(tmp_path / "data", worker=False, **database)))
            for _ in range(3)
        ]
        for replica in replicas:
            replica.spawn()
        for replica in replicas:
            wait_until(replica.is_ready)
        job = replicas[1].submit(replicas[0].upload(parcels()))
        assert replicas[2].job(job) == job
