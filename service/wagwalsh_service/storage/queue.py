"""The DBOS queue that hands jobs to workers."""

from functools import cached_property

from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy.orm import Session

from wagwalsh_service.storage.database import Database

APPLICATION = "wagwalsh"
QUEUE = "jobs"
WORKFLOW = "run_job"
# DBOS runs a workflow only on the version that queued it. Its default version is a hash of the
# code, which would strand the queue at every upgrade.
WORKFLOW_VERSION = "1"
# Seldom, since notices and the rounds of recovery wake the queue.
POLL_SECONDS = 30


class JobQueue:
    def __init__(self, database: Database) -> None:
        self._database = database

    @cached_property
    def _client(self) -> DBOSClient:
        return DBOSClient(
            system_database_engine=self._database.engine,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),  # The default is pickle.
            retry_connection_errors=False,
            lazy=True,
        )

    def register(self) -> None:
        # One job at a time on each worker, since a job uses every core.
        self._client.register_queue(QUEUE, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)

    def add(self, session: Session, job_id: str) -> None:
        """The entry commits with the session's other writes. Adding one twice does nothing."""
        options = EnqueueOptions(
            workflow_name=WORKFLOW,
            queue_name=QUEUE,
            workflow_id=job_id,
            app_version=WORKFLOW_VERSION,
        )
        self._client.enqueue_in_transaction(session, options, job_id)
