"""Rows that repeat other rows, which would let a model be tested on what it has seen."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices

# The share of rows that must be repeats, beyond what chance gives, to count as many.
MANY = 0.1
# Copies agree on the label. If more than this share of repeated patterns do not, they are separate
# cases that look alike, and new rows will look like them too.
MAX_DISPUTED = 0.05
# With fewer patterns than this, a model that is kept from their copies has nothing to learn from.
MIN_PATTERNS = 20
# A pattern this common, and this large a share of the table, is a kind of row and not a copy.
COMMON_PATTERN_ROWS = 20
COMMON_PATTERN_SHARE = 0.02


@dataclass(frozen=True)
class Copies:
    n_repeats: int
    """Rows equal to an earlier one in every column, and in the target."""
    groups: Indices | None
    """Equal for rows that must be held out together. None if the repeats may be separate cases."""


def find_copies(values: Doubles, labels: Indices, seed: int) -> Copies | None:
    """The table's repeated rows, if it has many.

    A few columns of few values repeat by themselves. So repeats are set against those that remain
    when each column is shuffled within each class.
    """
    n_rows = len(labels)
    patterns = _patterns(np.zeros_like(labels), values.T)
    n_patterns, n_distinct = patterns.max() + 1, _patterns(patterns, [labels]).max() + 1
    if n_rows - n_distinct < MANY * n_rows:
        return None
    distinct_by_chance = _patterns(labels, _shuffled(values, labels, seed)).max() + 1
    if distinct_by_chance - n_distinct < MANY * n_rows:
        return None

    n_repeats, sizes = int(n_rows - n_distinct), np.bincount(patterns)
    disputed = n_distinct - n_patterns > MAX_DISPUTED * np.count_nonzero(sizes > 1)
    if disputed or n_patterns < MIN_PATTERNS:
        return Copies(n_repeats, None)
    common = sizes[patterns] > max(COMMON_PATTERN_ROWS, COMMON_PATTERN_SHARE * n_rows)
    return Copies(n_repeats, _patterns(patterns, [common * np.arange(1, n_rows + 1)]))


def _patterns(codes: Indices, columns: Iterable[Doubles | Indices]) -> Indices:
    """Codes from 0, equal where rows have equal `codes` and equal cells."""
    for column in columns:
        levels, cells = np.unique(column, return_inverse=True)
        distinct, codes = np.unique(codes * len(levels) + cells, return_inverse=True)
        if len(distinct) == len(codes):
            break
    return codes


def _shuffled(values: Doubles, labels: Indices, seed: int) -> Iterator[Doubles]:
    rng = np.random.default_rng(seed)
    class_rows = [np.flatnonzero(labels == code) for code in np.unique(labels)]
    for column in values.T:
        shuffled = np.empty(len(column))
        for rows in class_rows:
            shuffled[rows] = rng.permutation(column[rows])
        yield shuffled
