"""Requests about datasets, and how their records become replies."""

from pydantic import BaseModel, ConfigDict, Field

from wagwalsh.replies.datasets import Dataset, DatasetSummary
from wagwalsh.tables.options import Kind
from wagwalsh_service.http.paging import Page
from wagwalsh_service.storage.tables import DatasetRecord


class DatasetPage(Page[DatasetSummary]):
    """A page of datasets."""


class DatasetUpdate(BaseModel):
    """Corrections to how a table was understood."""

    model_config = ConfigDict(extra="forbid")

    kinds: dict[str, Kind] = Field(
        min_length=1,
        description="The right kind for each column named.",
        examples=[{"magnesium": "categorical"}],
    )


def describe(record: DatasetRecord) -> Dataset:
    return Dataset(**DatasetSummary.model_validate(record).model_dump() | record.profile)
