"""The OpenAPI document: FastAPI's, with what the middleware adds to every route."""

from copy import deepcopy
from typing import Any

from fastapi import FastAPI

from wagwalsh_service.http import problems
from wagwalsh_service.http.access.rules import Access, required_access
from wagwalsh_service.http.api_docs.portable import make_portable, reference
from wagwalsh_service.http.problems import is_protocol_path

DESCRIPTION = """\
Turn a table into a served classifier: upload a dataset, train a model on it in a job, and \
predict with the model.

Errors are `application/problem+json` (RFC 9457), with a `detail` that names the cause. \
Under `/v2` they are `{"error": ...}`, as that protocol asks.
"""
TAGS = {
    "datasets": "Uploaded tables, and how they were read.",
    "jobs": "Training and file scoring, in the background.",
    "models": "Trained models, their diagnostics and their files.",
    "predictions": "Labels and probabilities for rows sent in the request.",
    "aliases": "Names for models, for promotion and rollback.",
    "inference": "The Open Inference Protocol (KServe V2).",
    "health": "Probes and metrics.",
}
BEARER = {
    "type": "http",
    "scheme": "bearer",
    "description": "`WAGWALSH_API_KEY`, or `WAGWALSH_PREDICT_KEY` for predictions. "
    "A server on loopback may run without a key.",
}
_FASTAPI_ERRORS = ("HTTPValidationError", "ValidationError")


def build_document(app: FastAPI) -> dict[str, Any]:
    document = deepcopy(app.openapi())
    document["info"]["description"] = DESCRIPTION
    document["tags"] = [{"name": name, "description": text} for name, text in TAGS.items()]
    schemas = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for operation in operations.values():
            _name_request_schema(operation, schemas)
            _declare_access_and_errors(path, operation)
    make_portable(document)
    document["components"] = {
        "schemas": {name: schemas[name] for name in sorted(schemas) if name not in _FASTAPI_ERRORS},
        "securitySchemes": {"bearer": BEARER},
    }
    return document


def _name_request_schema(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    """Generators make a class only of a schema among the components."""
    for content in operation.get("requestBody", {}).get("content", {}).values():
        schema = content["schema"]
        if "title" in schema and "properties" in schema:
            for name, part in schema.pop("$defs", {}).items():
                schemas.setdefault(name, part)
            schemas[schema["title"]] = schema
            content["schema"] = reference(schema["title"])


def _declare_access_and_errors(path: str, operation: dict[str, Any]) -> None:
    responses = operation["responses"]
    if is_protocol_path(path):
        responses.pop("422", None)
        content = {"application/json": {"schema": reference("InferenceError")}}
    else:
        content = {problems.MEDIA_TYPE: {"schema": reference("Problem")}}
        # FastAPI files a declared error under the route's own media type.
        for status, response in responses.items():
            if int(status) >= 400:
                response["content"] = content
    statuses = [403]
    if required_access(path) is not Access.PUBLIC:
        operation["security"] = [{"bearer": []}, {}]
        statuses.append(401)
    if "requestBody" in operation:
        statuses += [408, 413]
    for status in statuses:
        responses.setdefault(
            str(status), {"description": problems.MEANINGS[status], "content": content}
        )
    operation["responses"] = dict(sorted(responses.items()))
