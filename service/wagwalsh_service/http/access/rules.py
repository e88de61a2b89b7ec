"""Which key a path needs. The guard and the OpenAPI document both read it from here."""

import re
from enum import IntEnum

_GUARDED = re.compile(r"/(v1|v2|metrics)(/|$)")
_HEALTH = re.compile(r"/v2/health/(live|ready)")
_PREDICTING = re.compile(
    r"/v1/models/[^/]+/(predict|schema)|/v2(/models/[^/]+(/versions/[^/]+)?(/infer|/ready)?)?"
)


class Clearance(IntEnum):
    PUBLIC = 0
    PREDICT = 1
    FULL = 2


def clearance_needed(path: str) -> Clearance:
    """Health checks and static pages are public. Predicting includes asking what a row holds."""
    if _PREDICTING.fullmatch(path):
        return Clearance.PREDICT
    if _GUARDED.match(path) and not _HEALTH.fullmatch(path):
        return Clearance.FULL
    return Clearance.PUBLIC
