"""Prometheus metrics. Every label takes its values from a bounded set."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import product
from typing import get_args

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from wagwalsh_service.errors import ServiceError
from wagwalsh_service.ids import is_id
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.tables.jobs import JobKind, JobRecord, JobStatus

LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
MAX_ALIASES = 200
# No alias can have these names.
BY_ID, OTHER = "(id)", "(other)"


class Metrics:
    """What one API process has counted since it started, and the jobs in the database."""

    def __init__(self, database: Database, models: ModelCache) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.registry)
        self.registry.register(JobCollector(database))
        self._aliases: set[str] = set()
        self._requests = self._counter(
            "requests", "Requests answered.", "method", "route", "status"
        )
        self._rows = self._counter("predictions", "Rows predicted, by the alias asked.", "alias")
        self._warnings = self._counter(
            "prediction_warnings", "Warnings on predicted rows.", "alias", "code"
        )
        latency = prometheus.Histogram(
            "wagwalsh_request_duration_seconds",
            "From a request's headers to the end of its reply.",
            ["method", "route"],
            buckets=LATENCY_BUCKETS,
            registry=self.registry,
        )
        # Finding a series by its labels takes longer than updating it.
        self._latency = cache(latency.labels)
        for name, meaning, read in (
            ("wagwalsh_cached_models", "Models held in memory.", lambda: len(models)),
            ("wagwalsh_cached_model_bytes", "The memory that they hold.", lambda: models.nbytes),
        ):
            prometheus.Gauge(name, meaning, registry=self.registry).set_function(read)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        method = method if method in METHODS else OTHER
        self._requests(method, route, status).inc()
        self._latency(method, route).observe(seconds)

    def count_predictions(self, ref: str, n_rows: int, warnings: Mapping[str, int]) -> None:
        alias = ref if ref in self._aliases else self._admit(ref)
        self._rows(alias).inc(n_rows)
        for code, count in warnings.items():
            self._warnings(alias, code).inc(count)

    def _admit(self, ref: str) -> str:
        if is_id(ref):
            return BY_ID
        if len(self._aliases) >= MAX_ALIASES:
            return OTHER
        self._aliases.add(ref)
        return ref

    def _counter(self, name: str, meaning: str, *labels: str) -> Callable[..., prometheus.Counter]:
        counter = prometheus.Counter(f"wagwalsh_{name}", meaning, labels, registry=self.registry)
        return cache(counter.labels)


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
