"""The metrics of matched answers: in all, by period and by model."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.ensembles.metrics import Metrics, Summary, can_show_fall, clear_fall, measure
from wagwalsh.replies.outcomes import ModelOutcomes, Period, PeriodOutcomes
from wagwalsh_service.recording.segments import DAY_SECONDS

MAX_DAYS: dict[Period, int] = {"day": 31, "week": 183}
"""The longest span of answers for which each period is the default."""
MONDAY = np.datetime64("1970-01-05")


class Matched(NamedTuple):
    """Answers with their labels. Each array has an entry for each answer."""

    classes: list[str]
    positive: int | None
    model_ids: list[str]
    labels: Indices
    predicted: Indices
    probabilities: Doubles
    ids: Indices
    times: Doubles
    models: Indices

    def metrics(self, rows: Indices | slice = slice(None)) -> Metrics:
        # The answers for one id are not independent, and the standard errors allow for that.
        groups = np.unique(self.ids[rows], return_inverse=True)[1]
        answers = self.labels[rows], self.probabilities[rows], self.predicted[rows]
        return measure(*answers, self.classes, positive=self.positive, groups=groups)

    def usual_period(self) -> Period:
        days = np.ptp(self.times) / DAY_SECONDS if len(self.times) else 0
        return next((period for period, most in MAX_DAYS.items() if days <= most), "month")

    def by_period(self, period: Period) -> list[PeriodOutcomes]:
        starts = (self.times // DAY_SECONDS).astype(np.int64).astype("datetime64[D]")
        if period == "week":
            starts -= (starts - MONDAY) % np.timedelta64(7, "D")
        elif period == "month":
            starts = starts.astype("datetime64[M]").astype("datetime64[D]")
        return [
            PeriodOutcomes(start=day.item(), metrics=self.metrics(np.flatnonzero(starts == day)))
            for day in np.unique(starts)
        ]

    def by_model(self, held_out: Mapping[str, Summary]) -> list[ModelOutcomes]:
        """`held_out` has what training expected of each model that still exists."""
        found = []
        for model in np.unique(self.models):
            rows = np.flatnonzero(self.models == model)
            metrics, expected = self.metrics(rows), held_out.get(self.model_ids[model])
            found.append(
                ModelOutcomes(
                    model_id=self.model_ids[model],
                    first_answered_at=datetime.fromtimestamp(self.times[rows].min(), UTC),
                    last_answered_at=datetime.fromtimestamp(self.times[rows].max(), UTC),
                    metrics=metrics,
                    is_judged=expected is not None and can_show_fall(metrics),
                    fall=clear_fall(metrics, expected) if expected else None,
                )
            )
        return sorted(found, key=lambda entry: entry.first_answered_at)
