"""Promotion and rollback. A change shows here at once, and on other replicas within a second."""

from fastapi.concurrency import run_in_threadpool
from pydantic.json_schema import SkipJsonSchema
from sqlalchemy import select

from wagwalsh.common.ids import check_alias_name
from wagwalsh.features.inputs import Inputs
from wagwalsh.replies.aliases import Alias
from wagwalsh_service.errors import DamagedFileError, NotFoundError
from wagwalsh_service.http.idempotency import IdempotencyKey
from wagwalsh_service.http.paging import PagingDep
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import ServicesDep, new_router
from wagwalsh_service.models.aliases import moves
from wagwalsh_service.models.aliases.schemas import (
    AliasMovePage,
    AliasName,
    AliasPage,
    AliasRollback,
    AliasUpdate,
)
from wagwalsh_service.models.cache import ModelCache, ModelsDep
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.tables import AliasMoveRecord, AliasRecord

router = new_router("aliases")


@router.get("/v1/aliases")
def list_aliases(services: ServicesDep, paging: PagingDep) -> AliasPage:
    """All aliases, newest first."""
    query = select(AliasRecord).order_by(AliasRecord.created_at.desc(), AliasRecord.name)
    with services.database.read() as session:
        return AliasPage(**paging.fetch(session, query))


@router.get("/v1/aliases/{name}", responses=error_responses(404))
def get_alias(name: AliasName, services: ServicesDep) -> Alias:
    """The model that an alias names."""
    with services.database.read() as session:
        return Alias.model_validate(moves.find_alias(session, name))


@router.put("/v1/aliases/{name}", responses=error_responses(404, 409, 410, 413, 507))
async def set_alias(
    name: AliasName, update: AliasUpdate, services: ServicesDep, models: ModelsDep
) -> Alias:
    """Create an alias, move it, or change what it records.

    The model is loaded first, so a damaged one is refused. A move that would break callers is a
    409 that says what differs, unless `force` is true.
    """
    check_alias_name(name)
    if update.model_id is None:
        alias = await run_in_threadpool(moves.change_recording, services.database, name, update)
    else:
        alias = await _point(services.database, models, name, update.model_id, update)
    models.leases.revoke()
    return Alias.model_validate(alias)


async def _point(
    database: Database, models: ModelCache, name: str, ref: str, update: AliasUpdate
) -> AliasRecord:
    # It may be an alias that another replica has just moved.
    model_id = await models.leases.current_model_id(ref)
    await models.check_stored(model_id)
    inputs = {model_id: await _inputs(models, model_id)}
    while True:
        try:
            return await run_in_threadpool(
                moves.point_alias, database, name, model_id, update, inputs
            )
        except moves.UncheckedModelError as unchecked:
            inputs[unchecked.model_id] = await _inputs(models, unchecked.model_id)


async def _inputs(models: ModelCache, model_id: str) -> Inputs | None:
    """None if the model cannot be read, which must not stop an alias from leaving it."""
    try:
        _, model = await models.get(model_id)
    except (DamagedFileError, NotFoundError):
        return None
    return model.inputs


@router.post("/v1/aliases/{name}/rollback", responses=error_responses(404, 409, 410, 413, 507))
async def roll_back_alias(
    name: AliasName,
    services: ServicesDep,
    models: ModelsDep,
    rollback: AliasRollback | SkipJsonSchema[None] = None,  # Go's client sends null for no body.
    key: IdempotencyKey = None,
) -> Alias:
    """Undo the alias's latest move, unless its earlier model is damaged.

    Each further call goes back one more.
    """
    checked, note = None, rollback.note if rollback else None
    while True:
        try:
            alias = await run_in_threadpool(
                moves.roll_back, services.database, name, note, key, checked
            )
        except moves.UncheckedModelError as unchecked:
            checked = unchecked.model_id
            await models.check_stored(checked)
        else:
            models.leases.revoke()
            return Alias.model_validate(alias)


@router.get("/v1/aliases/{name}/history", responses=error_responses(404))
def get_alias_history(name: AliasName, services: ServicesDep, paging: PagingDep) -> AliasMovePage:
    """Every move of an alias, newest first."""
    query = select(AliasMoveRecord).where(AliasMoveRecord.name == name)
    with services.database.read() as session:
        moves.find_alias(session, name)
        return AliasMovePage(**paging.fetch(session, query.order_by(AliasMoveRecord.id.desc())))


@router.delete("/v1/aliases/{name}", status_code=204, responses=error_responses(404, 507))
async def delete_alias(name: AliasName, services: ServicesDep, models: ModelsDep) -> None:
    """Delete an alias, its history and the rows that it recorded. Its model stays."""
    await run_in_threadpool(moves.remove_alias, services, name)
    models.leases.revoke()
