"""Files, in a local folder or an S3 bucket."""

import errno
import hashlib
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from wagwalsh_service.errors import (
    DamagedFileError,
    DiskFullError,
    StartupError,
    StoreRefusedError,
    StoreUnavailableError,
    error_number,
    is_disk_full,
)
from wagwalsh_service.settings import MEGABYTE, Settings
from wagwalsh_service.storage.s3 import HEALTH, Bucket, diagnose
from wagwalsh_service.storage.scratch import opened

logger = logging.getLogger(__name__)

PROBE = f"{HEALTH}/probe"
# Disk space left free, since SQLite needs some even to record a deletion.
RESERVE_BYTES = 4 * MEGABYTE


class Store:
    """Its calls block. Add and remove files through `Files`, which leaves no orphans."""

    def __init__(self, settings: Settings) -> None:
        self._url = settings.store_url or (settings.data_dir / "files").as_uri()
        parts = urlsplit(self._url)
        is_local = parts.scheme == "file" and not parts.netloc
        if not is_local and parts.scheme != "s3":
            raise StartupError(
                "WAGWALSH_STORE_URL must look like s3://bucket/prefix or file:///path/to/folder."
            )
        self.folder = Path(unquote(parts.path)) if is_local else None
        self._stall_seconds = settings.store_stall_seconds

    @cached_property
    def _bucket(self) -> Bucket:
        return Bucket(self._url, self._stall_seconds)

    @cached_property
    def _objects(self) -> LocalStore | S3Store:
        return LocalStore(self.folder) if self.folder else self._bucket.objects

    def open(self) -> None:
        """The folder is created only here: if it vanishes later, its disk has been unmounted."""
        if self.folder:
            with self._translate_errors("create", "folder"):
                self.folder.mkdir(parents=True, exist_ok=True)
        self.check()
        if not self.folder:
            self._try_permissions()

    def _try_permissions(self) -> None:
        with self._translate_errors("write", PROBE):
            obstore.put(self._objects, PROBE, b"probe")
        try:
            with suppress(DamagedFileError):  # Another process that is starting has deleted it.
                self.read(PROBE)
        finally:
            self.delete(PROBE)

    def put(self, key: str, source: Path) -> None:
        """Return once the file would survive a loss of power."""
        with self._translate_errors("write", key):
            if not self.folder:
                self._bucket.upload(key, source)
                return
            if shutil.disk_usage(self.folder).free < source.stat().st_size + RESERVE_BYTES:
                raise DiskFullError
            obstore.put(self._objects, key, source, max_concurrency=2)
            # obstore renames the file into place, but syncs nothing.
            path = self.folder / key
            for written in (path, path.parent, self.folder):
                with opened(written) as descriptor:
                    os.fsync(descriptor)

    def read(self, key: str) -> bytes:
        with self._translate_errors("read", key):
            return bytes(obstore.get(self._objects, key).bytes())

    def stream(self, key: str) -> tuple[int, Iterator[bytes]]:
        """The file's size and its chunks. A missing file raises now, not at the first chunk."""
        with self._translate_errors("read", key):
            found = obstore.get(self._objects, key)

        def chunks() -> Iterator[bytes]:
            with self._translate_errors("read", key):
                yield from map(bytes, found.stream(min_chunk_size=MEGABYTE))

        return found.meta["size"], chunks()

    def stream_checked(self, key: str, sha256: str) -> tuple[int, Iterator[bytes]]:
        """`stream`, after a first pass to check the file: a 200 cannot be undone mid-stream."""
        digest = hashlib.sha256()
        for chunk in self.stream(key)[1]:
            digest.update(chunk)
        if digest.hexdigest() != sha256:
            raise DamagedFileError(
                f"The stored file {key} is damaged: its checksum does not match. "
                "Restore it from a backup, or run its job again."
            )
        return self.stream(key)

    def fetch(self, key: str, folder: Path) -> Path:
        """The file on this machine's disk, in `folder`. Do not write to it."""
        path = folder / key.replace("/", "-")
        with self._translate_errors("read", key):
            if self.folder:
                with suppress(OSError):  # The store may be on another disk.
                    path.hardlink_to(self.folder / key)
                    return path
                return Path(shutil.copyfile(self.folder / key, path))
            with path.open("wb") as file:
                file.writelines(self.stream(key)[1])
        return path

    def delete(self, key: str) -> None:
        with self._translate_errors("delete", key), suppress(FileNotFoundError):
            if self.folder:
                self.check()
                # A process that is killed during a put leaves `key#1`, which obstore never lists.
                for partial in self.folder.glob(f"{key}#*"):
                    partial.unlink()
            obstore.delete(self._objects, key)

    def has_file_since(self, folder: str, moment: datetime) -> bool:
        with self._translate_errors("list", folder):
            listed = obstore.list(self._objects, folder).collect()
        return any(file["last_modified"] > moment for file in listed)

    def check(self) -> None:
        if self.folder:
            if not os.access(self.folder, os.R_OK | os.W_OK):
                raise StoreUnavailableError("The file store's folder is gone or is read-only.")
            return
        try:
            # Unlike a missing key, a missing bucket or a wrong key fails a listing.
            obstore.list_with_delimiter(self._objects, HEALTH)
        except (BaseError, OSError, ValueError) as error:
            raise self._failure("list", error) from None

    @contextmanager
    def _translate_errors(self, action: str, key: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            self.check()
            raise DamagedFileError(
                f"The file {key} is missing from the store. Restore it from a backup, or check "
                "that the database and the store belong together."
            ) from error
        except (BaseError, OSError) as error:
            if is_disk_full(error):
                raise DiskFullError from error
            raise self._failure(action, error) from None

    def _failure(self, action: str, error: Exception) -> StoreRefusedError | StoreUnavailableError:
        cause, refused = _diagnose_local(error) if self.folder else diagnose(error)
        fields = {"action": action, "cause": cause}
        if not refused:
            logger.warning("The file store is unavailable", extra=fields)
            return StoreUnavailableError(
                f"The file store cannot be used just now ({cause}). Try again shortly."
            )
        logger.error("The file store refused", extra=fields)
        setup = "the owner and mode of its files" if self.folder else "its bucket, keys and policy"
        return StoreRefusedError(
            f"The file store refuses to {action} files ({cause}). Trying again will not help "
            f"until whoever runs the server has checked {setup}."
        )


def _diagnose_local(error: Exception) -> tuple[str, bool]:
    """As `diagnose`, for a folder."""
    if (code := error_number(error)) is None:
        return type(error).__name__, False
    return os.strerror(code), code in (errno.EACCES, errno.EPERM)
