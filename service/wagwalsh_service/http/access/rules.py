"""Which key a path needs. The guard and the OpenAPI document both read it from here."""

import re
from enum import IntEnum

# A path that is in neither list needs the API key, so a new route is private from the start.
PUBLIC_PATHS = (
    r"/",
    r"/console/.*",
    r"/docs(/[^/]+)?",
    r"/openapi\.json",
    r"(/v2)?/health/(live|ready)",
    r"/health/serving",
)
PREDICT_PATHS = (
    r"/v1/models/[^/]+/(predict|schema)",
    r"/v2(/models/[^/]+(/versions/[^/]+)?(/infer|/ready)?)?",
)
_PUBLIC, _PREDICT = (re.compile("|".join(paths)) for paths in (PUBLIC_PATHS, PREDICT_PATHS))


class Access(IntEnum):
    PUBLIC = 0
    PREDICT = 1
    FULL = 2


def required_access(path: str) -> Access:
    if _PREDICT.fullmatch(path):
        return Access.PREDICT
    return Access.PUBLIC if _PUBLIC.fullmatch(path) else Access.FULL
