"""Which cells are the same category."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from typing import TypeVar

from wagwalsh.schema.cells import clean, fold
from wagwalsh.schema.units import case_mark, split_unit

_Key = TypeVar("_Key")

_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]00?")
_NUMBER = re.compile(r"[-+]?[0-9]{1,40}(?:[.,][0-9]{1,40})?(?:e[-+][0-9]{2,3})?")
_PADDED = re.compile(r"0[0-9]+(?:\.[0-9]+)?")
_OTHER_MARK = str.maketrans(".,", ",.")  # `0,5` finds `0.5`.
_BOOLEAN_PAIRS = [("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("0", "1")]
_TRUTH = {key: is_true for pair in _BOOLEAN_PAIRS for is_true, key in enumerate(pair)}


def category_key(text: str, keep_case: bool = False) -> str:
    """The normalised text by which categories are compared. A final full stop is ignored."""
    key = marker_key(text, keep_case)
    has_stop = key.endswith(".") and key[-2:-1].isalnum()
    return marker_key(clean(text)[:-1], keep_case) if has_stop else key


def marker_key(text: str, keep_case: bool = False) -> str:
    """The normalised text by which missing markers are compared. `2.0` is `2`, but `02` is not."""
    key = clean(text) if keep_case else fold(text)
    if not (key[:1].isdigit() or key.startswith("-")):
        return key
    if key[-1].isalpha() and (unit := split_unit(clean(text))[1]):
        return key + case_mark(unit)  # `5 mW` is not `5 MW`.
    whole = _WHOLE_WITH_POINT.fullmatch(key)
    return whole[1] if whole else key


def boolean_pair(keys: Iterable[str]) -> tuple[str, str] | None:
    """The keys for false and true, if these keys are such a pair."""
    distinct = set(keys)
    return next((pair for pair in _BOOLEAN_PAIRS if distinct == set(pair)), None)


def are_synonyms(keys: Set[str]) -> bool:
    """Whether these keys are yes and no in several vocabularies, as `True` beside `1` and `0`."""
    if len(keys) < 3 or not keys <= _TRUTH.keys():
        return False
    # An initial may be a code of its own, unless its word is there too.
    initials = {key[0] for key in keys if len(key) > 1}
    has_pair = any(keys >= set(pair) for pair in _BOOLEAN_PAIRS)
    return has_pair and all(key in initials for key in keys if key in ("t", "f", "y", "n"))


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
    return _joined_synonyms(groups) if are_synonyms(groups.keys()) else list(groups.values())


def _joined_synonyms(groups: dict[str, Counter[str]]) -> list[Counter[str]]:
    """Two groups. The commonest pair of words gets all the rows, so that it spells both."""
    pairs = (pair for pair in _BOOLEAN_PAIRS if groups.keys() >= set(pair))
    main = max(pairs, key=lambda pair: sum(groups[key].total() for key in pair))
    for key in [key for key in groups if key not in main]:
        synonyms, group = groups.pop(key), groups[main[_TRUTH[key]]]
        group[commonest_spelling(group)] += synonyms.total()
        group.update(dict.fromkeys(synonyms, 0))
    return list(groups.values())


def commonest_spelling(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda text: (-spellings[text], len(text), text))


def _is_plainly_decimal(key: str) -> bool:
    """Before three digits, the other mark would group thousands."""
    return bool(_NUMBER.fullmatch(key)) and key[-4:-3] not in (".", ",")


def _value(key: str) -> Decimal | None:
    return Decimal(key.replace(",", ".")) if _NUMBER.fullmatch(key) else None


class CategoryIndex:
    """Finds a cell's category by spelling, then ignoring case, then by value, if only one fits."""

    def __init__(self, categories: Sequence[str], synonyms: Mapping[str, str] = {}) -> None:
        self.exact = {spelling: code for code, spelling in enumerate(categories)}
        keys = [category_key(spelling) for spelling in categories]
        self._by_key = unique_codes(zip(keys, range(len(keys)), strict=True))
        self._by_cased_key = {category_key(text, True): code for text, code in self.exact.items()}
        self._by_truth: dict[str, int] = {}
        if pair := boolean_pair(keys) if len(keys) == 2 else None:
            false, true = (self._by_key[key] for key in pair)
            self._by_truth = {key: true if is_true else false for key, is_true in _TRUTH.items()}
            self._by_key |= {"false": false, "true": true}
            if pair[0] == "false":
                self._by_key |= {"0": false, "1": true}
        numbers = {key: code for key, code in self._by_key.items() if _is_plainly_decimal(key)}
        self._by_key = {k.translate(_OTHER_MARK): c for k, c in numbers.items()} | self._by_key
        self._by_key |= {category_key(word): self.exact[text] for word, text in synonyms.items()}

        # Spreadsheets and JSON drop leading zeros, so 7 matches `007` if all codes have one width.
        self._padded = any(map(_PADDED.fullmatch, keys))
        stems = (key.partition(".")[0] for key in keys)
        one_width = len({len(stem) for stem in stems if stem.isdigit()}) == 1
        self._by_value = unique_codes(
            (value, code)
            for code, key in enumerate(keys)
            if (value := _value(key)) is not None and (one_width or not _PADDED.fullmatch(key))
        )

    def find(self, text: str, is_number: bool = False) -> int | None:
        """A typed number has lost its spelling, so 1.5 finds `1.50`. The text `1.5` does not."""
        code = self._by_cased_key.get(category_key(text, True))
        if code is None:
            code = self._by_key.get(key := category_key(text))
            is_code = self._padded and _PADDED.fullmatch(key)
            if code is None and (is_number or key.isdigit()) and not is_code:
                code = None if (value := _value(key)) is None else self._by_value.get(value)
        return code

    def find_by_truth(self, text: str) -> int | None:
        """Where the categories are a no and a yes, any word for either finds it, as `1` or `Y`."""
        return self._by_truth.get(category_key(text))


def unique_codes(pairs: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    """The code of each key that has only one."""
    pairs = list(pairs)
    counts = Counter(key for key, _ in pairs)
    return {key: code for key, code in pairs if counts[key] == 1}
