"""Aliases and their history on the wire."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, computed_field

AliasAction = Literal["set", "rollback"]


class AliasRecording(BaseModel):
    """How an alias keeps its rows and answers, so that labels can be joined to them later."""

    model_config = ConfigDict(extra="forbid")

    id_column: str = Field(
        max_length=1000,
        pattern=r"\S",
        description="The column that says whom or what a row is about. It need not be an input.",
        examples=["customer_id"],
    )
    days: float = Field(
        default=90, gt=0, le=3650, strict=True, description="How long each row is kept."
    )


class Alias(BaseModel):
    """A name that stands for a model wherever a model's id can."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    model_id: str = Field(description="The model that it names.")
    created_at: datetime
    updated_at: datetime = Field(description="When it last moved.")
    record: AliasRecording | None = Field(description="Null unless it records rows and answers.")


class AliasMove(BaseModel):
    """One entry of an alias's history."""

    model_config = ConfigDict(from_attributes=True)

    action: AliasAction
    model_id: str = Field(description="The model that it named afterwards.")
    previous_model_id: str | None = Field(description="Null for the entry that created the alias.")
    created_at: datetime
    note: str | None = Field(description="The reason given. A forced move always has one.")
    differences: Annotated[list[str], BeforeValidator(lambda stored: stored or [])] = Field(
        description="What would have stopped the move, had it not been forced."
    )

    @computed_field(description="Whether the move needed `force`.")  # type: ignore[prop-decorator]
    @property
    def forced(self) -> bool:
        return bool(self.differences)
