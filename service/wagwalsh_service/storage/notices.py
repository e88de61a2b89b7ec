"""Tells every process on a database that a job was queued or has ended, so that none need poll.

A notice says nothing more, and may be lost. Whoever waits for one still looks now and then.
"""

import os
import secrets
import selectors
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from errno import ENXIO
from pathlib import Path

from sqlalchemy import func, select

from wagwalsh_service.errors import ServiceError
from wagwalsh_service.storage.database import Database

CHANNEL = "wagwalsh_jobs"
RECONNECT_SECONDS = 1


class Notices:
    """By PostgreSQL's NOTIFY. SQLite's processes share a disk, where each listener has a pipe."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._pipes = Path(f"{database.url.database}.notices")
        self._own_pipe = self._pipes / secrets.token_hex(8)

    def send(self) -> None:
        """Call it after the commit. It blocks, and never fails."""
        if self._database.is_sqlite:
            for pipe in self._pipes.glob("[!.]*"):
                _write_to(pipe)
            return
        with suppress(ServiceError), self._database.write() as session:
            session.execute(select(func.pg_notify(CHANNEL, "")))

    def listen(self, callback: Callable[[], object]) -> None:
        """From a thread of its own, call back at each notice, and when some may have been lost."""
        receive = self._from_pipe if self._database.is_sqlite else self._from_postgres

        def run() -> None:
            while True:
                with suppress(Exception):  # Readiness and the heartbeat report an outage.
                    for _ in receive():
                        callback()
                time.sleep(RECONNECT_SECONDS)

        threading.Thread(target=run, name="notices", daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._own_pipe.unlink()

    def _from_pipe(self) -> Iterator[object]:
        # Hidden until it is open, or a sender would take it for a dead listener's.
        hidden = self._pipes / f".{secrets.token_hex(8)}"
        self._pipes.mkdir(exist_ok=True)
        os.mkfifo(hidden)
        with hidden.open("r+b", buffering=0) as pipe:
            hidden.rename(self._own_pipe)
            while True:
                yield None
                pipe.read(1024)

    def _from_postgres(self) -> Iterator[object]:
        with closing(self._database.engine.raw_connection()) as pooled:
            connection = pooled.driver_connection
            assert connection is not None
            pooled.detach()
            connection.execute(f"LISTEN {CHANNEL}")
            connection.commit()
            # psycopg's own wait wakes ten times a second.
            with selectors.DefaultSelector() as waiting:
                waiting.register(connection.fileno(), selectors.EVENT_READ)
                while True:
                    yield None
                    while not list(connection.notifies(timeout=0)):
                        waiting.select()


def _write_to(pipe: Path) -> None:
    with suppress(OSError):  # A full pipe already holds a notice.
        try:
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno == ENXIO:  # Its listener was killed.
                pipe.unlink()
            return
        with os.fdopen(descriptor, "wb", buffering=0) as file:
            file.write(b".")
