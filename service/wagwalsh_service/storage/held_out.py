"""Models' held-out files, which keep their identifier columns only while their datasets exist.

No deletion has to remember to remove them: a model is due as soon as one of its datasets is gone.
Until its file has been rewritten, readers get it without them.
"""

import logging
import re
import secrets
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import indexOf

from sqlalchemy import select

from wagwalsh.common.checksums import file_sha256
from wagwalsh_service.errors import ConflictError, DiskFullError, ServiceError, is_disk_full
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.files import Files
from wagwalsh_service.storage.scratch import Scratch
from wagwalsh_service.storage.store import Store
from wagwalsh_service.storage.tables import DatasetRecord, ModelRecord

logger = logging.getLogger(__name__)

_CELL = rb'(?:(?:"[^"]*+")++|[^,"\n]*+)'


class HeldOutFiles:
    """Its calls block."""

    def __init__(self, database: Database, store: Store, files: Files, scratch: Scratch) -> None:
        self._database, self._store, self._files, self._scratch = database, store, files, scratch
        self._logged: set[str] = set()

    def stream(self, model: ModelRecord) -> tuple[int | None, Iterator[bytes]]:
        """The file's size, if that is known, and its chunks."""
        size, chunks = self._store.stream_checked(model.held_out_key, model.held_out_sha256 or "")
        with self._database.read() as session:
            if model.stripped_key or all(session.get(DatasetRecord, i) for i in model.dataset_ids):
                return size, chunks
        return None, without_identifiers(chunks)

    def due(self) -> dict[str, list[str]]:
        """The models whose files are yet to be rewritten, and each one's datasets."""
        first, more = ModelRecord.dataset_id, ModelRecord.more_dataset_ids
        query = select(ModelRecord.id, first, more).where(
            ModelRecord.held_out_sha256.is_not(None),
            ModelRecord.stripped_key.is_(None),
            first.not_in(select(DatasetRecord.id)) | more.is_not(None),
        )
        with self._database.read() as session:
            rows = session.execute(query)
            used = {model: [one, *(others or ())] for model, one, others in rows if one}
            existing = set(session.scalars(select(DatasetRecord.id)) if used else ())
        return {model: ids for model, ids in used.items() if not existing.issuperset(ids)}

    def strip(self, only: str | None = None) -> None:
        """Rewrite the files that are due, or `only` those of one model or dataset.

        Never fails: a file that cannot be rewritten now is still due at the next sweep.
        """
        try:
            due = self.due()
        except ServiceError:
            return
        for model_id, dataset_ids in due.items():
            try:
                if only in (None, model_id, *dataset_ids):
                    self._rewrite(model_id)
            except (ServiceError, OSError) as error:
                self._report(model_id, DiskFullError() if is_disk_full(error) else error)
        self._files.remove_released()

    def _rewrite(self, model_id: str) -> None:
        with self._database.read() as session:
            model = session.get(ModelRecord, model_id)
        if model is None or model.stripped_key:
            return
        old = model.held_out_key
        size, chunks = self._store.stream_checked(old, model.held_out_sha256 or "")
        with self._scratch.folder() as folder:
            path = folder / "held-out.csv"
            with path.open("wb") as file:
                file.writelines(without_identifiers(chunks))
            # A key's contents never change, as backups rely on.
            new = f"models/{model_id}.held-out.{secrets.token_hex(4)}.csv"
            sources, sha256 = {new: path} if path.stat().st_size < size else {}, file_sha256(path)
            with self._files.adding(sources) as session:
                model = session.get(ModelRecord, model_id, with_for_update=True)
                if model is None or model.stripped_key:
                    raise ConflictError("Another process has rewritten or deleted it.")
                model.stripped_key, model.held_out_sha256 = new if sources else old, sha256
                self._files.release(session, [old] if sources else [])

    def _report(self, model_id: str, error: Exception) -> None:
        try:
            is_due = model_id in self.due()  # If not, another process came first.
        except ServiceError:
            return
        if is_due and model_id not in self._logged:
            self._logged.add(model_id)
            fields = {"model_id": model_id, "cause": str(error)}
            logger.error("Identifiers could not be removed from a held-out file", extra=fields)


def without_identifiers(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """A held-out file from the column `row` on, byte for byte."""
    blocks = _whole_rows(chunks)
    first = next(blocks)
    names = (cell[1] for cell in re.finditer(rb"(%b)," % _CELL, first))
    n_identifiers = indexOf(names, b"row")
    row = re.compile(rb'(?:%b,){%d}((?:[^"\n]++|"[^"]*+")*+\n)' % (_CELL, n_identifiers))
    for block in chain([first], blocks):
        yield b"".join(row.findall(block))


def _whole_rows(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """CSV, cut again so that no row spans two blocks. A quoted cell may hold line breaks."""
    rest = b""
    for chunk in chunks:
        rest += chunk
        end = rest.rfind(b"\n") + 1
        while rest.count(b'"', 0, end) % 2:
            end = rest.rfind(b"\n", 0, rest.rfind(b'"', 0, end)) + 1
        if end:
            yield rest[:end]
            rest = rest[end:]
