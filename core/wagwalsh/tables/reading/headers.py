"""Headers that are not one row with a name for each column. All cells here are cleaned text."""

import math
import re
from collections import Counter
from itertools import zip_longest

from wagwalsh.schema.dates import date_candidates
from wagwalsh.schema.missing import MISSING_NUMBER
from wagwalsh.schema.names import words
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.tables.options import WHITESPACE

# What SurveyMonkey writes under a question that has one column.
_ONE_ANSWER = {"Response", "Open-Ended Response"}
# Qualtrics ends its header with a row of these.
_IMPORT_ID = re.compile(r"""\{ ?["']ImportId["']""")
# A column is `|` if only the upper row names it, `-` if only the lower, and `+` if both do.
_MERGED_CELLS = re.compile(r"(?:\|*\+-+)+\|*")
_QUESTION_ID = re.compile(r"Q(?:ID)?[0-9]")


def is_value(text: str) -> bool:
    """Whether text is a number or a date."""
    return not all(map(math.isnan, number_candidates(text))) or not all(
        map(math.isnan, date_candidates(text))
    )


def is_word(text: str) -> bool:
    return text.casefold() not in MISSING_NUMBER and not is_value(text)


def stacked_header(rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The names and the rows of a header of two or three rows, if `rows` starts with one.

    The header alone decides, so that a file of two answers gets the names of a file of thousands.
    """
    if len(rows) < 2 or sum(map(bool, rows[0])) < 2:
        return [], []
    upper, lower = rows[:2]
    for depth in (2, 3):
        is_last = len(rows) >= depth and any(map(_IMPORT_ID.match, rows[depth - 1]))
        if is_last and len(upper) == len(rows[depth - 1]) and all(upper):
            return upper, rows[:depth]
    if any(map(is_value, upper)):
        return [], []
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    answers = {j for j, cell in enumerate(lower) if cell in _ONE_ANSWER}
    is_survey = words(upper[0]) == ["respondent", "id"] and not lower[0]
    is_survey &= bool(answers) or any(below and not above for above, below in pairs)
    if is_survey or (answers and _are_only_in_header(lower, rows[2:])):
        return _joined(upper, lower, always=True), rows[:2]
    if any(map(is_value, lower)):
        return [], []
    # Merged cells: some names span both rows, and others span several columns.
    shape = "".join(" |-+"[bool(above) + 2 * bool(below)] for above, below in pairs)
    if _MERGED_CELLS.fullmatch(shape.strip()) and shape.count("|") >= 2:
        return _joined(upper, lower, always=False), rows[:2]
    if upper != lower and sum(_is_label(*pair) for pair in pairs) >= 2:
        return upper, rows[:2]
    return [], []


def _are_only_in_header(row: list[str], below: list[list[str]]) -> bool:
    """Whether `Response` is no answer here: the row has nothing else that a row of data would."""
    is_repeated = any(_ONE_ANSWER.intersection(cells) for cells in below)
    is_marked = not row[0] or set(row) <= _ONE_ANSWER
    return is_marked and not is_repeated and not any(is_value(cell) for cell in row[:2])


def _is_label(name: str, below: str) -> bool:
    """Whether a cell spells out the name above: `Start Date`, or a question under `Q1`."""
    if _QUESTION_ID.match(name):
        return below.endswith("?")
    return len(words(name)) > 1 and name != below and words(name) == words(below)


def under_groups(groups: list[str], names: list[str]) -> list[str] | None:
    """The names, if some repeat and the row above tells them apart."""
    filled = [name for name in names if name]
    if len(set(filled)) == len(filled) or len(set(groups) - {""}) < 2:
        return None
    joined = _joined(groups, names, always=False)
    named = [name for name in joined if name]
    return joined if len(set(named)) == len(named) else None


def _joined(upper: list[str], lower: list[str], always: bool) -> list[str]:
    """Names such as `Drinks: Tea`. A name in the upper row also covers the gaps to its right."""
    counts, names, group = Counter(lower), [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        if not below or (below in _ONE_ANSWER and above):
            names.append(above)
        else:
            names.append(f"{group}: {below}" if group and (always or counts[below] > 1) else below)
    return names


def has_row_names(
    header: list[str], rows: list[list[str]], separator: str | None, quotes_names: bool
) -> bool:
    """R's `write.table` starts each row with its name, and gives that no place in the header."""
    firsts = [cells[0] for cells in rows]
    if any(len(cells) != len(header) + 1 for cells in rows) or len(set(firsts)) < len(rows):
        return False
    names_the_rows = {"id", "index", "row", "no", "n", "#", "name"}.intersection(words(header[0]))
    if not any(cells[-1] for cells in rows) or (names_the_rows and not quotes_names):
        return False
    is_numbered = firsts == [str(number) for number in range(1, len(rows) + 1)]
    # A comma or a space may also have split a cell such as `1,5` or `New York`.
    is_safe = separator != "," and (is_numbered or separator not in (WHITESPACE, None))
    return quotes_names or (len(rows) > 2 and is_safe) or (len(rows) >= 10 and is_numbered)
