"""Reads what a job needs of a table: labels, inputs, texts, groups, times and weights."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import counted, quoted
from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding_fit import MAX_INDICATORS
from wagwalsh.features.parts import Source
from wagwalsh.features.parts_fit import choose_parts
from wagwalsh.features.words import tokens
from wagwalsh.features.words_fit import Corpus
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.names import are_positional
from wagwalsh.tables.inputs import column_warnings, read_inputs
from wagwalsh.tables.labels import label_warnings, read_labels
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.training import grouping
from wagwalsh.training.data import Texts, TrainingData
from wagwalsh.training.snapshots.search import find_snapshot, snapshot_warning
from wagwalsh.training.targets import check_target, find_column
from wagwalsh.training.text_choice import is_worth_reading

# Text with more different values than this share of its cells must earn its place as an input.
MAX_CATEGORY_SHARE = 0.4


def prepare(
    table: Table,
    target: str,
    columns: Sequence[str] | None = None,
    *,
    drop: Collection[str] = (),
    group_column: str | None = None,
    time_column: str | None = None,
    weight_column: str | None = None,
    monotone: Collection[str] = (),
) -> TrainingData:
    """The group and weight columns are inputs only if `columns` says so."""
    profile = table.profile

    def named(name: str | None, role: str) -> ColumnProfile | None:
        return None if name is None else find_column(profile, name, role)

    group, time = named(group_column, "group_column"), named(time_column, "time_column")
    weight = named(weight_column, "weight_column")
    dropped = [find_column(profile, name, "drop").name for name in drop]
    excluded = [*dropped, *(c.name for c in (group, weight) if c)]
    inputs = check_target(profile, target, columns, excluded)
    label_column = find_column(profile, target, "target")
    classes, labels, merged = read_labels(table, label_column)
    keep, weights = labels >= 0, None
    warnings = label_warnings(label_column, classes, int((~keep).sum())) + merged
    if weight:
        weights = _read_weights(table, weight, keep, labels[keep], classes)
        keep[keep] = weights > 0
        weights = weights[weights > 0]

    whole = [find_column(profile, name, "monotone").name for name in monotone]
    time_name = time.name if time else None
    data = read_rows(table, inputs, keep, labels[keep], classes, columns is None, whole, time_name)
    schema = Schema(
        columns=data.schema.columns,
        target=label_column.name,
        headerless_width=len(profile.columns) if are_positional(profile.names) else None,
    )
    warnings += [w for w in column_warnings(table, schema, columns) if w.column not in dropped]
    if data.snapshot:
        warnings.append(snapshot_warning(data.snapshot))
    data = replace(
        data,
        schema=schema,
        warnings=warnings,
        is_identified=any(
            c.left_out == "identifier" and c.n_distinct == profile.n_rows for c in profile.columns
        ),
        weights=weights,
    )
    if time:
        time_read, times = _read_times(table, time, keep)
        data = replace(data, time_column=time_read, times=times)
    if group:
        return grouping.by_column(data, table, group, keep)
    return grouping.by_subject(data, table, keep, columns is None, whole)


def read_rows(
    table: Table,
    inputs: Sequence[ColumnProfile],
    keep: Mask,
    labels: Indices,
    classes: list[str],
    may_drop: bool,
    whole: Collection[str] = (),
    time_column: str | None = None,
) -> TrainingData:
    """The inputs of the `keep` rows. The `whole` columns get no parts."""
    snapshot = find_snapshot(table, inputs, keep, labels, whole, time_column)
    taken = snapshot and snapshot.column
    inputs = [found for found in inputs if not found.is_constant_date or found.name == taken]
    columns, values = read_inputs(table, inputs, keep)
    schema = Schema(columns=columns)

    @lru_cache(maxsize=1)
    def cells_of(j: int) -> list[str | None]:
        return table.text([columns[j].name]).to_series().filter(keep).to_list()

    source = Source(schema, values, cells_of)
    parts = choose_parts(source, whole, snapshot)
    optional = frozenset(c.name for c in inputs if may_drop and _seldom_repeats(c, len(keep)))
    worded = ((c.name, source.texts(c.name)) for c in columns if _has_words(c))
    return TrainingData(
        schema=schema,
        values=values,
        parts=parts,
        part_values=np.hstack([values[:, :0], *(part.values(source) for part in parts)]),
        labels=labels,
        classes=classes,
        row_numbers=np.flatnonzero(keep),
        warnings=[],
        texts={
            name: _texts(texts)
            for name, texts in worded
            if name not in optional or is_worth_reading(texts, labels)
        },
        optional=optional,
        snapshot=snapshot,
    )


def _seldom_repeats(found: ColumnProfile, n_rows: int) -> bool:
    is_varied = found.n_distinct > MAX_CATEGORY_SHARE * (n_rows - found.n_missing)
    return found.kind == "text" and not found.form and (is_varied or found.left_out is not None)


def _has_words(column: Column) -> bool:
    """Text has, and so have categories that are many and are phrases, such as job titles."""
    if column.kind == "text":
        return column.form is None
    if len(column.categories) <= MAX_INDICATORS:
        return False
    sample = column.categories[:: len(column.categories) // MAX_INDICATORS]
    return sum(sum(map(str.isalpha, tokens(text))) > 1 for text in sample) > len(sample) / 3


def _texts(texts: list[str]) -> Texts:
    codes: dict[str, int] = {}
    by_row = np.array([codes.setdefault(text, len(codes)) for text in texts])
    return Texts(Corpus.of(list(codes)), by_row)


def _read_times(table: Table, found: ColumnProfile, keep: Mask) -> tuple[Column, Doubles]:
    name = quoted(found.name)
    if not found.holds_values:
        raise TrainingError(
            f"The `time_column` {name} must hold dates or numbers.", fields=["time_column"]
        )
    [column], times = read_inputs(table, [found], keep)
    if n_missing := int(np.isnan(times).sum()):
        raise TrainingError(
            f"The `time_column` {name} has no value in {counted(n_missing, 'labelled row')}, "
            "so the rows cannot be put in order. Fill them in, or remove those rows.",
            fields=["time_column"],
        )
    return column, times[:, 0]


def _read_weights(
    table: Table, found: ColumnProfile, keep: Mask, labels: Indices, classes: list[str]
) -> Doubles:
    """As shares of the largest."""
    weights = read_inputs(table, [found], keep)[1][:, 0]
    totals = np.bincount(labels, weights > 0, len(classes))
    if n_bad := int(np.count_nonzero(~(weights >= 0))):
        fault = f"is empty or negative in {counted(n_bad, 'labelled row')}. Mend or remove them"
    elif not totals.all():
        fault = f"is 0 in every row of the class {quoted(classes[int(totals.argmin())])}"
    else:
        return np.asarray(weights / weights.max())
    raise TrainingError(
        f"The `weight_column` {quoted(found.name)} {fault}.", fields=["weight_column"]
    )
