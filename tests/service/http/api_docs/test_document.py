import json
import re
from pathlib import Path

import jsonschema_rs
import pytest

COMMITTED = Path(__file__).resolve().parents[4] / "openapi.json"


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


@pytest.fixture(scope="module")
def operations(document):
    return [
        (path, operation)
        for path, methods in document["paths"].items()
        for operation in methods.values()
    ]


def test_committed_document_is_the_servers(document):
    same = json.loads(COMMITTED.read_text()) == document
    assert same, "Run: make openapi"


def test_operations_have_short_unique_names_and_descriptions(document, operations):
    names = [operation["operationId"] for _, operation in operations]

    assert len(set(names)) == len(names)
    assert [name for name in names if not re.fullmatch(r"[a-z0-9_]{4,24}", name)] == []
    for path, operation in operations:
        assert operation["description"], path
        assert set(operation["tags"]) <= {tag["name"] for tag in document["tags"]}, path
        assert all(parameter["description"] for parameter in operation.get("parameters", [])), path


def test_errors_have_one_shape_per_protocol(operations):
    for path, operation in operations:
        media_type, name = "application/problem+json", "Problem"
        if path.startswith("/v2"):
            media_type, name = "application/json", "InferenceError"
        errors = [reply for status, reply in operation["responses"].items() if status >= "400"]

        assert errors, path
        for reply in errors:
            schema = {"$ref": f"#/components/schemas/{name}"}
            assert reply["content"] == {media_type: {"schema": schema}}, path


def test_schemas_are_named_and_every_reference_resolves(document, operations):
    schemas = document["components"]["schemas"]

    assert set(re.findall(r'"\$ref": "([^"]*)"', json.dumps(document))) == {
        f"#/components/schemas/{name}" for name in schemas
    }
    assert [name for name in schemas if not name.isalnum()] == []
    for path, operation in operations:
        for content in operation.get("requestBody", {}).get("content", {}).values():
            assert "$ref" in content["schema"], path


def test_uploads_are_binary(document):
    for path in ("/v1/datasets", "/v1/models"):
        form = document["paths"][path]["post"]["requestBody"]["content"]["multipart/form-data"]
        schema = document["components"]["schemas"][form["schema"]["$ref"].rpartition("/")[2]]
        assert schema["properties"]["file"]["format"] == "binary"


def test_examples_fit_their_schemas(document):
    components = {"components": document["components"]}
    examples = [
        (schema, example)
        for named in document["components"]["schemas"].values()
        for schema in (named, *named.get("properties", {}).values())
        for example in schema.get("examples", [])
    ]

    assert examples
    for schema, example in examples:
        jsonschema_rs.validate(schema | components, example)


def test_docs_page_loads_only_from_the_server(client):
    page = client.get("/docs")

    assert page.headers["content-security-policy"].startswith("default-src 'self'")
    assert "//" not in page.text
    assert "SwaggerUIBundle" in client.get("/docs/swagger-ui-bundle.js").text
