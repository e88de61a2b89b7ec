"""Requests about datasets, and how their records become replies."""

from contextlib import suppress
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from wagwalsh.replies.datasets import Dataset, DatasetSummary
from wagwalsh.tables.options import Kind, ReadOptions
from wagwalsh_service.errors import InvalidRequestError, shown
from wagwalsh_service.http.api_docs.bodies import BINARY
from wagwalsh_service.http.paging import Page
from wagwalsh_service.storage.tables import DatasetRecord

# A form has no null, and a generated client would send each default: both are left out.
_FORM_FIELDS = {
    name: field.get("anyOf", [{}])[0]
    | {key: value for key, value in field.items() if key not in ("anyOf", "default")}
    for name, field in ReadOptions.model_json_schema()["properties"].items()
}
_FILE_FORMATS = (
    "CSV, TSV or whitespace-separated text, xlsx, xls, ods, Parquet, JSON, JSON Lines or ARFF. "
    "Any may be gzipped, or be the one table in a zip archive."
)
UPLOAD_FORM = {
    "title": "DatasetUpload",
    "description": "A table, and overrides for whatever should not be worked out from it.",
    "type": "object",
    "properties": {"file": BINARY | {"description": _FILE_FORMATS}, **_FORM_FIELDS},
    "required": ["file"],
    "additionalProperties": False,
}
_TEXTS = TypeAdapter(list[str])
_TEXTS_BY_NAME = TypeAdapter(dict[str, str])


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


def read_options(fields: dict[str, list[str]]) -> ReadOptions:
    """The upload form's text fields, as options. An empty field is one that was not given."""
    given: dict[str, Any] = {}
    for name, values in fields.items():
        if name not in _FORM_FIELDS:
            known = ", ".join(_FORM_FIELDS)
            raise InvalidRequestError(f"There is no option {shown(name)}. The options are {known}.")
        kind = _FORM_FIELDS[name].get("type")
        if kind == "array":
            given[name] = values
            with suppress(ValidationError):
                given[name] = _TEXTS.validate_json(values[0]) + values[1:]
        elif len(values) > 1:
            raise InvalidRequestError(f"The option {name} is given more than once.")
        elif values[0]:
            given[name] = _mapping(name, values[0]) if kind == "object" else values[0]
    try:
        return ReadOptions(**given)
    except ValidationError as error:
        raise RequestValidationError(
            [{**entry, "loc": ("body", *entry["loc"])} for entry in error.errors()]
        ) from None


def _mapping(name: str, text: str) -> dict[str, str]:
    try:
        return _TEXTS_BY_NAME.validate_json(text)
    except ValidationError:
        raise InvalidRequestError(
            f'The option {name} must be a JSON object, such as {{"floor": "categorical"}}.'
        ) from None
