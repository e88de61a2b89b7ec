"""Holds an API process's batches in memory for a second, then stores them in the background."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from wagwalsh_service.errors import ServiceError
from wagwalsh_service.observability.metrics import Metrics
from wagwalsh_service.recording.batches import Batch, packed
from wagwalsh_service.recording.segments import add_segment, new_segment
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import Recording

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 1
# The longest that an outcomes call or a shutdown waits, since the store may have stalled.
MAX_WAIT_SECONDS = 4


@dataclass
class _Buffer:
    plain: list[bytes] = field(default_factory=list)
    packed: list[bytes] = field(default_factory=list)
    n_rows: int = 0
    n_without_id: int = 0
    n_bytes: int = 0


class Recorder:
    """Use it from the event loop only. It drops rows rather than fail or delay a prediction."""

    def __init__(self, services: Services, metrics: Metrics) -> None:
        self._services = services
        self._room = services.settings.record_buffer_bytes
        self._buffers: dict[Recording, _Buffer] = {}
        self._flushing: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self._storing = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "recorder")
        self._logged: set[str] = set()
        self._recorded = metrics.counter("recorded_rows", "Rows stored for late labels.", "alias")
        self._without_id = metrics.counter(
            "recorded_rows_without_id", "Rows to record that had no id.", "alias"
        )
        self._dropped = metrics.counter(
            "dropped_rows", "Rows that were answered but not recorded.", "alias", "reason"
        )

    def add(self, recording: Recording, n_rows: int, batch: Batch) -> None:
        if not (size := len(batch.data)):
            self._drop(recording, n_rows, "request", "A request could not be written out.")
            return
        if size > self._room:
            self._drop(recording, n_rows, "buffer", "WAGWALSH_RECORD_BUFFER_BYTES is reached.")
            return
        if (buffer := self._buffers.get(recording)) is None:
            buffer = self._buffers[recording] = _Buffer()
        (buffer.packed if batch.is_packed else buffer.plain).append(batch.data)
        buffer.n_rows += n_rows
        buffer.n_without_id += batch.n_without_id
        buffer.n_bytes += size
        self._room -= size
        if self._flushing is None:
            self._flushing = asyncio.create_task(self._flush())

    async def close(self) -> None:
        """Store what is still in memory, once the last request has been answered."""
        self._closing.set()
        if self._flushing:
            await asyncio.wait([self._flushing], timeout=MAX_WAIT_SECONDS)

    async def store_now(self) -> None:
        """Store the rows that were added so far, without waiting for their second to end."""
        try:
            await asyncio.wait_for(asyncio.shield(self._flush_all()), MAX_WAIT_SECONDS)
        except TimeoutError:
            logger.warning("The store is slow, so an outcomes job may miss the latest answers")

    async def _flush_all(self) -> None:
        async with self._storing:
            for recording in list(self._buffers):
                await self._flush_one(recording, self._buffers.pop(recording))

    async def _flush(self) -> None:
        """Runs only while there are rows, so an idle server does nothing."""
        loop = asyncio.get_running_loop()
        due = loop.time()
        try:
            while self._buffers:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(due + FLUSH_SECONDS):
                        await self._closing.wait()
                due = loop.time()
                await self._flush_all()
        finally:
            self._flushing = None

    async def _flush_one(self, recording: Recording, buffer: _Buffer) -> None:
        self._without_id(recording.alias).inc(buffer.n_without_id)
        try:
            loop = asyncio.get_running_loop()
            await loop.run_in_executor(self._thread, self._store, recording, buffer)
        except (ServiceError, OSError) as error:
            self._drop(recording, buffer.n_rows, "store", str(error))
        else:
            self._recorded(recording.alias).inc(buffer.n_rows)
            self._logged.discard("store")
        finally:
            self._room += buffer.n_bytes

    def _store(self, recording: Recording, buffer: _Buffer) -> None:
        with self._services.scratch.folder() as folder:
            path = folder / "batches"
            with path.open("wb") as file:
                file.writelines([packed(b"".join(buffer.plain)), *buffer.packed])
            segment = new_segment(recording.alias, path, buffer.n_rows, time.time())
            with self._services.files.adding({segment.key: path}) as session:
                add_segment(self._services, session, recording, segment)

    def _drop(self, recording: Recording, n_rows: int, reason: str, why: str) -> None:
        self._dropped(recording.alias, reason).inc(n_rows)
        if reason not in self._logged:
            self._logged.add(reason)
            logger.warning("Rows are not recorded. %s", why, extra={"alias": recording.alias})
