"""Another program keeps its DBOS workflows in the same database."""

from dbos import DBOSClient
from sqlalchemy import text

from tests.service.harness import wait_until
from tests.service.tables import QUICK, parcels
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.notices import Notices


def test_its_workflows_are_left_alone(start_server, database):
    server = start_server(worker_timeout_seconds=1, **database)
    records = Database(Settings(data_dir=server.data_dir, **database))
    table = "workflow_status" if records.is_sqlite else "dbos.workflow_status"
    theirs = {("invoice-1", "SUCCESS"), ("invoice-2", "PENDING"), ("invoice-3", "ENQUEUED")}

    def workflows():
        with records.read() as session:
            return set(
                map(tuple, session.execute(text(f"SELECT workflow_uuid, status FROM {table}")))
            )

    client = DBOSClient(system_database_engine=records.engine, lazy=True)
    for name, status in theirs:
        options = {"workflow_name": "run_job", "queue_name": "billing", "workflow_id": name}
        with records.write() as session:
            client.enqueue_in_transaction(session, options)
            change = "SET status = :status, executor_id = 'local' WHERE workflow_uuid = :name"
            session.execute(text(f"UPDATE {table} {change}"), {"status": status, "name": name})

    def once_ours_is_deleted():
        # The worker looks after a notice, and the job's own can come before its workflow ends.
        Notices(records).send()
        left = workflows()
        return not any(name.startswith("job_") for name, _ in left) and [left]

    server.train(server.upload(parcels()), **QUICK)
    assert wait_until(once_ours_is_deleted) == [theirs]
    records.engine.dispose()
