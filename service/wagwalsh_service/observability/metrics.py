"""The Prometheus registry and its page. Each feature adds its own metrics, with bounded labels."""

import asyncio
from collections.abc import Callable
from functools import cache
from pathlib import Path

import prometheus_client as prometheus
from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.multiprocess import MultiProcessCollector

from wagwalsh_service.http.routing import new_router

# The label for what is outside a bounded set. No route, method or alias can have this name.
OTHER = "(other)"
BY_ID = "(id)"  # In place of an alias.
USAGE_SECONDS = 1

router = new_router("health")


class Metrics:
    """`counter` and `histogram` return a function from label values to a series.

    It is cached, since finding a series by its labels takes longer than updating it.
    """

    def __init__(self, shared: Path | None) -> None:
        """With `shared`, each process writes its series to files there, and the page adds them."""
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = prometheus.CollectorRegistry()
        self._own = None if shared else self.registry
        self._usage = prometheus.ProcessCollector(registry=self._own)
        if shared:
            MultiProcessCollector(self.registry, shared)  # type: ignore[no-untyped-call]

    def counter(self, name: str, text: str, *labels: str) -> Callable[..., prometheus.Counter]:
        return cache(prometheus.Counter(name, text, labels, "wagwalsh", registry=self._own).labels)

    def histogram(
        self, name: str, text: str, *labels: str, buckets: tuple[float, ...]
    ) -> Callable[..., prometheus.Histogram]:
        histogram = prometheus.Histogram(
            name, text, labels, "wagwalsh", buckets=buckets, registry=self._own
        )
        return cache(histogram.labels)

    def gauge(self, name: str, text: str) -> prometheus.Gauge:
        return prometheus.Gauge(
            name, text, (), "wagwalsh", registry=self._own, multiprocess_mode="livesum"
        )

    async def share_usage(self) -> None:
        """Until cancelled, copy `process_*` to the shared files. A lone process has no need to."""
        writers: dict[str, Callable[[float], None]] = {}
        while self._own is None:
            for family in self._usage.collect():
                if family.name not in writers:
                    writers[family.name] = _usage_writer(family)
                writers[family.name](family.samples[0].value)
            await asyncio.sleep(USAGE_SECONDS)


def _usage_writer(family: prometheus.Metric) -> Callable[[float], None]:
    name, text = family.name, family.documentation
    if family.type == "counter":
        counter = prometheus.Counter(name, text, registry=None)
        written = 0.0

        def catch_up(total: float) -> None:
            nonlocal written
            counter.inc(total - written)
            written = total

        return catch_up
    if name == "process_start_time_seconds":
        return prometheus.Gauge(name, text, registry=None, multiprocess_mode="min").set
    return prometheus.Gauge(name, text, registry=None, multiprocess_mode="livesum").set


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """This server's counters and the state of the job queue, in Prometheus's text format."""
    page = prometheus.generate_latest(request.app.state.metrics.registry)
    return Response(page, media_type=prometheus.CONTENT_TYPE_PLAIN_0_0_4)
