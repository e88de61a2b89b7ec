"""Loaded models, kept under a memory bound."""

import asyncio
import logging
from collections import OrderedDict
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import select

from wagwalsh.errors import ModelFileError
from wagwalsh.model.loading import loads
from wagwalsh.model.model import Model
from wagwalsh_service.errors import DamagedFileError
from wagwalsh_service.models.catalog import noting_damage
from wagwalsh_service.models.leases import Leases
from wagwalsh_service.observability.metrics import Metrics
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import ModelRecord, model_file_key

logger = logging.getLogger(__name__)


def parse_stored(model_id: str, data: bytes) -> Model:
    """The model in a file from the store. If the file is bad, that is not the caller's fault."""
    try:
        return loads(data)
    except ModelFileError as error:
        logger.error("A stored model file is damaged", extra={"model_id": model_id})
        raise DamagedFileError(
            f"The stored file of model {model_id} is damaged: it fails its checksum or cannot be "
            f"read. Restore {model_file_key(model_id)} in the store from a backup, or delete "
            "the model."
        ) from error


def read_stored(services: Services, model_id: str) -> tuple[bytes, Model]:
    """A model's file, and the model in it."""
    with noting_damage(services, model_id):
        data = services.store.read(model_file_key(model_id))
        return data, parse_stored(model_id, data)


class ModelCache:
    """An LRU cache. Use it from the event loop only.

    A model never changes, so only which model a name means can go out of date: see `Leases`.
    """

    def __init__(self, services: Services, metrics: Metrics) -> None:
        self._services = services
        self.leases = Leases(services.database, services.shared)
        self._models: OrderedDict[str, Model] = OrderedDict()
        self._loading: dict[str, asyncio.Task[Model]] = {}
        self._count = metrics.gauge("cached_models", "Models held in memory.")
        self._bytes = metrics.gauge("cached_model_bytes", "The memory that they hold.")

    @property
    def nbytes(self) -> int:
        return sum(model.nbytes for model in self._models.values())

    async def get(self, ref: str) -> tuple[str, Model]:
        """The id and the model that an id or alias stands for."""
        model_id = await self.leases.model_id(ref)
        while (model := self._models.get(model_id)) is None:
            try:
                return model_id, await self._load_once(model_id)
            except DamagedFileError:
                # Another replica may just have moved the alias and deleted its old model.
                damaged, model_id = model_id, await self.leases.current_model_id(ref)
                if model_id == damaged:
                    raise
        self._models.move_to_end(model_id)
        return model_id, model

    async def check_stored(self, model_id: str) -> None:
        """Load a model from the store even if it is in memory here, as another replica would."""
        try:
            await self._load_once(model_id)
        except DamagedFileError:
            await self.leases.current_model_id(model_id)  # One that was just deleted is a 404.
            raise

    def forget(self, model_id: str) -> None:
        self._models.pop(model_id, None)
        self.leases.revoke()
        self._set_gauges()

    async def _load_once(self, model_id: str) -> Model:
        if model_id not in self._loading:
            self._loading[model_id] = asyncio.create_task(self._load(model_id))
        return await asyncio.shield(self._loading[model_id])

    async def _load(self, model_id: str) -> Model:
        try:
            model, deleted = await asyncio.to_thread(self._read, model_id, set(self._models))
        finally:
            del self._loading[model_id]
        for gone in deleted:
            self._models.pop(gone, None)
        self._models[model_id] = model
        # The newest stays even if it alone is too large: each request would load it anyway.
        while len(self._models) > 1 and self.nbytes > self._services.settings.model_cache_bytes:
            self._models.popitem(last=False)
        self._set_gauges()
        return model

    def _set_gauges(self) -> None:
        self._count.set(len(self._models))
        self._bytes.set(self.nbytes)

    def _read(self, model_id: str, cached: set[str]) -> tuple[Model, set[str]]:
        """The model, and those of the cached ones that another replica has deleted."""
        _, model = read_stored(self._services, model_id)
        # These are built on first use, which should not be on the event loop.
        _ = model.nbytes, model.decoder
        with self._services.database.read() as session:
            stored = session.scalars(select(ModelRecord.id).where(ModelRecord.id.in_(cached)))
            return model, cached - set(stored)


async def _model_cache(request: Request) -> ModelCache:
    cache: ModelCache = request.app.state.models
    return cache


ModelsDep = Annotated[ModelCache, Depends(_model_cache)]
