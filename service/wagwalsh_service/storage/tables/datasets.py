"""The table of datasets."""

from typing import Any

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from wagwalsh_service.storage.tables.base import Resource


class DatasetRecord(Resource):
    __tablename__ = "datasets"

    name: Mapped[str]
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str]
    n_rows: Mapped[int] = mapped_column(BigInteger)
    n_columns: Mapped[int]
    profile: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    # Correcting a column's kind stores a new file, so a key's contents never change.
    table_key: Mapped[str]
    table_sha256: Mapped[str]
