"""The upload's form, and its fields as reading options, in each way that clients write them."""

import re
from typing import Any, get_args

from fastapi.exceptions import RequestValidationError
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from wagwalsh.tables.options import Kind, ReadOptions
from wagwalsh_service.errors import InvalidRequestError, shown
from wagwalsh_service.http.api_docs.bodies import BINARY

# A form has no null, and a generated client would send each default: both are left out.
_FIELDS = {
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
    "properties": {"file": BINARY | {"description": _FILE_FORMATS}, **_FIELDS},
    "required": ["file"],
    "additionalProperties": False,
}
_TEXTS = TypeAdapter(list[str], config=ConfigDict(coerce_numbers_to_str=True))
_TEXTS_BY_NAME = TypeAdapter(dict[str, str])
_ONE_KIND = re.compile(r"kinds\[(.*)\]", re.DOTALL)
_END_OF_JAVA_ENTRY = re.compile(rf"=({'|'.join(get_args(Kind))})(?:, |}}$)")


class FormOptions(ReadOptions):
    """Reading options that came in a form."""

    maybe_joined: frozenset[str] = Field(default=frozenset(), exclude=True)
    """The lists that came as one plain text with a comma, which may be one item or several."""


def read_options(fields: dict[str, list[str]]) -> FormOptions:
    """The form's text fields, as options. An empty field is one that was not given."""
    given: dict[str, Any] = {"kinds": {}, "maybe_joined": set()}
    for name, values in fields.items():
        one_kind = _ONE_KIND.fullmatch(name)
        if name not in _FIELDS and not one_kind:
            known = ", ".join(_FIELDS)
            raise InvalidRequestError(f"There is no option {shown(name)}. The options are {known}.")
        if not one_kind and _FIELDS[name]["type"] == "array":
            given[name] = _items(values)
            if given[name] == [values[0]] and "," in values[0]:
                given["maybe_joined"].add(name)
        elif len(values) > 1:
            raise InvalidRequestError(f"The option {shown(name)} is given more than once.")
        elif one_kind:
            given["kinds"][one_kind[1]] = values[0]
        elif values[0]:
            given[name] = given[name] | _kinds(values[0]) if name == "kinds" else values[0]
    try:
        return FormOptions(**given)
    except ValidationError as error:
        raise RequestValidationError(
            [{**entry, "loc": ("body", *entry["loc"])} for entry in error.errors()]
        ) from None


def _items(values: list[str]) -> list[str]:
    """A part for each item, or a JSON array, which Java's OkHttp client repeats for each item."""
    first = values[0]
    others = [value for value in values if value != first]
    try:
        # Beside other parts, `[1]` is an item and no array.
        return _TEXTS.validate_json(first, strict=bool(others)) + others
    except ValidationError:
        return values


def _kinds(text: str) -> dict[str, str]:
    """A JSON object, or `{floor=categorical, rent=numeric}` as Java's native client writes it."""
    try:
        return _TEXTS_BY_NAME.validate_json(text)
    except ValidationError:
        *entries, rest = _END_OF_JAVA_ENTRY.split(text[1:])
    if text[0] != "{" or rest or not entries:
        raise InvalidRequestError(
            'The option kinds must be a JSON object, such as {"floor": "categorical"}.'
        )
    return dict(zip(entries[::2], entries[1::2], strict=True))
