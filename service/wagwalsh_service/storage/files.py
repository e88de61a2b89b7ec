"""Keeps the store and the database in step, though no transaction spans both.

A file that no record owns is listed in `loose_files`: from before it is written until its record
commits, and from the commit that deletes its record until it is gone. Only listed files are ever
removed, so a store that is opened with another database, or an empty one, loses nothing.
"""

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from sqlalchemy import ColumnElement, delete, func, select, true, update
from sqlalchemy.orm import Session

from wagwalsh_service.errors import ServiceError, UnavailableError
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.store import Store
from wagwalsh_service.storage.tables import LooseFile, now

logger = logging.getLogger(__name__)

# While a backup has a file in this folder of the store, nothing is removed: docs/guides/deploy.md.
HOLDS = "holds"
MAX_HOLD = timedelta(days=1)
MAX_KEYS = 10_000  # In one statement.


class Files:
    def __init__(self, database: Database, store: Store) -> None:
        self._database = database
        self._store = store
        self._log_is_erased = False

    @contextmanager
    def adding(self, sources: Mapping[str, Path]) -> Iterator[Session]:
        """Store files under new keys, then open the transaction that adds their record.

        If the block raises, the files are removed again.
        """
        with self._database.write() as session:
            session.add_all(LooseFile(key=key) for key in sources)
        committing = False
        try:
            for key, source in sources.items():
                self._store.put(key, source)
            with self._database.write() as session:
                _claim(session, sources)
                yield session
                session.flush()
                committing = True
        except BaseException:
            with suppress(ServiceError):
                # A commit that raised may have succeeded, so then `loose_files` must decide.
                if not committing:
                    for key in sources:
                        self._store.delete(key)
                with self._database.write() as session:
                    session.execute(
                        update(LooseFile).where(LooseFile.key.in_(sources)).values(released=True)
                    )
            self.remove_released()
            raise

    def release(self, session: Session, keys: Collection[str]) -> None:
        """Give up files in the transaction that deletes their record. Then `remove_released`."""
        session.add_all(LooseFile(key=key, released=True) for key in keys)

    def remove_released(self) -> None:
        """Never fails: what cannot be removed now stays listed, and each sweep tries again."""
        with suppress(ServiceError):
            self._remove(~LooseFile.failed)

    def sweep(self, older_than_seconds: float) -> None:
        """Remove what a process left behind when it was killed, or could not remove."""
        abandoned = LooseFile.listed_at < now() - timedelta(seconds=older_than_seconds)
        with self._database.write() as session:
            session.execute(update(LooseFile).where(abandoned).values(released=True))
        self._remove(true())

    def count_released(self) -> tuple[int, int]:
        """How many files wait to be removed, and for how many of them that has failed."""
        counts = select(func.count(), func.count().filter(LooseFile.failed))
        with self._database.read() as session:
            n_waiting, n_failed = session.execute(counts.where(LooseFile.released)).one()
        return n_waiting, n_failed

    def _remove(self, which: ColumnElement[bool]) -> None:
        with self._database.read() as session:
            keys = session.scalars(select(LooseFile.key).where(LooseFile.released, which)).all()
        if keys or not self._log_is_erased:
            self._log_is_erased = self._database.erase_log()
        try:
            # Keys first, holds second: a backup that starts later cannot need these keys.
            if keys and not self._is_held():
                for key in keys:
                    self._remove_one(key)
        except ServiceError as error:
            self._record_failure(keys, error)

    def _remove_one(self, key: str) -> None:
        try:
            self._store.delete(key)
        except ServiceError as error:
            self._record_failure([key], error)
            self._store.check()  # The other keys get their turn, unless the whole store is away.
        else:
            with self._database.write() as session:
                session.execute(delete(LooseFile).where(LooseFile.key == key))

    def _record_failure(self, keys: Sequence[str], error: ServiceError) -> None:
        """Logs each key once, whichever process meets it first."""
        is_first = LooseFile.key.in_(keys[:MAX_KEYS]) & ~LooseFile.failed
        with self._database.write() as session:
            marked = update(LooseFile).where(is_first).values(failed=True)
            new = session.scalars(marked.returning(LooseFile.key)).all()
        for key in new:
            fields = {"key": key, "cause": str(error)}
            logger.error("A deleted file could not be removed", extra=fields)

    def _is_held(self) -> bool:
        since = now() - MAX_HOLD
        holds = self._store.folder and self._store.folder / HOLDS
        if not holds or os.access(holds, os.R_OK | os.X_OK):
            return self._store.has_file_since(HOLDS, since)
        # Another user's backup, such as root's, made the folder. Only an empty one can be removed.
        with suppress(OSError):
            holds.rmdir()
        with suppress(OSError):
            return holds.stat().st_mtime > since.timestamp()
        return False


def _claim(session: Session, keys: Collection[str]) -> None:
    claimed = session.scalars(
        delete(LooseFile)
        .where(LooseFile.key.in_(keys), ~LooseFile.released)
        .returning(LooseFile.key)
    ).all()
    if len(claimed) < len(keys):
        raise UnavailableError("Storing the files took so long that they were given up. Try again.")
