"""Finds jobs that nobody is running, and queues them again. DBOS does not notice a dead worker."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from dbos import DBOS
from sqlalchemy import delete, select

from wagwalsh_service.errors import ServiceError
from wagwalsh_service.services import Services
from wagwalsh_service.storage.scratch import Scratch
from wagwalsh_service.storage.tables.jobs import UNFINISHED, JobRecord, WorkerRecord

logger = logging.getLogger(__name__)

MAX_ROUND_SECONDS = 2
ROUNDS_TO_START = 5


class Recovery:
    """Every worker has one, and calls `make_round` every `round_seconds`. Its calls block."""

    def __init__(
        self, services: Services, worker_id: str, running: Callable[[], str | None]
    ) -> None:
        timeout = services.settings.worker_timeout_seconds
        self.round_seconds = min(MAX_ROUND_SECONDS, timeout / 5)
        self._services, self._database = services, services.database
        self._worker_id, self._running = worker_id, running
        # Silence is counted in rounds that reached the database, not in seconds, so that
        # neither an outage nor a pause of this process counts against the others.
        self._rounds_to_death = timeout / self.round_seconds
        self._silence: dict[tuple[str, int], int] = {}
        self._unstarted: dict[str, int] = {}
        # Workers on one disk need not wait: a lock that is free means that its worker is dead.
        self._neighbours = Scratch(services.settings.data_dir / "workers")
        self._held = ExitStack()
        self._folder: Path | None = None
        self._busy = threading.Lock()

    def join(self) -> None:
        with suppress(OSError):
            self._folder = self._held.enter_context(self._neighbours.folder(self._worker_id))
        self._beat()

    def leave(self) -> None:
        with self._busy, suppress(ServiceError):
            self._forget([self._worker_id])
            self._held.close()

    def make_round(self) -> None:
        if self._folder:
            with suppress(OSError):
                os.utime(self._folder)  # The sign of life that the image's health check reads.
        try:
            with self._busy, self._database.plain_errors():
                self._beat()
                self._forget(self._neighbours.sweep() + self._silent_workers())
                self._requeue_orphans()
                self._requeue_dropped()
        except Exception as error:
            self._silence.clear()
            known = isinstance(error, ServiceError)
            logger.warning("No heartbeat. %s", error if known else "", exc_info=not known)

    def _beat(self) -> None:
        with self._database.write() as session:
            if worker := session.get(WorkerRecord, self._worker_id, with_for_update=True):
                worker.beats += 1
            else:
                session.add(WorkerRecord(id=self._worker_id))

    def _forget(self, worker_ids: list[str]) -> None:
        if worker_ids:
            with self._database.write() as session:
                session.execute(delete(WorkerRecord).where(WorkerRecord.id.in_(worker_ids)))

    def _beats(self) -> dict[str, int]:
        with self._database.read() as session:
            return {worker.id: worker.beats for worker in session.scalars(select(WorkerRecord))}

    def _silent_workers(self) -> list[str]:
        self._silence = {beat: self._silence.get(beat, -1) + 1 for beat in self._beats().items()}
        return [
            worker_id
            for (worker_id, _), rounds in self._silence.items()
            if rounds >= self._rounds_to_death
        ]

    def _requeue_orphans(self) -> None:
        """Workflows of workers that are gone, and any that DBOS gave this one but never started."""
        pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        owners = {flow.executor_id for flow in pending if flow.executor_id}
        if gone := sorted(owners - self._beats().keys()):
            logger.info("Taking over jobs", extra={"workers": gone})
            DBOS.recover_workflows(gone)
        self._unstarted = {
            flow.workflow_id: self._unstarted.get(flow.workflow_id, 0) + 1
            for flow in pending
            if flow.executor_id == self._worker_id and flow.workflow_id != self._running()
        }
        for workflow_id, rounds in self._unstarted.items():
            if rounds % ROUNDS_TO_START == 0:
                DBOS.resume_workflow(workflow_id)

    def _requeue_dropped(self) -> None:
        """Clear away ended workflows. One that ended before its job did, say on a full disk, is
        queued anew."""
        with self._database.read() as session:
            open_jobs = select(JobRecord.id).where(JobRecord.status.in_(UNFINISHED))
            job_ids = set(session.scalars(open_jobs))
        flows = DBOS.list_workflows(load_input=False, load_output=False)
        live = {flow.workflow_id for flow in flows if flow.status in ("ENQUEUED", "PENDING")}
        if ended := [flow.workflow_id for flow in flows if flow.workflow_id not in live]:
            DBOS.delete_workflows(ended)
        for job_id in job_ids - live:
            with self._database.write() as session:
                self._services.queue.add(session, job_id)
