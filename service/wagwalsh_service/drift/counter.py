"""Counts this process's traffic, off the requests' path."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.model.drift.monitor import Monitor
from wagwalsh.model.model import Scored
from wagwalsh_service.drift import ledger
from wagwalsh_service.errors import ServiceError
from wagwalsh_service.storage.database import Database

logger = logging.getLogger(__name__)

WRITE_SECONDS = 3
# Rows are counted together, as one costs nearly as much as hundreds. These bound the wait of the
# request that happens to fill the buffer, to about a millisecond.
MAX_WAITING_BATCHES, MAX_WAITING_VALUES = 500, 100_000


def tally_of(monitor: Monitor, batches: Sequence[Scored]) -> Doubles:
    if not batches:
        return monitor.empty_tally()
    values, probabilities, _ = zip(*batches, strict=True)
    return monitor.tally(np.concatenate(values), np.concatenate(probabilities))


class _Unwritten:
    """One model's traffic: what has been counted, and the rows that wait to be."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.tally = monitor, monitor.empty_tally()
        self.waiting: list[Scored] = []
        self.n_values = 0

    def count(self) -> None:
        self.tally += tally_of(self.monitor, self.waiting)
        self.waiting, self.n_values = [], 0


class TrafficCounter:
    """Use it from the event loop only."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unwritten: dict[str, _Unwritten] = {}
        self._has_traffic = asyncio.Event()
        self._writing = asyncio.Lock()

    def add(
        self, model_id: str, monitor: Monitor, batches: Sequence[Scored], tally: Sequence[float]
    ) -> None:
        """Rows to count, or the `tally` of rows that have been."""
        own = self._unwritten.get(model_id) or self._start(model_id, monitor)
        if tally:
            own.tally += tally
        for batch in batches:
            own.waiting.append(batch)
            own.n_values += batch.values.size + batch.probabilities.size
        if len(own.waiting) >= MAX_WAITING_BATCHES or own.n_values >= MAX_WAITING_VALUES:
            own.count()

    async def write_periodically(self) -> None:
        """Until cancelled. Without traffic it never wakes."""
        while True:
            await self._has_traffic.wait()
            await asyncio.sleep(WRITE_SECONDS)
            await asyncio.shield(self.write())

    async def write(self) -> None:
        """Never fails: during an outage the counts wait here, and take no more room for it."""
        async with self._writing:
            self._has_traffic.clear()
            with suppress(ServiceError):
                for model_id in list(self._unwritten):
                    await self._write(model_id)
            if self._unwritten:
                self._has_traffic.set()

    async def _write(self, model_id: str) -> None:
        own = self._unwritten.pop(model_id)
        own.count()
        try:
            await asyncio.to_thread(ledger.add, self._database, model_id, own.tally)
        except ServiceError:
            self.add(model_id, own.monitor, (), own.tally.tolist())
            raise
        except Exception:  # One model's fault must not end the counting for all.
            logger.exception("Drift counts were lost", extra={"model_id": model_id})

    def _start(self, model_id: str, monitor: Monitor) -> _Unwritten:
        self._has_traffic.set()
        own = self._unwritten[model_id] = _Unwritten(monitor)
        return own
