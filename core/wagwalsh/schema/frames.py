"""The columns of a pandas or Polars frame, with their declared types, for training and predicting.

Neither library is imported, since a loaded model needs only NumPy. Nor is pyarrow needed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from wagwalsh.common.messages import quoted
from wagwalsh.errors import RowError, TableError
from wagwalsh.schema.cells import Cells
from wagwalsh.schema.names import match_names


class FrameColumn(NamedTuple):
    """`series` is as the frame holds it: a pandas or Polars series, an array or a list."""

    name: str
    series: Any

    def cells(self) -> Cells:
        """An array of numbers, or a list of cells that keep their types. None is missing."""
        series = self.series
        if type(series).__module__.startswith("polars"):
            series = simplified(series)
            cells: Cells = series.to_numpy() if series.dtype.is_float() else series.to_list()
            return cells
        dtype = getattr(series, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
            return np.asarray(series)
        if hasattr(series, "notna"):  # pandas has several markers of its own for an empty cell.
            series = series.astype(object).where(series.notna(), None).to_numpy()
        return list(series)


def is_frame(data: object) -> bool:
    # Ask the class: a lazy frame would work out its columns, with a warning.
    return hasattr(type(data), "columns")


def frame_columns(frame: Any) -> list[FrameColumn]:
    """The columns of a frame, or of a mapping from names to sequences. Names may repeat."""
    if hasattr(type(frame), "collect"):
        frame = frame.collect()
    if hasattr(type(frame), "get_columns"):
        return [FrameColumn(series.name, series) for series in frame.get_columns()]
    if not (isinstance(frame, Mapping) or (is_frame(frame) and hasattr(frame, "items"))):
        raise TableError(f"Expected a pandas or Polars DataFrame, but got {type(frame).__name__}.")
    return [FrameColumn(str(name), series) for name, series in frame.items()]


def frame_cells(frame: Any, wanted: Sequence[str]) -> dict[str, Cells]:
    """The cells of the `wanted` columns. Others are left empty, and only serve error messages."""
    columns = frame_columns(frame)
    counts = Counter(column.name for column in columns)
    used = set(match_names(wanted, counts).values())
    if repeated := [name for name in counts if name in used and counts[name] > 1]:
        raise RowError(f"The frame has more than one column named {quoted(repeated[0])}.")
    return {column.name: column.cells() if column.name in used else [] for column in columns}


def is_compound(dtype: Any) -> bool:
    """Whether a Polars type is nested, and more than a flat list."""
    return bool(dtype.is_nested() and getattr(dtype, "inner", dtype).is_nested())


def simplified(series: Any) -> Any:
    """A Polars series with dates, times, structs and bytes as text. A zone's time stays local."""
    if is_compound(series.dtype):
        return type(series)([None if c is None else str(c) for c in series.to_list()], dtype=str)
    match series.dtype.base_type().__name__:
        case "Extension":
            return simplified(series.ext.storage())
        case "Datetime":
            zone = {None: "", "UTC": "Z"}.get(series.dtype.time_zone, "%:z")
            return series.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + zone).str.strip_suffix("T00:00:00")
        case "Date" | "Time":
            return series.cast(str)
        case "Binary":
            try:
                return type(series)([c.decode() if c else None for c in series], dtype=str)
            except UnicodeDecodeError:
                return series.bin.encode("hex")
    return series
