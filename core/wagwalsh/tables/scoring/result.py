"""Checks that a table fits a model, and summarises the scoring."""

from collections.abc import Collection
from typing import Literal, get_args

from pydantic import BaseModel, Field

from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.display import results
from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed
from wagwalsh.ensembles.metrics import Metrics
from wagwalsh.errors import RowError
from wagwalsh.model.decision import Decision
from wagwalsh.model.drift.report import Drift
from wagwalsh.model.model import Model
from wagwalsh.schema.columns import Schema
from wagwalsh.schema.labels import Label, find_class
from wagwalsh.schema.names import are_positional, describe_absent, match_names, positional_name
from wagwalsh.tables.profile import ColumnProfile, TableProfile, no_such_column

CSV_NAME = "scored.csv"
PARQUET_NAME = "scored.parquet"
MAX_SEGMENTS = 50

FileInclude = Literal["agreement", "interval", "conformal", "contributions"]
FILE_INCLUDES: tuple[FileInclude, ...] = get_args(FileInclude)
SegmentKind = Literal["value", "range", "period", "other", "missing"]


class Explanation(BaseModel):
    """In every row, `base_log_odds` plus the contributions is ln(P / (1 - P)) of one class."""

    toward: str = Field(description="That class. The reasons are what makes it likelier.")
    exact: bool = Field(description="False where the sum is shared out by sampling column orders.")


class Segment(BaseModel):
    """The rows with one value, or range of values, in the column that `by` names."""

    value: str | None = Field(
        description="Null for the rows that have none.", examples=["north", "10 to under 25"]
    )
    kind: SegmentKind = Field(description="What `value` is. `other` holds the rarer values.")
    n_rows: int = Field(description="Its rows.")
    label_counts: dict[str, int] = Field(description="How often each class was predicted.")
    metrics: Metrics | None = Field(description="Null if none of its rows has a label.")


class ScoringResult(Displayed, BaseModel):
    """A summary of a scored file."""

    kind: Literal["scoring"] = Field(default="scoring", description="Which result this is.")
    n_rows: int = Field(
        description="Rows scored: those of the table, its blank rows and its totals."
    )
    n_rows_with_warnings: int = Field(description="Rows whose `warnings` cell is filled.")
    label_counts: dict[str, int] = Field(description="How often each class was predicted.")
    decision: Decision = Field(description="How labels were chosen from the probabilities.")
    metrics: Metrics | None = Field(description="Against the target column, if the table has it.")
    drift: Drift | None = Field(
        default=None, description="How the table differs from training. Null in a job of 0.1.0."
    )
    contributions: Explanation | None = Field(
        default=None, description="What the file's reasons explain, if `include` asked for them."
    )
    by: str | None = Field(default=None, description="The column that makes the segments.")
    segments: list[Segment] | None = Field(default=None, description="Set if `by` is.")
    warnings: list[Notice] = Field(
        description="The lines that were skipped, and the rows' warnings by kind and column."
    )

    def _summary(self) -> Blocks:
        return results.scores(self.model_dump(mode="json"))


def plan_scoring(
    model: Model,
    include: Collection[str],
    coverage: float,
    positive_class: Label | None,
    threshold: float | None,
) -> tuple[Decision, Explanation | None]:
    """The rule that chooses labels, and what any contributions explain. Raises `RowError`."""
    if not set(include) <= set(FILE_INCLUDES):
        message = f"`include` must be a list drawn from {list(FILE_INCLUDES)}, not {include!r}."
        raise RowError(message, fields=["include"])
    model.check_include(include, coverage)
    if "contributions" not in include:
        return model.decision(positive_class, threshold), None
    # A class with no threshold only says which way the reasons point.
    named = (
        None
        if positive_class is None
        else find_class(positive_class, model.info.classes, error=RowError)
    )
    decision = model.decision(None if threshold is None else named, threshold)
    if (toward := named or described_class(model, decision)) is None:
        raise RowError(
            "A file's reasons are for one class. Name it in `positive_class`: "
            f"one of {listed(model.info.classes, 20)}.",
            fields=["positive_class"],
        )
    return decision, Explanation(toward=toward, exact=model.explainer.exact)


def described_class(model: Model, decision: Decision) -> str | None:
    """With none named, the class that the model's report describes, and not a file's rarer one."""
    return decision.positive_class or model.info.report.calibration.label


def find_named(profile: TableProfile, name: str, option: str) -> ColumnProfile:
    if (column := profile.find(name)) is None:
        raise RowError(f"Check `{option}`: {no_such_column(name, profile.names)}", fields=[option])
    return column


def check_segmentable(schema: Schema, profile: TableProfile, by: str) -> int:
    """The place of the column that is to make segments, or raise `RowError` or `TableError`."""
    column = find_named(profile, by, "by")
    why = {"identifier": "an identifier", "free_text": "free text"}.get(column.left_out or "")
    if why and column.n_distinct > MAX_SEGMENTS:
        raise RowError(
            f"Check `by`: column {quoted(column.name)} is {why}, with "
            f"{column.n_distinct:,} values in {profile.n_rows:,} rows. Its values must repeat.",
            fields=["by"],
        )
    if not match_names([column.name], schema.names):  # A model settles the columns that it reads.
        profile.check_settled([column])
    return profile.names.index(column.name)


def check_scorable(schema: Schema, profile: TableProfile) -> dict[str, int]:
    """Find the model's columns, and its target if it is there, or raise `RowError`."""
    names = profile.names
    is_headerless = are_positional(names)
    if is_headerless and schema.headerless_width is not None:
        names = _training_positions(schema, schema.headerless_width, len(names))
    elif is_headerless and not set(schema.names) <= set(names):
        raise RowError(
            "The table has no column names, and columns are never matched by position. Add a "
            f"header, or read the file with `names`. The model needs {listed(schema.names, 20)}."
        )
    wanted = schema.names if schema.target is None else [*schema.names, schema.target]
    matched = match_names(wanted, names)
    if not set(schema.names) <= set(matched):
        raise RowError(f"The table lacks {describe_absent(schema.names, names)}.")
    position = {name: index for index, name in enumerate(names)}
    return {name: position[found] for name, found in matched.items()}


def _training_positions(schema: Schema, trained_width: int, width: int) -> list[str]:
    """Without its target, a headerless file's later columns have each moved one place left."""
    if width not in (trained_width, trained_width - 1):
        raise RowError(
            f"Neither table has column names, and this one has {width:,} columns where training "
            f"had {trained_width:,}. Give it the same columns, with or without the target, or "
            "read it with `names` such as column_1 to say which is which."
        )
    names = [positional_name(j) for j in range(min(trained_width, width + 1))]
    return names if width == trained_width else [n for n in names if n != schema.target]
