"""Groups of rows that are held out together: by a named column, or by one that names subjects."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.tables.inputs import read_inputs
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.training.data import TrainingData
from wagwalsh.training.subjects import MIN_EVIDENCE, MIN_SUBJECTS, Key, find_subjects, is_arbitrary

# Numbers with more rows each than this, such as ratings and ages, are not tried.
MAX_ROWS_OF_NUMBER = 50


def by_column(data: TrainingData, table: Table, found: ColumnProfile, keep: Mask) -> TrainingData:
    return replace(data, groups=_as_groups(_read_key(table, found, keep).codes))


def by_subject(
    data: TrainingData, table: Table, keep: Mask, may_drop: bool, ordered: Collection[str]
) -> TrainingData:
    """If a column names subjects, group by it, and hide all such categories from the members.

    The `ordered` columns stay numbers, whatever they look like.
    """
    keys = find_subjects(possible_keys(data, table, keep), data)
    if not keys:
        return data
    if keys[0].is_quantity and keys[0].name not in ordered:
        data = _with_numbers_as_names(data, table, keys[0].name, keep)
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


def _with_numbers_as_names(data: TrainingData, table: Table, name: str, keep: Mask) -> TrainingData:
    place, found = data.schema.positions.get(name), table.profile.find(name)
    if place is None or found is None or not is_arbitrary(data.values[:, place], data.labels):
        return data
    as_codes = found.model_copy(update={"kind": "categorical", "minimum": None})
    columns, values = list(data.schema.columns), data.values.copy()
    [columns[place]], values[:, [place]] = read_inputs(table, [as_codes], keep)
    return replace(data, schema=data.schema.with_columns(columns), values=values)


def possible_keys(data: TrainingData, table: Table, keep: Mask) -> Iterator[Key]:
    """Any column of many values that repeat, whether or not it is an input."""
    schema, most = data.schema, table.profile.n_rows * (1 - MIN_EVIDENCE / 2)
    for found in table.profile.columns:
        least = table.profile.n_rows / MAX_ROWS_OF_NUMBER if found.kind == "numeric" else 0
        is_many = max(least, MIN_SUBJECTS) <= found.n_distinct <= most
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
