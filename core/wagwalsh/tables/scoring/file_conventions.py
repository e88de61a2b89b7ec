"""The decimal mark and date order of a table to score: training's, unless it shows another."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import without_bound
from wagwalsh.schema.dates import date_candidates
from wagwalsh.schema.numerals import Candidates, decimal_mark, number_candidates
from wagwalsh.schema.units import split_unit
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.profiling.value_counts import count_batches
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import ParsedColumn, plain_dates, plain_numbers

Update = dict[str, Any]


class FileConventions:
    """`trained` has the model's columns by their place in the table.

    A convention is True for a decimal comma or month first, as in `ParsedColumn`.
    """

    def __init__(self, table: Table, trained: Mapping[int, Column]) -> None:
        self._table, self._trained = table, trained
        self._is_typed = table.profile.reading.format != "delimited"
        self._proven = cache(self._scan)

    def as_written(self, index: int) -> Column:
        """The model's column, with the conventions of the table's cells."""
        column, found = self._trained[index], self._table.profile.columns[index]
        update: Update = {"missing": column.missing + (self._table.options.missing or [])}
        if column.kind == "date":
            update["serial_dates"] = column.serial_dates or found.serial_dates
            update |= self._date_order(index, column, found)
        elif column.takes_numbers:
            update |= self._number_style(index, column, found)
        return column.model_copy(update=update)

    def warnings(self, written: Iterable[Column]) -> list[Notice]:
        """Name the dates whose cells suggest another order than that of training."""
        if self._table.options.date_order:
            return []
        warnings = []
        for (index, old), new in zip(self._trained.items(), written, strict=True):
            guessed = self._table.profile.columns[index].date_order
            if new.date_order != old.date_order:
                why = "as the table shows, and not as in training"
            elif guessed == "year_first" != new.date_order:
                why = "as in training, though its year may come first"
            else:
                continue
            if new.date_order:
                message = (
                    f"Column {quoted(new.name)} was read {new.date_order.replace('_', ' ')}, "
                    f"{why}. Set `date_order` if that is wrong."
                )
                warnings.append(Notice(code="date_order_assumed", message=message, column=new.name))
        return warnings

    def _date_order(self, index: int, column: Column, found: ColumnProfile) -> Update:
        if given := self._table.options.date_order:
            return {"date_order": found.date_order or given, "mixed_conventions": True}
        if (column.date_order or found.date_order) == "year_first":
            return {"date_order": "year_first"}
        if _agrees(column, found):
            return {}
        month_first = self._shown(index, "date")
        if month_first is None:  # The upload took dates with points for day first.
            return {} if column.date_order else {"date_order": found.date_order}
        return {"date_order": "month_first" if month_first else "day_first"}

    def _number_style(self, index: int, column: Column, found: ColumnProfile) -> Update:
        comma: bool | None
        if self._table.has_typed_numbers(index):
            return {"number_style": "1234.5", "mixed_conventions": True}
        if given := self._table.options.decimal:
            comma = given == ","
        elif found.style_assumed and not found.needs_option:
            return {}  # Nothing in the table shows a convention.
        elif _agrees(column, found):
            if found.number_style is None:
                return {}
            comma = _trained_convention(column)
        elif (comma := self._shown(index, "numeric")) is None:
            # Typed numbers have a point, whatever the text beside them has.
            return {"mixed_conventions": True} if self._is_typed else {}
        return {"number_style": "1.234,5" if comma else "1,234.5", "mixed_conventions": True}

    def _shown(self, index: int, kind: str) -> bool | None:
        """The convention that the column's own cells prove, or else the table's other columns."""
        if own := self._proven(index, kind):
            return True in own if len(own) == 1 else None
        others = {
            j: self._proven(j, kind)
            for j, found in enumerate(self._table.profile.columns)
            if found.kind == kind
            and (found.date_order or found.number_style)
            # Typed numbers say nothing of text.
            and not (kind == "numeric" and self._table.has_typed_numbers(j))
        }
        trained = {j: _trained_convention(column) for j, column in self._trained.items()}
        compared = [j for j in others if others[j] and trained.get(j) is not None]
        if compared and trained[index] is not None:
            # Columns that are written as they were in training show that nothing has changed.
            others = {j: others[j] - {trained[j]} for j in compared}
        shown = set().union(*others.values())
        return shown.pop() if len(shown) == 1 else None

    def _scan(self, index: int, kind: str) -> set[bool]:
        proven: set[bool] = set()
        for counts in count_batches(self._table.cells, index):
            text = counts.text
            parsed: ParsedColumn = plain_dates(text) if kind == "date" else plain_numbers(text)
            parsed.complete(text, ~parsed.readable, date_candidates if kind == "date" else _number)
            proven |= parsed.proven
        return proven


def _number(text: str) -> Candidates:
    return number_candidates(split_unit(without_bound(text))[0])


def _trained_convention(column: Column) -> bool | None:
    if column.kind == "date":
        return {"day_first": False, "month_first": True}.get(column.date_order or "")
    return decimal_mark(column.number_style) == ","


def _agrees(column: Column, found: ColumnProfile) -> bool:
    """Whether the table was read as training was, which saves a pass over the column."""
    if found.kind != column.kind or found.needs_option:
        return False
    if column.kind == "date":
        return found.date_order in (None, column.date_order)
    return decimal_mark(found.number_style or column.number_style) == decimal_mark(
        column.number_style
    )
