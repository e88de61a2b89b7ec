"""The tables of models and aliases."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from wagwalsh_service.storage.tables.base import Record, Resource, now


def model_file_key(model_id: str) -> str:
    return f"models/{model_id}.safetensors"


class ModelRecord(Resource):
    __tablename__ = "models"

    algorithm: Mapped[str]
    # Not foreign keys: a model outlives its job and its dataset. Uploaded models have neither.
    job_id: Mapped[str | None] = mapped_column(unique=True)
    dataset_id: Mapped[str | None]
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    held_out_sha256: Mapped[str | None]
    # The model's `ModelInfo` in two parts, since lists do not need the large report.
    info: Mapped[dict[str, Any]]
    report: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)

    @property
    def file_key(self) -> str:
        return model_file_key(self.id)

    @property
    def has_held_out(self) -> bool:
        return self.held_out_sha256 is not None

    @property
    def held_out_key(self) -> str:
        return f"models/{self.id}.held-out.csv"

    @property
    def keys(self) -> list[str]:
        return [self.file_key, self.held_out_key] if self.has_held_out else [self.file_key]


class AliasRecord(Record):
    __tablename__ = "aliases"

    name: Mapped[str] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)


class AliasMoveRecord(Record):
    __tablename__ = "alias_moves"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(ForeignKey("aliases.name", ondelete="CASCADE"), index=True)
    action: Mapped[str]
    model_id: Mapped[str]
    previous_model_id: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
