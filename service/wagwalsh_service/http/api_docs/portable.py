"""Schemas restated in the forms from which every code generator makes a sound client."""

import json
import re
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

NULL = {"type": "null"}
# With no format, Go and Java clients hold 32 bits.
FORMATS = {"integer": "int64", "number": "double"}
_SENTENCE_ON_NULL = re.compile(r" Null .*?\.(?= |$)")


def reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


def make_portable(document: dict[str, Any]) -> None:
    named: dict[str, Schema] = document["components"]["schemas"]
    operations = [call for calls in document["paths"].values() for call in calls.values()]
    requests = _names_used([call.get("requestBody") for call in operations], named)
    replies = _names_used([call["responses"] for call in operations], named)
    parameters = [each["schema"] for call in operations for each in call.get("parameters", ())]
    for schema in (*named.values(), *parameters):
        for part in _parts(schema):
            if part.get("type") in FORMATS:
                part["format"] = FORMATS[part["type"]]
    for name in sorted(requests):
        _put_defaults_in_words(named[name])
    for name in sorted(replies - requests):
        # Unless told, Go and Java clients refuse a field that a later release adds.
        named[name]["additionalProperties"] = True
    for name, schema in list(named.items()):
        for part in _parts(schema):
            _restate_union(part, named, is_request=name in requests)


def _names_used(part: object, named: dict[str, Schema]) -> set[str]:
    direct = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(part)))
    return direct.union(*(_names_used(named[name], named) for name in direct))


def _parts(schema: Schema) -> Iterator[Schema]:
    """The schema and those inside it, outermost first. References are not followed."""
    yield schema
    inner = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", ())]
    for part in (*inner, *schema.get("properties", {}).values()):
        if isinstance(part, dict):
            yield from _parts(part)


def _put_defaults_in_words(schema: Schema) -> None:
    """`openapi-typescript` makes a field that has a `default` required, even in a request."""
    for field in schema.get("properties", {}).values():
        if (default := field.pop("default", None)) is not None:
            words = f"{field.get('description', '')} By default, `{json.dumps(default)}`."
            field["description"] = words.lstrip()


def _forms(schema: object) -> list[Schema]:
    """The members of a union, if it has several besides null."""
    union = schema.get("anyOf", ()) if isinstance(schema, dict) else ()
    forms = [form for form in union if form != NULL]
    return forms if len(forms) > 1 else []


def _for_validators(schema: Schema) -> Schema:
    """Validators apply this as they would the schema itself, and generators pass over it."""
    return {"if": {}, "then": schema}


def _restate_union(schema: Schema, named: dict[str, Schema], is_request: bool) -> None:
    """Leave no `anyOf`, of which openapi-generator makes a wrapper class.

    In Python that class takes a dict for null, in TypeScript it mixes the members' fields, and
    in Java it may not compile.
    """
    if _forms(values := schema.get("additionalProperties")):
        schema |= {"additionalProperties": True} | _for_validators({"additionalProperties": values})
    if not (forms := _forms(schema)):
        return
    union = schema.pop("anyOf")
    if not all("$ref" in form for form in forms):
        schema |= _for_validators({"anyOf": union})
    elif is_request:
        objects = [named[form["$ref"].rpartition("/")[2]] for form in forms]
        for each in objects:
            each["x-internal"] = True  # Or openapi-generator makes a class that fits nowhere.
        name = schema["title"]
        named[name] = schema | _merged(objects) | _for_validators({"anyOf": forms})
        schema.clear()  # With a description beside it, openapi-generator loses this reference.
        schema |= reference(name)
    else:
        schema["oneOf"] = union


def _merged(objects: list[Schema]) -> Schema:
    """One object with the fields of all, each within the widest of its bounds.

    No field may be null, or openapi-generator's `from_dict` would send null for each one that
    was left out, in place of its default. So the sentences on null are left out too.
    """
    fields: dict[str, Schema] = {}
    for schema in objects:
        for name, field in schema["properties"].items():
            form = field.get("anyOf", [field])[0]
            merged = fields.setdefault(name, form | {"title": field["title"], "description": ""})
            for bound, widest in (("minimum", min), ("maximum", max)):
                if bound in form:
                    merged[bound] = widest(merged[bound], form[bound])
            meaning = _SENTENCE_ON_NULL.sub("", field["description"])
            words = f"{merged['description']} In `{schema['title']}`: {meaning}"
            merged["description"] = words.lstrip()
    return {"type": "object", "properties": fields, "additionalProperties": False}
