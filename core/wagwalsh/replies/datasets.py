"""Datasets on the wire."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from wagwalsh.display import datasets
from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed
from wagwalsh.tables.profile import TableProfile

MAX_SHOWN = 60


class DatasetSummary(BaseModel):
    """An uploaded table."""

    model_config = ConfigDict(from_attributes=True)

    id: str = Field(description="Its id.", examples=["ds_5f0c1b7e9a3d4c2e8b6a1f04"])
    name: str = Field(description="The name of the uploaded file.", examples=["wine.csv"])
    created_at: datetime = Field(description="When it was uploaded.")
    size_bytes: int = Field(description="The size of the uploaded file.")
    sha256: str = Field(description="The uploaded file's hash, which its models name.")
    n_rows: int = Field(description="Rows of data.")
    n_columns: int = Field(description="Columns, usable or not.")


class DatasetProfile(TableProfile):
    """What is recorded of a stored table."""

    options: dict[str, Any] = Field(
        default_factory=dict,
        description="The reading options that it was given, with any corrected `kinds`.",
        examples=[{"sheet": "2024", "missing": ["-999"]}],
    )


class Dataset(Displayed, DatasetProfile, DatasetSummary):
    """An uploaded table: how it was read, and what each column holds."""

    def _summary(self) -> Blocks:
        return datasets.profile(self.model_dump(mode="json"), MAX_SHOWN)
