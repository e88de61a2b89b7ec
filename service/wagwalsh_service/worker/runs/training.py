"""A training job, or the retraining of a model."""

import warnings
from pathlib import Path

import wagwalsh
from wagwalsh.common.progress import Progress
from wagwalsh.model.info import ModelInfo
from wagwalsh.training.revising.options import with_options
from wagwalsh.training.spec import TrainingSpec
from wagwalsh_service.children.child import child_threads
from wagwalsh_service.children.messages import relayed_progress
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.jobs.retraining import source_name
from wagwalsh_service.models.cache import parse_stored
from wagwalsh_service.models.catalog import job_options
from wagwalsh_service.models.tasks import ModelFiles
from wagwalsh_service.worker.context import JobContext


async def run(context: JobContext) -> None:
    job, tables, hashes = context.job, {}, []
    for dataset_id in job.dataset_ids:
        dataset, tables[source_name(dataset_id)] = await context.fetch_dataset(dataset_id)
        hashes.append(dataset.sha256)
    parent = None
    if job.model_ids:
        parent = job.model_ids[0], await context.fetch_model(job.model_ids[0])
    out, n_jobs = ModelFiles.inside(context.folder), child_threads(context.services.settings)
    info = await context.child.run(
        fit, relayed_progress, tables, hashes, job_options(job), parent, n_jobs, out
    )
    await context.call(context.attempt.publish_model, info, *out)


def fit(
    progress: Progress,
    files: dict[str, TableFile],
    hashes: list[str],
    spec: TrainingSpec,
    parent: tuple[str, Path] | None,
    n_jobs: int,
    out: ModelFiles,
) -> ModelInfo:
    """`parent` is the id and the file of the model to retrain."""
    tables = {source: file.open() for source, file in files.items()}
    # The model carries its warnings, which quote the table and so must stay out of the logs.
    with warnings.catch_warnings(action="ignore", category=wagwalsh.TrainingWarning):
        if parent is None:
            [table], [digest] = tables.values(), hashes
            result = wagwalsh.train(
                table, spec, n_jobs=n_jobs, progress=progress, dataset_hash=digest
            )
        else:
            parent_id, path = parent
            result = wagwalsh.retrain(
                with_options(parse_stored(parent_id, path.read_bytes()), spec),
                tables,
                n_jobs=n_jobs,
                progress=progress,
                dataset_hashes=hashes,
                parent_id=parent_id,
            )
    result.save(*out)
    return result.model.info
