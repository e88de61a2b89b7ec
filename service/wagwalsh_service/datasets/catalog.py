"""Add, find, correct and delete datasets."""

import asyncio
import secrets
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager

from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session, undefer

from wagwalsh.common.ids import is_id, new_id
from wagwalsh.tables.options import Kind, ReadLimits
from wagwalsh.tables.profile import TableProfile
from wagwalsh_service.datasets import tasks
from wagwalsh_service.datasets.form import FormOptions
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.errors import ConflictError, DamagedFileError, NotFoundError, shown
from wagwalsh_service.http.idempotency import Idempotency
from wagwalsh_service.http.uploads import Upload
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import DatasetRecord, JobRecord, job_reading


def find_dataset(session: Session, dataset_id: str, *, lock: bool = False) -> DatasetRecord:
    options = [] if lock else [undefer(DatasetRecord.profile)]
    if is_id(dataset_id, "ds") and (
        record := session.get(DatasetRecord, dataset_id, options=options, with_for_update=lock)
    ):
        return record
    raise NotFoundError(f"There is no dataset {shown(dataset_id)}. `GET /v1/datasets` lists them.")


def read_dataset(services: Services, dataset_id: str) -> DatasetRecord:
    with services.database.read() as session:
        return find_dataset(session, dataset_id)


@contextmanager
def starting_parser(services: Services) -> Iterator[Awaitable[None]]:
    """Get a child ready while a file arrives. Await it before parsing, or a second would start."""
    started = asyncio.create_task(services.parser_pool.run(tasks.load_reader))
    try:
        yield started
    finally:
        started.cancel()


def new_dataset(
    name: str, size_bytes: int, sha256: str, table: TableFile, profile: TableProfile
) -> DatasetRecord:
    """The record of a file that was read as `table`, to publish with `Files.adding`."""
    record = DatasetRecord(id=new_id("ds"), name=name, size_bytes=size_bytes, sha256=sha256)
    _set_table(record, _new_table_key(record.id), table, profile)
    return record


async def add_dataset(
    services: Services, upload: Upload, options: FormOptions, idempotency_key: str | None
) -> DatasetRecord:
    request = [upload.sha256, options.model_dump(mode="json")]
    idempotency = Idempotency(services.database, DatasetRecord, idempotency_key, request)
    if earlier := await run_in_threadpool(idempotency.find_earlier):
        return earlier
    limits = ReadLimits(services.settings.max_upload_bytes, services.settings.max_columns)
    out = upload.path.with_name("table.zip")
    table, profile = await upload.caller.waits_for(
        services.parser_pool.run(tasks.parse, upload.path, upload.name, options, limits, out)
    )
    await run_in_threadpool(upload.path.unlink)

    def store() -> DatasetRecord:
        record = new_dataset(upload.name, upload.size_bytes, upload.sha256, table, profile)
        with services.files.adding({record.table_key: table.path}) as session:
            upload.caller.check_present()
            session.add(idempotency.mark(record))
        return record

    return await run_in_threadpool(idempotency.create, store)


async def change_kinds(
    services: Services, dataset_id: str, kinds: dict[str, Kind]
) -> DatasetRecord:
    before = await run_in_threadpool(read_dataset, services, dataset_id)
    with services.scratch.folder() as folder:
        try:
            source = await run_in_threadpool(services.store.fetch, before.table_key, folder)
            old, out = TableFile(source, before.table_sha256), folder / "table.zip"
            table, profile = await services.parser_pool.run(tasks.change_kinds, old, kinds, out)
        except DamagedFileError:  # Another request may just have replaced or deleted the file.
            _check_unchanged(before, await run_in_threadpool(read_dataset, services, dataset_id))
            raise
        return await run_in_threadpool(_replace_table, services, before, table, profile)


def remove_dataset(services: Services, dataset_id: str, with_jobs: bool) -> None:
    with services.database.write() as session:
        record = _lock_unused(session, dataset_id)
        session.delete(record)
        services.files.release(session, [record.table_key])
        for job in _jobs_that_read(session, dataset_id) if with_jobs else ():
            session.delete(job)
            services.files.release(session, job.keys)
    services.files.remove_released()
    services.held_out.strip(only=dataset_id)


def _jobs_that_read(session: Session, dataset_id: str) -> list[JobRecord]:
    names_it = JobRecord.dataset_id == dataset_id
    names_it |= cast(JobRecord.spec, Text).contains(dataset_id, autoescape=True)
    jobs = session.scalars(
        select(JobRecord).where(names_it).order_by(JobRecord.id).with_for_update()
    )
    return [job for job in jobs if dataset_id in job.dataset_ids]


def _replace_table(
    services: Services, before: DatasetRecord, table: TableFile, profile: TableProfile
) -> DatasetRecord:
    key = _new_table_key(before.id)
    with services.files.adding({key: table.path}) as session:
        record = _lock_unused(session, before.id)
        _check_unchanged(before, record)
        services.files.release(session, [record.table_key])
        _set_table(record, key, table, profile)
    services.files.remove_released()
    return record


def _check_unchanged(before: DatasetRecord, now: DatasetRecord) -> None:
    if now.table_key != before.table_key:
        raise ConflictError(f"Another request has just changed {now.id}. Try again.")


def _lock_unused(session: Session, dataset_id: str) -> DatasetRecord:
    record = find_dataset(session, dataset_id, lock=True)
    if job_id := job_reading(session, record.id):
        raise ConflictError(
            f"The dataset {record.id} is in use by the job {job_id}. "
            "Cancel that job, or wait for it to end."
        )
    return record


def _new_table_key(dataset_id: str) -> str:
    return f"datasets/{dataset_id}.{secrets.token_hex(4)}.zip"


def _set_table(record: DatasetRecord, key: str, table: TableFile, profile: TableProfile) -> None:
    record.table_key, record.table_sha256 = key, table.sha256
    record.profile = profile.model_dump(mode="json")
    record.n_rows, record.n_columns = profile.n_rows, len(profile.columns)
