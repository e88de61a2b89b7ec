"""Resolves ids and aliases to model ids, caching each answer for less than a second."""

import asyncio
import mmap
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from wagwalsh.common.ids import is_alias_name
from wagwalsh_service.errors import UnavailableError
from wagwalsh_service.models.catalog import find_model_id
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.tables import AliasRecord, Recording

# How long an answer is valid, from before its query. This bounds a replica's staleness.
LEASE_SECONDS = 0.8
# An answer older than this is refreshed in the background.
RENEW_SECONDS = 0.5
QUERY_SECONDS = 10
TOKEN_BYTES = 8


class Target(NamedTuple):
    """What an id or alias stands for."""

    model_id: str
    recording: Recording | None


class Lease(NamedTuple):
    asked_at: float
    target: "asyncio.Task[Target]"


class Leases:
    """Use it from the event loop only."""

    def __init__(self, database: Database, shared: Path | None) -> None:
        self._database = database
        # Threads of its own, so that uploads and slow routes cannot hold up a renewal.
        self._threads = ThreadPoolExecutor(4, "lease")
        self._granted: dict[str, Lease] = {}
        self._pending: dict[str, Lease] = {}
        # Leases hold only while this stays the same. All processes of a server see it.
        self._token = _shared_bytes(shared / "lease-token") if shared else bytearray(TOKEN_BYTES)
        self._seen = self._token[:]

    async def model_id(self, ref: str) -> str:
        return (await self.target(ref)).model_id

    async def target(self, ref: str) -> Target:
        if (token := self._token[:]) != self._seen:
            self._seen = token
            self._granted.clear()
            self._pending.clear()
        now = monotonic()
        lease = self._granted.get(ref)
        if lease is None or now - lease.asked_at >= LEASE_SECONDS:
            return await asyncio.shield(self._ask(ref, now).target)
        if now - lease.asked_at >= RENEW_SECONDS:
            self._ask(ref, now)
        return lease.target.result()

    def revoke(self) -> None:
        """Make a change that has just been committed show in the server's very next request."""
        self._token[:] = os.urandom(TOKEN_BYTES)

    async def current_model_id(self, ref: str) -> str:
        """Ask the database now, and leave the leases of other names alone."""
        self._granted.pop(ref, None)
        self._pending.pop(ref, None)
        return await self.model_id(ref)

    def _ask(self, ref: str, now: float) -> Lease:
        pending = self._pending.get(ref)
        if pending is not None and now - pending.asked_at < LEASE_SECONDS:
            return pending
        lease = self._pending[ref] = Lease(now, asyncio.create_task(self._query(ref)))
        lease.target.add_done_callback(lambda _: self._settle(ref, lease))
        return lease

    def _settle(self, ref: str, lease: Lease) -> None:
        answered = not lease.target.cancelled() and lease.target.exception() is None
        if self._pending.get(ref) is not lease:
            return
        del self._pending[ref]
        if answered:
            self._granted.pop(ref, None)
            self._granted[ref] = lease
            self._drop_expired()

    def _drop_expired(self) -> None:
        horizon = monotonic() - LEASE_SECONDS
        while self._granted:
            ref, oldest = next(iter(self._granted.items()))
            if oldest.asked_at > horizon:
                return
            del self._granted[ref]

    async def _query(self, ref: str) -> Target:
        found = asyncio.get_running_loop().run_in_executor(self._threads, self._find, ref)
        try:
            return await asyncio.wait_for(found, QUERY_SECONDS)
        except TimeoutError:
            raise UnavailableError(
                f"The database did not answer in {QUERY_SECONDS} s. Try again shortly."
            ) from None

    def _find(self, ref: str) -> Target:
        with self._database.read() as session:
            if is_alias_name(ref) and (alias := session.get(AliasRecord, ref)):
                return Target(alias.model_id, alias.recording)
            return Target(find_model_id(session, ref), None)


def _shared_bytes(path: Path) -> mmap.mmap:
    with path.open("a+b") as file:
        file.truncate(TOKEN_BYTES)
        return mmap.mmap(file.fileno(), TOKEN_BYTES)
