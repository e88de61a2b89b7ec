"""The stored files of recorded batches: adding, fetching, merging and expiring. These calls block.

A busy alias gets a file from each process each second. Those of a minute are then merged, and
later those of an hour, so every byte is written three times and few files remain.
"""

import logging
import math
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from wagwalsh.common.checksums import file_sha256
from wagwalsh_service.errors import ConflictError, DamagedFileError
from wagwalsh_service.services import Services
from wagwalsh_service.settings import MEGABYTE
from wagwalsh_service.storage.tables import (
    AliasRecord,
    LooseFile,
    Recording,
    SegmentRecord,
    now,
    remove_segments,
)

logger = logging.getLogger(__name__)

FOLDER = "recorded"
DAY_SECONDS = 24 * 3600
MERGED_SECONDS = 60, 3600
MAX_STORING = timedelta(seconds=20)
MAX_SMALL_BYTES = 16 * MEGABYTE


def read_recording(services: Services, name: str | None) -> Recording | None:
    with services.database.read() as session:
        alias = session.get(AliasRecord, name) if name else None
    return alias.recording if alias else None


def new_segment(alias: str, file: Path, n_rows: int, last_at: float) -> SegmentRecord:
    """The record of a file of batches, to publish with `Files.adding`."""
    return SegmentRecord(
        key=f"{FOLDER}/{secrets.token_hex(12)}.jsonl.gz",
        alias=alias,
        last_at=math.ceil(last_at),
        n_rows=n_rows,
        size_bytes=file.stat().st_size,
        sha256=file_sha256(file),
    )


def add_segment(
    services: Services, session: Session, recording: Recording, segment: SegmentRecord
) -> None:
    """Within `Files.adding`. If the alias has been deleted since, the file is given up."""
    alias = session.get(AliasRecord, recording.alias, with_for_update=True)
    if alias and alias.created_at == recording.alias_created_at:
        session.add(segment)
    else:
        services.files.release(session, [segment.key])


def being_stored(services: Services) -> set[str]:
    """The keys of the segments that are on their way into the store."""
    on_the_way = LooseFile.key.startswith(FOLDER) & ~LooseFile.released
    on_the_way &= LooseFile.listed_at > now() - MAX_STORING  # A killed process leaves its key.
    with services.database.read() as session:
        return set(session.scalars(select(LooseFile.key).where(on_the_way)))


def fetch_segments(
    services: Services, alias: str, since: float, folder: Path
) -> tuple[list[Path], list[SegmentRecord]]:
    """The files that may have rows from `since` on, oldest first, and the damaged ones."""
    wanted = SegmentRecord.last_at >= since
    files: dict[str, Path | None] = {}
    segments = _list(services, alias, wanted)
    while True:
        files |= {s.key: _fetch(services, s, folder) for s in segments if s.key not in files}
        damaged = [segment for segment in segments if files[segment.key] is None]
        # A file is also gone if it has just been merged into another.
        listed = _list(services, alias, wanted) if damaged else segments
        if {segment.key for segment in damaged} <= {segment.key for segment in listed}:
            return [file for segment in segments if (file := files[segment.key])], damaged
        segments = listed


def tidy(services: Services) -> None:
    """Delete what has expired, and merge small files. Any process may, at any time."""
    query = select(AliasRecord).where(exists().where(SegmentRecord.alias == AliasRecord.name))
    with services.database.read() as session:
        aliases = session.scalars(query).all()
    for alias in aliases:
        expired = SegmentRecord.last_at < kept_since(alias)
        if _list(services, alias.name, expired):
            with services.database.write() as session:
                if locked := session.get(AliasRecord, alias.name, with_for_update=True):
                    expired = SegmentRecord.last_at < kept_since(locked)
                    services.files.release(session, remove_segments(session, alias.name, expired))
            services.files.remove_released()
    for alias in aliases:  # Apart, since this fails on a full disk.
        for seconds in MERGED_SECONDS:
            _merge_periods(services, alias.name, seconds)


def kept_since(alias: AliasRecord) -> float:
    return time.time() - (alias.last_record["days"] * DAY_SECONDS if alias.last_record else 0.0)


def _merge_periods(services: Services, alias: str, seconds: int) -> None:
    period = (SegmentRecord.last_at // seconds).label("period")
    small = (SegmentRecord.size_bytes < MAX_SMALL_BYTES) & ~SegmentRecord.damaged
    ended = SegmentRecord.last_at < int(time.time()) // seconds * seconds
    query = select(period).where(SegmentRecord.alias == alias, small, ended)
    with services.database.read() as session:
        crowded = session.scalars(query.group_by("period").having(func.count() > 1)).all()
    for number in crowded:
        parts = _list(services, alias, small & (period == number))
        if len(parts) > 1 and not services.stopping:
            with suppress(ConflictError), services.scratch.folder() as folder:
                _merge(services, parts, folder)
            services.files.remove_released()


def _merge(services: Services, parts: Sequence[SegmentRecord], folder: Path) -> None:
    alias, merged = parts[0].alias, folder / "merged"
    with merged.open("wb") as out:
        for part in parts:
            if (file := _fetch(services, part, folder)) is None:
                _set_aside(services, part.key)
                return
            with file.open("rb") as source:
                shutil.copyfileobj(source, out)
            file.unlink()
    segment = new_segment(alias, merged, sum(part.n_rows for part in parts), parts[-1].last_at)
    with services.files.adding({segment.key: merged}) as session:
        session.get(AliasRecord, alias, with_for_update=True)
        keys = remove_segments(session, alias, SegmentRecord.key.in_(part.key for part in parts))
        if len(keys) < len(parts):
            raise ConflictError("Another process has merged or deleted them.")
        services.files.release(session, keys)
        session.add(segment)


def _set_aside(services: Services, key: str) -> None:
    """Unless another process has just merged it, the file is damaged. It may yet be restored."""
    with services.database.write() as session:
        if segment := session.get(SegmentRecord, key, with_for_update=True):
            segment.damaged = True
            logger.error("A file of recorded rows is damaged", extra={"key": key})


def _list(services: Services, alias: str, which: ColumnElement[bool]) -> Sequence[SegmentRecord]:
    query = select(SegmentRecord).where(SegmentRecord.alias == alias, which)
    with services.database.read() as session:
        return session.scalars(query.order_by(SegmentRecord.last_at, SegmentRecord.key)).all()


def _fetch(services: Services, segment: SegmentRecord, folder: Path) -> Path | None:
    """None if the file is gone, or is not what was stored."""
    with suppress(DamagedFileError):
        file = services.store.fetch(segment.key, folder)
        if file_sha256(file) == segment.sha256:
            return file
    return None
