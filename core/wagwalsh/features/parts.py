"""What a cell says beyond its one value: a date's hour, a bound's side, the entries of a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.messages import counted, quoted
from wagwalsh.errors import RowError
from wagwalsh.features.calendar import Cycle, Role, readings, table_of
from wagwalsh.schema.cells import CodedCells, cell_text, clean
from wagwalsh.schema.choices import find_choices
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.compound import bound_side, is_in_utc, split_numbers, zone_offset
from wagwalsh.schema.decoder import CellsOf
from wagwalsh.schema.times import DAY_SECONDS

SUMMARIES = ("count", "mean", "least", "greatest", "last")
MAX_ENTRIES = 4096


class Input(NamedTuple):
    """One of the values that an encoding reads: a column's own, or a part of it."""

    column: str
    part: str | None = None
    role: Role = "number"
    categories: Sequence[str] = ()
    other: str | None = None
    """A second column that it reads."""


@dataclass(slots=True)
class Source:
    """Some rows, as values and as the cells that those were read from."""

    schema: Schema
    matrix: Doubles
    cells_of: CellsOf

    def column(self, name: str) -> Column:
        return self.schema.columns[self.schema.positions[name]]

    def values(self, name: str) -> Doubles:
        return self.matrix[:, self.schema.positions[name]]

    def texts(self, name: str) -> list[str]:
        """A missing cell is empty."""
        cells = zip(self.cells_of(self.schema.positions[name]), self.values(name).tolist())  # noqa: B905
        return [clean(cell_text(cell)) if value == value else "" for cell, value in cells]

    def each(self, name: str, read: Callable[[str], Sequence[float]], width: int) -> Doubles:
        """(rows, width) `read` of each distinct text, and NaN for a missing cell."""
        codes = {"": 0}
        rows = [codes.setdefault(text, len(codes)) for text in self.texts(name)]
        return np.array([read(text) if text else [np.nan] * width for text in codes], float)[rows]

    def zone_offsets(self, name: str, home: float | None = None) -> Doubles:
        """How far each row's time, as written, is ahead of UTC, in days. One in UTC goes `home`."""
        cells = self.cells_of(self.schema.positions[name])
        if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
            return np.zeros(len(cells))
        distinct = cells.distinct if isinstance(cells, CodedCells) else cells

        def offset(cell: object) -> float:
            text = cell_text(cell).rstrip()
            return home if home and is_in_utc(text) else zone_offset(text)

        # Ten characters leave no room for a zone beside a date.
        offsets = np.array(
            [0.0 if type(c) is str and len(c) <= 10 else offset(c) for c in distinct]
        )
        return offsets[cells.codes] if isinstance(cells, CodedCells) else offsets


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    column: str


class Cycles(_Part):
    """Where a date, as written, lies in the day, week, month and year. Or a clock time's hour."""

    kind: Literal["cycles"] = "cycles"
    cycles: list[Cycle] = Field(min_length=1)
    zone: float | None = Field(default=0.0, ge=-2, le=2)
    """The training cells' offset from UTC in days, if they had just one."""
    in_utc: bool = False
    """Whether training's times were all converted to UTC, as a new one then must be."""

    def fits(self, column: Column) -> bool:
        return column.kind == "date" or column.form == "time"

    def inputs(self) -> list[Input]:
        found = (reading for cycle in self.cycles for reading in readings(cycle))
        return [Input(self.column, r.name, r.role, r.categories) for r in found]

    @cached_property
    def tables(self) -> list[tuple[int, tuple[Cycle, ...]]]:
        """For the hour and for the calendar: the seconds in a step of its table, and its cycles."""
        calendar = tuple(cycle for cycle in self.cycles if cycle != "hour")
        clock: tuple[Cycle, ...] = ("hour",) if "hour" in self.cycles else ()
        return [pair for pair in [(60, clock), (DAY_SECONDS, calendar)] if pair[1]]

    def values(self, source: Source) -> Doubles:
        seconds = source.values(self.column)
        if source.column(self.column).kind == "date":
            offsets = 0 if self.in_utc else source.zone_offsets(self.column, self.zone)
            seconds = (seconds + offsets) * DAY_SECONDS
        seconds, found = np.rint(seconds), []
        for step, cycles in self.tables:
            table = _with_empty_row(cycles)
            last = len(table) - 1.0
            found.append(table.take(np.fmin(seconds // step % last, last).astype(np.int64), 0))
        return found[0] if len(found) == 1 else np.concatenate(found, axis=1)


@cache
def _with_empty_row(cycles: tuple[Cycle, ...]) -> Doubles:
    """The last row is for a missing cell, which `fmin` sends there."""
    return np.pad(table_of(cycles), ((0, 1), (0, 0)), constant_values=np.nan)


class Gap(_Part):
    """The time from another column's date to this one's in days, or between clocks in seconds."""

    kind: Literal["gap"] = "gap"
    since: str

    def fits(self, column: Column) -> bool:
        return column.kind == "date" or column.form == "time"

    def inputs(self) -> list[Input]:
        return [Input(self.column, f"since {self.since}", other=self.since)]

    def values(self, source: Source) -> Doubles:
        return (source.values(self.column) - source.values(self.since))[:, None]


class Bound(_Part):
    """Whether a number was given as `<0.4`, or as `>2.5`."""

    kind: Literal["bound"] = "bound"

    def fits(self, column: Column) -> bool:
        return column.form == "bounded"

    def inputs(self) -> list[Input]:
        return [Input(self.column, "bound", "category", ["below", "exact", "above"])]

    def values(self, source: Source) -> Doubles:
        return source.each(self.column, lambda text: [1 + bound_side(text)], 1)


class Choices(_Part):
    """Which of the common choices a cell holds, and how many of them."""

    kind: Literal["choices"] = "choices"
    choices: list[str] = Field(min_length=1)

    def fits(self, column: Column) -> bool:
        return column.form == "choices" and set(self.choices) <= set(column.choices)

    def inputs(self) -> list[Input]:
        names = [*(f"has {choice}" for choice in self.choices), "count"]
        return [Input(self.column, name) for name in names]

    def values(self, source: Source) -> Doubles:
        separator = source.column(self.column).separator or ""
        index = source.schema.choices[self.column]
        codes = [index.exact[choice] for choice in self.choices]

        def read(text: str) -> list[int]:
            chosen = set(find_choices(index, text, separator))
            return [*(held := [code in chosen for code in codes]), sum(held)]

        # An empty cell chose nothing. The column's own value says that it was empty.
        return np.nan_to_num(source.each(self.column, read, len(self.choices) + 1))


class Entries(_Part):
    """The numbers of a list: all if every list had one length, or the first few and summaries."""

    kind: Literal["entries"] = "entries"
    length: int = Field(ge=0, le=MAX_ENTRIES)
    ragged: bool = False

    def fits(self, column: Column) -> bool:
        return column.form == "numbers" and column.separator is not None

    def inputs(self) -> list[Input]:
        names = [*(f"entry {place}" for place in range(self.length)), *SUMMARIES * self.ragged]
        return [Input(self.column, name) for name in names]

    def values(self, source: Source) -> Doubles:
        separator = source.column(self.column).separator or ""

        def read(text: str) -> list[float]:
            entries = split_numbers(text, separator)
            if self.ragged:
                return [*(entries + [np.nan] * self.length)[: self.length], *_summaries(entries)]
            if len(entries) != self.length:
                raise RowError(
                    f"Column {quoted(self.column)} takes lists of "
                    f"{counted(self.length, 'number')}, and {quoted(text)} has {len(entries):,}.",
                    fields=[f"rows.{self.column}"],
                )
            return entries

        return source.each(self.column, read, self.length + len(SUMMARIES) * self.ragged)


def _summaries(entries: list[float]) -> list[float]:
    known = [entry for entry in entries if entry == entry] or [np.nan]
    mean = sum(entry / len(known) for entry in known)
    return [len(entries), mean, min(known), max(known), known[-1]]


Part = Annotated[Cycles | Gap | Bound | Choices | Entries, Field(discriminator="kind")]
