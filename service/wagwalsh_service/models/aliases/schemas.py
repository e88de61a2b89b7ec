"""Requests about aliases."""

from typing import Annotated, Self

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from wagwalsh.common.ids import ALIAS_RULE, MAX_NOTE_LENGTH
from wagwalsh.replies.aliases import Alias, AliasMove, AliasRecording
from wagwalsh_service.http.paging import Page

AliasName = Annotated[str, Path(description=f"{ALIAS_RULE}.", examples=["production"])]
Note = Annotated[
    str | None,
    Field(max_length=MAX_NOTE_LENGTH, description="Why it moves, for the alias's history."),
]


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
    # Null stops it too, but is not declared: some clients would send it for a field left out.
    record: AliasRecording | SkipJsonSchema[None] = Field(
        default=None, description="Left out, it stays as it is."
    )
    stop_recording: bool = Field(default=False, description="Record no more rows.")

    @property
    def sets_record(self) -> bool:
        return self.stop_recording or "record" in self.model_fields_set

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.model_id is None and not self.sets_record:
            raise ValueError("give `model_id`, or `record`, or both")
        if self.record and self.stop_recording:
            raise ValueError("give `record` or `stop_recording`, not both")
        return self


class AliasRollback(BaseModel):
    """What a rollback may say of itself."""

    model_config = ConfigDict(extra="forbid")

    note: Note = None


class AliasPage(Page[Alias]):
    """A page of aliases."""


class AliasMovePage(Page[AliasMove]):
    """A page of an alias's history."""
