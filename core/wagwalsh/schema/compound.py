"""Cells that say more than one value can hold: a zone, a bound, choices, or several numbers.

Each function takes cleaned text that its column's `ColumnReader` has accepted, and is not missing.
"""

import json
import math
import re
from contextlib import suppress
from typing import Literal

from wagwalsh.schema.categories import category_key
from wagwalsh.schema.cells import Unreadable, clean
from wagwalsh.schema.missing import MISSING_NUMBER

Form = Literal["time", "bounded", "choices", "numbers"]
"""time: seconds, from `13:45:20`. bounded: numbers among which are `<0.4` or `>2.5`.
choices: `a;f;k`. numbers: `[0.5, 1.2]`."""

SEPARATORS = ";|,"

_ZONE = re.compile(r":\d\d(?:[.,]\d+)?[ a-zA-Z.]*([-+])(\d\d):?(\d\d)?$")
_UTC = re.compile(r"(?i)(?:z|utc|gmt|\+00:?0*)$")
_BELOW, _ABOVE = "<≤≦⩽\N{FULLWIDTH LESS-THAN SIGN}", ">≥≧⩾\N{FULLWIDTH GREATER-THAN SIGN}"
BOUND = f"^=?[{_BELOW}{_ABOVE}]=? ?"
_BOUND = re.compile(BOUND)
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")
_QUOTED_LIST = re.compile(rf"[\[({{] ?(?:(?:{_QUOTED.pattern}|null|None),? ?)+[\])}}]")
_LIST = re.compile(rf"\[[^\[\]]*\]|\([^()]*\)|\{{[^{{}}]*\}}|{_QUOTED_LIST.pattern}")


def zone_offset(text: str) -> float:
    """How far a date's time as written is ahead of UTC, in days."""
    found = ":" in text and _ZONE.search(text)
    return int(found[1] + "1") * (int(found[2]) + int(found[3] or 0) / 60) / 24 if found else 0.0


def is_in_utc(text: str) -> bool:
    """Whether a time says that it is in UTC, which is seldom the clock on anyone's wall."""
    return _UTC.search(text) is not None


def bound_side(text: str) -> int:
    """-1 for `<0.4`, 1 for `>2.5`, and 0 for a plain number."""
    sign = text.removeprefix("=")[:1] or " "
    return (sign in _ABOVE) - (sign in _BELOW)


def without_bound(text: str) -> str:
    return _BOUND.sub("", text)


def is_list(text: str) -> bool:
    """Whether this is a list in brackets, as JSON, Python, NumPy or PostgreSQL write one."""
    return _LIST.fullmatch(text) is not None


def split_choices(text: str, separator: str) -> list[str]:
    """The choices as they are spelled, without brackets, quotes or padding.

    A list in brackets is read whatever the separator, since a request may send one to any column.
    """
    if not is_list(text):
        parts = text.split(separator)
    elif _QUOTED_LIST.fullmatch(text):
        parts = [_unquoted(part) for part in _QUOTED.findall(text)]
    else:
        parts = text[1:-1].split(separator if separator in text and "," not in text else ",")
    return [choice for part in parts if (choice := part.strip(" '\""))]


def _unquoted(part: str) -> str:
    if "\\" in part:
        with suppress(ValueError):
            return clean(json.loads(part))
    return part[1:-1]


def choice_keys(text: str, separator: str, keep_case: bool) -> tuple[str, ...]:
    """What two cells share if they hold the same choices in the same order, however spelled."""
    return tuple(category_key(choice, keep_case) for choice in split_choices(text, separator))


def split_numbers(text: str, separator: str) -> list[float]:
    """The entries in order. NaN is a missing one. Raises `Unreadable` for any other text."""
    if is_list(text):
        text = _NUMPY_SCALAR.sub(r"\1", text[1:-1]).strip().removesuffix(",")
        separator = separator if separator.strip() and separator in text else ","
        separator = separator if separator in text else " "
    return [*map(_entry, text.split(separator))] if text else []


def _entry(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        if text.strip().lower() in MISSING_NUMBER:
            return math.nan
        value = math.inf
    if math.isinf(value) or "_" in text:
        raise Unreadable("is not a list of finite numbers")
    return value
