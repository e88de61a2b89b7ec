"""What would break an alias's callers if it moved to another model, each as a sentence."""

from collections.abc import Iterator

from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.features.inputs import Inputs
from wagwalsh.features.parts import Entries
from wagwalsh.model.decision import Decision
from wagwalsh.model.info import ModelDescription
from wagwalsh.schema.cells import Unreadable
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.names import match_names


def breaking_changes(
    old: ModelDescription,
    new: ModelDescription,
    old_inputs: Inputs | None,
    new_inputs: Inputs | None,
) -> list[str]:
    """Inputs are None if their model's file is damaged. Kinds then cannot be compared."""
    found = []
    sent = match_names(new.features, old.features)
    if unsent := [name for name in new.features if name not in sent]:
        found.append(f"It needs columns that the present model does not: {listed(unsent, 50)}.")
    if old_inputs and new_inputs:
        old_schema, new_schema = old_inputs.schema, new_inputs.schema
        old_lengths, new_lengths = _list_lengths(old_inputs), _list_lengths(new_inputs)
        for name, old_name in sent.items():
            before = old_schema.columns[old_schema.positions[old_name]]
            found += _refused_cells(before, new_schema.columns[new_schema.positions[name]])
            if name in new_lengths and new_lengths[name] != old_lengths.get(old_name):
                numbers = counted(new_lengths[name], "number")
                found.append(f"It takes only lists of {numbers} as {quoted(name)}.")
    if set(new.classes) != set(old.classes):
        found.append(_other_classes(old.classes, new.classes))
    return [*found, *_changed_rule(old.decision, new.decision)]


def _list_lengths(inputs: Inputs) -> dict[str, int]:
    """Of the columns whose lists must all have one length."""
    return {p.column: p.length for p in inputs.parts if isinstance(p, Entries) and not p.ragged}


def _refused_cells(old: Column, new: Column) -> Iterator[str]:
    """Try the old column's own cells on the new one, since some changes of kind do no harm."""
    if old.date_order and new.date_order and old.date_order != new.date_order:
        yield f"It reads the dates of {quoted(new.name)} as {new.date_order}, not {old.date_order}."
    if old.separator and new.separator and old.separator != new.separator:
        yield f"It splits {quoted(new.name)} with {new.separator!r}, not {old.separator!r}."
    if (old.kind, old.form, old.unit) == (new.kind, new.form, new.unit):
        return
    cells: list[object] = [old.example, *old.categories, *map(old.as_cell, old.range or ())]
    if old.holds_lists:
        cells.append(old.choices[:2] or [1, 2])
    if old.unit and old.form != "time":
        cells.append(f"1 {old.unit}")
    if old.form == "bounded":
        cells.append("<1")
    if old.kind == "text" and not old.form:
        cells.append("any text")
    reader = ColumnReader(new)
    for cell in cells:
        try:
            reader.parse(cell)  # Not `read`, which may take a lost cell for a missing one.
        except Unreadable:
            yield (
                f"Its column {quoted(new.name)} is {_kind(new)}, not {_kind(old)}, "
                f"so it refuses cells such as {quoted(cell)}."
            )
            return


def _kind(column: Column) -> str:
    details = " in ".join(filter(None, (column.form, column.unit)))
    return f"{column.kind} ({details})" if details else column.kind


def _other_classes(old: list[str], new: list[str]) -> str:
    changes = {"adds": set(new) - set(old), "lacks": set(old) - set(new)}
    said = [f"{verb} {listed(sorted(names))}" for verb, names in changes.items() if names]
    return f"It has other classes: it {' and '.join(said)}."


def _changed_rule(old: Decision, new: Decision) -> Iterator[str]:
    """A rule may be added, and its numbers may move: that is what tuning one is."""
    if old.threshold is not None:
        kept = new.threshold is not None and new.positive_class == old.positive_class
    else:
        kept = not old.class_weight or bool(new.class_weight)
    if not kept:
        yield f"Its decision rule is {_rule(new)}, not {_rule(old)}."


def _rule(decision: Decision) -> str:
    if decision.threshold is not None:
        return f"a threshold of {decision.threshold:.4g} for {quoted(decision.positive_class)}"
    return "class weights" if decision.class_weight else "the likeliest class"
