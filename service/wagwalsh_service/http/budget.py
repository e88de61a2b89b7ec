"""One budget for the memory that requests in flight take, and a bound on the disk behind it.

Bytes that move at a client's pace never wait for memory, and never make others wait: they have a
quarter of the budget, and past that go to disk. The rest is for work on bodies that have arrived.
That asks for all it needs at once, and gives it back without the client's help, so it cannot
deadlock.
"""

import asyncio
import heapq
import itertools
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from prometheus_client import Gauge
from starlette.exceptions import HTTPException

from wagwalsh_service.errors import BusyError
from wagwalsh_service.http import allocator
from wagwalsh_service.services import Services

# No more than a connection's own buffers hold, so it is not charged, and never waits.
FREE_BYTES = 64 * 1024
# When the disk's share is full, a body must grow by this factor in each `max_stall_seconds`.
MIN_GROWTH = 1.01
TRIM_SECONDS = 2
NO_MEMORY = (
    "Other requests take up the memory that is set aside for them (WAGWALSH_MAX_IN_FLIGHT_BYTES). "
    "Try again shortly, or send less at a time."
)


class FairSemaphore:
    """Callers hold any amount of it. One that waits for `wait_seconds` gets a `BusyError`.

    A small caller passes larger ones, but only those that came shortly before it, so none starves.
    """

    def __init__(self, size: int, wait_seconds: float, refusal: str) -> None:
        self.size, self._wait_seconds, self._refusal = size, wait_seconds, refusal
        self._free = size
        self._waiting: list[tuple[float, int, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    @asynccontextmanager
    async def holding(self, amount: int) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        due = time.monotonic() + self._wait_seconds * amount / self.size
        heapq.heappush(self._waiting, (due, next(self._arrivals), amount, turn))
        self._admit()
        try:
            if not turn.done():
                await asyncio.wait([turn], timeout=self._wait_seconds)
            if not turn.done():
                raise BusyError(self._refusal)
            yield
        finally:
            if not turn.cancel():
                self._free += amount
            self._admit()

    def _admit(self) -> None:
        while self._waiting:
            *_, amount, turn = self._waiting[0]
            if not turn.cancelled():
                if amount > self._free:
                    return
                self._free -= amount
                turn.set_result(None)
            heapq.heappop(self._waiting)


class Share:
    """A number of bytes that is taken at once or not at all."""

    def __init__(self, size: int, gauge: Gauge) -> None:
        self._free, self._gauge = size, gauge
        self.refused_at = 0.0

    def take(self, amount: int) -> bool:
        if amount > self._free:
            self.refused_at = time.monotonic()
            return False
        self._free -= amount
        self._gauge.inc(amount)
        return True

    def give_back(self, amount: int) -> None:
        if amount:
            self._free += amount
            self._gauge.dec(amount)


class Budget:
    def __init__(self, services: Services, gauge: Callable[[str, str], Gauge]) -> None:
        settings = services.settings
        self.scratch, self.stall_seconds = services.scratch, settings.max_stall_seconds
        self._gauge = gauge("in_flight_bytes", "Memory charged to requests and their replies.")
        on_disk = gauge("in_flight_disk_bytes", "Uploads, bodies and replies that wait on disk.")
        size = settings.max_in_flight_bytes
        largest = max(
            settings.max_upload_bytes, settings.max_model_bytes, settings.max_predict_bytes
        )
        self.memory = Share(size // 4, self._gauge)
        # One more, so that a form's other parts fit beside the largest file.
        self.disk = Share((settings.max_concurrent_uploads + 1) * largest, on_disk)
        self._work = FairSemaphore(size - size // 4, settings.max_wait_seconds, NO_MEMORY)
        self._trim: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def working(self, cost: int) -> AsyncIterator[None]:
        """Wait for `cost` bytes of memory. Work that costs more than there is runs alone."""
        if cost <= FREE_BYTES:
            yield
            return
        async with self._work.holding(cost := min(cost, self._work.size)):
            self._gauge.inc(cost)
            try:
                yield
            finally:
                self._gauge.dec(cost)

    def trim_when_quiet(self) -> None:
        if self._trim:
            self._trim.cancel()
        self._trim = asyncio.get_running_loop().call_later(TRIM_SECONDS, allocator.trim)


class Claim:
    """What one body or reply holds of the budget, while it moves at its client's pace."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.in_memory = self.on_disk = 0
        self._grown_to, self._grown_at = 0, time.monotonic()

    def try_memory(self, size: int) -> bool:
        """Hold `size` bytes of memory in all, if there is room."""
        if fits := self._budget.memory.take(size - self.in_memory):
            self.in_memory = size
        return fits

    def grow_on_disk(self, size: int, is_arriving: bool = True) -> None:
        """Hold `size` bytes of disk in all. A body that trickles gives way when room is short."""
        disk, now = self._budget.disk, time.monotonic()
        if size >= self._grown_to * MIN_GROWTH or not is_arriving:
            self._grown_to, self._grown_at = size, now
        elif disk.refused_at > self._grown_at and now > self._grown_at + self._budget.stall_seconds:
            message = "The body came too slowly, while others needed its room. Send it again."
            raise HTTPException(408, message, {"Connection": "close"})
        if not disk.take(size - self.on_disk):
            raise BusyError(
                "Other uploads and requests take up the disk that is set aside for them "
                "(WAGWALSH_MAX_CONCURRENT_UPLOADS times the largest upload). Try again shortly."
            )
        self.on_disk = size

    def release_memory(self) -> None:
        self._budget.memory.give_back(self.in_memory)
        self.in_memory = 0

    def close(self) -> None:
        if self.in_memory or self.on_disk:
            self._budget.trim_when_quiet()
        self.release_memory()
        self._budget.disk.give_back(self.on_disk)
        self.on_disk = 0
