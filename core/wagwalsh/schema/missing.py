"""Which cells are missing values."""

import math
from collections.abc import Sequence

from wagwalsh.schema.categories import marker_key
from wagwalsh.schema.cells import clean
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.schema.units import split_unit

ALWAYS_MISSING = frozenset(
    ["", "?", "n/a", "nan", "null", "<na>", "nat", "\\n", "(null)", "#n/a", "#na", "#div/0!"]
) | {"#value!", "#ref!", "#name?", "#num!", "#null!"}
"""The default markers of every kind of column, case-folded."""

MISSING_NUMBER = (
    ALWAYS_MISSING
    | {"na", "n.a.", "n.a", "n/d", "nd", "none", "nil", "missing", "unknown", "(blank)"}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...", "??"}
)
"""The default markers of numbers and dates. Among categories, `None` or `-` is a value."""


class MissingRule:
    """A column's missing markers: the defaults of its kind, and those that were given for it."""

    def __init__(self, defaults: frozenset[str], given: Sequence[str] | None = None) -> None:
        self.given = list(given or ())
        self._defaults = defaults
        self._keys = defaults.union(map(marker_key, given)) if given else defaults
        # The stray cell `€5` must not make `$5` missing too.
        plain = (text for text in map(clean, self.given) if not split_unit(text)[1])
        candidates = map(number_candidates, plain)
        values = (comma if math.isnan(point) else point for point, comma in candidates)
        self.numbers = [value for value in values if not math.isnan(value)]
        """The given markers that are numbers, so that `-999` also marks `-9.99e2`."""

    def matches(self, text: str) -> bool:
        return marker_key(text) in self._keys

    def spellings(self) -> list[str]:
        """The markers as they are commonly written, for code that can only compare exactly."""
        return sorted({*self._defaults, *map(str.upper, self._defaults), "NaN"}) + self.given
