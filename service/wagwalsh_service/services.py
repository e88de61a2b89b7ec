"""The parts that a process holds for its whole life."""

import asyncio
import errno
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from sqlalchemy.exc import DBAPIError

from wagwalsh_service.children.pool import ChildPool
from wagwalsh_service.errors import ServiceError, StartupError
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.database import POSTGRES_NOT_ALLOWED, Database
from wagwalsh_service.storage.files import Files
from wagwalsh_service.storage.held_out import HeldOutFiles
from wagwalsh_service.storage.migrations.upgrade import migrate
from wagwalsh_service.storage.notices import Notices
from wagwalsh_service.storage.permissions import make_private
from wagwalsh_service.storage.queue import JobQueue
from wagwalsh_service.storage.scratch import Scratch
from wagwalsh_service.storage.store import Store

MAX_SWEEP_PAUSE_SECONDS = 30


class Services:
    """Building it touches neither disk nor network: `open` does."""

    def __init__(self, settings: Settings, shared: Path | None = None) -> None:
        """`shared` is the folder of a server's API processes, if this is one of several."""
        self.settings, self.shared = settings, shared
        self.database = Database(settings)
        self.store = Store(settings)
        self.files = Files(self.database, self.store)
        self.scratch = Scratch(settings.data_dir / "scratch")
        self.held_out = HeldOutFiles(self.database, self.store, self.files, self.scratch)
        # Two pools, so that large predictions never wait behind large uploads.
        self.parser_pool = ChildPool(settings)
        self.general_pool = ChildPool(settings)
        self.queue = JobQueue(self.database)
        self.notices = Notices(self.database)
        self.jobs_changed = asyncio.Event()
        self.upload_slots = asyncio.Semaphore(settings.max_concurrent_uploads)
        self.stopping = False

    def make_private(self) -> None:
        """Call it before `open`, in a process that is the service's own: it sets the umask."""
        data, store = self.settings.data_dir, self.store.folder
        written = [data / name for name in ("files", "scratch", "workers")]
        if store:  # It may be a folder that holds other things too.
            written += [store / name for name in ("datasets", "models", "results", "recorded")]
        if self.database.is_sqlite:
            endings = "", "-wal", "-shm", ".lock", ".notices"
            written += [Path(f"{self.database.url.database}{ending}") for ending in endings]
        make_private(filter(None, (data, store)), written)

    def open(self) -> None:
        try:
            self.settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not os.access(self.settings.data_dir, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            self.scratch.sweep()
        except OSError as error:
            raise StartupError(
                f"The data folder {self.settings.data_dir} cannot be written to "
                f"({error.strerror}). Choose another with --data-dir or WAGWALSH_DATA_DIR."
            ) from error
        try:
            migrate(self.database)
            self.store.open()
        except StartupError:
            raise
        except DBAPIError as error:
            reason = f"The database cannot be set up: {error.orig}"
            if getattr(error.orig, "sqlstate", None) == POSTGRES_NOT_ALLOWED:
                reason += "\nIts user needs the CREATE right on the database and on schema public."
            raise StartupError(reason) from error
        except ServiceError as error:
            cause = getattr(error.__cause__, "orig", error.__cause__)
            raise StartupError(f"{error}\n{cause or ''}".strip()) from error

    async def sweep_periodically(self, tidy: Callable[[Self], None]) -> None:
        """Until cancelled, finish the removals that were cut short or failed, and call `tidy`."""
        age = self.settings.stray_file_seconds
        while True:
            with suppress(ServiceError, OSError):
                await asyncio.to_thread(self.scratch.sweep)
                await asyncio.to_thread(self.files.sweep, age)
            await asyncio.to_thread(self.held_out.strip)
            with suppress(ServiceError, OSError):
                await asyncio.to_thread(tidy, self)
            await asyncio.sleep(min(age, MAX_SWEEP_PAUSE_SECONDS))

    def wake_waiters(self) -> None:
        """Set `jobs_changed`, and put a new event in its place for the next change."""
        self.jobs_changed.set()
        self.jobs_changed = asyncio.Event()

    def close(self) -> None:
        self.notices.close()
        self.parser_pool.close()
        self.general_pool.close()
        self.database.engine.dispose()
