"""Cells that say more than one value can hold: a zone, a bound, choices, or several numbers.

Each function takes cleaned text that its column's `ColumnReader` has accepted, and is not missing.
"""

import re
from typing import Literal

Form = Literal["time", "bounded", "choices", "numbers"]
"""time: seconds, from `13:45:20`. bounded: numbers among which are `<0.4` or `>2.5`.
choices: `a;f;k`. numbers: `[0.5, 1.2]`."""

_ZONE = re.compile(r":\d\d(?:[.,]\d+)?[ a-zA-Z.]*([-+])(\d\d):?(\d\d)?$")


def zone_offset(text: str) -> float:
    """How far a date's time as written is ahead of UTC, in days."""
    found = _ZONE.search(text)
    return int(found[1] + "1") * (int(found[2]) + int(found[3] or 0) / 60) / 24 if found else 0.0


def bound_side(text: str) -> int:
    """-1 for `<0.4`, 1 for `>2.5`, and 0 for a plain number."""
    return text.startswith((">", "≥")) - text.startswith(("<", "≤"))


def split_choices(text: str, separator: str) -> list[str]:
    """The choices as they are spelled, without brackets, quotes or padding."""
    return [choice for part in text.strip("[]").split(separator) if (choice := part.strip(" '\""))]


def split_numbers(text: str, separator: str) -> list[float]:
    """The entries in order. NaN is a missing one."""
    return [*map(float, split_choices(text, separator))]
