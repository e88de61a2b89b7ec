"""The Prometheus registry and its page. Each feature adds its own metrics, with bounded labels."""

from collections.abc import Callable
from functools import cache

import prometheus_client as prometheus
from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from wagwalsh_service.http.routing import new_router

# The label for what is outside a bounded set. No route, method or alias can have this name.
OTHER = "(other)"

router = new_router("health")


class Metrics:
    """`counter` and `histogram` return a function from label values to a series.

    It is cached, since finding a series by its labels takes longer than updating it.
    """

    def __init__(self) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.registry)

    def counter(self, name: str, text: str, *labels: str) -> Callable[..., prometheus.Counter]:
        return cache(
            prometheus.Counter(name, text, labels, "wagwalsh", registry=self.registry).labels
        )

    def histogram(
        self, name: str, text: str, *labels: str, buckets: tuple[float, ...]
    ) -> Callable[..., prometheus.Histogram]:
        histogram = prometheus.Histogram(
            name, text, labels, "wagwalsh", buckets=buckets, registry=self.registry
        )
        return cache(histogram.labels)

    def gauge(self, name: str, text: str, read: Callable[[], float]) -> None:
        prometheus.Gauge(name, text, (), "wagwalsh", registry=self.registry).set_function(read)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """This process's counters and the state of the job queue, in Prometheus's text format."""
    page = prometheus.generate_latest(request.app.state.metrics.registry)
    return Response(page, media_type=prometheus.CONTENT_TYPE_PLAIN_0_0_4)
