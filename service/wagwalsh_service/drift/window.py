"""A model's drift over its latest hours."""

import math
from datetime import UTC, datetime

from wagwalsh.common.arrays import Doubles
from wagwalsh.model.drift.monitor import Monitor
from wagwalsh.replies.drift import LiveDrift, TrafficPeriod
from wagwalsh_service.drift import ledger
from wagwalsh_service.drift.ledger import DAY, HOUR
from wagwalsh_service.storage.database import Database

MAX_PERIODS = 48
# Each is a multiple of the ledger's step, at the greatest age that it is used for.
PERIOD_MINUTES = (1, 2, 10, 30, HOUR, 4 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY)


def read_drift(database: Database, model_id: str, monitor: Monitor, hours: float) -> LiveDrift:
    starts = _period_starts(hours)
    with database.read() as session:
        tallies = ledger.tallies_since(session, model_id, starts, monitor.empty_tally())
    return LiveDrift(
        **dict(monitor.assess(tallies.sum(axis=0))),
        model_id=model_id,
        since=_time(starts[0]),
        periods=[_period(monitor, *each) for each in zip(starts, tallies, strict=True)],
    )


def _period_starts(hours: float) -> list[int]:
    start, now = ledger.window_start(hours), ledger.this_minute()
    least = max(ledger.step_at(now - start), math.ceil((now - start) / (MAX_PERIODS - 1)))
    length = next(minutes for minutes in PERIOD_MINUTES if minutes >= least)
    return [start, *range((start // length + 1) * length, now + 1, length)]


def _period(monitor: Monitor, start: int, tally: Doubles) -> TrafficPeriod:
    counts = monitor.label_counts(tally)
    n_rows = round(counts.sum())
    return TrafficPeriod(
        start=_time(start),
        n_rows=n_rows,
        label_shares=dict(zip(monitor.info.classes, counts / n_rows, strict=True))
        if n_rows
        else {},
        expected_accuracy=monitor.mean_confidence(tally) if n_rows else None,
    )


def _time(minute: int) -> datetime:
    return datetime.fromtimestamp(60 * minute, UTC)
