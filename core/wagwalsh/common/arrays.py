"""Array types, and the checked reading of arrays that come from a model file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wagwalsh.errors import ModelFileError

Doubles = NDArray[np.float64]
# Features and network weights: twice the speed of doubles, and ample for a classifier's inputs.
Singles = NDArray[np.float32]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]


def pick(array: NDArray[Any] | None, rows: Indices | Mask | slice) -> NDArray[Any] | None:
    """Some rows of an optional array, such as weights or groups."""
    return None if array is None else array[rows]


def checked(
    arrays: Arrays, name: str, dtype: DTypeLike, shape: tuple[int | None, ...]
) -> NDArray[Any]:
    """The named array, if it is finite and has this type and shape. None stands for any length."""
    if name not in arrays:
        raise ModelFileError(f"The model file lacks the array {name!r}.")
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if array.dtype != dtype or not fits:
        raise ModelFileError(
            f"The model file's array {name!r} is {array.dtype} of shape {array.shape}, "
            f"not {np.dtype(dtype)} of shape {shape}."
        )
    if not np.isfinite(array).all():
        raise ModelFileError(f"The model file's array {name!r} holds a value that is not finite.")
    return array


def checked_indices(
    arrays: Arrays, name: str, shape: tuple[int | None, ...], bound: int
) -> Indices:
    """The named array, if each of its entries is in 0 .. bound - 1."""
    array = checked(arrays, name, np.int64, shape)
    if ((array < 0) | (array >= bound)).any():
        raise ModelFileError(f"The model file's array {name!r} points outside 0 to {bound - 1}.")
    return array
