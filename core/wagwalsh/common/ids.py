"""Ids, which are a prefix that says what is named and 96 random bits, and the names of aliases."""

import re
import secrets
from typing import Literal

from wagwalsh.common.messages import quoted
from wagwalsh.errors import WagwalshError

IdKind = Literal["ds", "job", "mdl", "wrk"]

_ID = re.compile(r"(ds|job|mdl|wrk)_[0-9a-f]{24}")
_ALIAS = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
MAX_NOTE_LENGTH = 1000
ALIAS_RULE = (
    "1 to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit, "
    "and not in the form of an id"
)


def new_id(kind: IdKind) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def is_id(text: str, kind: IdKind | None = None) -> bool:
    """Text that fails this is never sent to the database, where a NUL would be an error."""
    found = _ID.fullmatch(text)
    return found is not None and kind in (None, found[1])


def is_alias_name(text: str) -> bool:
    return _ALIAS.fullmatch(text) is not None and not is_id(text.lower())


def check_alias_name(text: str) -> None:
    if not is_alias_name(text):
        raise WagwalshError(f"{quoted(text)} cannot be an alias. A name is {ALIAS_RULE}.")
