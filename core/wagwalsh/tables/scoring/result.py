"""Checks that a table fits a model, and summarises the scoring."""

from pydantic import BaseModel, Field

from wagwalsh.common.messages import listed
from wagwalsh.common.notices import Notice
from wagwalsh.ensembles.metrics import Metrics
from wagwalsh.errors import RowError
from wagwalsh.model.decision import Decision
from wagwalsh.model.drift.report import Drift
from wagwalsh.schema.columns import Schema
from wagwalsh.schema.names import are_positional, describe_absent, match_names, positional_name
from wagwalsh.tables.profile import TableProfile

CSV_NAME = "scored.csv"
PARQUET_NAME = "scored.parquet"


class ScoringResult(BaseModel):
    """A summary of a scored file."""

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
    warnings: list[Notice] = Field(
        description="The lines that were skipped, and the rows' warnings by kind and column."
    )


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
