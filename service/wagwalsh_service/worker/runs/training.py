"""A training job."""

import warnings
from pathlib import Path

import wagwalsh
from wagwalsh.common.progress import Progress
from wagwalsh.model.info import ModelInfo
from wagwalsh.training.spec import TrainingSpec
from wagwalsh_service.children.child import child_threads
from wagwalsh_service.children.messages import relayed_progress
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.worker.context import JobContext


async def run(context: JobContext) -> None:
    dataset, table = await context.fetch_dataset(context.job.dataset_id)
    file, held_out = context.folder / "model.safetensors", context.folder / "held-out.csv"
    spec, n_jobs = TrainingSpec(**context.job.spec), child_threads(context.services.settings)
    info = await context.child.run(
        fit, relayed_progress, table, spec, dataset.sha256, n_jobs, file, held_out
    )
    await context.call(context.attempt.publish_model, info, file, held_out)


def fit(
    progress: Progress,
    table: TableFile,
    spec: TrainingSpec,
    dataset_hash: str,
    n_jobs: int,
    model_file: Path,
    held_out_file: Path,
) -> ModelInfo:
    from wagwalsh.tables.writing import write_csv

    # The model carries its warnings, which quote the table and so must stay out of the logs.
    with warnings.catch_warnings(action="ignore", category=wagwalsh.TrainingWarning):
        result = wagwalsh.train(
            table.open(), spec, n_jobs=n_jobs, progress=progress, dataset_hash=dataset_hash
        )
    result.model.save(model_file)
    with held_out_file.open("wb") as file:
        write_csv(result.held_out, file)
    return result.model.info
