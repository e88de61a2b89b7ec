"""The matched rows as a table that can be trained on: as they were sent, and with their labels."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import to_json

from wagwalsh.common.messages import counted, listed
from wagwalsh.common.notices import Notice
from wagwalsh.errors import LimitError, TableError
from wagwalsh.model.model import Model
from wagwalsh.model.scored_columns import scored_names
from wagwalsh.schema.cells import clean, fold
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.names import match_names
from wagwalsh.tables.options import Kind, ReadLimits, ReadOptions
from wagwalsh.tables.table import Table, read_table
from wagwalsh_service.recording.batches import Row
from wagwalsh_service.recording.plain_cells import plain_cell
from wagwalsh_service.recording.row_ids import row_id

# Callers choose their keys, so without these one caller could make the table unreadable.
MAX_EXTRA_COLUMNS = 200
MAX_DEPTH = 8


class LabelledRows:
    """Writes JSON Lines for `model`, the alias's present one."""

    def __init__(
        self, file: BinaryIO, model: Model, id_column: str, label_column: str, classes: list[str]
    ) -> None:
        self._file, self._schema, self._target = file, model.schema, model.info.target
        self._id_column, self._has_text_labels = id_column, model.info.label_type == "text"
        self._fault: str | None = None
        self._own = [*dict.fromkeys([id_column, *model.schema.names])]
        # A row may have been sent with its label, or come from a file that was scored before.
        self._leaks = {*map(fold, [self._target, label_column, *scored_names(classes)])}
        self._extra: dict[str, str] = {}
        self._left_out: dict[str, None] = {}
        self._sent: set[str] = set()
        self._n_incomplete = 0
        self._names = lru_cache(maxsize=64)(self._name_columns)
        self._plain = {
            column.name: lru_cache(4096, typed=True)(partial(plain_cell, ColumnReader(column)))
            for column in model.schema.columns
        }

    def write(self, sent: Row, label: str) -> None:
        is_flat = {dict, list}.isdisjoint(map(type, sent.values()))
        flat = sent if is_flat else dict(_flattened(sent))
        names, is_complete = self._names(tuple(flat))
        self._n_incomplete += not is_complete
        row = {name: flat[key] for key, name in names}
        for name, plain in self._plain.items():
            if (cell := row.get(name)) is not None and not isinstance(cell, list):
                row[name] = plain(cell)
        if self._id_column not in self._schema.positions:
            row[self._id_column] = row_id(sent, self._id_column)
        row[self._target] = label
        self._file.write(to_json(row, inf_nan_mode="null") + b"\n")

    def _name_columns(self, keys: tuple[str, ...]) -> tuple[list[tuple[str, str]], bool]:
        """The keys to keep, each with its column. Callers may spell one name in several ways."""
        own = {key: name for name, key in match_names(self._own, keys).items()}
        taken = {*map(fold, self._own), ""}
        names = []
        for key in keys:
            if key in own:
                names.append((key, own[key]))
            elif (folded := fold(key)) in taken:
                continue
            elif folded in self._leaks:
                self._left_out[key] = None
            elif folded in self._extra or len(self._extra) < MAX_EXTRA_COLUMNS:
                names.append((key, self._extra.setdefault(folded, clean(key))))
            elif len(self._left_out) < MAX_EXTRA_COLUMNS:
                self._left_out[key] = None
        self._sent.update(own.values())
        return names, set(self._schema.names) <= set(own.values())

    def read(self, path: Path, limits: ReadLimits) -> Table | None:
        """The finished file as a table, with the kinds of column that the model was trained on."""
        columns = {column.name: column for column in self._schema.columns}
        kinds: dict[str, Kind] = {} if self._id_column in columns else {self._id_column: "id"}
        for name in self._sent & columns.keys():
            if columns[name].is_coded and not columns[name].form:
                kinds[name] = columns[name].kind
        if self._has_text_labels:
            kinds[self._target] = "categorical"
        try:
            return read_table(path, ReadOptions(kinds=kinds), limits)
        except (LimitError, TableError) as error:  # The metrics are still worth having.
            self._fault = str(error)
            return None

    def warnings(self) -> Iterator[Notice]:
        if self._fault:
            message = (
                f"The labelled rows were not saved as a dataset. {self._fault} "
                "`since` and `until` choose a part of them."
            )
            yield Notice(code="rows_not_saved", message=message)
        if left_out := [name for name in self._left_out if fold(name) != fold(self._target)]:
            message = (
                f"The labelled rows leave out {listed(left_out)}: columns that may hold the label "
                f"or an earlier answer, or that are past {MAX_EXTRA_COLUMNS} beside the model's."
            )
            yield Notice(code="column_left_out", message=message)
        if self._n_incomplete:
            message = (
                f"In {counted(self._n_incomplete, 'labelled row')}, columns that the alias's "
                "present model needs are empty or absent, since they were not sent."
            )
            yield Notice(code="columns_not_sent", message=message)


def _flattened(row: Row, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    """Nested objects give names such as `address.city`. What no model could read is left out."""
    for key, cell in row.items():
        if isinstance(cell, dict):
            if depth < MAX_DEPTH:
                yield from _flattened(cell, f"{prefix}{key}.", depth + 1)
        elif not isinstance(cell, list) or {dict, list}.isdisjoint(map(type, cell)):
            yield prefix + key, cell
