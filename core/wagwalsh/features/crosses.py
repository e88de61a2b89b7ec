"""Feature crosses: the target encoding of a pair of columns, or of a number's exact value."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked, checked_indices
from wagwalsh.errors import ModelFileError

# Levels run from -MAX_LEVEL to MAX_LEVEL, and an empty cell is the one after.
MAX_LEVEL = 2**20
EMPTY_LEVEL = MAX_LEVEL + 1
KEY_BASE = 4 * MAX_LEVEL
# With fewer keys to find, binary search alone is as quick as a hash table.
MIN_HASHED_KEYS = 512
# 2^64 over the golden ratio, for Fibonacci hashing.
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
SHARED = -1


def to_levels(cells: Doubles, origin: Doubles, step: Doubles) -> Indices:
    """Whole numbers that are equal where the cells are."""
    with np.errstate(over="ignore"):
        levels = np.rint((cells - origin) / step).clip(-MAX_LEVEL, MAX_LEVEL)
    return np.where(np.isnan(levels), EMPTY_LEVEL, levels).astype(np.int64)


def find_keys(stored: Indices, keys: Indices) -> Indices:
    """Each key's place among the ascending `stored` ones, or the place after them."""
    places = stored.searchsorted(keys)
    places[stored.take(places, mode="clip") != keys] = len(stored)
    return places


def _hash(keys: Indices, n_slots: int) -> Indices:
    """`n_slots` is a power of two."""
    spare_bits = np.uint64(65 - n_slots.bit_length())
    return (keys.view(np.uint64) * HASH_FACTOR >> spare_bits).view(np.int64)


@dataclass(frozen=True)
class Crosses:
    """A cross's key is its number and its two levels, as digits in base `KEY_BASE`."""

    columns: Indices
    """(2, crosses) The two are the same for a single column."""
    origin: Doubles
    step: Doubles
    """Both (2, crosses), for `to_levels`."""
    keys: Indices
    """Ascending, over all crosses."""
    table: Singles
    """(keys + 1, width) Each key's features. The last row is for any other key."""

    @cached_property
    def feature_columns(self) -> Indices:
        """(2, features) The columns that each feature reads."""
        return self.columns.repeat(self.table.shape[1], axis=1)

    @cached_property
    def key_starts(self) -> Indices:
        return np.arange(self.columns.shape[1]) * KEY_BASE**2

    def transform(self, values: Doubles) -> Singles:
        """Shape (rows, crosses * width)."""
        cells = values.T[self.columns]
        first, second = to_levels(cells, self.origin[..., None], self.step[..., None])
        keys = self.key_starts[:, None] + first * KEY_BASE + second
        found = self.table.take(self._find(keys.T.ravel()), axis=0)
        return found.reshape(len(values), self.feature_columns.shape[1])

    def _find(self, keys: Indices) -> Indices:
        """`find_keys` through a hash table. Only a key whose slot is shared needs the search."""
        if len(keys) < MIN_HASHED_KEYS:
            return find_keys(self.keys, keys)
        places = self._slots.take(_hash(keys, len(self._slots))).astype(np.int64)
        shared = np.flatnonzero(places == SHARED)
        places[shared] = self.keys.searchsorted(keys[shared])
        return np.where(self.keys.take(places, mode="clip") == keys, places, len(self.keys))

    @cached_property
    def _slots(self) -> NDArray[np.int32]:
        """By hash, the place of the only key that has it, or `SHARED`."""
        slots = np.zeros(4 << len(self.keys).bit_length(), np.int32)
        hashes, places = _hash(self.keys, len(slots)), np.arange(len(self.keys))
        slots[hashes] = places
        slots[hashes[slots[hashes] != places]] = SHARED
        return slots

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f"cross_{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_columns: int) -> Self:
        columns = checked_indices(arrays, "cross_columns", (2, None), n_columns)
        keys = checked(arrays, "cross_keys", np.int64, (None,))
        crosses = cls(
            columns=columns,
            origin=checked(arrays, "cross_origin", np.float64, columns.shape),
            step=checked(arrays, "cross_step", np.float64, columns.shape),
            keys=keys,
            table=checked(arrays, "cross_table", np.float32, (len(keys) + 1, None)),
        )
        if not len(keys) or (keys[1:] <= keys[:-1]).any() or (crosses.step <= 0).any():
            raise ModelFileError("The model file's feature crosses are out of order.")
        return crosses
