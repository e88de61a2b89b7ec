"""What was found in a file: how it was read, and what each column holds."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, Field

from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import Form
from wagwalsh.schema.dates import FIRST_YEAR, DateOrder
from wagwalsh.schema.names import match_names, nearest
from wagwalsh.schema.numerals import NumberStyle
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import Kind

LeftOut = Literal["identifier", "free_text", "constant", "empty"]
AMBIGUOUS = "ambiguous_column"
MAX_CLASSES = 200
MIN_COMMON_ROWS = 5
"""The rows that make a value of a text column common enough to be a category."""


class ColumnProfile(BaseModel):
    """What one column holds."""

    name: str = Field(description="The name, without padding.")
    kind: Kind = Field(description="How the cells are understood.")
    form: Form | None = Field(
        default=None,
        description="What else the cells hold: a clock time or duration, bounds such as `<0.4`, "
        "several choices, or a list of numbers.",
    )
    separator: str | None = Field(
        default=None, description="What lies between choices, or between numbers."
    )
    n_missing: int = Field(description="Cells that are empty, marked missing or unreadable.")
    n_distinct: int = Field(description="Different values, not counting missing ones.")
    minimum: float | str | None = Field(default=None, description="Least number, time or date.")
    maximum: float | str | None = Field(default=None, description="Greatest, likewise.")
    samples: list[str] = Field(default_factory=list, description="The first different values.")
    value_counts: dict[str, int] | None = Field(
        default=None, description="Rows for each value, commonest first, where there are few."
    )
    left_out: LeftOut | None = Field(
        default=None, description="Why training leaves the column out, unless a job asks for it."
    )
    missing_markers: dict[str, int] = Field(
        default_factory=dict, description="The texts that were taken for missing, with counts."
    )
    possible_labels: list[str] = Field(
        default_factory=list,
        description="Markers such as `NA` or `None` that are a class if the column is the target.",
    )
    unreadable: list[str] = Field(
        default_factory=list, description="Stray texts among numbers or dates, read as missing."
    )
    is_integer: bool = Field(
        default=False, description="Whether every value is a plainly written whole number."
    )
    case_sensitive: bool = Field(
        default=False, description="Whether letter case tells categories apart."
    )
    number_style: NumberStyle | None = Field(
        default=None, description="How numbers are written, if any has a point or comma."
    )
    unit: str | None = Field(
        default=None,
        description="The unit that the numbers are written with, such as `kg`, `$`, `USD` or `%`. "
        "Durations have `s`, or `m:ss` if `59:30` is minutes and seconds.",
    )
    any_unit: bool = Field(
        default=True,
        description="Whether numbers may have a currency or percent sign that is not `unit`. True "
        "only in a table that was read before these were recorded.",
    )
    style_assumed: bool = Field(
        default=False, description="Whether nothing in the file confirms `number_style`."
    )
    date_order: DateOrder | None = Field(
        default=None, description="How dates such as `01/02/2024` are read."
    )
    first_year: int | None = Field(
        default=None, description="The first of the 100 years that its two-digit years can mean."
    )
    needs_option: Literal["decimal", "date_order"] | None = Field(
        default=None,
        description="The reading option without which its cells have two meanings. A model reads "
        "them as in its training. A training job that uses the column is refused.",
    )
    serial_dates: bool = Field(
        default=False, description="Whether dates are given as a spreadsheet's day numbers."
    )

    @property
    def is_constant_date(self) -> bool:
        """Such a column may be the day on which the table was taken."""
        return self.kind == "date" and self.left_out == "constant"

    @property
    def holds_values(self) -> bool:
        """Whether cells are read as numbers or dates, as those of a numeric identifier are."""
        return self.kind in ("numeric", "date") or self.minimum is not None

    def as_categories(self) -> Self:
        """For a target or groups, in which cells that are written differently must stay apart."""
        if self.holds_values and self.form != "bounded":
            return self
        strays = dict.fromkeys(set(self.unreadable) - set(self.possible_labels), 1)
        update = {"kind": "categorical", "form": None, "separator": None, "minimum": None}
        return self.model_copy(update=update | {"missing_markers": self.missing_markers | strays})

    def as_values(self, missing: list[str]) -> Column:
        """How to read the cells of a column that `holds_values`."""
        return Column(
            name=self.name,
            kind="date" if self.kind == "date" else "numeric",
            form=self.form,
            missing=missing,
            number_style=self.number_style or "1234.5",
            unit=self.unit,
            any_unit=self.any_unit,
            date_order=self.date_order,
            mixed_conventions=True,
            first_year=self.first_year or FIRST_YEAR,
            serial_dates=self.serial_dates,
        )


class TableProfile(BaseModel):
    """What a table holds, and how it was read."""

    n_rows: int = Field(description="Rows of data.")
    columns: list[ColumnProfile] = Field(description="The columns, in the file's order.")
    reading: Reading = Field(description="How the file was read.")
    preview: list[list[str | None]] = Field(description="The first rows, as they were written.")
    warnings: list[Notice] = Field(description="What was skipped, assumed or left out.")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def file_warnings(self) -> list[Notice]:
        """Those about lines, sheets and columns that the table does not have."""
        names = set(self.names)
        return [warning for warning in self.warnings if warning.column not in names]

    def find(self, name: str) -> ColumnProfile | None:
        """The column of this name, or the only one whose name differs in case or spacing."""
        names = self.names
        found = match_names([name], names).get(name)
        return None if found is None else self.columns[names.index(found)]

    def check_settled(self, columns: Iterable[ColumnProfile]) -> None:
        """Refuse to train on a column whose cells have two meanings."""
        unsettled = {column.name for column in columns if column.needs_option}
        for warning in self.warnings:
            if warning.code == AMBIGUOUS and warning.column in unsettled:
                raise TableError(warning.message)


def no_such_column(name: str, names: list[str]) -> str:
    return (
        f"the table has no column {quoted(name)}. The nearest name is "
        f"{quoted(nearest(name, names))}; its columns are {listed(names, 20)}."
    )


def left_out_warning(column: ColumnProfile, is_trained: bool = False) -> Notice:
    why = {
        "identifier": "is left out of training: it is an identifier. "
        "To use it, change its kind or name it with `columns`",
        "free_text": "is free text, whose values seldom repeat. "
        "Training uses its words if they help, and otherwise leaves it out",
        "constant": "is left out of training: it has the same value in every row",
        "empty": "is left out of training: it has no values, or only one",
    }[column.left_out or "empty"]
    if column.is_constant_date and not is_trained:
        why = (
            "has the same date in every row. "
            "Training counts other dates from it if they need that, and otherwise leaves it out"
        )
    message = f"Column {quoted(column.name)} {why}."
    return Notice(code="column_left_out", message=message, column=column.name)
