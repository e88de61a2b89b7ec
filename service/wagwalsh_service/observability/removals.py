"""What was deleted but is still in the store, as Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from wagwalsh_service.errors import ServiceError
from wagwalsh_service.services import Services


class RemovalCollector(Collector):
    def __init__(self, services: Services) -> None:
        self._services = services

    def collect(self) -> Iterator[Metric]:
        try:
            n_waiting, n_failed = self._services.files.count_released()
            n_held_out = len(self._services.held_out.due())
        except ServiceError:
            return
        yield GaugeMetricFamily(
            "wagwalsh_pending_removals", "Deleted files that are still in the store.", n_waiting
        )
        yield GaugeMetricFamily(
            "wagwalsh_failed_removals", "Those of them that could not be removed.", n_failed
        )
        yield GaugeMetricFamily(
            "wagwalsh_pending_identifier_removals",
            "Held-out files that are yet to lose a deleted dataset's identifiers.",
            n_held_out,
        )
