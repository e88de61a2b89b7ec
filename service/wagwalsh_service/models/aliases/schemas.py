"""Aliases and their history on the wire."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, computed_field

from wagwalsh_service.http.paging import Page
from wagwalsh_service.ids import ALIAS_RULE, MAX_NOTE_LENGTH

AliasName = Annotated[str, Path(description=f"{ALIAS_RULE}.", examples=["production"])]
AliasAction = Literal["set", "rollback"]
Note = Annotated[
    str | None,
    Field(max_length=MAX_NOTE_LENGTH, description="Why it moves, for the alias's history."),
]


class AliasUpdate(BaseModel):
    """Where an alias should point."""

    model_config = ConfigDict(extra="forbid")

    model_id: str = Field(
        description="A model's id, or another alias, to take the model that it names now.",
        examples=["mdl_5f1c2a9e7b3d4c8a6e0f1b2d"],
    )
    force: bool = Field(default=False, description="Move it even if that would break callers.")
    note: Note = None


class AliasRollback(BaseModel):
    """What a rollback may say of itself."""

    model_config = ConfigDict(extra="forbid")

    note: Note = None


class Alias(BaseModel):
    """A name that stands for a model wherever a model's id can."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    model_id: str = Field(description="The model that it names.")
    created_at: datetime
    updated_at: datetime = Field(description="When it last moved.")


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


class AliasPage(Page[Alias]):
    """A page of aliases."""


class AliasMovePage(Page[AliasMove]):
    """A page of an alias's history."""
