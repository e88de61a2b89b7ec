"""A model's schema: its input columns, against which every row is checked."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.cells import Fault
from wagwalsh.schema.compound import Form
from wagwalsh.schema.dates import FIRST_YEAR, DateOrder, iso_date
from wagwalsh.schema.missing import ALWAYS_MISSING, MISSING_NUMBER, MissingRule
from wagwalsh.schema.numerals import NumberStyle
from wagwalsh.schema.times import show_time


class Column(BaseModel):
    """One input column, as it was in training."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(description="The name that rows use.")
    kind: Literal["numeric", "categorical", "date", "text"] = Field(
        description="How cells are read. In `text`, a cell that is no category is the normal case."
    )
    form: Form | None = Field(default=None, description="What else the cells hold.")
    separator: str | None = Field(
        default=None, min_length=1, description="What lies between choices, or between numbers."
    )
    categories: list[str] = Field(
        default_factory=list, description="The categories. Each one's code is its position."
    )
    choices: list[str] = Field(
        default_factory=list, description="The choices that five or more training rows had."
    )
    has_all_choices: bool = Field(
        default=False, description="Whether training had no others. Then another gets a warning."
    )
    synonyms: dict[str, str] = Field(
        default_factory=dict,
        description="Other words for a category in training, as `1` for `True`.",
    )
    range: tuple[FiniteFloat, FiniteFloat] | None = Field(
        default=None, description="The least and greatest value; for dates, in days since 1970."
    )
    had_missing: bool = Field(default=False, description="Whether any training cell was missing.")
    example: FiniteFloat | str | None = Field(default=None, description="A typical value.")
    missing: list[str] = Field(
        default_factory=list, description="Texts that meant missing, beyond the usual markers."
    )
    unparseable: list[Fault] = Field(
        default_factory=list,
        description="What kept some training cells from being read. Any cell with the same fault "
        "is a missing value, and is not refused.",
    )
    number_style: NumberStyle = Field(
        default="1234.5", description="Settles numbers sent as text, such as `1,234`."
    )
    unit: str | None = Field(
        default=None,
        description="The only unit that a number sent as text may have, such as `kg`, `$` or `%`.",
    )
    any_unit: bool = Field(
        default=True,
        description="Whether any currency or percent sign is accepted, and a duration as seconds. "
        "True only where training did not record them.",
    )
    date_order: DateOrder | None = Field(
        default=None, description="Settles dates such as `01/02/2024`."
    )
    mixed_conventions: bool = Field(
        default=False,
        description="Whether training mixed date orders, decimal marks or separators. Only then "
        "is a cell accepted that goes against `date_order`, `number_style` or `separator`.",
    )
    first_year: int = Field(
        default=FIRST_YEAR, ge=1, description="The first of the 100 years that two digits can mean."
    )
    serial_dates: bool = Field(
        default=False, description="Whether a number is a spreadsheet's day number."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.categories)) < len(self.categories):
            raise ValueError(f"column {self.name!r} lists a category twice")
        if not set(self.synonyms.values()) <= set(self.categories):
            raise ValueError(f"column {self.name!r} has a synonym of no category")
        if self.categories and not self.is_coded:
            raise ValueError(f"column {self.name!r} is {self.kind} but has categories")
        if self.range and (self.is_coded or self.range[0] > self.range[1]):
            raise ValueError(f"column {self.name!r} cannot have the range {self.range}")
        if self.form and self.kind != ("text" if self.holds_lists else "numeric"):
            raise ValueError(f"column {self.name!r} is {self.kind} but has the form {self.form}")
        if self.holds_lists and not self.separator:
            raise ValueError(f"column {self.name!r} has no separator for its {self.form}")
        return self

    @property
    def holds_lists(self) -> bool:
        return self.form in ("choices", "numbers")

    @property
    def takes_numbers(self) -> bool:
        """Whether a plain number is a value. A clock time is none: 13.5 could count anything."""
        return self.kind == "numeric" and (self.form != "time" or self.unit is not None)

    @property
    def takes_any_date(self) -> bool:
        """Whether every date is a value. A marker such as `1900-01-01` would be missing."""
        return self.kind == "date" and not self.missing

    @property
    def is_coded(self) -> bool:
        """Whether its values are category codes."""
        return self.kind in ("categorical", "text")

    def missing_rule(self) -> MissingRule:
        has_words = self.is_coded and self.form != "numbers"
        defaults = ALWAYS_MISSING | {"na"} if has_words else MISSING_NUMBER
        return MissingRule(defaults, self.missing)

    def show(self, value: float) -> str:
        """A number, date or time of this column, as messages write it."""
        shown = self.as_cell(value)
        return shown if isinstance(shown, str) else f"{value:.10g}"

    def as_cell(self, value: float) -> float | str:
        """A value as a request would send it."""
        if self.kind == "date":
            return iso_date(value)
        return show_time(value) if self.form == "time" else value

    def json_schema(self) -> dict[str, Any]:
        types, noun = self._accepted()
        described: dict[str, Any] = {"title": self.name, "x-kind": self.kind}
        described |= {"type": [*types, "null"], "description": f"{noun}."}
        if self.form:
            described["x-form"] = self.form
        if self.kind == "categorical":
            described["enum"] = [*self.categories, None]
        if self.range:
            low, high = map(self.show, self.range)
            described["description"] = f"{noun}, from {low} to {high} in training."
            described["x-range"] = [*map(self.as_cell, self.range)]
        return described | {"examples": [self.example]}

    def _accepted(self) -> tuple[list[str], str]:
        """The JSON types of a cell, and what it is in words."""
        number = "A number" + (f" in {self.unit}" if self.unit else "")
        if self.unit == "%":
            number = "A share (0.12, or the text 12%)"
        match self.form or self.kind:
            case "categorical":
                return ["string"], "A category. Any other is scored with a warning"
            case "text":
                return ["string"], "Any text"
            case "date":
                return ["string"], "An ISO 8601 date or time"
            case "time" if self.takes_numbers:
                return ["string", "number"], "A duration, or its number of seconds"
            case "time":
                return ["string"], "A time of day"
            case "bounded":
                return ["number", "string"], f"{number}, or a bound such as <0.4"
            case "choices":
                return ["string", "array"], f"Choices, as a list or joined by {self.separator!r}"
            case "numbers":
                return ["string", "array"], "A list of numbers"
        return ["number"], number


class Schema(BaseModel):
    """The input columns of a model, in the order of its values."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: list[Column] = Field(min_length=1, description="The input columns.")
    target: str | None = Field(default=None, description="The column that held the labels.")
    headerless_width: int | None = Field(
        default=None, ge=1, description="The training file's column count, if it had no names."
    )

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        if len(set(self.names)) < len(self.columns):
            raise ValueError("two columns have the same name")
        return self

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def choices(self) -> dict[str, CategoryIndex]:
        """Of each column of choices."""
        return {c.name: CategoryIndex(c.choices) for c in self.columns if c.form == "choices"}

    def with_columns(self, columns: list[Column]) -> "Schema":
        return Schema(columns=columns, target=self.target, headerless_width=self.headerless_width)

    @property
    def categorical(self) -> list[int]:
        """Positions of the columns whose values are category codes."""
        return [i for i, column in enumerate(self.columns) if column.is_coded]

    def example(self) -> dict[str, float | str | None]:
        """A typical row."""
        return {column.name: column.example for column in self.columns}

    def json_schema(self) -> dict[str, Any]:
        """The JSON Schema of one row, with an example."""
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "Row",
            "description": "Every column is required and may be null. Other keys are ignored.",
            "type": "object",
            "properties": {column.name: column.json_schema() for column in self.columns},
            "required": self.names,
            "examples": [self.example()],
        }
