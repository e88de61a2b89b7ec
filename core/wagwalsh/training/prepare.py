"""Turns a table into values and labels to fit on, and the model's schema."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.errors import TrainingError
from wagwalsh.schema.categories import (
    category_key,
    commonest_spelling,
    group_spellings,
    sort_categories,
)
from wagwalsh.schema.cells import clean, fold
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.dates import iso_date
from wagwalsh.schema.names import are_positional
from wagwalsh.tables.profile import ColumnProfile, left_out_warning
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import read_cells
from wagwalsh.training.targets import check_target, find_column

# The upload's warnings that a model repeats for the columns it uses.
_CARRIED_WARNINGS = {"unreadable_cells", "mixed_values", "mixed_units", "merged_spellings"}
_CARRIED_WARNINGS |= {"number_style_assumed", "date_order_assumed", "century_assumed"}
_CARRIED_WARNINGS |= {"maybe_dates", "maybe_codes"}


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
    classes, labels, merged = _read_labels(table, label_column)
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
        warnings=_label_warnings(label_column, classes, int((~labelled).sum()))
        + merged
        + _column_warnings(table, schema, columns),
        groups=None if group is None else _read_groups(table, group, labelled),
        times=None if time is None else _read_times(table, time, labelled),
    )


def read_inputs(
    table: Table, inputs: Sequence[ColumnProfile], keep: Mask
) -> tuple[list[Column], Doubles]:
    """Fit a schema column to each input on the `keep` rows, and read those rows' values."""
    values = np.empty((int(keep.sum()), len(inputs)))
    fitted: list[Column] = []
    position = {name: j for j, name in enumerate(table.profile.names)}
    for group in table.cells.column_groups([position[found.name] for found in inputs]):
        *texts, _ = pl.concat(table.cells.batches(group)).filter(keep).get_columns()
        for j, text in enumerate(texts, len(fitted)):
            column, values[:, j] = _fit_column(inputs[j], text, table.options.missing or [])
            fitted.append(column)
    return fitted, values


def _fit_column(
    found: ColumnProfile, text: pl.Series, markers: list[str]
) -> tuple[Column, Doubles]:
    if not found.holds_values:
        groups = _categories(text, found, set(found.missing_markers))
        commonest = max(groups, key=lambda spelling: groups[spelling], default=None)
        column = Column(
            name=found.name,
            kind="categorical",
            categories=sort_categories(groups),
            example=commonest,
            missing=markers,
        )
        values, _ = read_cells(text, ColumnReader(column))
        return column.model_copy(update={"had_missing": bool(np.isnan(values).any())}), values

    # Cells that were unparseable in training become markers, so that a request may send them too.
    column = found.as_values(markers + found.unreadable)
    values, _ = read_cells(text, ColumnReader(column))
    known = values[~np.isnan(values)]
    update: dict[str, object] = {"had_missing": len(known) < len(values)}
    if len(known):
        median = float(np.partition(known, len(known) // 2)[len(known) // 2])
        update["range"] = float(known.min()), float(known.max())
        update["example"] = iso_date(median) if column.kind == "date" else median
    return column.model_copy(update=update), values


def _categories(text: pl.Series, found: ColumnProfile, missing: set[str]) -> dict[str, int]:
    """Each category's usual spelling, with its number of rows."""
    counts = text.alias("text").value_counts().sort("text").iter_rows()
    filled = ((cell, rows) for cell, rows in counts if cell not in missing and clean(cell))
    return {commonest_spelling(g): g.total() for g in group_spellings(filled, found.case_sensitive)}


def _read_labels(table: Table, target: ColumnProfile) -> tuple[list[str], Indices, list[Notice]]:
    """The classes as they are spelled, and each row's class, or -1 if it has no label."""
    text = table.text([target.name]).to_series().fill_null("")
    words = target.possible_labels
    blanks = {marker: n for marker, n in target.missing_markers.items() if marker not in words}
    as_labels = target.model_copy(update={"missing_markers": blanks})
    column, values = _fit_column(as_labels, text, table.options.missing or [])
    if column.kind == "categorical":
        return column.categories, np.nan_to_num(values, nan=-1).astype(np.int64), []

    # Equal numbers are one class, however spelled. Words such as `None` come after the numbers.
    labelled = ~np.isnan(values)
    codes = np.full(len(values), -1)
    codes[labelled] = np.unique(values[labelled], return_inverse=True)[1]
    for word in sorted(set(map(fold, words))):
        codes[text.is_in([m for m in words if fold(m) == word]).to_numpy()] = codes.max() + 1
    spellings: list[Counter[str]] = [Counter() for _ in range(codes.max() + 1)]
    pairs = pl.DataFrame({"code": codes, "text": text}).filter(codes >= 0)
    for code, spelling, rows in pairs.group_by("code", "text").len().iter_rows():
        spellings[code][clean(spelling)] += rows
    return [*map(commonest_spelling, spellings)], codes, _merged_labels(target, spellings)


def _merged_labels(target: ColumnProfile, spellings: list[Counter[str]]) -> list[Notice]:
    """`1.1` and `1.10` are one number, but may be two codes."""
    merged = [sorted(group) for group in spellings if len(set(map(category_key, group))) > 1]
    if not merged:
        return []
    message = (
        f"The labels {listed(merged[0], 4)} in {quoted(target.name)} have one value, and are one "
        "class. If they are different classes, set the column to categorical in `kinds`."
    )
    return [Notice(code="merged_spellings", message=message, column=target.name)]


def _read_groups(table: Table, found: ColumnProfile, keep: Mask) -> Indices:
    """Code each group from 0. A row with no group is a group of its own."""
    values = read_inputs(table, [found], keep)[1][:, 0]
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


def _label_warnings(target: ColumnProfile, classes: list[str], n_blank: int) -> list[Notice]:
    name, warnings = quoted(target.name), []
    if n_blank:
        blanks = [
            text for text in [*target.missing_markers, *target.unreadable] if text not in classes
        ]
        message = (
            f"Left out {counted(n_blank, 'row')} with no label in {name}"
            f"{f' (empty, or {listed(blanks, 5)})' if blanks else ''}."
        )
        warnings.append(Notice(code="missing_labels", message=message, column=target.name))
    if words := target.possible_labels:
        message = (
            f"The label {listed(words)} in {name} is a class. If it marks rows that have "
            "no label, list it in `missing` when the file is read."
        )
        warnings.append(Notice(code="label_looks_missing", message=message, column=target.name))
    return warnings


def _column_warnings(table: Table, schema: Schema, chosen: Sequence[str] | None) -> list[Notice]:
    profile = table.profile
    used = {*schema.names, schema.target}
    wanted = profile.columns if chosen is None else [profile.find(name) for name in chosen]
    left_out = [left_out_warning(c) for c in wanted if c and c.left_out and c.name not in used]
    carried = [n for n in profile.warnings if n.code in _CARRIED_WARNINGS and n.column in used]
    # The target's unparseable cells become classes or blanks, which have their own warnings.
    unparseable_labels = "unreadable_cells", schema.target
    return left_out + [n for n in carried if (n.code, n.column) != unparseable_labels]
