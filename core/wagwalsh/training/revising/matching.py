"""Which column of each table is which of a model's, and the faults that profiles can show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from wagwalsh.common.messages import listed, quoted
from wagwalsh.errors import TableError, TrainingError
from wagwalsh.model.model import Model
from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.cells import Unreadable
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.names import describe_absent, match_names
from wagwalsh.tables.profile import ColumnProfile, TableProfile
from wagwalsh.training.spec import TrainingSpec


@dataclass(frozen=True)
class Match:
    """One column of the stack."""

    name: str
    found: Mapping[str, ColumnProfile]
    """By the name of each table that has it."""
    column: Column | None = None
    """How its cells are read. None for the target, and for what only tells rows apart."""


def match_columns(
    model: Model, spec: TrainingSpec, profiles: Mapping[str, TableProfile]
) -> list[Match]:
    """The target, the model's inputs, the columns that `spec` gives a role, then identifiers.

    `profiles` are by the name that messages give each table, such as `Dataset ds_1`.
    """
    info = model.info
    measures = _others([spec.time_column, spec.weight_column], [info.target, *info.features])
    names = [info.target, *info.features, *measures]
    for source, profile in profiles.items():
        if len(match_names(names, profile.names)) < len(names):
            absent = describe_absent(names, profile.names)
            raise TrainingError(f"{source} lacks {absent}, which the model was trained with.")
    names += _others([spec.group_column, info.report.validation.column], names)
    for profile in profiles.values():
        names += _others([c.name for c in profile.columns if c.kind == "id"], names)

    found: dict[str, dict[str, ColumnProfile]] = {name: {} for name in names}
    for source, profile in profiles.items():
        by_name = {column.name: column for column in profile.columns}
        for name, own in match_names(names, by_name).items():
            found[name][source] = by_name[own]
    columns = {column.name: column for column in model.schema.columns}
    columns |= {name: _measure(found[name], profiles) for name in measures}
    matches = [Match(name, found[name], columns.get(name)) for name in names if found[name]]
    _check(matches, info.classes, spec)
    return matches


def _others(names: Iterable[str | None], taken: Sequence[str]) -> list[str]:
    given = [name for name in dict.fromkeys(names) if name is not None]
    matched = match_names(given, taken)
    return [name for name in given if name not in matched]


def _measure(found: Mapping[str, ColumnProfile], profiles: Mapping[str, TableProfile]) -> Column:
    """A time or a weight that is no input. The model cannot settle it, so each table must."""
    for source, own in found.items():
        try:
            profiles[source].check_settled([own])
        except TableError as error:
            raise TrainingError(f"{source}: {error}") from None
        if not own.holds_values:
            raise mismatch(source, own, "it holds neither numbers nor dates")
    return next(iter(found.values())).as_values([])


def _check(matches: list[Match], classes: list[str], spec: TrainingSpec) -> None:
    target, *others = matches
    for source, own in target.found.items():
        if own.value_counts or not own.n_distinct:
            as_classes(source, own, [*(own.value_counts or ()), *own.possible_labels], classes)
    if _others([spec.group_column], [match.name for match in matches]):
        raise TrainingError(
            f"No table has the model's `group_column`, {quoted(spec.group_column)}."
        )
    for match in others:
        if match.column is None or match.column.is_coded:
            continue
        reader = ColumnReader(match.column)
        for source, own in match.found.items():
            for cell in _telling_cells(own, match.column):
                try:
                    reader.parse(cell)
                except Unreadable as why:
                    raise mismatch(source, own, f"{quoted(cell)} {why}") from None


def _telling_cells(own: ColumnProfile, column: Column) -> Sequence[object]:
    """Cells that the model must accept. Units cannot be converted, and a bare 12 is no share."""
    if not reads_itself(own, column):
        return [*(own.value_counts or own.samples)]
    if own.form == "time" or own.kind == "date":
        return []
    return [f"1 {own.unit}"] if own.unit else [own.minimum, own.maximum]


def reads_itself(own: ColumnProfile, column: Column) -> bool:
    """Whether a table found the same kind of values by itself. Otherwise the model reads them."""
    if not own.holds_values or own.needs_option:
        return False
    if own.form == "time":  # `13:45` may be a time of day or a duration, which has a unit.
        return column.form == "time" and bool(own.unit) == bool(column.unit)
    return column.kind == "date" if own.kind == "date" else column.takes_numbers


def mismatch(source: str, own: ColumnProfile, why: str) -> TrainingError:
    return TrainingError(
        f"{source} does not fit the model in column {quoted(own.name)}: {why}. "
        "Mend the table, or train a new model on it."
    )


def as_classes(source: str, own: ColumnProfile, labels: list[str], classes: list[str]) -> list[str]:
    """A table's labels as the model spells them. One that it does not know is a new class."""
    spelled = respelled(labels, classes, own.holds_values)
    if set(spelled).isdisjoint(classes):
        why = f"its labels, {listed(labels)}, are none of the classes {listed(classes)}"
        raise mismatch(source, own, why if labels else "no row has a label")
    return spelled


def respelled(
    texts: list[str], categories: list[str], are_numbers: bool, synonyms: Mapping[str, str] = {}
) -> list[str]:
    """Each text's category, or else the text. `1` and `0` are `yes` and `no` if they are alone."""
    index = CategoryIndex(categories, synonyms)
    codes = [index.find(text, are_numbers) for text in texts]
    if None not in (by_truth := [*map(index.find_by_truth, texts)]):
        codes = by_truth
    pairs = zip(texts, codes, strict=True)
    return [text if code is None else categories[code] for text, code in pairs]
