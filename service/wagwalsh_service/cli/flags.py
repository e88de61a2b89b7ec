"""The API's options as flags, built from options.json. A new option needs no entry here."""

import json
import re
from collections.abc import Iterator
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from wagwalsh.common.json_objects import Json
from wagwalsh_service.cli.failures import Failure

OPTIONS: Json = json.loads((Path(__file__).parents[1] / "options.json").read_bytes())
# The flags that are not simply their field's name.
SPELLINGS = {
    "target": ("--target", "-t"),
    "names": ("--name",),
    "kinds": ("--kind",),
    "columns": ("--column",),
    "params": ("--param",),
    "sweep.n_hidden": ("--sweep-nodes",),
    "time_limit_seconds": ("--time-limit",),
}
EXAMPLES = {
    "kinds": "floor=categorical",
    "params": "n_members=50",
    "class_weight": "yes=5",
    "monotone": "income=decreasing",
}
_SCALARS: dict[str, Any] = {"boolean": bool, "integer": int, "number": float}
_FIELDS = {*OPTIONS["reading"], *OPTIONS["training"], *OPTIONS["scoring"], *OPTIONS["outcomes"]}
_FIELDS |= {*OPTIONS["decision"], "force", "note", "hours", "metric"}
_FIELDS |= {"url", "api_key", "alias", "output"}


class Flags:
    """The flags of some fields. Called with their values, it returns the fields that were given."""

    def __init__(self, fields: Json) -> None:
        self._fields = fields
        self.__signature__ = Signature([_parameter(*entry) for entry in _flattened(fields)])

    def __call__(self, **given: Any) -> Json:
        return _values(self._fields, given)


def flag(field: str) -> str:
    return SPELLINGS.get(field, ("--" + re.sub(r"[._]", "-", field),))[0]


def with_flags(message: str, **instead: str) -> str:
    """The server puts fields and listing calls in backticks. Give each its name in this command."""

    def translate(marked: re.Match[str]) -> str:
        if marked["collection"]:
            return f"'wagwalsh {marked['collection']} list'"
        name = marked["field"]
        return instead.get(name, flag(name)) if name in _FIELDS else marked[0]

    return re.sub(r"`(?:GET /v1/(?P<collection>\w+)[\w?=]*|(?P<field>\w+))`", translate, message)


def field_error(field: str, message: str) -> str:
    """An entry of a problem's `errors`, as a sentence: `params.x` is `--param x: ...`."""
    name, _, rest = field.partition(".")
    if field != "body" and f"`{field}`" not in message:
        where = f"{flag(name) if name in _FIELDS else name} {rest}"
        message = f"{where.rstrip()}: {message}"
    return with_flags(message if message.endswith((".", "?")) else f"{message}.")


def _flattened(fields: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    """An object is a switch, followed by a flag for each of its fields."""
    for name, option in fields.items():
        yield prefix + name, option
        yield from _flattened(option.get("fields", {}), f"{prefix}{name}.")


def _parameter(field: str, option: Json) -> Parameter:
    kind, items = option["type"], option.get("items", {})
    names = SPELLINGS.get(field, (flag(field),))
    # Help is wrapped at hyphens, which would split a flag such as --group-column.
    in_words = {name: name.replace("_", " ") for name in _FIELDS if "_" in name}
    text = with_flags(option.get("description", ""), **in_words).replace("`", "")
    annotation: Any = _SCALARS.get(kind, str)
    metavar: str | None = "N" if kind == "integer" else re.split(r"[._]", field)[-1].upper()
    if kind == "object" or option.get("default") is False:
        annotation, metavar = bool, None
    elif kind == "boolean":
        names, metavar = (f"{names[0]}/--no-{names[0][2:]}",), None
    elif kind in ("list", "mapping"):
        element = _SCALARS.get(items["type"], str) if kind == "list" else str
        annotation = list[element]  # type: ignore[valid-type]
        metavar = "NAME=VALUE" if kind == "mapping" else "N" if element is int else "TEXT"
        if choices := items.get("choices"):
            text += f" {'VALUE is one' if kind == 'mapping' else 'One'} of {', '.join(choices)}."
        if choices := option.get("choices"):
            text += f" It also takes {', '.join(choices)}."
        text += " Repeatable."
    elif "choices" in option:
        annotation, metavar = Literal[tuple(option["choices"])], None
    if "default" in option and kind in ("string", "integer", "number"):
        text += f"  [default: {option['default']}]"
    required = option.get("required") and "." not in field
    return Parameter(
        field.replace(".", "_"),
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if required else None,
        annotation=Annotated[annotation | None, Option(*names, metavar=metavar, help=text)],
    )


def _values(fields: Json, given: Json, prefix: str = "") -> Json:
    values = {}
    for name, option in fields.items():
        field = prefix + name
        value = given[field.replace(".", "_")]
        if option["type"] == "object":
            parts = _values(option["fields"], given, f"{field}.")
            value = parts if parts or value else None
        elif option["type"] == "mapping" and value:
            value = _mapping(field, option, value)
        if value not in (None, []):
            values[name] = value
    return values


def _mapping(field: str, option: Json, texts: list[str]) -> Json | str:
    words = option.get("choices", [])
    if len(texts) == 1 and texts[0] in words:
        return texts[0]
    mapping = {}
    for text in texts:
        name, equals, value = text.rpartition("=")  # A column's or class's name may hold `=`.
        if not equals:
            form = ", or is ".join([EXAMPLES.get(field, "NAME=VALUE"), *words])
            raise Failure(f"{flag(field)} takes the form {form}, not {text!r}.")
        mapping[name] = value if option["items"]["type"] == "string" else _parsed(value)
    return mapping


def _parsed(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text
