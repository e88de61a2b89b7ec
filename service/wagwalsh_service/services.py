"""The parts that a process holds for its whole life."""

from wagwalsh_service.errors import ServiceError, StartupError
from wagwalsh_service.migrations.upgrade import migrate
from wagwalsh_service.processes.children import ChildPool
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.files import Files
from wagwalsh_service.storage.scratch import Scratch
from wagwalsh_service.storage.store import Store


class Services:
    """Building it touches neither disk nor network: `open` does."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.store = Store(settings)
        self.files = Files(self.database, self.store)
        self.scratch = Scratch(settings.data_dir / "scratch")
        self.children = ChildPool(settings)
        self.stopping = False

    def open(self) -> None:
        try:
            self.settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.scratch.sweep()
            with self.scratch.folder():
                pass
        except OSError as error:
            raise StartupError(
                f"The data folder {self.settings.data_dir} cannot be written to "
                f"({error.strerror}). Choose another with --data-dir or WAGWALSH_DATA_DIR."
            ) from error
        try:
            migrate(self.database)
            self.store.check()
        except StartupError:
            raise
        except ServiceError as error:
            cause = getattr(error.__cause__, "orig", error.__cause__)
            raise StartupError(f"{error}\n{cause or ''}".strip()) from error

    def close(self) -> None:
        self.children.close()
        self.database.engine.dispose()
