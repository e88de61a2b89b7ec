"""Finds the columns whose cells are lists: of choices (`a;f;k`), or of numbers (`[0.5, 1.2]`)."""

import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from wagwalsh.schema.cells import Unreadable, clean, fold
from wagwalsh.schema.compound import SEPARATORS, Form, is_list, split_choices, split_numbers
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.schema.units import split_unit
from wagwalsh.tables.profiling.value_counts import ValueCounts

_SAMPLE_CELLS = 1000
_SAMPLE_BYTES = 200_000
_PAIR = re.compile("[1-9](?:,[1-9])?")
_PADDED = re.compile(r"\b0[0-9]")
_NESTED = re.compile(r"""^.\s?[\[{(]|^\{\s?["'][^"']*["']\s?:""")


class ListForm(NamedTuple):
    form: Form
    separator: str


def find_lists(filled: ValueCounts) -> ListForm | None:
    """How the cells are lists, if they are. A sample of the different cells decides."""
    first = filled.text.head(_SAMPLE_CELLS).to_list()
    if not first:
        return None
    if sum(text.startswith(("[", "(", "{")) for text in first) >= 0.9 * len(first):
        return _in_brackets(_sample(filled))
    if are_paired_choices(filled):
        return ListForm("choices", ",")
    for separator in SEPARATORS:
        if sum(separator in text for text in first) < 0.05 * len(first):
            continue
        cells = _sample(filled)
        if separator == "," and _are_numbers_or_prose([cell for cell in cells if "," in cell]):
            continue
        if _are_vectors(cells, separator):
            return ListForm("numbers", separator)
        choices = [split_choices(fold(cell), separator) for cell in cells]
        is_ranking = len(set(map(frozenset, choices))) == 1
        if _are_choices(choices) and not is_ranking:
            return ListForm("choices", separator)
    is_spaced = sum(" " in text and text[-1].isdigit() for text in first) >= 0.9 * len(first)
    if is_spaced and _are_vectors(_sample(filled), " "):
        return ListForm("numbers", " ")
    return None


def are_paired_choices(filled: ValueCounts) -> bool:
    """Whether `1,3` and `2,5` are up to two ticked boxes. Decimals would not all ascend."""
    texts = filled.text.to_list() if len(filled) <= 45 else []
    pairs = [text for text in texts if "," in text] if all(map(_PAIR.fullmatch, texts)) else []
    return len(pairs) >= 10 and all(pair[0] < pair[2] for pair in pairs)


def is_number_list(text: str, separator: str) -> bool:
    try:
        split_numbers(text, separator)
    except Unreadable:
        return False
    return True


def _sample(filled: ValueCounts) -> list[str]:
    n_bytes = int(filled.text.str.len_bytes().sum())
    step = max(len(filled) // _SAMPLE_CELLS, min(n_bytes // _SAMPLE_BYTES, len(filled) // 50), 1)
    return [*map(clean, filled.text.gather_every(step))]


def _in_brackets(cells: list[str]) -> ListForm | None:
    lists = [cell for cell in cells if is_list(cell) and not _NESTED.match(cell)]
    if len(lists) < 0.9 * len(cells):
        return None
    separator = next((mark for mark in ",;|" if any(mark in cell for cell in lists)), " ")
    numbers = [split_numbers(cell, separator) for cell in lists if is_number_list(cell, separator)]
    if len(numbers) >= 0.95 * len(lists) and any(len(n) > 1 or sum(n) % 1 for n in numbers):
        return ListForm("choices" if _are_sets_of_codes(numbers) else "numbers", separator)
    separator = separator.strip() or ","
    choices = [split_choices(fold(cell), separator) for cell in lists]
    # Without quotes, brackets may only be decoration, as in `(none)` or `[deleted by user]`.
    is_quoted = any(cell[1] in "'\"" for cell in lists)
    return ListForm("choices", separator) if is_quoted or _are_choices(choices) else None


def _are_sets_of_codes(lists: list[list[float]]) -> bool:
    """Whole numbers, in lists of several lengths, that recur between lists but not within one."""
    return (
        len({len(numbers) for numbers in lists if numbers}) > 1
        and all(len(set(numbers)) == len(numbers) for numbers in lists)
        and all(number.is_integer() for numbers in lists for number in numbers)
        and (len(lists) <= 10 or _are_choices([[*map(str, numbers)] for numbers in lists]))
    )


def _are_vectors(cells: list[str], separator: str) -> bool:
    """Whether cells without brackets have equally many measurements, as `52.52, 13.41` has."""
    lists = [split_numbers(cell, separator) for cell in cells if is_number_list(cell, separator)]
    if len(lists) < max(0.95 * len(cells), 10) or not len(set(map(len, lists))) == 1 < len(
        lists[0]
    ):
        return False
    if 2 * sum("." in cell for cell in cells) > len(cells):
        return True
    # Whole numbers are choices unless some repeat in a cell, and a telephone number if padded.
    n_repeating = sum(len(set(numbers)) < len(numbers) for numbers in lists)
    return n_repeating > 0.02 * len(lists) and not any(map(_PADDED.search, cells))


def _are_numbers_or_prose(cells: list[str]) -> bool:
    """Whether the commas are those of `1,5` or `$1,234`, or those of sentences."""
    bare = (split_unit(cell)[0] for cell in cells)
    n_numbers = sum(not all(map(math.isnan, number_candidates(text))) for text in bare)
    n_sentences = sum(cell.endswith((".", "!", "?")) for cell in cells)
    return n_numbers >= 0.9 * len(cells) or 2 * n_sentences > len(cells)


def _are_choices(cells: list[list[str]]) -> bool:
    """Choices recur, and move about. The parts of `Smith, John` or `Paris, TX` keep their place."""
    counts = Counter(choice for cell in cells for choice in cell)
    places = defaultdict(set)
    for cell in cells:
        for place, choice in enumerate(cell):
            places[choice].add(place)
    later = [choice for cell in cells for choice in cell[1:]]
    n_moving = sum(len(places[choice]) > 1 for choice in later)
    n_recurring = sum(n for n in counts.values() if n > 1)
    return len(cells) > 4 and 2 * n_moving > len(later) and n_recurring >= 0.7 * counts.total()
