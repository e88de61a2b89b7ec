"""The one shape of a warning, in uploads, reports and predictions."""

from pydantic import BaseModel, ConfigDict, Field


class Notice(BaseModel):
    """Something that did not stop the work, but that the user should know."""

    model_config = ConfigDict(frozen=True)

    code: str = Field(description="The kind of warning, for programs.", examples=["missing_value"])
    message: str = Field(description="What happened, for people.")
    column: str | None = Field(default=None, description="The column concerned, if there is one.")
