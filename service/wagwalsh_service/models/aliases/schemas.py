"""Aliases and their history on the wire."""

from datetime import datetime
from typing import Annotated, Literal, Self

from fastapi import Path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, computed_field, model_validator

from wagwalsh_service.http.paging import Page
from wagwalsh_service.ids import ALIAS_RULE, MAX_NOTE_LENGTH

AliasName = Annotated[str, Path(description=f"{ALIAS_RULE}.", examples=["production"])]
AliasAction = Literal["set", "rollback"]
Note = Annotated[
    str | None,
    Field(max_length=MAX_NOTE_LENGTH, description="Why it moves, for the alias's history."),
]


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


class AliasUpdate(BaseModel):
    """Where an alias should point, and what it should record."""

    model_config = ConfigDict(extra="forbid")

    model_id: str | None = Field(
        default=None,
        description="A model's id, or another alias, to take the model that it names now. "
        "Leave it out to change only `record`.",
        examples=["mdl_5f1c2a9e7b3d4c8a6e0f1b2d"],
    )
    force: bool = Field(default=False, description="Move it even if that would break callers.")
    note: Note = None
    record: AliasRecording | None = Field(
        default=None, description="Left out, it stays as it is. Null stops the recording."
    )

    @property
    def sets_record(self) -> bool:
        return "record" in self.model_fields_set

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        if self.model_id is None and not self.sets_record:
            raise ValueError("give `model_id`, or `record`, or both")
        return self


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


class AliasPage(Page[Alias]):
    """A page of aliases."""


class AliasMovePage(Page[AliasMove]):
    """A page of an alias's history."""
