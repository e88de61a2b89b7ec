"""`Idempotency-Key`: a POST that is sent again gives what the first one made."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Header
from pydantic import StringConstraints
from pydantic.json_schema import SkipJsonSchema
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import undefer

from wagwalsh_service.errors import InvalidRequestError
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.tables import Resource

Created = TypeVar("Created", bound=Resource)

IdempotencyKey = Annotated[
    Annotated[str, StringConstraints(pattern=r"^[ -~]{1,255}$")] | SkipJsonSchema[None],
    Header(
        alias="Idempotency-Key",
        description="Any unique text, such as a UUID. Sending the same request with the same key "
        "again returns what the first one made, for as long as that exists.",
    ),
]


@dataclass(frozen=True)
class Idempotency(Generic[Created]):
    """A request's key, which may be absent, and the JSON values that identify the request."""

    database: Database
    table: type[Created]
    key: str | None
    request: object

    @property
    def _hash(self) -> str:
        return hashlib.sha256(json.dumps(self.request, sort_keys=True).encode()).hexdigest()

    def mark(self, record: Created) -> Created:
        """Call this on the new record before it is added."""
        if self.key is not None:
            record.idempotency_key, record.request_hash = self.key, self._hash
        return record

    def find_earlier(self) -> Created | None:
        if self.key is None:
            return None
        with self.database.read() as session:
            query = select(self.table).filter_by(idempotency_key=self.key)
            record = session.scalar(query.options(undefer("*")))
        if record is not None and record.request_hash != self._hash:
            raise InvalidRequestError(
                f"This Idempotency-Key was used for a different request, which made {record.id}. "
                "Give each new request a new key."
            )
        return record

    def create(self, make: Callable[[], Created]) -> Created:
        """The earlier request's record, or else `make()`, which commits a marked one."""
        try:
            return self.find_earlier() or make()
        except IntegrityError:
            # Two requests raced, and the key's unique index let the other one win.
            if record := self.find_earlier():
                return record
            raise
