"""Finds jobs that nobody is running, and queues them again. DBOS does not notice a dead worker."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from dbos import DBOS, WorkflowStatus
from sqlalchemy import delete, select

from wagwalsh.common.ids import is_id
from wagwalsh_service.errors import ServiceError
from wagwalsh_service.services import Services
from wagwalsh_service.storage.queue import QUEUE, WORKFLOW
from wagwalsh_service.storage.scratch import Scratch
from wagwalsh_service.storage.tables import WorkerRecord, unfinished_jobs

logger = logging.getLogger(__name__)

MAX_ROUND_SECONDS = 2
MAX_IDLE_SECONDS = 6
ROUNDS_TO_START = 5


class Recovery:
    """Every worker has one, and calls `run_round` again and again. Its calls block."""

    def __init__(
        self, services: Services, worker_id: str, running: Callable[[], str | None]
    ) -> None:
        timeout = services.settings.worker_timeout_seconds
        self.round_seconds = min(MAX_ROUND_SECONDS, timeout / 5)
        # With no job to recover, a round is only a heartbeat.
        self.idle_seconds = min(MAX_IDLE_SECONDS, timeout / 5)
        self._services, self._database = services, services.database
        self._worker_id, self._running = worker_id, running
        # Missed heartbeats are counted in rounds that reached the database, not in seconds, so
        # that neither an outage nor a pause of this process makes other workers look dead.
        self._max_missed_rounds = timeout / self.round_seconds
        self._missed_rounds: dict[tuple[str, int], int] = {}
        self._unstarted: dict[str, int] = {}
        # Workers on one disk need no timeout: an unlocked folder means that its worker is dead.
        self._local_workers = Scratch(services.settings.data_dir / "workers")
        self._held = ExitStack()
        self._folder: Path | None = None
        self._busy = threading.Lock()

    def register(self) -> None:
        with suppress(OSError):
            self._folder = self._held.enter_context(self._local_workers.folder(self._worker_id))
        self._heartbeat()

    def deregister(self) -> None:
        with self._busy, suppress(ServiceError):
            self._remove_workers([self._worker_id])
            self._held.close()

    def run_round(self, after_notice: bool) -> bool:
        """Returns whether all jobs have ended. Their workflows are deleted `after_notice`."""
        if self._folder:
            with suppress(OSError):
                os.utime(self._folder)  # The image's health check reads this time.
        try:
            with self._busy, self._database.translate_errors():
                self._heartbeat()
                self._remove_workers(self._local_workers.sweep() + self._timed_out_workers())
                with self._database.read() as session:
                    job_ids = {job.id for job in unfinished_jobs(session)}
                if job_ids or after_notice:
                    self._requeue_orphans()
                    self._requeue_dropped(job_ids)
                    DBOS.wake_queue(QUEUE)
        except Exception as error:
            self._missed_rounds.clear()
            known = isinstance(error, ServiceError)
            logger.warning("No heartbeat. %s", error if known else "", exc_info=not known)
            return False
        return not job_ids

    def _heartbeat(self) -> None:
        with self._database.write() as session:
            if worker := session.get(WorkerRecord, self._worker_id, with_for_update=True):
                worker.beats += 1
            else:
                session.add(WorkerRecord(id=self._worker_id))

    def _remove_workers(self, worker_ids: list[str]) -> None:
        if worker_ids:
            with self._database.write() as session:
                session.execute(delete(WorkerRecord).where(WorkerRecord.id.in_(worker_ids)))

    def _heartbeats(self) -> dict[str, int]:
        with self._database.read() as session:
            return {worker.id: worker.beats for worker in session.scalars(select(WorkerRecord))}

    def _timed_out_workers(self) -> list[str]:
        self._missed_rounds = {
            beat: self._missed_rounds.get(beat, -1) + 1 for beat in self._heartbeats().items()
        }
        return [
            worker_id
            for (worker_id, _), rounds in self._missed_rounds.items()
            if rounds >= self._max_missed_rounds
        ]

    def _requeue_orphans(self) -> None:
        """Workflows of workers that are gone, and any that DBOS gave this one but never started."""
        pending = _own_workflows("PENDING")
        owners = {flow.executor_id for flow in pending if flow.executor_id}
        if gone := sorted(owners - self._heartbeats().keys()):
            logger.info("Taking over jobs", extra={"workers": gone})
            DBOS.recover_workflows(gone)
        self._unstarted = {
            flow.workflow_id: self._unstarted.get(flow.workflow_id, 0) + 1
            for flow in pending
            if flow.executor_id == self._worker_id and flow.workflow_id != self._running()
        }
        for workflow_id, rounds in self._unstarted.items():
            if rounds % ROUNDS_TO_START == 0:
                DBOS.resume_workflow(workflow_id, queue_name=QUEUE)

    def _requeue_dropped(self, job_ids: set[str]) -> None:
        """Delete ended workflows, and requeue jobs that outlived theirs, as on a full disk."""
        flows = _own_workflows()
        live = {flow.workflow_id for flow in flows if flow.status in ("ENQUEUED", "PENDING")}
        if ended := [flow.workflow_id for flow in flows if flow.workflow_id not in live]:
            DBOS.delete_workflows(ended)
        for job_id in job_ids - live:
            with self._database.write() as session:
                self._services.queue.add(session, job_id)


def _own_workflows(status: str | None = None) -> list[WorkflowStatus]:
    """DBOS also lists those of any other program in the database that gave no name of its own."""
    flows = DBOS.list_workflows(name=WORKFLOW, status=status, load_input=False, load_output=False)
    return [flow for flow in flows if is_id(flow.workflow_id, "job")]
