"""A model trained again, on other rows, so that it can take the first one's place."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress
from wagwalsh.errors import RowError, TrainingError
from wagwalsh.model.model import Model
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.labels import label_type
from wagwalsh.schema.names import match_names
from wagwalsh.tables.file_scoring import table_drift
from wagwalsh.tables.inputs import forgetting
from wagwalsh.tables.sources import as_table, source_hash
from wagwalsh.tables.table import Table
from wagwalsh.training.reporting.result import TrainingResult
from wagwalsh.training.revising.matching import Match, match_columns
from wagwalsh.training.revising.options import options_of
from wagwalsh.training.revising.stacking import Stack
from wagwalsh.training.spec import TrainingSpec
from wagwalsh.training.train import train

# The fields of a column that say how callers write its cells.
CONVENTIONS = (
    *("missing", "unparseable", "number_style", "unit", "any_unit"),
    *("date_order", "mixed_conventions", "first_year", "serial_dates"),
)


def retrain(
    model: Model,
    tables: Sequence[Any] | Mapping[str, Any],
    *,
    n_jobs: int | None = None,
    progress: Progress | bool | None = None,
    dataset_hashes: Sequence[str] = (),
    parent_id: str | None = None,
) -> TrainingResult:
    """Train with `model`'s options and decision rule on a list of tables, stacked by column name.

    Each is what `train` takes. Give a dict to name them in messages. The new model needs no column
    that `model` does not, and reads cells as it does. `parent_id` names `model` in its provenance.
    """
    if isinstance(tables, list | tuple):
        tables = {f"Table {number}": table for number, table in enumerate(tables, 1)}
    if not isinstance(tables, dict) or not tables:
        raise TrainingError("Give a list of at least one table to retrain on.")
    opened = {source: as_table(table) for source, table in tables.items()}
    old, spec = model.info, options_of(model.info)
    matches = match_columns(model, spec, {name: table.profile for name, table in opened.items()})
    stack = Stack(opened, matches, old.classes)
    result = train(
        stack.table,
        _on_stack(spec, old.features, stack.table.profile.names),
        n_jobs=n_jobs,
        progress=progress,
        choice=old.provenance.choice,
    )
    new = result.model
    dataset_hashes = dataset_hashes or [*filter(None, map(source_hash, tables.values()))]
    provenance = {
        "dataset_hash": next(iter(dataset_hashes), None),
        "dataset_hashes": [*dataset_hashes],
        "parent_id": parent_id,
    }
    info = new.info.model_copy(
        update={
            "label_type": label_type(new.info.classes, old.label_type),
            "warnings": [
                *new.info.warnings,
                *stack.warnings,
                *_drifted(model, opened),
                *_ungrouped(new, matches, [*opened]),
            ],
            "provenance": new.info.provenance.model_copy(update=provenance),
        }
    )
    inputs = replace(
        new.inputs, schema=_as_callers_write(new.schema, _without_raw_cells(model), matches)
    )
    return TrainingResult(replace(new, info=info, inputs=inputs), result.held_out)


def _on_stack(spec: TrainingSpec, features: list[str], names: list[str]) -> TrainingSpec:
    """Only the old model's inputs may be inputs. The stack starts with the target."""
    if spec.columns:
        changes: dict[str, Any] = {"columns": features}
    else:
        changes = {"drop": [name for name in names[1:] if name not in features]}
    inputs = match_names([*spec.monotone], features)
    monotone = {name: way for name, way in spec.monotone.items() if name in inputs}
    return spec.model_copy(update=changes | {"monotone": monotone})


def _drifted(model: Model, tables: Mapping[str, Table]) -> Iterator[Notice]:
    """Drift is often why a model is retrained. But the rows of a broken feed would spoil it."""
    for source, table in tables.items():
        with suppress(RowError):  # The stack can read cells that the old model cannot.
            drifted = [column for column in table_drift(model, table).columns if column.drifted]
            if drifted:
                message = (
                    f"{source} differs from the old model's training rows in "
                    f"{listed([column.name for column in drifted], 5)}. Of the first: "
                    f"{drifted[0].change} If that is a fault, retrain without those rows."
                )
                yield Notice(code="drift", message=message, column=drifted[0].name)


def _ungrouped(model: Model, matches: list[Match], sources: list[str]) -> Iterator[Notice]:
    name = model.info.report.validation.column
    for match in matches:
        if match.name == name and (lacking := [s for s in sources if s not in match.found]):
            message = (
                f"{lacking[0]} has no column {quoted(name)}, so each of its rows was held out as a "
                "group of its own. If some belong to the same groups, the metrics are too good."
            )
            yield Notice(code="missing_groups", message=message, column=name)


def _without_raw_cells(model: Model) -> Schema:
    """0.1.0 kept unparseable cells among a column's markers. Their faults do the same work."""
    warned = {w.column for w in model.info.warnings if w.code == "unreadable_cells"}
    columns = model.schema.columns
    return model.schema.with_columns(
        [forgetting(c, c.missing) if c.name in warned and not c.unparseable else c for c in columns]
    )


def _as_callers_write(new: Schema, old: Schema, matches: list[Match]) -> Schema:
    """The stack was written in plain form, but requests will come as they did before."""
    columns = [_with_conventions(c, old.columns[old.positions[c.name]]) for c in new.columns]
    cells = {m.name: [cell for own in m.found.values() for cell in own.unreadable] for m in matches}
    return old.with_columns([forgetting(column, cells.get(column.name, [])) for column in columns])


def _with_conventions(new: Column, old: Column) -> Column:
    if new.is_coded != old.is_coded:  # A number that has turned out to name subjects.
        return new
    kept = {name: getattr(old, name) for name in CONVENTIONS}
    synonyms = {word: main for word, main in old.synonyms.items() if main in new.categories}
    if not (new.form or new.is_coded):
        kept["form"] = old.form
    return new.model_copy(update=kept | {"synonyms": synonyms | new.synonyms})
