"""Rewrite options.json: `python -m wagwalsh_service.options`.

The command's flags and the console's forms are built from that file, and it from the request
models. The command reads a file because importing the models would triple its start-up time.
"""

import json
from pathlib import Path

from pydantic import BaseModel

from wagwalsh.common.json_objects import Json
from wagwalsh.model.algorithms import ALGORITHMS
from wagwalsh.model.decision import ThresholdChoice
from wagwalsh.tables.options import ReadOptions
from wagwalsh_service.comparisons.schemas import ComparisonCreate
from wagwalsh_service.jobs.schemas import JobCreate, ScoringCreate
from wagwalsh_service.outcomes.schemas import OutcomesCreate


def describe_options() -> Json:
    return {
        "reading": describe_fields(ReadOptions),
        "training": describe_fields(JobCreate),
        "scoring": describe_fields(ScoringCreate),
        "comparison": describe_fields(ComparisonCreate),
        "outcomes": describe_fields(OutcomesCreate),
        "decision": describe_fields(ThresholdChoice),
        "params": {name: describe_fields(parts.params) for name, parts in ALGORITHMS.items()},
    }


def describe_fields(model: type[BaseModel]) -> Json:
    """The model's JSON Schema, with references and unions resolved.

    Each field has a `type`: a JSON scalar's, `list` or `mapping` (of `items`), or `object` (of
    `fields`). It may have `choices`, bounds, a `default`, a `label` and a `description`.
    """
    schema = model.model_json_schema()
    fields = _describe(schema, schema.get("$defs", {}))["fields"]
    for name, field in model.model_fields.items():
        if field.title:
            fields[name]["label"] = field.title
    return {name: field for name, field in fields.items() if name != "dataset_id"}


def _describe(schema: Json, definitions: Json) -> Json:
    option: Json = {}
    forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
    if "anyOf" in schema and len(forms) < len(schema["anyOf"]):
        option["nullable"] = True
    for form in forms:
        if "$ref" in form:
            form = definitions[form["$ref"].rpartition("/")[2]]
        option["type"] = form.get("type", "string")
        option |= {key: form[key] for key in ("minimum", "maximum") if key in form}
        if "enum" in form or "const" in form:
            option["choices"] = [*option.get("choices", ()), *form.get("enum", [form.get("const")])]
        elif option["type"] == "array":
            option |= {"type": "list", "items": _describe(form["items"], definitions)}
        elif "properties" in form and len(forms) == 1:
            option["fields"] = {
                name: _describe(field, definitions)
                | ({"required": True} if name in form.get("required", ()) else {})
                for name, field in form["properties"].items()
            }
        elif option["type"] == "object":
            values = form.get("additionalProperties")
            items = _describe(values, definitions) if isinstance(values, dict) else {"type": "any"}
            option |= {"type": "mapping", "items": items}
    given = [key for key in ("default", "description") if schema.get(key) is not None]
    return option | {key: schema[key] for key in given}


if __name__ == "__main__":
    Path(__file__).with_suffix(".json").write_text(json.dumps(describe_options(), indent=2) + "\n")
