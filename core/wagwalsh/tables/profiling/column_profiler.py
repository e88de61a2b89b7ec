"""Infers one column's kind, and profiles it."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.schema.categories import (
    are_synonyms,
    boolean_pair,
    category_key,
    commonest_spelling,
    group_spellings,
)
from wagwalsh.schema.cells import clean, fold
from wagwalsh.schema.compound import bound_side
from wagwalsh.schema.dates import FIRST_YEAR, date_candidates, has_short_year, iso_date, serial_days
from wagwalsh.schema.missing import ALWAYS_MISSING, MISSING_NUMBER, MissingRule
from wagwalsh.schema.numerals import Candidates, number_candidates
from wagwalsh.schema.times import show_time
from wagwalsh.tables.options import Kind, ReadOptions
from wagwalsh.tables.profile import MAX_CLASSES, ColumnProfile
from wagwalsh.tables.profiling.centuries import (
    SHORT_YEAR,
    are_doubtful,
    are_year_first,
    choose_first_year,
    years_of,
)
from wagwalsh.tables.profiling.conventions import Conventions
from wagwalsh.tables.profiling.kinds import (
    PADDED_FRACTION,
    PLAIN_INTEGER,
    are_dates_in_digits,
    are_numbered_things,
    are_seasons,
    is_free_text,
    kind_of_numbers,
    kind_of_texts,
    may_be_dates,
    mostly_values,
)
from wagwalsh.tables.profiling.lists import are_paired_choices, find_lists, is_number_list
from wagwalsh.tables.profiling.notation import Notation, find_notation
from wagwalsh.tables.profiling.time_columns import find_times
from wagwalsh.tables.profiling.value_counts import ValueCounts
from wagwalsh.tables.vectorised import ParsedColumn, find_missing, plain_dates, plain_numbers

_N_SAMPLES = 5
MAX_UNPARSEABLE = 200
_PROBE_CELLS = 100
_MIN_LABEL_ROWS = 3
_MAX_GROUPED = 20_000
# In these letter cases they are more likely names than the markers NaN and NaT.
_SPELLED_LIKE_NAMES = {"Nan", "Nat", "NAT", "nat"}


def missing_rule(options: ReadOptions, holds_values: bool) -> MissingRule:
    """`options.missing` adds to the defaults of numbers and dates, and replaces those of text."""
    if holds_values:
        return MissingRule(MISSING_NUMBER, options.missing)
    defaults = ALWAYS_MISSING if options.missing is None else frozenset([""])
    return MissingRule(defaults, options.missing)


def truncated(text: str) -> str:
    return text if len(text) <= 200 else text[:197] + "..."


def unparseable_warning(column: ColumnProfile, n_cells: int, example: str) -> Notice:
    nouns = {"date": "dates", "time": "times", "numbers": "lists of numbers"}
    what = nouns.get(column.form or column.kind, "numbers")
    message = (
        f"Column {quoted(column.name)} is {what} but "
        f"for {counted(n_cells, 'cell')}, read as missing, such as {example}. "
        "Mend the file, or set the column to categorical in `kinds`."
    )
    return Notice(code="unreadable_cells", message=message, column=column.name)


class ColumnProfiler:
    """Tries times, numbers, dates, then text. May raise `AmbiguousColumn`."""

    def __init__(
        self,
        name: str,
        counts: ValueCounts,
        kind: Kind | None,
        conventions: Conventions,
        is_index: bool = False,
    ):
        self._counts, self._wanted, self._conventions = counts, kind, conventions
        self._options, self._is_index = conventions.options, is_index
        self.column = ColumnProfile(
            name=name, kind=kind or "numeric", n_missing=0, n_distinct=0, any_unit=False
        )
        self.warnings: list[Notice] = []

        is_blank = find_missing(counts.text, missing_rule(self._options, holds_values=True))
        filled = counts.where(~is_blank)
        if kind is not None and kind not in ("numeric", "date"):
            self._as_text(kind)
        elif kind and not len(filled):
            self._describe(filled, is_blank, 0)
        elif not self._as_values(filled, is_blank):
            self._as_text(None)
        if self.column.needs_option:  # Its values are not known.
            self.column.minimum = self.column.maximum = None

    def _as_values(self, filled: ValueCounts, is_blank: Mask) -> bool:
        if not len(filled):
            return False
        if not self._wanted and (_are_yes_and_no(filled) or are_paired_choices(filled)):
            return False
        readers = self._as_times, self._as_numbers, self._as_dates
        return any(as_kind(filled, is_blank) for as_kind in readers)

    def _as_times(self, filled: ValueCounts, is_blank: Mask) -> bool:
        found = None if self._wanted == "date" else find_times(filled)
        if found is None:
            return False
        seconds, unit = found
        readable = ~np.isnan(seconds)
        if not (self._wanted or mostly_values(filled, readable)):
            return False
        column, seconds = self.column, seconds[readable]
        column.form, column.unit = "time", unit
        self._describe_values("numeric", filled, readable, seconds, is_blank)
        column.minimum, column.maximum = show_time(seconds.min()), show_time(seconds.max())
        return True

    def _as_numbers(self, filled: ValueCounts, is_blank: Mask) -> bool:
        if self._wanted is None and are_dates_in_digits(self.column.name, filled):
            self._wanted = "date"
        if self._wanted == "date":
            return False
        parsed = plain_numbers(filled.text)
        notation = find_notation(filled, ~parsed.readable, self._wanted is not None)
        unit, bare = notation.unit, notation.bare
        if notation.is_mixed and not self._wanted:
            self._warn_about_units(filled, notation, "so it is not read as numbers")
            return False
        parsed = parsed if bare is filled else plain_numbers(bare.text)
        if not self._complete(filled, bare, parsed, number_candidates, "numbers"):
            return False
        if notation.foreign.any():
            self._warn_about_units(filled, notation, "and cells like that one are read as missing")
        readable = parsed.readable
        numbers = bare.where(readable)
        if (
            unit
            and not self._wanted
            and are_numbered_things(self.column.name, filled, parsed.first)
        ):
            return False
        self.column.unit = unit
        self.column.form = "bounded" if (notation.bounded & readable).any() else None
        parsed = parsed.where(readable)
        kind: Kind | None = "numeric" if unit or self.column.form else self._wanted
        kind = kind or kind_of_numbers(self.column.name, numbers, parsed.values(), self._is_index)
        if kind is None or (kind == "id" and not readable.all()):
            self._as_text(kind)
            return True
        values, warnings = self._conventions.resolve_numbers(self.column, numbers, parsed)
        self.warnings += warnings
        self._describe_values(kind, filled, readable, values, is_blank)
        self.column.minimum, self.column.maximum = float(values.min()), float(values.max())
        self.column.is_integer = bool(filled.where(readable).matches(PLAIN_INTEGER).all())
        if self.column.is_integer and self._options.missing is None:
            markers = self.column.missing_markers
            self.column.possible_labels = [m for m in markers if fold(m) in ("none", "unknown")]
        if self.column.is_integer:
            # A recurring word among integers may be a class, such as grade `K` beside 1 to 12.
            recurring = filled.where(~readable & (filled.rows >= _MIN_LABEL_ROWS))
            unparseable = self.column.unreadable
            self.column.possible_labels += [text for text in recurring.text if text in unparseable]
        if not unit and not self._wanted:
            self._warn_about_numbers(numbers, values)
        return True

    def _warn_about_units(self, filled: ValueCounts, notation: Notation, outcome: str) -> None:
        usual = f"in {notation.unit}" if notation.unit else "with no unit"
        self._warning(
            "mixed_units",
            f"mixes units: it has {self._first(filled, notation.foreign)} among numbers {usual}, "
            f"{outcome}. Convert them all to one unit.",
        )

    def _as_dates(self, filled: ValueCounts, is_blank: Mask) -> bool:
        if self._wanted is None and are_seasons(filled):
            return False
        given = self._options.date_order
        may_be_short = not given and any(map(has_short_year, filled.text.head(3).to_list()))
        year_first = given == "year_first" or (may_be_short and are_year_first(filled.text))
        parsed = self._read_dates(filled, year_first, FIRST_YEAR)
        if parsed is None:
            return False
        column, readable = self.column, parsed.readable
        if (is_short := filled.matches(SHORT_YEAR) & readable).any():
            short, full = (years_of(parsed.values()[m]) for m in (is_short, readable & ~is_short))
            column.first_year = choose_first_year(column.name, short, full)
            if not column.first_year <= short.min() <= short.max() < column.first_year + 100:
                parsed = self._read_dates(filled, year_first, column.first_year) or parsed
        readable = parsed.readable
        dates, parsed = filled.where(readable), parsed.where(readable)
        column.date_order = "year_first" if year_first else None
        values, warnings = self._conventions.resolve_dates(column, dates, parsed)
        self.warnings += warnings
        self._describe_values("date", filled, readable, values, is_blank)
        column.minimum, column.maximum = iso_date(values.min()), iso_date(values.max())
        if year_first and not given and (among := is_short[readable]).any():
            self._warning(
                "date_order_assumed",
                f"has {self._first(dates, among)}, which was read as "
                f"{iso_date(values[among.argmax()])}. Set `date_order` if the year comes last.",
            )
        if (
            column.first_year
            and (doubtful := are_doubtful(years_of(values)) & is_short[readable]).any()
        ):
            self._warning(
                "century_assumed",
                f"has {self._first(dates, doubtful)}, which was read as "
                f"{iso_date(values[doubtful.argmax()])}. Its two-digit years run from "
                f"{column.first_year} to {column.first_year + 99}; write others with four digits.",
            )
        return True

    def _read_dates(
        self, filled: ValueCounts, year_first: bool, first_year: int
    ) -> ParsedColumn | None:
        def read(text: str) -> Candidates:
            if not self._wanted or math.isnan(days := serial_days(text)):
                return date_candidates(text, year_first, first_year)
            self.column.serial_dates = True
            return days, days

        parsed = plain_dates(filled.text)
        return parsed if self._complete(filled, filled, parsed, read, "dates") else None

    def _complete(
        self,
        filled: ValueCounts,
        bare: ValueCounts,
        parsed: ParsedColumn,
        read: Callable[[str], Candidates],
        what: str,
    ) -> bool:
        """Parse, in place, the `bare` cells that Polars could not. Is the column `what`?"""
        rest = ~parsed.readable
        # Parsing in Python is slow, so give up on a long column if a sample nearly all fails.
        if rest.sum() > 10 * _PROBE_CELLS and rest.mean() > 0.5:
            probe = bare.text.filter(rest).gather_every(int(rest.sum()) // _PROBE_CELLS)
            if np.isnan([read(clean(text)) for text in probe]).all(axis=1).mean() > 0.9:
                rest[:] = False
        parsed.complete(bare.text, rest, read)
        readable = parsed.readable
        share = int(filled.rows[readable].sum()) / filled.n_cells
        if share >= 0.25 if self._wanted else mostly_values(filled, readable):
            return True
        if self._wanted:
            raise TableError(
                f"Column {quoted(self.column.name)} cannot be {self._wanted}: most of its cells "
                f"are not {what}, such as {self._first(filled, ~readable)}. Change it in `kinds`."
            )
        if share >= 0.8 or (share > 0.5 and readable.sum() > 10):
            self._warning(
                "mixed_values",
                f"is mostly {what}, but is read as text because of cells such as "
                f"{self._first(filled, ~readable)}. If those are missing values, list them in "
                "`missing`, or set the column's kind in `kinds`.",
            )
        return False

    def _describe_values(
        self, kind: Kind, filled: ValueCounts, readable: Mask, values: Doubles, is_blank: Mask
    ) -> None:
        column, kept = self.column, filled.where(readable)
        column.kind = kind
        self._describe(kept, is_blank, len(np.unique(values)))
        if column.n_distinct <= MAX_CLASSES and len(kept) <= 10 * MAX_CLASSES:
            spellings: dict[tuple[float, int], Counter[str]] = {}
            for value, (text, rows) in zip(values.tolist(), kept.items(), strict=True):
                spellings.setdefault((value, bound_side(text)), Counter())[clean(text)] += rows
            self._count_values(list(spellings.values()))
        if not readable.all():
            unparseable = filled.where(~readable)
            column.unreadable = [truncated(text) for text in unparseable.text.head(MAX_UNPARSEABLE)]
            example = self._first(filled, ~readable)
            self.warnings.append(unparseable_warning(column, unparseable.n_cells, example))

    def _warn_about_numbers(self, numbers: ValueCounts, values: Doubles) -> None:
        if (padded := numbers.matches(PADDED_FRACTION)).any():
            self._warning(
                "maybe_codes",
                f"is read as numbers, but {self._first(numbers, padded)} could be a code. "
                "If it is, set the column to categorical in `kinds`.",
            )
        elif (twin := _differ_by_a_zero(numbers)).any():
            self._warning(
                "maybe_codes",
                f"is read as numbers, so {self._first(numbers, twin)} is the same without its "
                "last zero. If those are two codes, set the column to categorical in `kinds`.",
            )
        elif self.column.kind == "numeric" and (dates := may_be_dates(numbers, values)):
            self._warning(
                "maybe_dates",
                f"is read as numbers, but they could be {dates}. "
                "If they are, set the column to date in `kinds`.",
            )

    def _as_text(self, kind: Kind | None) -> None:
        is_blank = self._missing_among_words()
        filled = self._counts.where(~is_blank)
        column = self.column
        column.kind = kind or kind_of_texts(filled)
        if kind in (None, "text") and (found := find_lists(filled)):
            column.kind, (column.form, column.separator) = "text", found
            self.warnings.clear()  # They were about reading the cells as single numbers.
            if found.form == "numbers":
                self._as_number_lists(found.separator)
                return
        elif column.kind == "text" and (kind or is_free_text(filled)):
            column.left_out = "free_text"
        column.is_integer = len(filled) > 0 and bool(filled.matches(PLAIN_INTEGER).all())
        column.case_sensitive = self._options.case_sensitive
        has_categories = column.kind != "id" and not column.left_out
        most = _MAX_GROUPED if has_categories else MAX_CLASSES
        if column.kind != "categorical" and len(filled) > most:
            self._describe(filled, is_blank, len(filled))
            return
        groups = group_spellings(filled.items(), keep_case=False)
        if column.case_sensitive or _case_matters(groups):
            column.case_sensitive = True
            groups = group_spellings(filled.items(), keep_case=True)
        self._describe(filled, is_blank, len(groups))
        column.samples = [truncated(commonest_spelling(group)) for group in groups[:_N_SAMPLES]]
        if len(groups) <= MAX_CLASSES and has_categories:
            self._count_values(groups)
        merged = [list(group) for group in groups if len(group) > 1]
        if merged and has_categories:
            self._warning(
                "merged_spellings",
                f"has {counted(len(merged), 'value')} spelled in several ways, such as "
                f"{listed(merged[0], 4)}, each read as one category. "
                "Set `case_sensitive` if letter case matters.",
            )

    def _as_number_lists(self, separator: str) -> None:
        is_blank = find_missing(self._counts.text, missing_rule(self._options, holds_values=True))
        filled = self._counts.where(~is_blank)
        readable = np.array([is_number_list(clean(text), separator) for text in filled.text])
        self._describe_values(
            "text", filled, readable, np.flatnonzero(readable).astype(np.float64), is_blank
        )

    def _missing_among_words(self) -> Mask:
        text = self._counts.text
        missing = find_missing(text, missing_rule(self._options, holds_values=False))
        if self._options.missing is not None:
            return missing
        missing &= ~text.is_in(_SPELLED_LIKE_NAMES).to_numpy()
        for na, codes in (("NA", r"^[A-Z]{2,5}$"), ("na", r"^[a-z]{2}$")):
            if (is_na := (text == na).to_numpy()).any():
                # Beside NO and SE it is Namibia, and beside EMEA it is North America.
                others = self._counts.where(~is_na & ~missing)
                is_pair = len(others) == 2 and boolean_pair(map(category_key, others.text))
                if is_pair or not len(others) or others.matches(codes).mean() < 0.5:
                    missing |= is_na
                    # In a target, it is missing beside yes and no, but may be a class otherwise.
                    self.column.possible_labels += [] if is_pair else [na]
        return missing

    def _describe(self, kept: ValueCounts, is_blank: Mask, n_distinct: int) -> None:
        column = self.column
        column.n_missing = self._counts.n_cells - kept.n_cells
        column.n_distinct = n_distinct
        column.samples = [truncated(clean(text)) for text in kept.text.head(_N_SAMPLES)]
        if is_blank.any():
            markers = self._counts.where(is_blank).items()
            column.missing_markers = {text: rows for text, rows in markers if clean(text)}

    def _count_values(self, groups: list[Counter[str]]) -> None:
        counts = Counter({commonest_spelling(group): group.total() for group in groups})
        if all(text == truncated(text) for text in counts):
            self.column.value_counts = dict(counts.most_common())

    def _first(self, counts: ValueCounts, among: Mask) -> str:
        return counts.quote_first(among, self._conventions.reading)

    def _warning(self, code: str, predicate: str) -> None:
        name = self.column.name
        message = f"Column {quoted(name)} {predicate}"
        self.warnings.append(Notice(code=code, message=message, column=name))


def _are_yes_and_no(filled: ValueCounts) -> bool:
    return len(filled) <= 30 and are_synonyms({*map(category_key, filled.text)})


def _differ_by_a_zero(numbers: ValueCounts) -> Mask:
    """Which of a few numbers are like `1.10` beside `1.1`, as versions and sections are."""
    texts = numbers.text.to_list() if len(numbers) <= MAX_CLASSES else []
    return np.array([text.endswith((".10", ".20")) and text[:-1] in texts for text in texts], bool)


def _case_matters(groups: list[Counter[str]]) -> bool:
    """Whether case tells categories apart, as in a two-case alphabet or `AA`, `Aa`, `aa`."""
    cased = [group for group in groups if len({category_key(text, True) for text in group}) > 1]
    if not cased or any(len(text) > 2 for group in groups for text in group):
        return False
    is_alphabet = len(cased) >= 8 and all(len(text) == 1 for group in cased for text in group)
    return is_alphabet or len(groups) == 1
