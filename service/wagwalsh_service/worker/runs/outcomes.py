"""An outcomes job."""

import asyncio
import math
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

import wagwalsh
from wagwalsh.common.checksums import file_sha256
from wagwalsh.common.messages import counted
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress
from wagwalsh.ensembles.metrics import Metrics
from wagwalsh.replies.outcomes import OutcomesResult
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.profile import TableProfile
from wagwalsh_service.children.messages import relayed_progress
from wagwalsh_service.datasets.catalog import new_dataset
from wagwalsh_service.datasets.tasks import TableFile, save_table
from wagwalsh_service.errors import ConflictError
from wagwalsh_service.outcomes.schemas import OutcomesCreate
from wagwalsh_service.recording.batches import Recorded
from wagwalsh_service.recording.recorder import FLUSH_SECONDS
from wagwalsh_service.recording.segments import being_stored, fetch_segments, kept_since
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import AliasMoveRecord, AliasRecord, ModelRecord, now
from wagwalsh_service.worker.context import JobContext

ROWS_FILE = "labelled.jsonl"
# By now, every replica has begun to store what it answered before the job was queued.
SETTLE_SECONDS = FLUSH_SECONDS + 0.75
POLL_SECONDS = 0.1


class Joined(NamedTuple):
    result: OutcomesResult
    labelled: tuple[TableFile, TableProfile] | None


async def run(context: JobContext) -> None:
    job, services, folder = context.job, context.services, context.folder
    options = OutcomesCreate(dataset_id=job.dataset_id, **job.spec)
    _, table = await context.fetch_dataset(job.dataset_id)
    model_file = await context.fetch_model(job.model_ids[0])
    await _wait_for_recorders(context)

    alias, held_out = await context.call(_read_alias, services, job.alias or "")
    if alias is None or alias.last_record is None:
        raise ConflictError(f"Alias {job.alias!r} was deleted, and its recorded rows with it.")
    since = max(kept_since(alias), options.since.timestamp() if options.since else 0)
    until = options.until.timestamp() if options.until else math.inf
    files, damaged = await context.call(fetch_segments, services, alias.name, since, folder)
    recorded = Recorded(files, alias.last_record["id_column"], since, until)

    limits = ReadLimits(services.settings.max_upload_bytes, services.settings.max_columns)
    joined = await context.child.run(
        join, relayed_progress, table, options, recorded, model_file, held_out, limits, folder
    )
    if damaged:
        message = (
            f"Left out {counted(sum(s.n_rows for s in damaged), 'recorded row')} in missing or "
            f"damaged files, such as {damaged[0].key}. Restore them in the store from a backup."
        )
        joined.result.warnings.insert(0, Notice(code="damaged_recording", message=message))
    await context.call(_publish, context, joined)


async def _wait_for_recorders(context: JobContext) -> None:
    age = (now() - context.job.created_at).total_seconds()
    await asyncio.sleep(SETTLE_SECONDS - max(age, 0))
    awaited = await context.call(being_stored, context.services)
    while awaited:
        await asyncio.sleep(POLL_SECONDS)
        awaited &= await context.call(being_stored, context.services)


def _read_alias(services: Services, name: str) -> tuple[AliasRecord | None, dict[str, Metrics]]:
    """The alias, and the held-out metrics of those of its models that still exist."""
    named = select(AliasMoveRecord.model_id).where(AliasMoveRecord.name == name)
    with services.database.read() as session:
        models = session.scalars(select(ModelRecord).where(ModelRecord.id.in_(named)))
        held_out = {model.id: Metrics.model_validate(model.info["metrics"]) for model in models}
        return session.get(AliasRecord, name), held_out


def _publish(context: JobContext, joined: Joined) -> None:
    if joined.labelled is None:
        context.attempt.publish_result(joined.result)
        return
    (table, profile), file = joined.labelled, context.folder / ROWS_FILE
    name = f"{context.job.alias}-labelled-{now():%Y-%m-%d}.jsonl"
    dataset = new_dataset(name, file.stat().st_size, file_sha256(file), table, profile)
    joined.result.dataset_id = dataset.id
    with context.services.files.adding({dataset.table_key: table.path}) as session:
        session.add(dataset)
        context.attempt.succeed(session, joined.result)


def join(
    progress: Progress,
    table: TableFile,
    options: OutcomesCreate,
    recorded: Recorded,
    model_file: Path,
    held_out: dict[str, Metrics],
    limits: ReadLimits,
    out: Path,
) -> Joined:
    from wagwalsh_service.outcomes import joining

    model = wagwalsh.load(model_file)
    result, labelled = joining.join(
        table.open(), options, recorded, model, held_out, out / ROWS_FILE, limits, progress
    )
    return Joined(result, save_table(labelled, out / "labelled.zip") if labelled else None)
