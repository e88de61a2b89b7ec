"""Checksums of the stored files that carry none of their own."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from wagwalsh_service.errors import DamagedFileError

if TYPE_CHECKING:  # Children import this module, and have no store.
    from wagwalsh_service.storage.store import Store


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stream_checked(store: "Store", key: str, sha256: str) -> tuple[int, Iterator[bytes]]:
    """`Store.stream`, after a first pass to check the file: a 200 cannot be undone mid-stream."""
    digest = hashlib.sha256()
    for chunk in store.stream(key)[1]:
        digest.update(chunk)
    if digest.hexdigest() != sha256:
        raise DamagedFileError(
            f"The stored file {key} is damaged: its checksum does not match. "
            "Restore it from a backup, or run its job again."
        )
    return store.stream(key)
