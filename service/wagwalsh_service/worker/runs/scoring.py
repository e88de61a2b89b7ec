"""A scoring job."""

from pathlib import Path
from typing import Any

import wagwalsh
from wagwalsh.common.progress import Progress
from wagwalsh.tables.scoring.result import ScoringResult
from wagwalsh_service.children.messages import relayed_progress
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.worker.context import JobContext


async def run(context: JobContext) -> None:
    job, folder = context.job, context.folder
    _, table = await context.fetch_dataset(job.dataset_id)
    file = await context.fetch_model(job.model_ids[0])
    summary = await context.child.run(score, relayed_progress, table, job.spec, file, folder)
    await context.call(context.attempt.publish_scores, summary, folder)


def score(
    progress: Progress, table: TableFile, options: dict[str, Any], model_file: Path, out: Path
) -> ScoringResult:
    """`options` are those of a stored `ScoringCreate`, which `score_table` takes by name."""
    model = wagwalsh.load(model_file)
    return wagwalsh.score_table(model, table.open(), out, progress=progress, **options)
