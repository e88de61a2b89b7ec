"""A new model that differs from a stored one only in its decision rule."""

from pathlib import Path

from fastapi.concurrency import run_in_threadpool

from wagwalsh.model.decision import ThresholdChoice
from wagwalsh.training.spec import find_class
from wagwalsh_service.errors import ConflictError, DamagedFileError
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
    parent_id, model = await models.get(ref)
    find_class(choice.positive_class, model.info.classes, "positive_class")
    parent = await run_in_threadpool(catalog.read_model, services, parent_id)
    with services.scratch.folder() as folder:
        files = tasks.ModelFiles.inside(folder)
        await run_in_threadpool(_fetch_held_out, services, parent, files.held_out)
        await run_in_threadpool(model.save, files.model)
        spec = await run_in_threadpool(catalog.training_options, services, parent_id)
        info = await services.general_pool.run(
            tasks.decide_in_place, files, spec, choice, parent_id
        )

        def store() -> ModelRecord:
            record, sources = catalog.new_model(
                info, files.model, files.held_out, parent.dataset_ids
            )
            with services.files.adding(sources) as session:
                session.add(idempotency.mark(record))
            return record

        return await run_in_threadpool(idempotency.create, store)


def _fetch_held_out(services: Services, model: ModelRecord, path: Path) -> None:
    if model.held_out_sha256 is None:
        raise ConflictError(
            f"Model {model.id} was uploaded, so it has no held-out predictions to measure a rule "
            "on. Choose the rule on the server that trained it, retrain it here first, or send "
            "`threshold` with each request."
        )
    try:
        _, chunks = services.store.stream_checked(model.held_out_key, model.held_out_sha256)
    except DamagedFileError:
        catalog.read_model(services, model.id)  # One that was just deleted is a 404.
        raise
    with path.open("wb") as file:
        file.writelines(chunks)
