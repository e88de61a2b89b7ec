"""How a model's inputs were distributed in training, as counts of rows in bins.

An input has a few ascending *points*: deciles of a number, or the codes of common categories.
Its bins are: below the first point, at it, between it and the next, and so on, and last, missing.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked, checked_indices
from wagwalsh.errors import ModelFileError
from wagwalsh.features.inputs import Inputs
from wagwalsh.features.parts import Cycles
from wagwalsh.schema.column_reader import UNSEEN

DECILES = np.linspace(0, 1, 11)
MAX_POINTS = 25
# A value this near a point, for its size, is at it. Some callers send single precision.
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Distributions:
    positions: Indices
    """The inputs that are watched, by their place in a decoded row."""
    sizes: Indices
    """How many points each has."""
    points: Doubles
    """Those of each input in turn."""
    counts: Doubles
    """(views, bins of all inputs) The training rows, in each way that later rows may resemble them.
    A share that lies between those of two views is no change."""
    independent_rows: Doubles
    """(1,) What the training rows are worth, where some are of one subject."""
    probabilities: Singles
    """(views, blocks, classes) The model's own, averaged over blocks of similar training rows."""

    def each(self) -> Iterator[tuple[int, Doubles, slice]]:
        """Each input's position and points, and the place of its bins among all counts."""
        ends = pairwise([0, *np.cumsum(self.sizes).tolist()])
        for number, (start, stop) in enumerate(ends):
            bins = slice(2 * (start + number), 2 * (stop + number + 1))
            yield int(self.positions[number]), self.points[start:stop], bins

    @cached_property
    def _all_edges(self) -> list[Doubles]:
        return [_edges(points) for _, points, _ in self.each()]

    def count(self, values: Doubles) -> Indices:
        """How many of these decoded rows fall in each bin."""
        # Sorting takes a third of the time of looking for each value's bin.
        ordered = np.ascontiguousarray(values.T[self.positions])
        ordered.sort()
        ends = np.concatenate([*map(np.ndarray.searchsorted, ordered, self._all_edges)])
        # An input's last edge closes its missing values, and so is also where the next starts.
        last = np.cumsum(2 * self.sizes + 2) - 1
        ends[last] = len(values)
        counts = np.diff(ends, prepend=0)
        counts[last[:-1] + 1] += len(values)
        return counts

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: Inputs, n_classes: int) -> Self:
        positions = checked_indices(arrays, "positions", (None,), len(inputs.described))
        sizes = checked_indices(arrays, "sizes", positions.shape, MAX_POINTS + 1)
        n_points = int(sizes.sum())
        found = cls(
            positions,
            sizes,
            checked(arrays, "points", np.float64, (n_points,)),
            checked(arrays, "counts", np.float64, (None, 2 * (n_points + len(sizes)))),
            checked(arrays, "independent_rows", np.float64, (1,)),
            checked(arrays, "probabilities", np.float32, (None, None, n_classes)),
        )
        has_rows = found.counts.size and found.probabilities.size and found.independent_rows[0] >= 1
        if not (has_rows and found._fits(inputs)):
            raise ModelFileError("The model file's training distributions are out of order.")
        return found

    def _fits(self, inputs: Inputs) -> bool:
        for position, points, bins in self.each():
            counts, watched = self.counts[:, bins], inputs.described[position]
            if not len(points) or (points[1:] <= points[:-1]).any():
                return False
            if counts.min() < 0 or counts.max() > 2**53 or not counts.any(axis=1).all():
                return False
            is_coded = points[0] == UNSEEN and points[-1] < len(watched.categories)
            if watched.role == "category" and not is_coded:
                return False
        return True


def bins_of(values: Doubles, points: Doubles) -> Indices:
    return _edges(points)[:-1].searchsorted(values, "right")


def _edges(points: Doubles) -> Doubles:
    """The upper end of each bin, which it does not include. NaN sorts after every number."""
    reach = np.abs(points) * TOLERANCE
    halfway = points[:-1] / 2 + points[1:] / 2
    with np.errstate(over="ignore"):
        low = np.maximum(points - reach, [-np.inf, *halfway])
        high = np.minimum(np.nextafter(points + reach, np.inf), [*halfway, np.inf])
    return np.append(np.column_stack([low, high]), [np.nan, np.nan])


def choose_points(
    inputs: Inputs, values: Doubles, moving: Collection[int]
) -> Iterator[tuple[int, Doubles]]:
    """The inputs to watch, and their points. New rows bring new values at the `moving` places."""
    # One day's rows all have one weekday.
    cycles = {i.part for part in inputs.parts if isinstance(part, Cycles) for i in part.inputs()}
    for position, found in enumerate(inputs.described):
        if found.part in cycles:
            continue
        known = np.sort(values[:, position])
        known = known[: known.searchsorted(np.nan)]
        is_moving = position in moving
        if found.role == "category":
            points = [UNSEEN, *([] if is_moving else _commonest_codes(known))]
        elif is_moving and len(known):
            points = [0, known[0] - 1]  # Only zero, or a step back in time, is a change.
        else:
            points = [0, *_deciles(known)]  # Zero is what a broken source most often sends.
        yield position, np.unique(np.array(points, np.float64))


def _commonest_codes(known: Doubles) -> Indices:
    counts = np.bincount(known[known != UNSEEN].astype(np.int64))
    return np.argsort(-counts, kind="stable")[: min(MAX_POINTS - 1, np.count_nonzero(counts))]


def _deciles(ordered: Doubles) -> list[float]:
    """If most rows have one value, that value and the deciles of the rest."""
    if not len(ordered):
        return []
    median = ordered[len(ordered) // 2]
    others = ordered[ordered != median]
    spread = others if 0 < len(others) < len(ordered) / 2 else ordered
    return [median, *spread[np.minimum(DECILES * len(spread), len(spread) - 1).astype(np.int64)]]
