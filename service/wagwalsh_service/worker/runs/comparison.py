"""A comparison job."""

from pathlib import Path
from typing import Any

import wagwalsh
from wagwalsh.common.progress import Progress
from wagwalsh.tables.scoring.comparison import ComparisonResult
from wagwalsh_service.children.messages import relayed_progress
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.worker.context import JobContext


async def run(context: JobContext) -> None:
    job = context.job
    dataset, table = await context.fetch_dataset(job.dataset_id)
    files = {model_id: await context.fetch_model(model_id) for model_id in job.model_ids}
    options = {name: value for name, value in job.spec.items() if name != "models"}
    options["dataset_hash"] = dataset.sha256
    result = await context.child.run(compare, relayed_progress, table, options, files)
    await context.call(context.attempt.publish_result, result)


def compare(
    progress: Progress, table: TableFile, options: dict[str, Any], model_files: dict[str, Path]
) -> ComparisonResult:
    """`options` are those that `compare_models` takes by name."""
    models = {model_id: wagwalsh.load(file) for model_id, file in model_files.items()}
    return wagwalsh.compare_models(models, table.open(), progress=progress, **options)
