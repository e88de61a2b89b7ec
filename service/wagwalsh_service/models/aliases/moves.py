"""Creating, moving, rolling back and deleting aliases. These calls block."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from wagwalsh.common.ids import is_alias_name
from wagwalsh.features.inputs import Inputs
from wagwalsh.model.info import ModelDescription
from wagwalsh.replies.aliases import AliasAction
from wagwalsh_service.errors import BreakingMoveError, ConflictError, NotFoundError, shown
from wagwalsh_service.models.aliases.guard import breaking_changes
from wagwalsh_service.models.aliases.schemas import AliasUpdate
from wagwalsh_service.models.catalog import find_model
from wagwalsh_service.services import Services
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.tables import (
    AliasMoveRecord,
    AliasRecord,
    ModelRecord,
    now,
    remove_segments,
)

FORCED_NOTE = "Forced, with no reason given."

InputsById = Mapping[str, Inputs | None]
"""By model id. None where the model's file cannot be read."""


class UncheckedModelError(Exception):
    """Check this model's file, which is too slow to do under the alias's lock, and try again."""

    def __init__(self, model_id: str) -> None:
        self.model_id = model_id


def find_alias(session: Session, name: str, *, lock: bool = False) -> AliasRecord:
    alias = session.get(AliasRecord, name, with_for_update=lock) if is_alias_name(name) else None
    if alias is None:
        raise NotFoundError(f"There is no alias {shown(name)}. `GET /v1/aliases` lists them all.")
    return alias


def point_alias(
    database: Database, name: str, model_id: str, update: AliasUpdate, inputs: InputsById
) -> AliasRecord:
    """Create or move an alias. A move needs the `inputs` of both models."""
    try:
        return _point(database, name, model_id, update, inputs)
    except IntegrityError:
        # Another replica created the alias at the same moment, so this call now moves it.
        return _point(database, name, model_id, update, inputs)


def roll_back(
    database: Database,
    name: str,
    note: str | None,
    idempotency_key: str | None,
    checked_model_id: str | None,
) -> AliasRecord:
    """Undo the latest move that has not been undone, if that leads to `checked_model_id`."""
    with database.write() as session:
        alias = find_alias(session, name, lock=True)
        query = select(AliasMoveRecord).where(AliasMoveRecord.name == name)
        stack: list[str] = []
        for move in session.scalars(query.order_by(AliasMoveRecord.id)).all():
            if idempotency_key is not None and move.idempotency_key == idempotency_key:
                return alias
            if move.action == "rollback":
                stack.pop()
            else:
                stack.append(move.model_id)
        if len(stack) < 2:
            raise ConflictError(f"Alias {name!r} has no earlier model to go back to.")
        if session.get(ModelRecord, stack[-2], with_for_update=True) is None:
            raise ConflictError(
                f"Alias {name!r} cannot go back to model {stack[-2]}, which has been deleted. "
                "Set the alias to another model instead."
            )
        if stack[-2] != checked_model_id:
            raise UncheckedModelError(stack[-2])
        _move(session, alias, stack[-2], "rollback", note).idempotency_key = idempotency_key
        return alias


def change_recording(database: Database, name: str, update: AliasUpdate) -> AliasRecord:
    with database.write() as session:
        return _with_record(find_alias(session, name, lock=True), update)


def remove_alias(services: Services, name: str) -> None:
    with services.database.write() as session:
        alias = find_alias(session, name, lock=True)
        services.files.release(session, remove_segments(session, name))
        session.delete(alias)
    services.files.remove_released()


def _with_record(alias: AliasRecord, update: AliasUpdate) -> AliasRecord:
    if update.sets_record:
        alias.record = update.record.model_dump() if update.record else None
        alias.last_record = alias.record or alias.last_record
    return alias


def _point(
    database: Database, name: str, model_id: str, update: AliasUpdate, inputs: InputsById
) -> AliasRecord:
    note = update.note
    with database.write() as session:
        # The alias is locked before the model, here and in a rollback, so they cannot deadlock.
        alias = session.get(AliasRecord, name, with_for_update=True)
        model = find_model(session, model_id, lock=True)
        if alias is None:
            created = now()
            alias = AliasRecord(
                name=name, model_id=model_id, created_at=created, updated_at=created
            )
            session.add(alias)
            session.flush()
            session.add(AliasMoveRecord(name=name, action="set", model_id=model_id, note=note))
        elif alias.model_id != model_id:
            differences = _differences(find_model(session, alias.model_id), model, inputs)
            if differences and not update.force:
                raise BreakingMoveError(
                    f"Model {model_id} would break the callers of alias {name!r}, which stays at "
                    f"{alias.model_id}. {' '.join(differences)} To move it anyway, use `force`.",
                    differences,
                )
            move = _move(session, alias, model_id, "set", note)
            if differences:
                move.differences, move.note = differences, note or FORCED_NOTE
        return _with_record(alias, update)


def _differences(old: ModelRecord, new: ModelRecord, inputs: InputsById) -> list[str]:
    if old.id not in inputs:
        raise UncheckedModelError(old.id)
    before, after = (ModelDescription.model_validate(model.info) for model in (old, new))
    return breaking_changes(before, after, inputs[old.id], inputs[new.id])


def _move(
    session: Session, alias: AliasRecord, model_id: str, action: AliasAction, note: str | None
) -> AliasMoveRecord:
    move = AliasMoveRecord(
        name=alias.name,
        action=action,
        model_id=model_id,
        previous_model_id=alias.model_id,
        note=note,
    )
    session.add(move)
    alias.model_id, alias.updated_at = model_id, now()
    return move
