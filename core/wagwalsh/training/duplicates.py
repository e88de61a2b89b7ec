"""Rows that repeat other rows, which would let a model be tested on what it has seen."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices

# The share of rows that must be repeats, beyond what chance gives, to count as many.
MIN_DUPLICATE_SHARE = 0.1
# True duplicates have one label. If more than this share of repeated patterns have several, they
# are separate cases that look alike, and new rows will look like them too.
MAX_CONFLICTING = 0.05
# With fewer distinct rows than this, holding duplicates out together leaves too little to learn.
MIN_PATTERNS = 20
# A pattern with this many rows, and this share of the table, is a common case and no duplicate.
COMMON_PATTERN_ROWS = 20
COMMON_PATTERN_SHARE = 0.02


@dataclass(frozen=True)
class Duplicates:
    n_repeats: int
    """Rows equal to an earlier one in every column, and in the target."""
    groups: Indices | None
    """Equal for rows that must be held out together. None if the repeats may be separate cases."""


def find_duplicates(values: Doubles, labels: Indices, seed: int) -> Duplicates | None:
    """The table's repeated rows, if it has many.

    Few columns of few values repeat by chance. So repeats are compared with those that remain
    when each column is shuffled within each class.
    """
    n_rows = len(labels)
    patterns = _patterns(np.zeros_like(labels), values.T)
    n_patterns, n_distinct = patterns.max() + 1, _patterns(patterns, [labels]).max() + 1
    if n_rows - n_distinct < MIN_DUPLICATE_SHARE * n_rows:
        return None
    distinct_by_chance = _patterns(labels, _shuffled(values, labels, seed)).max() + 1
    if distinct_by_chance - n_distinct < MIN_DUPLICATE_SHARE * n_rows:
        return None

    n_repeats, sizes = int(n_rows - n_distinct), np.bincount(patterns)
    conflicting = n_distinct - n_patterns > MAX_CONFLICTING * np.count_nonzero(sizes > 1)
    if conflicting or n_patterns < MIN_PATTERNS:
        return Duplicates(n_repeats, None)
    common = sizes[patterns] > max(COMMON_PATTERN_ROWS, COMMON_PATTERN_SHARE * n_rows)
    return Duplicates(n_repeats, _patterns(patterns, [common * np.arange(1, n_rows + 1)]))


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
