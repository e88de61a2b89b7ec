"""Counts of predicted rows and their warnings, by the alias that was asked."""

from wagwalsh.common.ids import is_id
from wagwalsh_service.observability.metrics import BY_ID, OTHER, Metrics
from wagwalsh_service.predictions.queries import Reply

MAX_ALIASES = 200


class PredictionMetrics:
    def __init__(self, metrics: Metrics) -> None:
        self._aliases: set[str] = set()
        self._rows = metrics.counter("predictions", "Rows predicted, by the alias asked.", "alias")
        self._warnings = metrics.counter(
            "prediction_warnings", "Warnings on predicted rows.", "alias", "code"
        )

    def count(self, ref: str, reply: Reply) -> None:
        alias = ref if ref in self._aliases else self._new_label(ref)
        self._rows(alias).inc(reply.n_rows)
        for code, count in reply.warnings.items():
            self._warnings(alias, code).inc(count)

    def _new_label(self, ref: str) -> str:
        if is_id(ref):
            return BY_ID
        if len(self._aliases) >= MAX_ALIASES:
            return OTHER
        self._aliases.add(ref)
        return ref
