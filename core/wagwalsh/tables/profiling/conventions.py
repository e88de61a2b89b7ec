"""Whether `1,234` is a thousand, and `01/02/2024` in February: settled by the file, or refused."""

from dataclasses import dataclass, field

from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.schema.dates import has_short_year, is_dotted, iso_date
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.parsing import ColumnReadings, Floats, Mask
from wagwalsh.tables.profile import ColumnProfile, Reading
from wagwalsh.tables.profiling.value_counts import Tally


class Undecided(Exception):
    """A column does not tell its own convention, so it must wait until the others have."""


@dataclass
class Conventions:
    """What the columns seen so far prove. In each set, True is a decimal comma or month first."""

    reading: Reading
    options: ReadOptions
    decimals: set[bool] = field(default_factory=set)
    orders: set[bool] = field(default_factory=set)
    all_seen: bool = False

    def settle_numbers(
        self, column: ColumnProfile, tally: Tally, readings: ColumnReadings
    ) -> tuple[Floats, list[Notice]]:
        """Set the column's `number_style`, and return the values under it."""
        has_point, has_comma = tally.matches(r"\."), tally.matches(",")
        if not (has_point.any() or has_comma.any()):
            return readings.values(), []
        own = _proven(readings)
        is_typed = self.reading.format != "delimited"
        if is_typed and own == {False} and has_comma.any():
            # A typed 2.5 says nothing of the text `1,234` beside it.
            own = own if (readings.only_first & has_comma).any() else set()
        self.decimals |= own
        warnings = []
        if is_typed and not has_comma.any():
            comma = False  # Numbers that the format stores as numbers are written with a point.
        elif self.options.decimal:
            comma = self.options.decimal == ","
        elif not readings.ambiguous.any():
            comma = readings.only_second.sum() > readings.only_first.sum()
        elif own == {False} or (own == {True} and not (readings.ambiguous & has_point).any()):
            comma = True in own
        elif not self.all_seen:
            raise Undecided
        elif len(self.decimals) == 1:
            comma = True in self.decimals
        else:
            comma, column.style_assumed = False, True
            warnings = self._assume_point(column, tally, readings, bool(own))
        if comma:
            grouped = (has_point & ~readings.only_first).any()
            column.number_style = "1.234,5" if grouped else "1234,5"
        else:
            grouped = (has_comma & ~readings.only_second).any()
            column.number_style = "1,234.5" if grouped else "1234.5"
        return readings.values(prefer_second=comma), warnings

    def _assume_point(
        self, column: ColumnProfile, tally: Tally, readings: ColumnReadings, is_mixed: bool
    ) -> list[Notice]:
        """Commas between cells go with a decimal point; semicolons are no such sign."""
        with_comma = readings.ambiguous & tally.matches(",")
        doubtful = with_comma if with_comma.any() else readings.ambiguous
        where = self._where(column, tally, doubtful)
        point, comma = (f"{reading[doubtful.argmax()]:g}" for reading in readings)
        separator = self.reading.separator
        is_usual = separator == "," or (separator != ";" and not with_comma.any())
        if is_mixed or not is_usual or (self.decimals and with_comma.any()):
            raise TableError(
                f"{where}, which could mean {point} or {comma}. "
                "Set `decimal` to the file's decimal mark, `.` or `,`.",
                fields=["decimal"],
            )
        if not with_comma.any():
            return []
        message = f"{where}, which was read as {point}. Set `decimal` to `,` if it means {comma}."
        return [Notice(code="number_style_assumed", message=message, column=column.name)]

    def settle_dates(
        self, column: ColumnProfile, tally: Tally, readings: ColumnReadings
    ) -> tuple[Floats, list[Notice]]:
        """Set the column's `date_order`, and return the values under it."""
        own = _proven(readings)
        self.orders |= own
        given = self.options.date_order
        if given == "year_first":
            column.date_order = given
        if not own and not readings.ambiguous.any():
            return readings.values(), []
        if given in ("day_first", "month_first"):
            month_first = given == "month_first"
        elif len(own) == 1:
            month_first = True in own
        elif not readings.ambiguous.any():
            return readings.values(), []
        elif not own and is_dotted(tally.first(readings.ambiguous)[0]):
            month_first = False
        elif not self.all_seen:
            raise Undecided
        elif len(self.orders) == 1:
            month_first = True in self.orders
        else:
            day, month = (iso_date(reading[readings.ambiguous.argmax()]) for reading in readings)
            raise TableError(
                f"{self._where(column, tally, readings.ambiguous)}, which could mean {day} or "
                f"{month}{', and it has dates in both orders' if own else ''}. "
                "Set `date_order` to `day_first` or `month_first`.",
                fields=["date_order"],
            )
        column.date_order = column.date_order or ("month_first" if month_first else "day_first")
        return readings.values(month_first), self._date_doubts(column, tally, readings, month_first)

    def _date_doubts(
        self, column: ColumnProfile, tally: Tally, readings: ColumnReadings, month_first: bool
    ) -> list[Notice]:
        contrary = readings.only_first if month_first else readings.only_second
        if contrary.any():
            message = (
                f"{self._where(column, tally, contrary)}, which does not fit the `date_order` "
                "that was set. Such dates were read in the other order."
            )
        elif self.options.date_order is None and has_short_year(tally.text[0]):
            message = (
                f"{self._where(column, tally, readings.readable)}, which was read as "
                f"{iso_date(readings.values(month_first)[0])}. "
                "Set `date_order` to `year_first` if the year comes first."
            )
        else:
            return []
        return [Notice(code="date_order_assumed", message=message, column=column.name)]

    def _where(self, column: ColumnProfile, tally: Tally, among: Mask) -> str:
        text, line = tally.first(among)
        return f"Column {quoted(column.name)} has {quoted(text)} at {self.reading.place(line)}"


def _proven(readings: ColumnReadings) -> set[bool]:
    fits = {False: readings.only_first, True: readings.only_second}
    return {convention for convention, only in fits.items() if only.any()}
