"""What every kind of job works with."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wagwalsh_service.children.child import P, Result
from wagwalsh_service.datasets.catalog import read_dataset
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.models.cache import parse_stored
from wagwalsh_service.models.catalog import noting_damage
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import DatasetRecord, JobRecord, model_file_key
from wagwalsh_service.worker.attempt import Attempt
from wagwalsh_service.worker.outages import OUTAGE, retry
from wagwalsh_service.worker.warm_child import WarmChild


@dataclass(frozen=True)
class JobContext:
    services: Services
    attempt: Attempt
    child: WarmChild
    folder: Path
    """Scratch space, which is removed when the job ends."""

    @property
    def job(self) -> JobRecord:
        return self.attempt.job

    async def call(self, call: Callable[P, Result], *args: P.args, **kwargs: P.kwargs) -> Result:
        """Make a blocking call on the database or the store, and wait out an outage."""
        return await retry(OUTAGE, call, *args, **kwargs)

    async def fetch_dataset(self, dataset_id: str) -> tuple[DatasetRecord, TableFile]:
        dataset = await self.call(read_dataset, self.services, dataset_id)
        path = await self.call(self.services.store.fetch, dataset.table_key, self.folder)
        return dataset, TableFile(path, dataset.table_sha256)

    async def fetch_model(self, model_id: str) -> Path:
        def fetch() -> Path:
            with noting_damage(self.services, model_id):
                path = self.services.store.fetch(model_file_key(model_id), self.folder)
                parse_stored(model_id, path.read_bytes())
            return path

        return await self.call(fetch)
