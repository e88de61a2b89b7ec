"""The cells of a pandas or Polars frame, without importing either."""

from collections.abc import Sequence
from typing import Any

from wagwalsh.common.messages import quoted
from wagwalsh.errors import RowError
from wagwalsh.schema.cells import Cells
from wagwalsh.schema.names import match_names


def frame_cells(frame: Any, wanted: Sequence[str]) -> dict[str, Cells]:
    """Each column by name. Only one that is `wanted` must have its name to itself."""
    if hasattr(type(frame), "collect"):
        frame = frame.collect()
    names = [str(name) for name in frame.columns]
    used = set(match_names(wanted, names).values())
    columns: dict[str, Cells] = {}
    for name, key in zip(names, frame.columns, strict=True):
        if name in used and names.count(name) > 1:
            raise RowError(f"The frame has more than one column named {quoted(name)}.")
        columns[name] = _cells(frame[key]) if name in used else []
    return columns


def _cells(series: Any) -> Any:
    if str(series.dtype) == ("float32" if hasattr(series, "notna") else "Float32"):
        return series.to_numpy()  # As a Python float, 0.1 would gain digits that training lacked.
    if hasattr(series, "notna"):  # pandas has several markers of its own for an empty cell.
        return series.astype(object).where(series.notna(), None).to_list()
    return series.to_list()
