"""How requests name models, and how their records become replies."""

from typing import Annotated, Any

from fastapi import Path

from wagwalsh.replies.models import ModelSummary
from wagwalsh_service.http.paging import Page
from wagwalsh_service.storage.tables import ModelRecord

ModelRef = Annotated[str, Path(description="A model's id, or an alias.", examples=["production"])]


class ModelPage(Page[ModelSummary]):
    """A page of models, without their reports."""


def summary_fields(record: ModelRecord, aliases: list[str]) -> dict[str, Any]:
    stored = (
        "id",
        "created_at",
        "job_id",
        "dataset_id",
        "dataset_ids",
        "size_bytes",
        "has_held_out",
        "damaged",
    )
    return record.info | {name: getattr(record, name) for name in stored} | {"aliases": aliases}
