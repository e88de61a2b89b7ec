"""A scoring job."""

from pathlib import Path
from typing import Any

import wagwalsh
from wagwalsh.common.messages import counted, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress
from wagwalsh.tables.scoring.result import PARQUET_NAME, ScoringResult
from wagwalsh_service.children.messages import relayed_progress
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.errors import DiskFullError
from wagwalsh_service.recording.segments import read_recording
from wagwalsh_service.storage.tables import Recording
from wagwalsh_service.worker.context import JobContext

BATCHES_FILE = "recorded.jsonl.gz"


async def run(context: JobContext) -> None:
    job, folder = context.job, context.folder
    _, table = await context.fetch_dataset(job.dataset_id)
    file = await context.fetch_model(job.model_ids[0])
    summary = await context.child.run(score, relayed_progress, table, job.spec, file, folder)
    recording = await context.call(read_recording, context.services, job.alias)
    if recording:
        try:
            await _record_and_publish(
                context, recording, table, file, summary.model_copy(deep=True)
            )
            return
        except DiskFullError:
            (folder / BATCHES_FILE).unlink(missing_ok=True)
            message = "The server's disk is full, so the rows were not recorded for late labels."
            summary.warnings.append(Notice(code="not_recorded", message=message))
    await context.call(context.attempt.publish_scores, summary, folder)


async def _record_and_publish(
    context: JobContext, recording: Recording, table: TableFile, model: Path, summary: ScoringResult
) -> None:
    folder, ids = context.folder, recording.id_column
    n_rows = await context.child.run(record, context.job.model_ids[0], model, table, ids, folder)
    if n_rows:
        message = (
            f"{counted(n_rows, 'row')} had no id in {quoted(ids)}, the column by which alias "
            f"{recording.alias!r} records, and cannot be given labels later."
        )
        summary.warnings.append(Notice(code="rows_without_id", message=message, column=ids))
    recorded = recording, folder / BATCHES_FILE
    await context.call(context.attempt.publish_scores, summary, folder, recorded)


def score(
    progress: Progress, table: TableFile, options: dict[str, Any], model_file: Path, out: Path
) -> ScoringResult:
    """`options` are those of a stored `ScoringCreate`, which `score_table` takes by name."""
    model = wagwalsh.load(model_file)
    return wagwalsh.score_table(model, table.open(), out, progress=progress, **options)


def record(model_id: str, model_file: Path, table: TableFile, id_column: str, out: Path) -> int:
    """Write the scored rows as batches. Returns how many have no id."""
    from wagwalsh_service.recording.scored_files import record_scored

    model, files = wagwalsh.load(model_file), (out / PARQUET_NAME, out / BATCHES_FILE)
    return record_scored(model_id, model, table.open(), id_column, *files)
