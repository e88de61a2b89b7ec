"""Numbers that are written with their unit, such as `50 kg`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

_WITH_UNIT = re.compile(
    r"[-+\u2212]?(?:0|[1-9][0-9.,' ]*?|0?[.,][0-9]+)(?P<gap> ?)"
    r"(?P<unit>° ?[CF]?|[^\W\d_]{1,12}(?:/[^\W\d_]{1,6})?[23]?)"
)
_ORDINALS = ("st", "nd", "rd", "th")
_MULTIPLIER = re.compile(
    r"k|m|mn|mio|b|bn|(?:thousand|million|billion|lakh|crore)s?", re.IGNORECASE
)


def common_unit(texts: Iterable[str]) -> str | None:
    """The unit that at least three, and most, of these cleaned texts end in."""
    units = [_unit(text) for text in texts]
    named = [unit for unit in units if unit]
    if len(named) < 3:
        return None
    ((unit, _),) = Counter(named).most_common(1)
    n_alike = sum(_ending(unit).search(f"0{other}") is not None for other in named)
    return unit if n_alike >= 3 and 2 * n_alike > len(units) else None


def could_multiply(unit: str) -> bool:
    """Whether a suffix may be a multiplier: beside `1.2k`, a plain `900` does not mean 900k."""
    return _MULTIPLIER.fullmatch(unit) is not None


def without_unit(text: str, unit: str) -> str:
    return _ending(unit).sub("", text)


def _unit(text: str) -> str | None:
    found = _WITH_UNIT.fullmatch(text) if len(text) <= 60 else None
    if not found or found["unit"].lower() in _ORDINALS:
        return None
    # One capital letter with no space, as in `4G` or `12A`, is part of a label, not a unit.
    return None if not found["gap"] and re.fullmatch("[A-Z][23]?", found["unit"]) else found["unit"]


@lru_cache(maxsize=256)
def _ending(unit: str) -> re.Pattern[str]:
    """Matches the unit after a digit. Words may be plural (`years`), but `ms` is not `m`."""
    stem = unit[:-1] if unit.lower().endswith("s") else unit
    spelled = re.escape(stem) + "s?" if len(stem) > 2 else re.escape(unit)
    return re.compile(rf"(?<=[0-9]) ?{spelled}$", re.IGNORECASE)
