"""Each model's running total of tallies, by minute. These calls block.

What came between two times is the difference of two totals, so any window costs two reads, and old
entries can be thinned out without adding anything up.
"""

import time
import zlib

import numpy as np
from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session, aliased

from wagwalsh.common.arrays import Doubles
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.tables import ModelRecord, TrafficRecord

HOUR, DAY = 60, 24 * 60
# Past each age, one entry is kept in each step. Both are in minutes.
THINNING = {3 * HOUR: 10, 2 * DAY: HOUR, 32 * DAY: DAY}


def this_minute() -> int:
    return int(time.time() // 60)


def step_at(age: int) -> int:
    """The minutes between entries that are this many minutes old."""
    return max((step for since, step in THINNING.items() if age > since), default=1)


def window_start(hours: float) -> int:
    """The minute that many hours ago, or the nearest before it that the entries still show."""
    step = step_at(age := round(hours * HOUR))
    return (this_minute() - age) // step * step


def add(database: Database, model_id: str, tally: Doubles) -> None:
    """Does nothing if the model has been deleted."""
    with database.write() as session:
        # The lock makes replicas take turns.
        model = select(ModelRecord.id).where(ModelRecord.id == model_id)
        if session.scalar(model.with_for_update(key_share=True)) is None:
            return
        latest, minute = _entry(session, model_id), this_minute()
        totals = zlib.compress((_totals(latest) + tally).astype("<f8").tobytes(), 1)
        # Another replica's clock may be ahead.
        if latest and latest.minute >= minute:
            latest.totals = totals
            return
        session.add(TrafficRecord(model_id=model_id, minute=minute, totals=totals))
        if latest and latest.minute // HOUR < minute // HOUR:
            _thin(session, model_id, minute)


def tallies_since(session: Session, model_id: str, starts: list[int], empty: Doubles) -> Doubles:
    """(starts, tally) What came from each of these minutes until the next, or until now."""
    totals = [empty + _totals(_entry(session, model_id, end)) for end in (*starts, None)]
    return np.diff(totals, axis=0)


def models_since(session: Session, start: int) -> list[str]:
    query = select(TrafficRecord.model_id).where(TrafficRecord.minute >= start).distinct()
    return sorted(session.scalars(query))


def _entry(session: Session, model_id: str, before: int | None = None) -> TrafficRecord | None:
    query = select(TrafficRecord).where(TrafficRecord.model_id == model_id)
    if before is not None:
        query = query.where(TrafficRecord.minute < before)
    return session.scalar(query.order_by(TrafficRecord.minute.desc()).limit(1))


def _totals(entry: TrafficRecord | None) -> Doubles | float:
    return np.frombuffer(zlib.decompress(entry.totals), "<f8") if entry else 0.0


def _thin(session: Session, model_id: str, minute: int) -> None:
    own, later = TrafficRecord, aliased(TrafficRecord)
    for age, step in THINNING.items():
        has_later_in_step = exists().where(
            later.model_id == model_id,
            later.minute > own.minute,
            later.minute < (own.minute // step + 1) * step,
        )
        is_old = own.minute < (minute - age) // step * step
        session.execute(delete(own).where(own.model_id == model_id, is_old, has_later_in_step))
