"""Live drift, as Prometheus metrics."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import select

from wagwalsh.model.drift.monitor import Monitor
from wagwalsh.model.drift.report import Drift
from wagwalsh_service.drift import ledger
from wagwalsh_service.errors import ServiceError, StoreUnavailableError
from wagwalsh_service.models.cache import parse_stored
from wagwalsh_service.observability.health import StoreCollector
from wagwalsh_service.observability.metrics import BY_ID
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import AliasRecord, model_file_key

WINDOW_HOURS = (1, 24)
MAX_MODELS = 50
MAX_COLUMNS = 10
LABELS = ["alias", "model", "hours"]
GAUGES = {
    "rows": "Rows answered in the window.",
    "columns": "Columns that have drifted.",
    "predictions": "1 if the shares of the labels have drifted.",
    "expected_accuracy": "The accuracy to expect, from the model's own probabilities.",
}


class DriftCollector(Collector):
    """Reads the database at each scrape, so every replica reports the same figures."""

    def __init__(self, services: Services, store: StoreCollector) -> None:
        self._services, self._store = services, store
        # Apart from the model cache, whose models a scrape should neither evict nor keep.
        self._monitor = lru_cache(MAX_MODELS)(self._load_monitor)

    def collect(self) -> Iterator[Metric]:
        gauges = {
            name: GaugeMetricFamily(f"wagwalsh_drift_{name}", text, labels=LABELS)
            for name, text in GAUGES.items()
        }
        distances = GaugeMetricFamily(
            "wagwalsh_drift_distance", "Of each drifted column.", labels=[*LABELS, "column"]
        )
        for labels, drift in self._findings():
            for name, value in _readings(drift).items():
                gauges[name].add_metric(labels, value)
            for column in drift.columns[:MAX_COLUMNS]:
                if column.drifted:
                    distances.add_metric([*labels, column.name], column.distance)
        yield from (*gauges.values(), distances)

    def _findings(self) -> Iterator[tuple[list[str], Drift]]:
        starts = [*map(ledger.window_start, WINDOW_HOURS)]
        with suppress(ServiceError):
            for model_id, names in self._names(min(starts)).items():
                with suppress(ServiceError):  # One damaged file must not hide the other models.
                    for hours, start in zip(WINDOW_HOURS, starts, strict=True):
                        drift = self._assess(model_id, start)
                        yield from (([name, model_id, str(hours)], drift) for name in names)

    def _names(self, start: int) -> dict[str, list[str]]:
        """The aliases of the models that have had traffic. Those with an alias come first."""
        with self._services.database.read() as session:
            model_ids = ledger.models_since(session, start)
            aliases = select(AliasRecord).where(AliasRecord.model_id.in_(model_ids))
            names: dict[str, list[str]] = {}
            for alias in session.scalars(aliases.order_by(AliasRecord.name)):
                names.setdefault(alias.model_id, []).append(alias.name)
        names |= {model_id: [BY_ID] for model_id in model_ids if model_id not in names}
        return dict([*names.items()][:MAX_MODELS])

    def _assess(self, model_id: str, start: int) -> Drift:
        monitor = self._monitor(model_id)
        with self._services.database.read() as session:
            [tally] = ledger.tallies_since(session, model_id, [start], monitor.empty_tally())
        return monitor.assess(tally)

    def _load_monitor(self, model_id: str) -> Monitor:
        if not self._store.is_up:  # Waiting for each file would lose the scrape that says so.
            raise StoreUnavailableError
        return parse_stored(model_id, self._services.store.read(model_file_key(model_id))).monitor


def _readings(drift: Drift) -> dict[str, float]:
    """What is not known is left out, since 0 would read as good news."""
    readings: dict[str, float] = {"rows": drift.n_rows}
    if drift.columns:
        readings["columns"] = sum(column.drifted for column in drift.columns)
    if drift.predictions and drift.expected_accuracy:
        readings["predictions"] = drift.predictions.drifted
        readings["expected_accuracy"] = drift.expected_accuracy.value
    return readings
