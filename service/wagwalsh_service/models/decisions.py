"""What other decision rules would do to a stored model, and a new model with one of them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from fastapi.concurrency import run_in_threadpool

from wagwalsh.model.decision import ThresholdChoice
from wagwalsh.model.report import TradeOff
from wagwalsh.schema.labels import find_class
from wagwalsh_service.errors import ConflictError
from wagwalsh_service.http.idempotency import Idempotency
from wagwalsh_service.models import catalog, tasks
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import ModelRecord


async def add_decided_model(
    services: Services, models: ModelCache, ref: str, choice: ThresholdChoice, key: str | None
) -> ModelRecord:
    idempotency = Idempotency(services.database, ModelRecord, key, [ref, choice.model_dump()])
    if earlier := await run_in_threadpool(idempotency.find_earlier):
        return earlier
    async with _staged(services, models, ref, choice.positive_class) as (parent, files):
        spec = await run_in_threadpool(catalog.training_options, services, parent.id)
        info = await services.general_pool.run(
            tasks.decide_in_place, files, spec, choice, parent.id
        )

        def store() -> ModelRecord:
            record, sources = catalog.new_model(
                info, files.model, files.held_out, parent.dataset_ids
            )
            with services.files.adding(sources) as session:
                session.add(idempotency.mark(record))
            services.held_out.strip(only=record.id)  # Its dataset may have been deleted meanwhile.
            return record

        return await run_in_threadpool(idempotency.create, store)


async def find_trade_off(
    services: Services, models: ModelCache, ref: str, positive_class: str
) -> TradeOff:
    async with _staged(services, models, ref, positive_class) as (_, files):
        return await services.general_pool.run(tasks.read_trade_off, files, positive_class)


@asynccontextmanager
async def _staged(
    services: Services, models: ModelCache, ref: str, positive_class: str
) -> AsyncIterator[tuple[ModelRecord, tasks.ModelFiles]]:
    """A model that has this class, with its files where a child process can read them."""
    model_id, model = await models.get(ref)
    find_class(positive_class, model.info.classes)
    with services.scratch.folder() as folder:
        files = tasks.ModelFiles.inside(folder)
        fetch = partial(_fetch_held_out, services, files.held_out)
        record = await run_in_threadpool(catalog.read_files, services, model_id, fetch)
        await run_in_threadpool(model.save, files.model)
        yield record, files


def _fetch_held_out(services: Services, path: Path, model: ModelRecord) -> ModelRecord:
    if not model.has_held_out:
        raise ConflictError(
            f"Model {model.id} was uploaded, so it has no held-out predictions to measure a rule "
            "on. Choose the rule on the server that trained it, retrain it here first, or send "
            "`threshold` with each request."
        )
    _, chunks = services.held_out.stream(model)
    with path.open("wb") as file:
        file.writelines(chunks)
    return model
