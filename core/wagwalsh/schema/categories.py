"""Which cells are the same category."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

from wagwalsh.schema.cells import clean, fold
from wagwalsh.schema.units import cased_letters, split_unit

_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]00?")
_NUMBER = re.compile(r"[-+]?[0-9]{1,40}(?:[.,][0-9]{1,40})?(?:e[-+][0-9]{2,3})?")
_PADDED = re.compile(r"0[0-9]+(?:\.[0-9]+)?")
_BOOLEAN_PAIRS = [("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("0", "1")]


def category_key(text: str, keep_case: bool = False) -> str:
    """The normalised text by which categories are compared. A final full stop is ignored."""
    key = marker_key(text, keep_case)
    if key.endswith(".") and key[-2:-1].isalnum():
        key = marker_key(key[:-1], True)
    if key[:1].isdigit() and key[-1].isalpha() and (unit := split_unit(clean(text).rstrip("."))[1]):
        key += cased_letters(unit)  # `5 mW` is not `5 MW`.
    return key


def marker_key(text: str, keep_case: bool = False) -> str:
    """The normalised text by which missing markers are compared. `2.0` is `2`, but `02` is not."""
    key = clean(text) if keep_case else fold(text)
    whole = _WHOLE_WITH_POINT.fullmatch(key)
    return whole[1] if whole else key


def boolean_pair(keys: Iterable[str]) -> tuple[str, str] | None:
    """The keys for false and true, if these keys are such a pair."""
    distinct = set(keys)
    return next((pair for pair in _BOOLEAN_PAIRS if distinct == set(pair)), None)


def sort_categories(spellings: Iterable[str]) -> list[str]:
    """Numbers by value, then words alphabetically, so that row order never changes a code."""

    def position(spelling: str) -> tuple[bool, Decimal, str, str]:
        value = _value(key := category_key(spelling))
        return value is None, value or Decimal(0), key, spelling

    return sorted(spellings, key=position)


def group_spellings(counts: Iterable[tuple[str, int]], keep_case: bool) -> list[Counter[str]]:
    """Gather (text, rows) pairs into categories, each with the rows of its spellings."""
    groups: dict[str, Counter[str]] = {}
    for text, rows in counts:
        key = category_key(text, keep_case)
        if key not in groups:
            groups[key] = Counter()
        groups[key][clean(text)] += rows
    return list(groups.values())


def commonest_spelling(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda text: (-spellings[text], len(text), text))


def _value(key: str) -> Decimal | None:
    return Decimal(key.replace(",", ".")) if _NUMBER.fullmatch(key) else None


class CategoryIndex:
    """Finds a cell's category by spelling, then ignoring case, then by value, if only one fits."""

    def __init__(self, categories: Sequence[str]) -> None:
        self.exact = {spelling: code for code, spelling in enumerate(categories)}
        keys = [category_key(spelling) for spelling in categories]
        self._by_key = _unique(zip(keys, range(len(keys)), strict=True))
        self._by_cased_key = {category_key(text, True): code for text, code in self.exact.items()}
        if pair := boolean_pair(keys) if len(keys) == 2 else None:
            false, true = (self._by_key[key] for key in pair)
            self._by_key |= {"false": false, "true": true}
            if pair[0] == "false":
                self._by_key |= {"0": false, "1": true}

        # Spreadsheets and JSON drop leading zeros, so 7 matches `007` if all codes have one width.
        self._padded = any(map(_PADDED.fullmatch, keys))
        stems = (key.partition(".")[0] for key in keys)
        one_width = len({len(stem) for stem in stems if stem.isdigit()}) == 1
        self._by_value = _unique(
            (value, code)
            for code, key in enumerate(keys)
            if (value := _value(key)) is not None and (one_width or not _PADDED.fullmatch(key))
        )

    def find(self, text: str) -> int | None:
        code = self._by_cased_key.get(category_key(text, True))
        if code is None:
            code = self._by_key.get(key := category_key(text))
            if code is None and not (self._padded and _PADDED.fullmatch(key)):
                code = self._by_value.get(_value(key))
        return code


def _unique(pairs: Iterable[tuple[object, int]]) -> dict[object, int]:
    pairs = list(pairs)
    counts = Counter(key for key, _ in pairs)
    return {key: code for key, code in pairs if counts[key] == 1}
