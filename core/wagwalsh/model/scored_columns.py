"""The columns that scoring gives, in a frame and in a scored file."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.schema.frames import is_polars
from wagwalsh.schema.row_warnings import RowWarnings


def scored_names(classes: Sequence[str]) -> list[str]:
    return ["prediction", "confidence", *(f"probability_{c}" for c in classes), "warnings"]


def scored_frame(
    like: Any,
    classes: Sequence[str],
    typed: NDArray[Any],
    labels: Indices,
    probabilities: Doubles,
    warnings: RowWarnings,
) -> Any:
    """A frame of the same kind as `like`. `typed` has the classes as `prediction` shows them."""
    # The caller's frame has already imported its library.
    library = sys.modules["polars" if is_polars(like) else "pandas"]

    def gathered(distinct: list[Any], codes: Indices) -> Any:
        series = library.Series(distinct)
        return series.gather(codes) if is_polars(like) else series.array.take(codes)

    columns = [
        gathered(typed.tolist(), labels),
        probabilities[np.arange(len(labels)), labels],
        *probabilities.T,
        # The spare text gives the column its type, even if no row has a warning.
        gathered([*warnings.texts(), ""], warnings.codes),
    ]
    named = dict(zip(scored_names(classes), columns, strict=True))
    if not is_polars(like):
        return library.DataFrame(named, index=like.index)
    return (library.LazyFrame if isinstance(like, library.LazyFrame) else library.DataFrame)(named)
