"""Aliases and their history on the wire."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Field

from wagwalsh_service.http.paging import Page
from wagwalsh_service.ids import ALIAS_RULE

AliasName = Annotated[str, Path(description=f"{ALIAS_RULE}.", examples=["production"])]
AliasAction = Literal["set", "rollback"]


class AliasUpdate(BaseModel):
    """Where an alias should point."""

    model_config = ConfigDict(extra="forbid")

    model_id: str = Field(
        description="A model's id, or another alias, to take the model that it names now.",
        examples=["mdl_5f1c2a9e7b3d4c8a6e0f1b2d"],
    )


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


class AliasPage(Page[Alias]):
    """A page of aliases."""


class AliasMovePage(Page[AliasMove]):
    """A page of an alias's history."""
