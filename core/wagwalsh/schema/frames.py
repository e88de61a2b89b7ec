"""The columns of a pandas or Polars frame, with their declared types, for training and predicting.

Neither library is imported, since a loaded model needs only NumPy. Nor is pyarrow needed.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from wagwalsh.common.messages import quoted
from wagwalsh.errors import RowError, TableError
from wagwalsh.schema.cells import Cells, CodedCells, clean, fold
from wagwalsh.schema.names import match_names

# A frame's library takes as long to start an operation as Python does to read this many cells.
_MIN_CODED_ROWS = 2000
_POLARS_CATEGORIES = ("String", "Categorical", "Enum", "Boolean")
# The types of dates with no zone, in NumPy and in Polars.
_NAIVE_DATES = re.compile(r"datetime64\[\w+\]|Date|Datetime\(.*time_zone=None\)")


class FrameColumn(NamedTuple):
    """`series` is as the frame holds it: a pandas or Polars series, an array or a list."""

    name: str
    series: Any

    def cells(self) -> Cells:
        """An array of numbers, or a list of cells that keep their types. None is missing."""
        series = self.series
        if is_polars(series):
            series = simplified(series)
            cells: Cells = series.to_numpy() if series.dtype.is_float() else series.to_list()
            return cells
        dtype = getattr(series, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
            return np.asarray(series)
        if hasattr(series, "notna"):  # pandas has several markers of its own for an empty cell.
            series = np.where(series.array.isna(), None, series.array.astype(object))
        return list(series)

    def compact_cells(self, as_dates: bool) -> Cells:
        """`cells`, with no Python object for each row where the frame's library can avoid it."""
        series = self.series
        if as_dates and _NAIVE_DATES.fullmatch(str(getattr(series, "dtype", None))):
            return np.asarray(series)
        if len(series) < _MIN_CODED_ROWS:
            return self.cells()
        return _polars_cells(series) if is_polars(series) else _pandas_cells(series)


def _polars_cells(series: Any) -> Cells:
    dtype = series.dtype
    name = dtype.base_type().__name__
    if dtype.is_integer() and not name.endswith("128") and not series.has_nulls():
        return np.asarray(series.to_numpy())
    if not (dtype.is_integer() or dtype.is_temporal() or name in _POLARS_CATEGORIES):
        return _cells(series)
    distinct = series.unique()
    codes = series.replace_strict(distinct, type(series)(np.arange(len(distinct))))
    return CodedCells(_cells(distinct), codes.to_numpy())


def _pandas_cells(series: Any) -> Cells:
    dtype = getattr(series, "dtype", None)
    is_plain = isinstance(dtype, np.dtype) and dtype.kind in "fiub"
    if hasattr(series, "factorize") and not is_plain:
        with suppress(TypeError, NotImplementedError, UnicodeError):  # Cells such as lists
            codes, found = series.factorize()
            distinct = _cells(found)
            # Among other objects, hashing takes 1 for True.
            if dtype != np.dtype(object) or set(map(type, distinct)) <= {str}:
                return CodedCells([*distinct, None], codes)  # An empty cell has the code -1.
    return _cells(series)


def _cells(series: Any) -> Cells:
    return FrameColumn("", series).cells()


def is_polars(data: object) -> bool:
    return any(kind.__module__.startswith("polars") for kind in type(data).__mro__)


def is_frame(data: object) -> bool:
    # Ask the class: a lazy frame would work out its columns, with a warning.
    return hasattr(type(data), "columns")


def check_frame(data: object) -> None:
    if not is_frame(data):
        raise RowError(
            f"Expected a pandas or Polars DataFrame, but got {type(data).__name__}. "
            "For a list of rows, call predict."
        )


def collected(data: Any) -> Any:
    """A lazy frame's rows. Anything else stays as it is."""
    return data.collect() if hasattr(type(data), "collect") else data


def frame_columns(frame: Any, with_index: bool = False) -> list[FrameColumn]:
    """The columns of a frame, or of a mapping from names to sequences. Names may repeat.

    Rows to predict are read `with_index`, which may hold their ids. A model never learns from it.
    """
    frame = collected(frame)
    if hasattr(type(frame), "get_columns"):
        return [FrameColumn(series.name, series) for series in frame.get_columns()]
    if not (isinstance(frame, Mapping) or (is_frame(frame) and hasattr(frame, "items"))):
        raise TableError(f"Expected a pandas or Polars DataFrame, but got {type(frame).__name__}.")
    columns = [FrameColumn(str(name), series) for name, series in frame.items()]
    if not (with_index and (levels := _named_levels(frame))):
        return columns
    index = [FrameColumn(name, _level_series(frame, level)) for name, level in levels.items()]
    # A column with a blank name is known by its position, which must not shift.
    return index + columns if all(column.name.strip() for column in columns) else columns + index


def _named_levels(frame: Any) -> dict[str, int]:
    """The position of each level of a pandas frame's index whose name nothing else has.

    Names match in any case, so a level `age` would be read in place of a column `Age`.
    """
    names = getattr(getattr(frame, "index", None), "names", ())
    named = {level: clean(str(name)) for level, name in enumerate(names) if name is not None}
    if not named:
        return {}
    counts, columns = Counter(named.values()), {fold(str(name)) for name in frame.columns}
    return {
        name: level
        for level, name in named.items()
        if name and counts[name] == 1 and fold(name) not in columns
    }


def _level_series(frame: Any, level: int) -> Any:
    # pandas would take a level's position for the name of another, where names are integers.
    index = frame.index.set_names([None] * frame.index.nlevels)
    return index.get_level_values(level).to_series()


def frame_cells(frame: Any, wanted: Sequence[str], dates: Collection[str] = ()) -> dict[str, Cells]:
    """The cells of the `wanted` columns. Others are left empty, and only serve error messages.

    Those among `dates` may come as an array of datetime64.
    """
    columns = frame_columns(frame, with_index=True)
    counts = Counter(column.name for column in columns)
    used = {sent: name in dates for name, sent in match_names(wanted, counts).items()}
    if repeated := [name for name in counts if name in used and counts[name] > 1]:
        raise RowError(f"The frame has more than one column named {quoted(repeated[0])}.")
    return {c.name: c.compact_cells(used[c.name]) if c.name in used else [] for c in columns}


def distinct_cells(frame: Any, name: str) -> list[Any]:
    """Those of a collected frame's column or index, if one has that name and holds no lists."""
    keys = {str(key): key for key in frame.columns} if is_frame(frame) else {}
    levels = _named_levels(frame) if keys else {}
    for sent in match_names([name], [*keys, *levels]).values():
        series = frame[keys[sent]] if sent in keys else _level_series(frame, levels[sent])
        if is_polars(series) and series.dtype.is_temporal():  # Its cells would come as text.
            return list(series.unique())
        if len(series.shape) == 1:
            cells = FrameColumn(name, series).compact_cells(as_dates=False)
            cells = cells.distinct if isinstance(cells, CodedCells) else cells
            if isinstance(cells, np.ndarray):
                return list(np.unique(cells))
            with suppress(TypeError):
                return list(dict.fromkeys(cells))
    return []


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
