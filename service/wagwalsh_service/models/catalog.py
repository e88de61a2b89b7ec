"""Creating, finding, listing and deleting the records of models. These calls block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from sqlalchemy import select, update
from sqlalchemy.orm import Session, undefer

from wagwalsh.common.checksums import file_sha256
from wagwalsh.common.ids import is_alias_name, is_id, new_id
from wagwalsh.model.info import ModelInfo
from wagwalsh.replies.models import ModelDetail
from wagwalsh.training.revising.options import options_of
from wagwalsh.training.spec import TrainingSpec
from wagwalsh_service.errors import (
    ConflictError,
    DamagedFileError,
    NotFoundError,
    ServiceError,
    shown,
)
from wagwalsh_service.http.paging import Paging
from wagwalsh_service.models.schemas import ModelPage, summary_fields
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import AliasRecord, JobRecord, ModelRecord, job_reading

Result = TypeVar("Result")


def new_model(
    info: ModelInfo, file: Path, held_out: Path | None = None, dataset_ids: Sequence[str] = ()
) -> tuple[ModelRecord, dict[str, Path]]:
    """A model's record, and its files by key, to publish with `Files.adding`."""
    fields = info.model_dump(mode="json")
    record = ModelRecord(
        id=new_id("mdl"),
        algorithm=info.algorithm,
        dataset_id=dataset_ids[0] if dataset_ids else None,
        more_dataset_ids=[*dataset_ids[1:]] or None,
        size_bytes=file.stat().st_size,
        held_out_sha256=file_sha256(held_out) if held_out else None,
        report=fields.pop("report", None),
        info=fields,
    )
    return record, dict(zip(record.keys, filter(None, (file, held_out)), strict=True))


def find_model_id(session: Session, ref: str) -> str:
    """The id of the model that has this id or alias."""
    found = None
    if is_id(ref, "mdl"):
        found = session.scalar(select(ModelRecord.id).where(ModelRecord.id == ref))
    elif is_alias_name(ref):
        found = session.scalar(select(AliasRecord.model_id).where(AliasRecord.name == ref))
    if found is None:
        raise NotFoundError(
            f"No model has the id or alias {shown(ref)}. `GET /v1/models` lists them all."
        )
    return found


def find_model(
    session: Session, ref: str, *, lock: bool = False, with_report: bool = False
) -> ModelRecord:
    """With `lock`, nobody else can delete the model until the transaction ends."""
    record = None
    options = [undefer(ModelRecord.report)] if with_report else []
    # An alias can move, and its old model be deleted, between the two queries.
    while record is None:
        record = session.get(
            ModelRecord, find_model_id(session, ref), options=options, with_for_update=lock
        )
    return record


def read_model(services: Services, ref: str) -> ModelRecord:
    with services.database.read() as session:
        return find_model(session, ref)


def read_files(services: Services, ref: str, read: Callable[[ModelRecord], Result]) -> Result:
    """`read(record)`, retried if the file is gone because it was just replaced, or `ref` moved."""
    record = read_model(services, ref)
    while True:
        try:
            return read(record)
        except DamagedFileError:
            tried, record = record, read_model(services, ref)
            if record.keys == tried.keys:
                raise


@contextmanager
def noting_damage(services: Services, model_id: str) -> Iterator[None]:
    """Wrap a reading of a model's file, so that its record says how the latest one went."""

    def note(damaged: bool) -> None:
        differs = (ModelRecord.id == model_id) & (ModelRecord.damaged != damaged)
        with suppress(ServiceError):
            with services.database.read() as session:
                if session.scalar(select(ModelRecord.id).where(differs)) is None:
                    return
            with services.database.write() as session:
                session.execute(update(ModelRecord).where(differs).values(damaged=damaged))

    try:
        yield
    except DamagedFileError:
        note(True)
        raise
    note(False)


def training_options(services: Services, model_id: str) -> TrainingSpec:
    """A model of 0.1.0 does not carry its options, but its job may still have them."""
    with services.database.read() as session:
        record = find_model(session, model_id, with_report=True)
        job = session.get(JobRecord, record.job_id) if record.job_id else None
    info = ModelInfo(**record.info, report=record.report)
    return job_options(job) if job and not info.provenance.options else options_of(info)


def job_options(job: JobRecord) -> TrainingSpec:
    """A training job's spec, without the datasets and the model that retraining adds to it."""
    inputs = ("dataset_ids", "models")
    return TrainingSpec(**{name: value for name, value in job.spec.items() if name not in inputs})


def describe_model(services: Services, ref: str) -> ModelDetail:
    with services.database.read() as session:
        record = find_model(session, ref, with_report=True)
        aliases = _aliases_by_model(session, [record.id])[record.id]
    return ModelDetail(**summary_fields(record, aliases), report=record.report)


def page_of_models(services: Services, paging: Paging) -> ModelPage:
    query = select(ModelRecord).order_by(ModelRecord.created_at.desc(), ModelRecord.id)
    with services.database.read() as session:
        page = paging.fetch(session, query)
        aliases = _aliases_by_model(session, [record.id for record in page["items"]])
    page["items"] = [summary_fields(record, aliases[record.id]) for record in page["items"]]
    return ModelPage(**page)


def _aliases_by_model(session: Session, model_ids: Sequence[str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {model_id: [] for model_id in model_ids}
    query = select(AliasRecord).where(AliasRecord.model_id.in_(names)).order_by(AliasRecord.name)
    for alias in session.scalars(query):
        names[alias.model_id].append(alias.name)
    return names


def remove_model(services: Services, ref: str) -> str:
    """Delete a model that nothing needs, with its files, and return its id."""
    with services.database.write() as session:
        record = find_model(session, ref, lock=True)
        if names := _aliases_by_model(session, [record.id])[record.id]:
            raise ConflictError(
                f"Model {record.id} is named by the alias {', '.join(map(repr, names))}. "
                "Move or delete the alias first."
            )
        if job_id := job_reading(session, record.id):
            raise ConflictError(
                f"Model {record.id} is in use by job {job_id}. Wait for the job, or cancel it."
            )
        services.files.release(session, record.keys)
        session.delete(record)
    services.files.remove_released()
    return record.id
