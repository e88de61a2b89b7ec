"""Headers that are not one row with a name for each column. All cells here are cleaned text."""

import math
import re
from collections import Counter
from itertools import dropwhile, pairwise, zip_longest

from wagwalsh.schema.compound import without_bound
from wagwalsh.schema.dates import date_candidates
from wagwalsh.schema.missing import MISSING_NUMBER
from wagwalsh.schema.names import words
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.schema.times import is_time
from wagwalsh.schema.units import split_unit
from wagwalsh.tables.options import WHITESPACE

# What SurveyMonkey writes under a question that has one column.
_ONE_ANSWER = {"Response", "Open-Ended Response"}
# Qualtrics ends its header with a row of these.
_IMPORT_ID = re.compile(r"""\{ ?["']ImportId["']""")


def is_plain_value(text: str) -> bool:
    """Whether text is a number or a date."""
    return not all(map(math.isnan, number_candidates(text))) or not all(
        map(math.isnan, date_candidates(text))
    )


def is_reading(text: str) -> bool:
    """Whether text belongs among plain values, as `<5` and `12:30` do. There, `400nm` is a name."""
    return is_plain_value(without_bound(text)) or (":" in text and is_time(text))


def is_value(text: str) -> bool:
    """Whether text is a plain value, or one that could also name a column: `<5`, `5 kg`, `9:30`."""
    return is_plain_value(split_unit(without_bound(text))[0]) or is_time(text)


def is_word(text: str) -> bool:
    """Whether text could be a name."""
    return text.casefold() not in MISSING_NUMBER and not is_plain_value(text)


def stacked_header(rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The names and the rows of a header of two or three rows, if `rows` starts with one."""
    if len(rows) < 2 or sum(map(bool, rows[0])) < 2:
        return [], []
    upper, lower = rows[:2]
    for depth in (2, 3):
        is_last = len(rows) >= depth and any(map(_IMPORT_ID.match, rows[depth - 1]))
        if is_last and len(upper) == len(rows[depth - 1]) and all(upper):
            return upper, rows[:depth]
    if any(map(is_plain_value, upper)):
        return [], []
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    # A gap before the first name is under no group: it is over the rows' own names.
    has_gaps = any(b and not a for a, b in dropwhile(lambda pair: not pair[0], pairs))
    below = rows[2] if len(rows) > 2 else []
    has_answers = (
        _ONE_ANSWER.intersection(lower)
        and (has_gaps or _ONE_ANSWER.issuperset(filter(None, lower)))
        and all(_ONE_ANSWER.isdisjoint(row) for row in rows[2:] if row != lower)
    )
    # SurveyMonkey's second row is empty under its own columns, unless they have been deleted.
    is_survey = has_gaps and lower[0] in _ONE_ANSWER and has_answers
    if not lower[0]:
        is_survey = has_answers or (has_gaps and "".join(words(upper[0])) == "respondentid")
    if is_survey:
        return _joined(upper, lower, always=True), rows[:2]

    # Groups over names, which the names need if they repeat or if merged cells leave gaps in them.
    named = [cell for cell in lower if cell]
    is_needed = len(set(named)) < len(named) or sum(bool(a) and not b for a, b in pairs) >= 2
    has_groups = has_gaps or any(left and left == right for left, right in pairwise(upper))
    n_over_values = sum(
        is_word(a) and is_plain_value(b) for a, b in zip(lower, below, strict=False)
    )
    if is_needed and has_groups and n_over_values >= 2 and not any(map(is_value, lower)):
        names = _joined(upper, lower, always=False)
        if len(set(names) - {""}) == len(names) - names.count(""):
            return names, rows[:2]
    return [], []


def are_question_ids(names: list[str]) -> bool:
    """Whether these are a survey's short names, such as `Q1`, which stand over its questions."""
    return any(re.fullmatch(r"Q(?:ID)?[0-9][0-9_.#A-Z]*", name) for name in names)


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
