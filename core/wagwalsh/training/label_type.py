"""The type of a target, which a table does not keep: its cells are all text."""

from typing import Any

import numpy as np

from wagwalsh.schema.frames import frame_cells, is_frame
from wagwalsh.schema.labels import LabelType, label_type
from wagwalsh.tables.table import Table


def find_label_type(source: Any, table: Table, target: str, classes: list[str]) -> LabelType:
    """`source` is what `train` was given: the frame, file or table that `table` stands for."""
    if is_frame(source) or isinstance(source, dict):
        for cells in frame_cells(source, [target]).values():
            label = next((cell for cell in cells if cell is not None and cell == cell), None)
            if isinstance(label, str | bytes):
                return "text"
            if isinstance(label, float | np.floating):
                return label_type(classes, "float")
    spelled = label_type(classes)
    is_typed = table.profile.reading.format != "delimited"
    are_strings = is_typed and not table.has_typed_numbers(table.profile.names.index(target))
    return "text" if are_strings and spelled != "boolean" else spelled
