"""How routes declare the bodies that they read or write without FastAPI's help."""

from typing import Any

from pydantic import BaseModel

BINARY = {"type": "string", "format": "binary"}


def json_body(shape: type[BaseModel]) -> dict[str, Any]:
    """A route's `openapi_extra`. The document later moves the schema among the named ones."""
    schema = shape.model_json_schema(ref_template="#/components/schemas/{model}")
    return _required_body("application/json", schema=schema)


def form_body(schema: dict[str, Any]) -> dict[str, Any]:
    """The `openapi_extra` of an upload."""
    # A part for each item is the default, but unless told, openapi-generator joins with commas.
    encoding = {
        name: {"style": "form", "explode": True}
        for name, field in schema["properties"].items()
        if field["type"] == "array"
    }
    return _required_body("multipart/form-data", schema=schema, encoding=encoding)


def _required_body(media_type: str, **content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: content}}}


def file_reply(description: str, media_type: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` entry of a download."""
    schema = {"type": "string"} if media_type.startswith("text/") else BINARY
    return {200: {"description": description, "content": {media_type: {"schema": schema}}}}
