"""Identifiers: a prefix that says what is named, and 96 random bits."""

import re
import secrets
from typing import Literal

IdKind = Literal["ds", "job", "mdl", "wrk"]

_ID = re.compile(r"(ds|job|mdl|wrk)_[0-9a-f]{24}")


def new_id(kind: IdKind) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def is_id(text: str, kind: IdKind | None = None) -> bool:
    """Text that fails this is never sent to the database, where a NUL would be an error."""
    found = _ID.fullmatch(text)
    return found is not None and kind in (None, found[1])
