"""A target column as classes, each row's class, and the labels' type."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Indices
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.schema.categories import (
    category_key,
    commonest_spelling,
)
from wagwalsh.schema.cells import clean, fold
from wagwalsh.schema.frames import frame_cells, is_frame
from wagwalsh.schema.labels import LabelType, label_type
from wagwalsh.tables.inputs import fit_column
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.table import Table


def read_labels(table: Table, target: ColumnProfile) -> tuple[list[str], Indices, list[Notice]]:
    """The classes as they are spelled, and each row's class, or -1 if it has no label."""
    text = table.text([target.name]).to_series().fill_null("")
    words = target.possible_labels
    blanks = {marker: n for marker, n in target.missing_markers.items() if marker not in words}
    as_labels = target.model_copy(update={"missing_markers": blanks}).as_categories()
    column, values = fit_column(as_labels, text, table.options.missing or [])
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


def label_warnings(target: ColumnProfile, classes: list[str], n_blank: int) -> list[Notice]:
    name, warnings = quoted(target.name), []
    if n_blank:
        # A model keeps this warning, so it must not quote the unparseable cells.
        markers = [text for text in target.missing_markers if text not in classes]
        others = [listed(markers, 5)] if markers else []
        others += ["unreadable"] if set(target.unreadable) - set(classes) else []
        kinds = f" ({', or '.join(['empty', *others])})" if others else ""
        message = f"Left out {counted(n_blank, 'row')} with no label in {name}{kinds}."
        warnings.append(Notice(code="missing_labels", message=message, column=target.name))
    if words := target.possible_labels:
        message = (
            f"The label {listed(words)} in {name} is a class. If it marks rows that have "
            "no label, list it in `missing` when the file is read."
        )
        warnings.append(Notice(code="label_looks_missing", message=message, column=target.name))
    return warnings


def find_label_type(source: Any, table: Table, target: str, classes: list[str]) -> LabelType:
    """The target's type, which a table does not keep: its cells are all text.

    `source` is the frame, file or table that `table` stands for.
    """
    if is_frame(source) or isinstance(source, dict):
        for cells in frame_cells(source, [target]).values():
            label = next((cell for cell in cells if cell is not None and cell == cell), None)
            if isinstance(label, str | bytes):
                return "text"
            if isinstance(label, float | np.floating):
                return label_type(classes, "float")
    spelled, format = label_type(classes), table.profile.reading.format
    if format == "delimited" or table.has_typed_numbers(table.profile.names.index(target)):
        return spelled
    # Only Parquet says whether `true` was a string.
    return "boolean" if spelled == "boolean" and format != "parquet" else "text"
