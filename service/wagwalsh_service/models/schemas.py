"""Models on the wire."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Path
from pydantic import Field

from wagwalsh.model.info import ModelDescription
from wagwalsh.model.report import Report
from wagwalsh_service.http.paging import Page
from wagwalsh_service.storage.tables import ModelRecord

ModelRef = Annotated[str, Path(description="A model's id, or an alias.", examples=["production"])]


class ModelSummary(ModelDescription):
    """A stored model: what it predicts, how well, and where it came from."""

    id: str = Field(examples=["mdl_5f1c2a9e7b3d4c8a6e0f1b2d"])
    created_at: datetime
    aliases: list[str] = Field(description="The aliases that name it now.")
    job_id: str | None = Field(
        description="The job that trained it. Null if it was uploaded, or made by `/decision`."
    )
    dataset_id: str | None = Field(description="Its dataset, which may since have been deleted.")
    dataset_ids: list[str] = Field(description="That one, and any that were stacked under it.")
    size_bytes: int = Field(description="The size of its file.")
    has_held_out: bool = Field(description="Whether its held-out predictions can be downloaded.")
    damaged: bool = Field(
        description="Whether its file was missing or damaged when a server last read it."
    )


class ModelDetail(ModelSummary):
    """A stored model, with the report of its training."""

    report: Report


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
