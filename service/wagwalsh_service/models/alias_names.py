"""What an alias may be called."""

import re

from wagwalsh_service.errors import InvalidRequestError, shown
from wagwalsh_service.ids import is_id

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")

NAME_RULE = (
    "1 to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit, "
    "and not in the form of an id"
)


def is_alias_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None and not is_id(text.lower())


def check_alias_name(text: str) -> None:
    if not is_alias_name(text):
        raise InvalidRequestError(f"{shown(text)} cannot be an alias. A name is {NAME_RULE}.")
