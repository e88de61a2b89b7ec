"""Bring a database up to date, however many processes try at once."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from dbos import DBOS
from sqlalchemy import func, select

from wagwalsh_service.errors import StartupError
from wagwalsh_service.storage.database import Database

POSTGRES_LOCK_ID = int.from_bytes(b"wagwalsh")


def migrate(database: Database) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with database.translate_errors(), _migration_lock(database):
        with database.write() as session:
            config.attributes["connection"] = session.connection()
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise StartupError(
                    f"The database belongs to a newer wagwalsh, or to another program: {error}"
                ) from error
        DBOS.migrate(database.url.render_as_string(hide_password=False))


@contextmanager
def _migration_lock(database: Database) -> Iterator[None]:
    if database.is_sqlite:
        with Path(f"{database.url.database}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with database.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            yield
        return
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # Poll: DBOS builds indexes concurrently, which would wait for a blocked statement for ever.
        while not connection.scalar(select(func.pg_try_advisory_lock(POSTGRES_LOCK_ID))):
            time.sleep(0.05)
        try:
            yield
        finally:
            connection.execute(select(func.pg_advisory_unlock(POSTGRES_LOCK_ID)))
