"""A model's schema: its input columns, against which every row is checked."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from wagwalsh.schema.compound import Form
from wagwalsh.schema.dates import DateOrder, iso_date
from wagwalsh.schema.missing import ALWAYS_MISSING, MISSING_NUMBER, MissingRule
from wagwalsh.schema.numerals import NumberStyle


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
    range: tuple[FiniteFloat, FiniteFloat] | None = Field(
        default=None, description="The least and greatest value; for dates, in days since 1970."
    )
    had_missing: bool = Field(default=False, description="Whether any training cell was missing.")
    example: FiniteFloat | str | None = Field(default=None, description="A typical value.")
    missing: list[str] = Field(
        default_factory=list, description="Texts that meant missing, beyond the usual markers."
    )
    number_style: NumberStyle = Field(
        default="1234.5", description="Settles numbers sent as text, such as `1,234`."
    )
    unit: str | None = Field(
        default=None, description="A unit such as `kg`, which may follow a number sent as text."
    )
    date_order: DateOrder | None = Field(
        default=None, description="Settles dates such as `01/02/2024`."
    )
    serial_dates: bool = Field(
        default=False, description="Whether a number is a spreadsheet's day number."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.categories)) < len(self.categories):
            raise ValueError(f"column {self.name!r} lists a category twice")
        if self.categories and not self.is_coded:
            raise ValueError(f"column {self.name!r} is {self.kind} but has categories")
        if self.range and (self.is_coded or self.range[0] > self.range[1]):
            raise ValueError(f"column {self.name!r} cannot have the range {self.range}")
        return self

    @property
    def is_coded(self) -> bool:
        """Whether its values are category codes."""
        return self.kind in ("categorical", "text")

    def missing_rule(self) -> MissingRule:
        defaults = ALWAYS_MISSING | {"na"} if self.is_coded else MISSING_NUMBER
        return MissingRule(defaults, self.missing)

    def show(self, value: float) -> str:
        """A number or date of this column, as messages write it."""
        return iso_date(value) if self.kind == "date" else f"{value:.10g}"

    def json_schema(self) -> dict[str, Any]:
        described: dict[str, Any] = {"title": self.name, "x-kind": self.kind}
        if self.kind == "categorical":
            described |= {"type": ["string", "null"], "enum": [*self.categories, None]}
            described["description"] = "A category. Any other is scored with a warning."
        elif self.kind == "text":
            described |= {"type": ["string", "null"], "description": "Any text."}
        else:
            noun = "An ISO 8601 date or time" if self.kind == "date" else "A number"
            noun += f" in {self.unit}" if self.unit else ""
            described["type"] = ["string" if self.kind == "date" else "number", "null"]
            described["description"] = f"{noun}."
            if self.range:
                low, high = map(self.show, self.range)
                described["description"] = f"{noun}, from {low} to {high} in training."
                described["x-range"] = [low, high] if self.kind == "date" else list(self.range)
        return described | {"examples": [self.example]}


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
