"""The base of the shapes that are stored as JSON."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]

Count = Annotated[int, Field(ge=0, le=2**53)]


class Record(BaseModel):
    """Plain data that describes a model, and is stored as JSON.

    A field can be added with no change of format: give it a default, for files that lack it.
    Fields from a later release are ignored.
    """

    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False)
