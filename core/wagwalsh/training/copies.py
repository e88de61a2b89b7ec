"""Rows that repeat other rows, which would let a model be tested on what it has seen."""

from dataclasses import dataclass

import numpy as np

from wagwalsh.arrays import Doubles, Indices

# The share of rows that must be repeats, beyond what chance gives, to count as many.
MANY = 0.1
# A pattern this common, and this large a share of the table, is a kind of row and not a copy.
COMMON_PATTERN_ROWS = 20
COMMON_PATTERN_SHARE = 0.02


@dataclass(frozen=True)
class Copies:
    n_repeats: int
    """Rows equal to an earlier one in every column, and in the target."""
    groups: Indices
    """Equal for the copies of one row."""


def find_copies(values: Doubles, labels: Indices, seed: int) -> Copies | None:
    """The table's copies, if it has many.

    A few columns of few values repeat by themselves. So repeats are set against those that remain
    when each column is shuffled within each class.
    """
    n_rows, rng = len(labels), np.random.default_rng(seed)
    patterns, sizes = _patterns(values, labels, None)
    n_repeats = n_rows - len(sizes)
    if n_repeats < MANY * n_rows:
        return None
    by_chance = n_rows - len(_patterns(values, labels, rng)[1])
    if n_repeats - by_chance < MANY * n_rows:
        return None
    common = sizes[patterns] > max(COMMON_PATTERN_ROWS, COMMON_PATTERN_SHARE * n_rows)
    patterns[common] = len(sizes) + np.arange(np.count_nonzero(common))
    return Copies(n_repeats, np.unique(patterns, return_inverse=True)[1])


def _patterns(
    values: Doubles, labels: Indices, shuffler: np.random.Generator | None
) -> tuple[Indices, Indices]:
    """A code for each row, equal for equal rows, and the number of rows with each code."""
    class_rows = [np.flatnonzero(labels == code) for code in np.unique(labels)] if shuffler else []
    codes, sizes = labels, np.bincount(labels)
    for column in values.T:
        levels, cells = np.unique(column, return_inverse=True)
        if shuffler is not None:
            for rows in class_rows:
                cells[rows] = shuffler.permutation(cells[rows])
        _, codes, sizes = np.unique(
            codes * len(levels) + cells, return_inverse=True, return_counts=True
        )
        if len(sizes) == len(labels):
            break
    return codes, sizes
