"""Keeps the store and the database in step, though no transaction spans both.

A file that no record owns is listed in `loose_files`: from before it is written until its record
commits, and from the commit that deletes its record until it is gone. Only listed files are ever
removed, so a store that is opened with another database, or an empty one, loses nothing.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from wagwalsh_service.errors import ServiceError, UnavailableError
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.store import Store
from wagwalsh_service.storage.tables import LooseFile, now

# While a backup has a file in this folder of the store, nothing is removed: see docs/backup.md.
HOLDS = "holds"
MAX_HOLD = timedelta(days=1)


class Files:
    def __init__(self, database: Database, store: Store) -> None:
        self._database = database
        self._store = store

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
        """Never fails: what cannot be removed now stays listed for the next sweep."""
        with suppress(ServiceError):
            with self._database.read() as session:
                keys = session.scalars(select(LooseFile.key).where(LooseFile.released)).all()
            # Keys first, holds second: a backup that starts later cannot need these keys.
            if keys and self._store.has_file_since(HOLDS, now() - MAX_HOLD):
                return
            for key in keys:
                self._store.delete(key)
                with self._database.write() as session:
                    session.execute(delete(LooseFile).where(LooseFile.key == key))

    def sweep(self, older_than_seconds: float) -> None:
        """Remove what a process left behind when it was killed."""
        abandoned = LooseFile.listed_at < now() - timedelta(seconds=older_than_seconds)
        with self._database.write() as session:
            session.execute(update(LooseFile).where(abandoned).values(released=True))
        self.remove_released()


def _claim(session: Session, keys: Collection[str]) -> None:
    claimed = session.scalars(
        delete(LooseFile)
        .where(LooseFile.key.in_(keys), ~LooseFile.released)
        .returning(LooseFile.key)
    ).all()
    if len(claimed) < len(keys):
        raise UnavailableError("Storing the files took so long that they were given up. Try again.")
