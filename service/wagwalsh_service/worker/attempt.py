"""One attempt at a job: its reads and writes of the job's record."""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from sqlalchemy import update
from sqlalchemy.orm import Session

from wagwalsh.common.checksums import file_sha256
from wagwalsh.model.info import ModelInfo
from wagwalsh.tables.scoring.result import ScoringResult
from wagwalsh_service.errors import ServiceError
from wagwalsh_service.models.catalog import new_model
from wagwalsh_service.recording.segments import add_segment, new_segment
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import UNFINISHED, JobRecord, Recording, ResultFormat, now

MAX_CRASHES = 3


class SupersededError(Exception):
    """The job has ended, or another worker has taken it over."""


def set_queued_stage(services: Services, job_id: str, stage: str) -> None:
    """Say why a job that a worker has taken has not yet started."""
    waiting = (JobRecord.id == job_id) & (JobRecord.status == "queued")
    with suppress(ServiceError), services.database.write() as session:
        session.execute(update(JobRecord).where(waiting).values(stage=stage))


class Attempt:
    """Each call blocks, and raises `SupersededError` unless this is still the job's latest start.

    That check shares a transaction with the write, so a job ends once, however often it is run.
    """

    def __init__(self, services: Services, job_id: str) -> None:
        self._services = services
        with services.database.write() as session:
            job = session.get(JobRecord, job_id, with_for_update=True)
            if job is None or job.status not in UNFINISHED:
                raise SupersededError
            if job.status == "running":
                job.crashes += 1
            if job.crashes < MAX_CRASHES:
                job.status, job.started_at = "running", now()
                job.stage, job.done, job.total, job.seconds_left = "starting", 0, 0, None
                job.attempt += 1
            else:
                job.end(
                    "failed",
                    f"The worker died {MAX_CRASHES} times while it ran this job, most likely "
                    "because it ran out of memory. Give it more, or use a smaller table or model.",
                )
        if job.status != "running":
            raise SupersededError
        self.job = job

    def check(self) -> None:
        with self._services.database.read() as session:
            self._current_job(session, lock=False)

    def report(self, stage: str, done: int, total: int, seconds_left: int | None) -> None:
        with self._services.database.write() as session:
            job = self._current_job(session)
            job.stage, job.done, job.total, job.seconds_left = stage, done, total, seconds_left

    def publish_model(self, info: ModelInfo, file: Path, held_out: Path) -> None:
        model, sources = new_model(info, file, held_out, self.job.dataset_ids)
        model.job_id = self.job.id
        with self._services.files.adding(sources) as session:
            job = self._current_job(session)
            session.add(model)
            job.model_id = model.id
            job.end("succeeded")

    def publish_scores(
        self, summary: ScoringResult, folder: Path, recorded: tuple[Recording, Path] | None = None
    ) -> None:
        """`recorded` has the rows as batches, which are kept only if this attempt succeeds."""
        # New keys on every try: those of a failed try may still be listed for removal.
        stem = f"results/{self.job.id}.{secrets.token_hex(4)}"
        sources, files = {}, {}
        for name in get_args(ResultFormat):
            key, path = f"{stem}.{name}", folder / f"scored.{name}"
            sources[key], files[name] = path, {"key": key, "sha256": file_sha256(path)}
        if recorded:
            recording, path = recorded
            segment = new_segment(recording.alias, path, summary.n_rows, time.time())
            sources[segment.key] = path
        with self._services.files.adding(sources) as session:
            self.succeed(session, summary, files)
            if recorded:
                add_segment(self._services, session, recording, segment)

    def publish_result(self, summary: BaseModel) -> None:
        with self._services.database.write() as session:
            self.succeed(session, summary)

    def succeed(
        self, session: Session, summary: BaseModel, files: dict[str, Any] | None = None
    ) -> None:
        """End the job with this result, in the transaction that adds whatever it made."""
        job = self._current_job(session)
        job.result = {"summary": summary.model_dump(mode="json"), "files": files or {}}
        job.end("succeeded")

    def fail(self, reason: str) -> None:
        with self._services.database.write() as session:
            self._current_job(session).end("failed", reason)

    def requeue(self) -> None:
        """Return the job to the queue. This does not count toward `MAX_CRASHES`."""
        with self._services.database.write() as session:
            job = self._current_job(session)
            job.status, job.stage, job.done, job.total = "queued", "queued", 0, 0

    def _current_job(self, session: Session, *, lock: bool = True) -> JobRecord:
        job = session.get(JobRecord, self.job.id, with_for_update=lock)
        if job is None or job.attempt != self.job.attempt:
            raise SupersededError("taken over or deleted")
        if job.status != "running":
            raise SupersededError(job.status)
        return job
