"""The service under test: its processes, how they are killed, and what it has stored."""

import re
import sys
from contextlib import suppress

import psutil
from sqlalchemy import select

from tests.service.harness import Process, Server, is_gone, wait_until
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage import tables
from wagwalsh_service.storage.database import Database

# Short, so that the audit need not wait long for a takeover or a sweep.
SETTINGS = {"worker_timeout_seconds": 2, "stray_file_seconds": 15, "job_threads": 1}
SETTINGS |= {"max_children": 1}  # Starting children is most of what a kill costs.
PATIENCE = 900  # Seconds. It may run at a low priority on a busy machine.
# So that Ctrl-C reaches only the soak.
OWN_GROUP = [
    sys.executable,
    "-Sc",
    "import os, sys; os.setpgrp(); os.execv(sys.argv[1], sys.argv[1:])",
]


class Site:
    """An API and a worker on one folder, or two replicas and a worker on PostgreSQL and S3."""

    def __init__(self, folder, postgres=None, seaweedfs=None):
        self._seaweedfs, self._storage = seaweedfs, {}
        options, names = {**SETTINGS, "launcher": OWN_GROUP}, ["data", "data"]
        if postgres:
            self._storage["database_url"] = postgres.new_database()
            self._storage["store_url"] = seaweedfs.new_store()
            options |= self._storage | {"env": seaweedfs.env}
            names = ["worker", "api-1", "api-2"]
        self.worker = Process(folder / names[0], "worker", **options)
        self.replicas = [Server(folder / name, worker=False, **options) for name in names[1:]]
        self.processes = [self.worker, *self.replicas]
        self._database = Database(Settings(data_dir=self.worker.data_dir, **self._storage))
        self._orphans = []

    def start(self):
        for process in self.processes:
            process.spawn()
        for process in self.processes:
            self.wait_for(process)

    def close(self):
        for process in self.processes:
            if process.process:
                process.close()
        for orphan in self.surviving_orphans():
            orphan.kill()
        self._database.engine.dispose()

    def wait_for(self, process):
        """Until it can do its work again."""

        def has_warm_child():
            assert process.process.poll() is None, f"the worker ended:\n{process.log[-3000:]}"
            latest = re.findall(r'"Ready for jobs".*?"pid":(\d+)', process.log)[-1:]
            with suppress(psutil.NoSuchProcess):
                for child in (psutil.Process(int(pid)) for pid in latest):
                    return child.ppid() == process.process.pid and not is_gone(child)
            return False

        wait_until(has_warm_child if process is self.worker else process.is_ready, PATIENCE)

    def child_of(self, process, dice):
        children = process.descendants()
        return children[int(dice * len(children))] if children else None

    def kill(self, process, child):
        """SIGKILL of the child, or else of the process alone, which is then started again."""
        assert process.process.poll() is None, f"it ended unasked:\n{process.log[-3000:]}"
        if child:
            with suppress(psutil.NoSuchProcess):
                child.kill()
            return
        self._orphans += process.descendants()  # They must end by themselves.
        process.process.kill()
        process.process.wait()
        process.spawn()

    def surviving_orphans(self):
        return [orphan for orphan in self._orphans if not is_gone(orphan)]

    def stored_keys(self):
        if self._seaweedfs:
            return set(self._seaweedfs.keys(self._storage["store_url"]))
        root = self.worker.data_dir / "files"
        return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}

    def owned_keys(self):
        """The files that the database's records name."""
        with self._database.read() as session:
            keys = {*session.scalars(select(tables.DatasetRecord.table_key))}
            keys |= {*session.scalars(select(tables.SegmentRecord.key))}
            for table in (tables.ModelRecord, tables.JobRecord):
                keys |= {key for record in session.scalars(select(table)) for key in record.keys}
        return keys

    def models_with_stale_identifiers(self):
        with self._database.read() as session:
            datasets = set(session.scalars(select(tables.DatasetRecord.id)))
            models = session.scalars(select(tables.ModelRecord).filter_by(stripped_key=None))
            return [model.id for model in models if not datasets.issuperset(model.dataset_ids)]

    def scratch_files(self):
        return [name for process in self.processes for name in process.files("scratch")]
