"""Groups of rows that are held out together: by a named column, or by one that names subjects."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.tables.inputs import read_inputs
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.training.data import TrainingData
from wagwalsh.training.subjects import MIN_EVIDENCE, MIN_SUBJECTS, Key, find_subjects


def by_column(data: TrainingData, table: Table, found: ColumnProfile, keep: Mask) -> TrainingData:
    return replace(data, groups=_as_groups(_read_key(table, found, keep).codes))


def by_subject(data: TrainingData, table: Table, keep: Mask, may_drop: bool) -> TrainingData:
    """If a column names subjects, group by it, and hide all such categories from the members."""
    keys = find_subjects(possible_keys(data, table, keep), data)
    if not keys:
        return data
    schema = data.schema
    masked = {key.name for key in keys} & {c.name for c in schema.columns if c.categories}
    # A new subject is the normal case, as a new text is, and draws no warning.
    columns = [
        column.model_copy(update={"kind": "text"}) if column.name in masked else column
        for column in schema.columns
    ]
    return replace(
        data,
        schema=schema.with_columns(columns),
        optional=data.optional | (masked - {keys[0].name} if may_drop else set()),
        subject=keys[0].name,
        masked=frozenset(masked),
        groups=_as_groups(keys[0].codes),
    )


def possible_keys(data: TrainingData, table: Table, keep: Mask) -> Iterator[Key]:
    """Any column of many values that repeat, whether or not it is an input."""
    schema, most = data.schema, table.profile.n_rows * (1 - MIN_EVIDENCE / 2)
    for found in table.profile.columns:
        is_many = MIN_SUBJECTS <= found.n_distinct <= most
        if not is_many or found.kind == "date" or found.form or found.name == schema.target:
            continue
        place = schema.positions.get(found.name)
        if place is None or schema.columns[place].kind == "text":
            yield _read_key(table, found, keep)
        else:
            yield _as_key(found, data.values[:, place])


def _read_key(table: Table, found: ColumnProfile, keep: Mask) -> Key:
    return _as_key(found, read_inputs(table, [found.as_categories()], keep)[1][:, 0])


def _as_key(found: ColumnProfile, values: Doubles) -> Key:
    codes = np.unique(values, return_inverse=True)[1]
    return Key(found.name, np.where(np.isnan(values), -1, codes), found.kind == "numeric")


def _as_groups(codes: Indices) -> Indices:
    """Coded from 0. A row with no group is a group of its own."""
    own = np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)
    return np.unique(own, return_inverse=True)[1].astype(np.int64)
