"""The type of a parsed JSON object. It imports nothing slow, as the command starts with it."""

from typing import Any

Json = dict[str, Any]
