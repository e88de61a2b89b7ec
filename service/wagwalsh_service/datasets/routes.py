"""The calls on datasets and sample tables."""

from typing import Annotated, Literal

from fastapi import Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import select

from wagwalsh.replies.datasets import Dataset
from wagwalsh_service.datasets import catalog
from wagwalsh_service.datasets.form import UPLOAD_FORM, read_options
from wagwalsh_service.datasets.schemas import DatasetPage, DatasetUpdate, describe
from wagwalsh_service.datasets.tasks import sample_csv
from wagwalsh_service.http.api_docs.bodies import file_reply, form_body
from wagwalsh_service.http.idempotency import IdempotencyKey
from wagwalsh_service.http.paging import PagingDep
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import LOCATION, ServicesDep, attachment, link, new_router
from wagwalsh_service.http.uploads import receive_upload
from wagwalsh_service.storage.tables import DatasetRecord

router = new_router("datasets")

DatasetId = Annotated[str, Path(description="The dataset's id.")]
SampleName = Literal["wine", "breast_cancer", "iris"]

_samples: dict[SampleName, str] = {}


@router.post(
    "/v1/datasets",
    status_code=201,
    responses={201: LOCATION, **error_responses(413, 429, 507)},
    openapi_extra=form_body(UPLOAD_FORM),
)
async def upload_dataset(
    request: Request, response: Response, services: ServicesDep, key: IdempotencyKey = None
) -> Dataset:
    """Upload a table. The reply says how it was read and profiles each column.

    If the caller hangs up while the table is being read, nothing is stored.
    """
    with catalog.starting_parser(services) as started:
        async with receive_upload(request, services, "max_upload_bytes") as upload:
            options = read_options(upload.fields)
            await upload.caller.waits_for(started)
            record = await catalog.add_dataset(services, upload, options, key)
    response.headers["Location"] = link(services, f"/v1/datasets/{record.id}")
    return await run_in_threadpool(describe, record)


@router.get("/v1/datasets")
def list_datasets(services: ServicesDep, paging: PagingDep) -> DatasetPage:
    """List the datasets, newest first."""
    query = select(DatasetRecord).order_by(DatasetRecord.created_at.desc(), DatasetRecord.id)
    with services.database.read() as session:
        return DatasetPage(**paging.fetch(session, query))


@router.get("/v1/datasets/{dataset_id}", responses=error_responses(404))
def get_dataset(dataset_id: DatasetId, services: ServicesDep) -> Dataset:
    """A dataset's profile and first rows."""
    return describe(catalog.read_dataset(services, dataset_id))


@router.patch("/v1/datasets/{dataset_id}", responses=error_responses(404, 409, 410, 413, 507))
async def update_dataset(
    dataset_id: DatasetId, update: DatasetUpdate, services: ServicesDep
) -> Dataset:
    """Correct the kinds of some columns. Models that were already trained do not change."""
    record = await catalog.change_kinds(services, dataset_id, update.kinds)
    return await run_in_threadpool(describe, record)


@router.delete(
    "/v1/datasets/{dataset_id}", status_code=204, responses=error_responses(404, 409, 507)
)
def delete_dataset(
    dataset_id: DatasetId,
    services: ServicesDep,
    with_jobs: Annotated[
        bool, Query(description="Also delete the jobs that read it, and so its scored files.")
    ] = False,
) -> None:
    """Delete a dataset, unless a queued or running job uses it.

    Its models stay, and their held-out predictions lose the identifier columns.
    """
    catalog.remove_dataset(services, dataset_id, with_jobs)


@router.get(
    "/v1/samples/{name}",
    response_class=Response,
    responses=file_reply("The table.", "text/csv"),
)
async def get_sample(
    name: Annotated[SampleName, Path(description="Which table.")], services: ServicesDep
) -> Response:
    """One of scikit-learn's bundled tables, as CSV. The column to predict is `target`."""
    if name not in _samples:
        _samples[name] = await services.general_pool.run(sample_csv, name)
    return Response(_samples[name], media_type="text/csv", headers=attachment(f"{name}.csv"))
