"""Submitting an outcomes job."""

from fastapi import Depends, Request, Response

from wagwalsh.common.messages import listed, quoted
from wagwalsh.replies.jobs import Job
from wagwalsh.tables.profile import TableProfile, no_such_column
from wagwalsh_service.errors import ConflictError, InvalidRequestError
from wagwalsh_service.http.idempotency import Idempotency, IdempotencyKey
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import LOCATION, ServicesDep, new_router
from wagwalsh_service.jobs.catalog import enqueue, new_job, read_profile
from wagwalsh_service.jobs.routes import accepted
from wagwalsh_service.models.aliases.moves import find_alias
from wagwalsh_service.models.aliases.schemas import AliasName
from wagwalsh_service.models.catalog import find_model
from wagwalsh_service.outcomes.schemas import OutcomesCreate
from wagwalsh_service.storage.tables import JobRecord

router = new_router("aliases")


async def _store_recorded_rows(request: Request) -> None:
    """The job gives recorders only a moment, and this process may stall for longer."""
    await request.app.state.recorder.store_now()


@router.post(
    "/v1/aliases/{name}/outcomes",
    status_code=202,
    responses={202: LOCATION, **error_responses(404, 409, 413, 429, 507)},
    dependencies=[Depends(_store_recorded_rows)],
)
def join_outcomes(
    name: AliasName,
    body: OutcomesCreate,
    response: Response,
    services: ServicesDep,
    key: IdempotencyKey = None,
) -> Job:
    """Join late labels to the answers that an alias recorded, in the background.

    The job's `result` says how right the answers were, and names a dataset of the labelled rows.
    """
    asked = [name, body.model_dump(mode="json")]
    idempotency = Idempotency(services.database, JobRecord, key, asked)

    def submit() -> JobRecord:
        with services.database.read() as session:
            alias, model = find_alias(session, name), find_model(session, name)
        if alias.last_record is None:
            raise ConflictError(
                f"Alias {name!r} has never recorded its answers, so there are none to join labels "
                "to. Turn `record` on for it, and later answers are kept."
            )
        profile = read_profile(services, body.dataset_id)
        ids = _column(profile, body.id_column or alias.last_record["id_column"], "id_column")
        labels = _label_column(profile, body.label_column, model.info["target"], ids)
        settled = body.model_copy(update={"id_column": ids, "label_column": labels})
        job = new_job("outcomes", settled, name)
        job.model_id = model.id
        return enqueue(services, idempotency.mark(job))

    return accepted(idempotency.create(submit), response, services)


def _column(profile: TableProfile, name: str, option: str) -> str:
    if (column := profile.find(name)) is None:
        raise InvalidRequestError(f"Set `{option}`: {no_such_column(name, profile.names)}")
    return column.name


def _label_column(profile: TableProfile, given: str | None, target: str, ids: str) -> str:
    others = [name for name in profile.names if name != ids]
    if not others:
        raise InvalidRequestError(f"The table has only the ids, {quoted(ids)}, and no labels.")
    if given is None and profile.find(target) is None:
        if len(others) == 1:
            return others[0]
        raise InvalidRequestError(
            f"The table has no column {quoted(target)}, which is the model's target. "
            f"Set `label_column` to one of {listed(others, 20)}."
        )
    if (labels := _column(profile, given or target, "label_column")) == ids:
        raise InvalidRequestError(f"`id_column` and `label_column` cannot both be {quoted(ids)}.")
    return labels
