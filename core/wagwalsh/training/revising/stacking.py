"""Several tables as one, in which each column has the kind that it has in a model.

Each table's cells are read by its own conventions and written again in one plain form, so that no
table's decimal mark, date order or missing markers can change the meaning of another's.
"""

import json
from collections.abc import Callable, Iterator, Mapping

import polars as pl

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.schema.cells import clean
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import BOUND, split_choices, split_numbers
from wagwalsh.schema.dates import iso_date
from wagwalsh.schema.missing import MissingRule
from wagwalsh.schema.times import show_time
from wagwalsh.tables.inputs import CARRIED_WARNINGS, fit_column, without_cells
from wagwalsh.tables.labels import read_labels
from wagwalsh.tables.options import Kind, ReadOptions
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import find_missing, read_cells
from wagwalsh.training.revising.matching import Match, as_classes, mismatch, reads_itself, respelled


class Stack:
    """`matches` start with the target. `warnings` say where the tables and the model differ."""

    def __init__(self, tables: Mapping[str, Table], matches: list[Match], classes: list[str]):
        self._tables, self._classes = tables, classes
        self.warnings: list[Notice] = []
        target, *others = matches
        cells = {target.name: self._joined(target, self._labels)}
        cells |= {match.name: self._joined(match, self._cells) for match in others}
        options = ReadOptions(
            kinds={match.name: _kind(match) for match in others} | {target.name: "categorical"},
            missing=[],
            decimal=".",
            case_sensitive=any(table.options.case_sensitive for table in tables.values()),
        )
        self.table = Table.from_frame(cells, options)
        profile = self.table.profile
        profile.warnings = [warning for match in matches for warning in self._carried(match)]
        for match, column in zip(matches, profile.columns, strict=True):
            if match.column and column.kind == "text":
                column.form, column.separator = match.column.form, match.column.separator
                # Declaring text makes it free text, which must earn its place as an input.
                is_free = any(own.left_out == "free_text" for own in match.found.values())
                if column.left_out == "free_text" and not is_free:
                    column.left_out = None

    def _joined(self, match: Match, read: Callable[[str, Match], pl.Series]) -> pl.Series:
        return pl.concat(
            read(source, match).alias("")
            if source in match.found
            else pl.repeat("", table.profile.n_rows, eager=True).alias("")
            for source, table in self._tables.items()
        )

    def _labels(self, source: str, match: Match) -> pl.Series:
        own = match.found[source]
        labels, codes, _ = read_labels(self._tables[source], own)
        spelled = as_classes(source, own, labels, self._classes)
        if new := [label for label in spelled if label not in self._classes]:
            self._warn("new_class", match, f"{source} has labels new to the model: {listed(new)}.")
        return pl.Series([*spelled, ""]).gather(codes)

    def _cells(self, source: str, match: Match) -> pl.Series:
        table, own, column = self._tables[source], match.found[source], match.column
        text = table.text([own.name]).to_series().fill_null("")
        markers = table.options.missing or []
        if column is None:
            return _blanked(text, [*own.missing_markers])
        text = self._without_model_markers(source, match, text, column)
        if not column.is_coded:
            return _written(_values(source, own, column, text, markers), column, text)
        # Alone, a table may take `NA` or `none` for missing, where the model knows a category.
        told, known = MissingRule(frozenset(), markers), set(column.categories)
        blanks = [cell for cell in own.missing_markers if cell not in known or told.matches(cell)]
        text = _blanked(text, blanks + own.unreadable * (own.form == "numbers"))
        if column.kind == "categorical":
            are_numbers = own.holds_values and table.has_typed_numbers(
                table.profile.columns.index(own)
            )
            return _mapped(
                text,
                lambda cells: respelled(cells, column.categories, are_numbers, column.synonyms),
            )
        if column.holds_lists and own.separator not in (None, column.separator):
            return _mapped(text, lambda cells: [_bracketed(cell, own) for cell in cells])
        return text

    def _without_model_markers(
        self, source: str, match: Match, text: pl.Series, column: Column
    ) -> pl.Series:
        """What the model's callers send for missing is missing, also where a table was not told."""
        if not column.missing:
            return text
        own = match.found[source]
        distinct = text.unique()
        marked = distinct.filter(find_missing(distinct, MissingRule(frozenset(), column.missing)))
        known = {"", *own.missing_markers, *own.unreadable, *column.categories}
        if not (unknown := sorted(set(marked) - known)):
            return text
        self._warn(
            "read_as_missing",
            match,
            f"{source} has {listed(unknown)} in {counted(int(text.is_in(unknown).sum()), 'row')} "
            f"of {quoted(own.name)}. The model takes that for missing, so training did too.",
        )
        return _blanked(text, unknown)

    def _carried(self, match: Match) -> Iterator[Notice]:
        """The doubts about how each table was read."""
        for source, own in match.found.items():
            if match.column and not match.column.is_coded and not reads_itself(own, match.column):
                continue
            for notice in self._tables[source].profile.warnings:
                if notice.code == "merged_spellings" and own.kind == "text":
                    continue  # It may quote a rare cell.
                if notice.column == own.name and notice.code in CARRIED_WARNINGS:
                    message = f"{source}: {without_cells(notice).message}"
                    yield Notice(code=notice.code, message=message, column=match.name)

    def _warn(self, code: str, match: Match, message: str) -> None:
        self.warnings.append(Notice(code=code, message=message, column=match.name))


def _kind(match: Match) -> Kind:
    kinds = [own.kind for own in match.found.values()]
    if match.column is None:
        return "id" if "id" in kinds else "categorical"
    if match.column.is_coded and not match.column.holds_lists and set(kinds) == {"id"}:
        return "id"
    # A model also calls a column text if it names subjects, which training finds again.
    if match.column.kind == "text" and not match.column.form and "text" not in kinds:
        return "categorical"
    return match.column.kind


def _values(
    source: str, own: ColumnProfile, column: Column, text: pl.Series, markers: list[str]
) -> Doubles:
    if reads_itself(own, column):
        return fit_column(own, text, markers)[1]
    reader = ColumnReader(column.model_copy(update={"unparseable": []}))
    values, refused = read_cells(_blanked(text, [*own.missing_markers]), reader)
    for cell, why in refused.items():
        if cell not in own.unreadable:
            raise mismatch(source, own, f"{quoted(cell)} {why}")
    return values


def _written(values: Doubles, column: Column, text: pl.Series) -> pl.Series:
    """Values as text that has one meaning. `text` supplies what they lack: a bound, or a zone."""
    numbers = pl.Series(values, nan_to_null=True)
    if column.form == "time":
        written = _shown(numbers, _iso_duration if column.unit else show_time)
    elif column.kind == "date":
        is_iso = text.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}") & numbers.is_not_null()
        written = text.zip_with(is_iso, _shown(numbers.set(is_iso, None), iso_date))
    else:
        bounds = text.str.extract(f"({BOUND})").fill_null("")
        written = bounds + numbers.cast(pl.String).str.strip_suffix(".0")
    return written.fill_null("")


def _iso_duration(seconds: float) -> str:
    return f"{'-' * (seconds < 0)}PT{abs(seconds):.9f}S"


def _bracketed(cell: str, own: ColumnProfile) -> str:
    """A list in brackets is read whatever the column's separator."""
    split = split_numbers if own.form == "numbers" else split_choices
    return json.dumps(split(clean(cell), own.separator or ","), ensure_ascii=False)


def _blanked(text: pl.Series, cells: list[str]) -> pl.Series:
    return text.set(text.is_in(cells), "") if cells else text


def _mapped(text: pl.Series, convert: Callable[[list[str]], list[str]]) -> pl.Series:
    distinct = text.filter(text != "").unique().to_list()
    return text.replace(distinct, convert(distinct)) if distinct else text


def _shown(numbers: pl.Series, show: Callable[[float], str]) -> pl.Series:
    distinct = numbers.drop_nulls().unique()
    texts = pl.Series([*map(show, distinct)], dtype=pl.String)
    return numbers.replace_strict(distinct, texts, default=None, return_dtype=pl.String)
