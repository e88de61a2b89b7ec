"""Whether a table can train a classifier, as far as its profile tells."""

from collections.abc import Sequence

from wagwalsh.common.messages import listed, quoted
from wagwalsh.errors import TrainingError
from wagwalsh.schema.cells import fold
from wagwalsh.tables.profile import MAX_CLASSES, ColumnProfile, TableProfile, no_such_column

_MAX_NUMERIC_CLASSES = 50
_FEW_CLASSES = 10


def find_column(profile: TableProfile, name: str, role: str) -> ColumnProfile:
    """The column that a job names as its `role`, such as "target". It may be open to two meanings
    only if it is to be dropped."""
    column = profile.find(name)
    if column is None:
        raise TrainingError(f"Check `{role}`: {no_such_column(name, profile.names)}")
    profile.check_settled([] if role == "drop" else [column])
    return column


def check_target(
    profile: TableProfile,
    target: str,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
) -> list[ColumnProfile]:
    """Refuse a job that cannot succeed, or return its input columns in the table's order.

    `columns` are those that the job chose, whatever their kind. Otherwise all usable columns but
    `exclude` are taken.
    """
    labels = find_column(profile, target, "target")
    if fault := _class_fault(labels, profile.n_rows):
        raise TrainingError(fault, fields=["target"])
    alike = [name for name in columns or () if fold(name) == fold(labels.name)]
    if any(profile.find(name) is labels for name in alike):
        raise TrainingError(
            f"The target {quoted(labels.name)} cannot also be in `columns`.", fields=["columns"]
        )
    return choose_inputs(profile, columns, [labels.name, *exclude])


def choose_inputs(
    profile: TableProfile,
    columns: Sequence[str] | None,
    exclude: Sequence[str] = (),
    with_text: bool = True,
) -> list[ColumnProfile]:
    """Beside other dates, constant ones are among them, since one may be a snapshot's."""
    known = set(profile.names)
    named = {
        name if name in known else find_column(profile, name, "columns").name
        for name in (exclude if columns is None else columns)
    }
    candidates = [c for c in profile.columns if (c.name in named) == (columns is not None)]
    by_default = (None, "free_text") if with_text else (None,)
    usable = by_default if columns is None else (None, "free_text", "identifier")
    has_dates = any(c.kind == "date" and c.left_out in usable for c in candidates)
    inputs = [c for c in candidates if c.left_out in usable or (has_dates and c.is_constant_date)]
    if not inputs:
        reasons = ", ".join(f"{quoted(c.name)} ({c.left_out})" for c in candidates[:10])
        advice = f" Left out: {reasons}. Name an identifier in `columns` to use it."
        raise TrainingError(f"No column is left to predict from.{advice if reasons else ''}")
    profile.check_settled(column for column in inputs if not column.is_constant_date)
    return inputs


def _class_fault(target: ColumnProfile, n_rows: int) -> str | None:
    """Why this column cannot be a target, if it cannot."""
    name = quoted(target.name)
    words = target.possible_labels
    n_classes = target.n_distinct + len(set(map(fold, words)))
    n_labelled = n_rows - target.n_missing + sum(target.missing_markers.get(m, 1) for m in words)
    if n_classes == 0:
        return f"The target {name} is empty: no row has a label."
    if n_classes == 1:
        return (
            f"The target {name} has only one class, {listed(target.samples + words, 1)}. "
            "A classifier needs rows of at least two classes."
        )
    mostly_single = n_classes > max(_FEW_CLASSES, n_labelled / 2)
    if target.kind in ("numeric", "date") and target.form != "time":
        most = _MAX_NUMERIC_CLASSES if target.is_integer else 2 * _FEW_CLASSES
        if mostly_single or n_classes > most:
            return (
                f"The target {name} holds {n_classes:,} different "
                f"{'dates' if target.kind == 'date' else 'numbers'}, so it looks like a quantity. "
                "This service classifies; it does not do regression. Group the values into "
                "classes, or set the column's kind to categorical if they are classes already."
            )
    if mostly_single or n_classes > MAX_CLASSES or n_classes == n_labelled:
        return (
            f"The target {name} has {n_classes:,} different values in {n_labelled:,} labelled "
            f"rows. This service classifies rows into at most {MAX_CLASSES} classes, and needs "
            "several rows of each. Choose another target, or add rows."
        )
    return None
