"""The jobs on record, as Prometheus metrics."""

from collections.abc import Iterator
from itertools import product
from typing import get_args

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from wagwalsh.replies.jobs import JobKind, JobStatus
from wagwalsh_service.errors import ServiceError
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.tables import JobRecord


class JobCollector(Collector):
    """Reads the jobs table at each scrape, so every replica reports the same figures."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        counts = self._count_jobs()
        yield GaugeMetricFamily(
            "wagwalsh_database_up", "1 if the database answered this scrape.", counts is not None
        )
        if counts is None:
            return
        jobs = GaugeMetricFamily("wagwalsh_jobs", "Jobs on record.", labels=["kind", "status"])
        for labels in product(get_args(JobKind), get_args(JobStatus)):
            jobs.add_metric(labels, counts.get(labels, 0))
        yield jobs
        queued = sum(count for (_, status), count in counts.items() if status == "queued")
        yield GaugeMetricFamily("wagwalsh_queue_depth", "Jobs that wait for a worker.", queued)

    def _count_jobs(self) -> dict[tuple[str, ...], int] | None:
        labels = JobRecord.kind, JobRecord.status
        try:
            with self._database.read() as session:
                rows = session.execute(select(*labels, func.count()).group_by(*labels))
                return {(kind, status): count for kind, status, count in rows}
        except ServiceError:
            return None
