"""The base of the shapes that are stored as JSON."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]

Count = Annotated[int, Field(ge=0, le=2**53)]


class Record(BaseModel):
    """Plain data that is stored as JSON: no NaN, and nothing undeclared."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
