"""Records, in SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url, select
from sqlalchemy.orm import Session

from wagwalsh_service.errors import DiskFullError, StartupError, UnavailableError
from wagwalsh_service.settings import Settings

MIN_SQLITE = (3, 35)  # The first with RETURNING, which the job queue needs too.
SQLITE_LOCK_WAIT_SECONDS = 10
SQLITE_BEGIN = "BEGIN IMMEDIATE"
# A process that freezes or is cut off must not keep its locks.
POSTGRES_BEGIN = "SET LOCAL idle_in_transaction_session_timeout = '20s'"
POSTGRES_DISK_FULL = "53100"
POSTGRES_NOT_ALLOWED = "42501"

# Without these, a server that stops answering holds a request for many minutes.
POSTGRES_TIMEOUTS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "wagwalsh.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise StartupError(
        "WAGWALSH_DATABASE_URL must look like postgresql://user:password@host/database "
        "or sqlite:////path/to/file.db."
    )


class Database:
    """Connects on first use. Its calls block: make them from a thread, not from the event loop."""

    def __init__(self, settings: Settings) -> None:
        self.url = database_url(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgres_engine(self.url)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session for queries. The records that it loads stay readable after it."""
        with self.translate_errors(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits when the block ends without an error.

        On SQLite it excludes all other writers. On PostgreSQL, lock rows `with_for_update`.
        """
        with (
            self.translate_errors(),
            Session(self.engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            session.connection().exec_driver_sql(SQLITE_BEGIN if self.is_sqlite else POSTGRES_BEGIN)
            yield session

    def erase_log(self) -> bool:
        """Empty SQLite's write-ahead log, which keeps deleted records. False if it is in use."""
        if not self.is_sqlite:
            return True
        # Writers wait while this waits for readers, so it soon gives up.
        path = str(self.url.database)
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0.2)) as own:
            return not own.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False

    def check(self) -> None:
        with self.read() as session:
            session.execute(select(1))

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (exc.IntegrityError, exc.DataError, exc.ProgrammingError):
            raise  # The fault of the statement, not of the database.
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = getattr(error, "orig", None)
            if (
                getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
                or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL
            ):
                raise DiskFullError from error
            reason = f" ({cause})" if self.is_sqlite and cause else ""
            raise UnavailableError(
                f"The database cannot be used just now{reason}. Try again shortly."
            ) from error


def _sqlite_engine(url: URL) -> Engine:
    if sqlite3.sqlite_version_info < MIN_SQLITE:
        raise StartupError(
            f"It needs SQLite {MIN_SQLITE[0]}.{MIN_SQLITE[1]} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Use a Python that brings its own, such as conda-forge's, "
            "or the container image, or set WAGWALSH_DATABASE_URL to a PostgreSQL database."
        )
    engine = create_engine(
        url,
        connect_args={"timeout": SQLITE_LOCK_WAIT_SECONDS},
        # Writers that wait for the lock must not keep readers from getting a connection.
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")  # Free pages would keep previews of rows.
        # Keeps the write-ahead log within the store's `RESERVE_BYTES`.
        connection.execute("PRAGMA wal_autocheckpoint = 256")

    return engine


def _postgres_engine(url: URL) -> Engine:
    return create_engine(
        url,
        connect_args={
            key: value for key, value in POSTGRES_TIMEOUTS.items() if key not in url.query
        },
        pool_pre_ping=True,
        pool_timeout=10,
        hide_parameters=True,
    )
