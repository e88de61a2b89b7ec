"""Infers a file's decimal mark (`1,234`) and date order (`01/02/2024`), or leaves it open."""

from dataclasses import dataclass, field

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.schema.dates import DateOrder, has_short_year, iso_date
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.profile import AMBIGUOUS, ColumnProfile
from wagwalsh.tables.profiling.value_counts import ValueCounts
from wagwalsh.tables.vectorised import ParsedColumn

_FIRST_NUMBER = r"^(?:\pL+\.?,? )?[0-9]{1,2}"  # A weekday may come before it.
_YEAR_LAST = _FIRST_NUMBER + r"[-/.] ?[0-9]{1,2}[-/.]"
_DOTTED = _FIRST_NUMBER + r"\."  # Those who write `01.02.2024` put the day first.


class AmbiguousColumn(Exception):
    """A column's own cells fit both conventions. It is profiled again after the other columns."""


@dataclass
class Conventions:
    """The evidence of the columns so far. In the sets, True is a decimal comma, or month first."""

    reading: Reading
    options: ReadOptions
    text_numbers: set[str] = field(default_factory=set)
    decimals: set[bool] = field(default_factory=set)
    orders: set[bool] = field(default_factory=set)
    all_seen: bool = False

    def resolve_numbers(
        self, column: ColumnProfile, counts: ValueCounts, parsed: ParsedColumn
    ) -> tuple[Doubles, list[Notice]]:
        """Set the column's `number_style`, and return the values under it."""
        has_point, has_comma = counts.matches(r"\."), counts.matches(",")
        if not (has_point.any() or has_comma.any()):
            return parsed.values(), []
        own = parsed.proven
        is_typed = self.reading.format != "delimited"
        if is_typed and own == {False} and has_comma.any():
            # A typed 2.5 says nothing of the text `1,234` beside it.
            own = own if (parsed.only_first & has_comma).any() else set()
        self.decimals |= own
        warnings = []
        if is_typed and not has_comma.any() and column.name not in self.text_numbers:
            comma = False  # Numbers that the format stores as numbers are written with a point.
        elif self.options.decimal:
            comma = self.options.decimal == ","
        elif not parsed.ambiguous.any():
            comma = parsed.only_second.sum() > parsed.only_first.sum()
        elif own == {False} or (own == {True} and _points_are_settled(parsed, has_point)):
            comma = True in own
        elif not self.all_seen:
            raise AmbiguousColumn
        elif len(self.decimals) == 1:
            comma = True in self.decimals
        else:
            comma, column.style_assumed = False, True
            warnings = self._assume_point(column, counts, parsed, bool(own))
            if column.needs_option:
                return parsed.values(), warnings
        if comma:
            grouped = (has_point & ~parsed.only_first).any()
            column.number_style = "1.234,5" if grouped else "1234,5"
        else:
            grouped = (has_comma & ~parsed.only_second).any()
            column.number_style = "1,234.5" if grouped else "1234.5"
        return parsed.values(prefer_second=comma), warnings

    def _assume_point(
        self, column: ColumnProfile, counts: ValueCounts, parsed: ParsedColumn, is_mixed: bool
    ) -> list[Notice]:
        """With no evidence, assume a decimal point if the separator suggests one."""
        with_comma = parsed.ambiguous & counts.matches(",")
        suspect = with_comma if with_comma.any() else parsed.ambiguous
        where = self._where(column, counts, suspect)
        point, comma = (f"{reading[suspect.argmax()]:g}" for reading in parsed)
        separator = self.reading.separator
        is_usual = separator == "," or (separator != ";" and not with_comma.any())
        if is_mixed or not is_usual or (self.decimals and with_comma.any()):
            column.needs_option = "decimal"
            doubt = f"{where}, which could mean {point} or {comma}"
            return _unsettled(column, doubt, "its decimal mark, `.` or `,`")
        if not with_comma.any():
            return []
        message = f"{where}, which was read as {point}. If that is a decimal comma, set `decimal`."
        return [Notice(code="number_style_assumed", message=message, column=column.name)]

    def resolve_dates(
        self, column: ColumnProfile, counts: ValueCounts, parsed: ParsedColumn
    ) -> tuple[Doubles, list[Notice]]:
        """Set the column's `date_order`, and return the values under it."""
        own = parsed.proven
        self.orders |= own
        given, is_disputed = self.options.date_order, False
        if not own and not parsed.ambiguous.any():
            order = column.date_order = column.date_order or self._order_of_later_rows(counts)
            if order in (None, "year_first"):
                return parsed.values(), []
            return parsed.values(), self._date_warnings(column, counts, parsed)
        if given in ("day_first", "month_first"):
            month_first = given == "month_first"
        elif own == {False} or (
            own == {True} and _points_are_settled(parsed, counts.matches(_DOTTED))
        ):
            month_first = True in own
        elif not parsed.ambiguous.any():
            return parsed.values(), []
        elif not self.all_seen:
            raise AmbiguousColumn
        elif (dotted := counts.matches(_DOTTED)[parsed.ambiguous]).all() and not own:
            month_first, is_disputed = False, True in self.orders
        elif self.orders == {False} or (self.orders == {True} and not dotted.any()):
            month_first = True in self.orders
        else:
            day, month = (iso_date(reading[parsed.ambiguous.argmax()]) for reading in parsed)
            column.needs_option = "date_order"
            doubt = (
                f"{self._where(column, counts, parsed.ambiguous)}, which could mean {day} or "
                f"{month}{', and it has dates in both orders' if len(own) == 2 else ''}"
            )
            return parsed.values(), _unsettled(column, doubt, "`day_first` or `month_first`")
        # This replaces `year_first`, which settles no date whose four-digit year is last.
        column.date_order = "month_first" if month_first else "day_first"
        return parsed.values(month_first), self._date_warnings(column, counts, parsed, is_disputed)

    def _order_of_later_rows(self, counts: ValueCounts) -> DateOrder | None:
        """`01/01/2024` is one date in both orders, but the rows to predict will have others."""
        year_last = counts.matches(_YEAR_LAST)
        if not year_last.any():
            return None
        if self.options.date_order:
            return self.options.date_order
        if not self.all_seen:
            raise AmbiguousColumn
        orders = self.orders | ({False} if counts.matches(_DOTTED)[year_last].all() else set())
        return None if len(orders) != 1 else "month_first" if True in orders else "day_first"

    def _date_warnings(
        self,
        column: ColumnProfile,
        counts: ValueCounts,
        parsed: ParsedColumn,
        is_disputed: bool = False,
    ) -> list[Notice]:
        month_first = column.date_order == "month_first"
        contrary = parsed.only_first if month_first else parsed.only_second
        if contrary.any():
            message = (
                f"{self._where(column, counts, contrary)}, which does not fit the `date_order` "
                "that was set. Such dates were read in the other order."
            )
        elif is_disputed:
            message = (
                f"{self._where(column, counts, parsed.ambiguous)}, which was read as "
                f"{iso_date(parsed.values()[parsed.ambiguous.argmax()])}, though another column "
                "has the month first. If this one does too, set `date_order` to `month_first`."
            )
        elif self.options.date_order is None and has_short_year(counts.text[0]):
            message = (
                f"{self._where(column, counts, parsed.readable)}, which was read as "
                f"{iso_date(parsed.values(month_first)[0])}. "
                "Set `date_order` to `year_first` if the year comes first."
            )
        else:
            return []
        return [Notice(code="date_order_assumed", message=message, column=column.name)]

    def _where(self, column: ColumnProfile, counts: ValueCounts, among: Mask) -> str:
        return f"Column {quoted(column.name)} has {counts.quote_first(among, self.reading)}"


def _points_are_settled(parsed: ParsedColumn, has_point: Mask) -> bool:
    """`1.850.000` shows what the point in `850.000` is. `2,5` may have come from another writer.

    In the same way, `04.13.2024` settles `01.02.2024`, but `04/13/2024` does not.
    """
    return bool((parsed.only_second & has_point).any() or not (parsed.ambiguous & has_point).any())


def _unsettled(column: ColumnProfile, doubt: str, choice: str) -> list[Notice]:
    option = f"`{column.needs_option}`"
    message = f"{doubt}. To train on it, read the file again with {option} set to {choice}."
    return [Notice(code=AMBIGUOUS, message=message, column=column.name)]
