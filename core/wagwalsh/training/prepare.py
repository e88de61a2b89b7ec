"""Turns a table into values and labels to fit on, and the model's schema."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import counted, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TrainingError
from wagwalsh.schema.columns import Schema
from wagwalsh.schema.names import are_positional
from wagwalsh.tables.inputs import column_warnings, read_inputs
from wagwalsh.tables.labels import label_warnings, read_labels
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.training.targets import check_target, find_column


@dataclass(frozen=True)
class TrainingData:
    """The labelled rows of a table. `row_numbers` counts the table's rows from 0."""

    schema: Schema
    values: Doubles
    labels: Indices
    classes: list[str]
    row_numbers: Indices
    warnings: list[Notice]
    groups: Indices | None = None
    times: Doubles | None = None


def prepare(
    table: Table,
    target: str,
    columns: Sequence[str] | None = None,
    *,
    group_column: str | None = None,
    time_column: str | None = None,
) -> TrainingData:
    """Read the labels and input columns. The group column is an input only if `columns` says so."""
    profile = table.profile
    group = None if group_column is None else find_column(profile, group_column, "group_column")
    time = None if time_column is None else find_column(profile, time_column, "time_column")
    inputs = check_target(profile, target, columns, [group.name] if group else [])
    label_column = find_column(profile, target, "target")
    classes, labels, merged = read_labels(table, label_column)
    labelled = labels >= 0
    fitted, values = read_inputs(table, inputs, labelled)
    schema = Schema(
        columns=fitted,
        target=label_column.name,
        headerless_width=len(profile.columns) if are_positional(profile.names) else None,
    )
    return TrainingData(
        schema=schema,
        values=values,
        labels=labels[labelled],
        classes=classes,
        row_numbers=np.flatnonzero(labelled),
        warnings=label_warnings(label_column, classes, int((~labelled).sum()))
        + merged
        + column_warnings(table, schema, columns),
        groups=None if group is None else _read_groups(table, group, labelled),
        times=None if time is None else _read_times(table, time, labelled),
    )


def _read_groups(table: Table, found: ColumnProfile, keep: Mask) -> Indices:
    """Code each group from 0. A row with no group is a group of its own."""
    values = read_inputs(table, [found.as_categories()], keep)[1][:, 0]
    return np.unique(values, return_inverse=True, equal_nan=False)[1].astype(np.int64)


def _read_times(table: Table, found: ColumnProfile, keep: Mask) -> Doubles:
    name = quoted(found.name)
    if not found.holds_values:
        raise TrainingError(
            f"The `time_column` {name} must hold dates or numbers.", fields=["time_column"]
        )
    times = read_inputs(table, [found], keep)[1][:, 0]
    if n_missing := int(np.isnan(times).sum()):
        raise TrainingError(
            f"The `time_column` {name} has no value in {counted(n_missing, 'labelled row')}, "
            "so the rows cannot be put in order. Fill them in, or remove those rows.",
            fields=["time_column"],
        )
    return times
