"""What generated clients rely on, old and new. tests/service/clients runs the real ones."""

import gzip
import json

import jsonschema_rs
import pytest

from tests.environments import ROOT

DOCUMENT = json.loads((ROOT / "openapi.json").read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]


def parts(value):
    """Every object in the JSON that a generator looks at."""
    if isinstance(value, dict):
        yield value
        value = [each for key, each in value.items() if key not in ("then", "examples")]
    for each in value if isinstance(value, list) else ():
        yield from parts(each)


def admitted(schema):
    """The types, references and listed values that a field may hold."""
    found = set()
    for part in parts(schema | schema.get("then", {})):
        found |= {f"{key} {part[key]}" for key in ("type", "$ref") if key in part}
        found |= {f"value {value}" for value in part.get("enum", ())}
    return found


def test_every_number_has_64_bits_and_no_union_needs_a_wrapper():
    for part in parts(DOCUMENT):
        if part.get("type") in ("integer", "number"):
            assert part["format"] in ("int64", "double"), part
        assert len([form for form in part.get("anyOf", ()) if form != {"type": "null"}]) < 2, part


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("JobCreate", {"class_weight": "balanced"}, {"class_weight": "even"}),
        ("JobCreate", {"class_weight": {"a": 2}}, {"class_weight": {"a": 0}}),
        ("JobCreate", {"params": {"n_hidden": 2}}, {"params": {"n_hidden": 2, "margin": 1}}),
        ("PredictRequest", {"rows": [{"a": [1]}]}, {"rows": [{"a": [[1]]}]}),
        ("PredictRequest", {"data": [[1, None]]}, {"data": [[{}]]}),
    ],
)
def test_a_validator_still_sees_each_union(name, good, bad):
    validator = jsonschema_rs.validator_for(SCHEMAS[name] | {"components": DOCUMENT["components"]})
    required = dict.fromkeys(SCHEMAS[name].get("required", ()), "x")

    assert validator.is_valid(required | good)
    assert not validator.is_valid(required | bad)


def test_params_offers_no_null_since_a_client_would_drop_it():
    assert "null" not in json.dumps(SCHEMAS["Params"]["properties"]).lower()


def test_no_reply_holds_what_a_released_client_would_refuse():
    packed = ROOT / "tests" / "released" / "v1" / "openapi.json.gz"
    released = json.loads(gzip.decompress(packed.read_bytes()))["components"]["schemas"]
    calls = [call for calls in DOCUMENT["paths"].values() for call in calls.values()]
    unread, replies = [call["responses"] for call in calls], set()
    while unread:
        names = {part["$ref"].rpartition("/")[2] for part in parts(unread.pop()) if "$ref" in part}
        unread += [SCHEMAS[name] for name in names - replies]
        replies |= names

    widened = set()
    for name in replies & released.keys():
        then, now = released[name], SCHEMAS[name]
        assert set(then.get("required", ())) <= set(now.get("required", ())), name
        for field, schema in then["properties"].items():
            if admitted(now["properties"][field]) - admitted(schema):
                widened.add(f"{name}.{field}")

    # A client meets these only if it asks for the newer kinds of job.
    assert widened == {"Job.kind", "Job.result"}
