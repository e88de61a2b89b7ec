"""Rows that repeat other rows, which would let a model be tested on what it has seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.sampling import shuffled_by_class
from wagwalsh.training.data import TrainingData

# The share of rows that must be repeats, beyond what chance gives, to count as many.
MIN_DUPLICATE_SHARE = 0.05
# The share of the most unusual rows that must have a twin, beyond what chance gives.
MIN_UNUSUAL_TWINS = 0.1
# With fewer distinct rows than this, holding duplicates out together leaves too little to learn.
MIN_PATTERNS = 20
# A pattern with this many rows, and this share of the table, is a common case and no duplicate.
COMMON_PATTERN_ROWS = 20
COMMON_PATTERN_SHARE = 0.02


@dataclass(frozen=True)
class Duplicates:
    n_repeats: int
    """Rows equal to an earlier one in every input."""
    groups: Indices | None
    """Equal for rows that must be held out together. None if too few rows are distinct."""


def find_duplicates(data: TrainingData, seed: int) -> Duplicates | None:
    """The table's repeated rows, whatever their labels, if it has many.

    Few columns of few values repeat by chance, and new rows will repeat them too. So repeats are
    compared with those that remain when each column is shuffled within each class. And where
    ordinary rows repeat, unusual ones do not, whereas any row can be copied.
    """
    columns, labels, n_rows = data.columns, data.labels, len(data.labels)
    patterns = _patterns(np.zeros_like(labels), columns)
    sizes = np.bincount(patterns)
    if n_rows - len(sizes) < MIN_DUPLICATE_SHARE * n_rows:
        return None
    shuffled = _shuffled(data, seed)
    by_chance = _patterns(np.zeros_like(labels), shuffled)
    excess = _unusual_twins(patterns, columns) - _unusual_twins(by_chance, shuffled)
    if (
        by_chance.max() + 1 - len(sizes) < MIN_DUPLICATE_SHARE * n_rows
        or excess < MIN_UNUSUAL_TWINS
    ):
        return None
    if len(sizes) < MIN_PATTERNS:
        return Duplicates(n_rows - len(sizes), None)
    common = sizes[patterns] > max(COMMON_PATTERN_ROWS, COMMON_PATTERN_SHARE * n_rows)
    return Duplicates(n_rows - len(sizes), _patterns(patterns, [common * np.arange(1, n_rows + 1)]))


def _unusual_twins(patterns: Indices, columns: Sequence[Doubles | Indices]) -> float:
    """Of the third of the patterns whose cells are the rarest, the share that repeat."""
    _, firsts, sizes = np.unique(patterns, return_index=True, return_counts=True)
    commonness = np.zeros(len(firsts))
    for column in columns:
        _, cells, counts = np.unique(column[firsts], return_inverse=True, return_counts=True)
        commonness += np.log(counts[cells])
    return float(np.mean(sizes[commonness <= np.quantile(commonness, 1 / 3)] > 1))


def _patterns(codes: Indices, columns: Iterable[Doubles | Indices]) -> Indices:
    """Codes from 0, equal where rows have equal `codes` and equal cells."""
    for column in columns:
        levels, cells = np.unique(column, return_inverse=True)
        distinct, codes = np.unique(codes * len(levels) + cells, return_inverse=True)
        if len(distinct) == len(codes):
            break
    return codes


def _shuffled(data: TrainingData, seed: int) -> list[Doubles | Indices]:
    """`data.columns`, each in an order of its own. A cell's hour or choices move with the cell."""
    rng = np.random.default_rng(seed)
    orders = {name: shuffled_by_class(data.labels, rng) for name in data.schema.names}
    of_parts = [
        shuffled_by_class(data.labels, rng) if part.kind == "entries" else orders[part.column]
        for part in data.parts
        for _ in part.inputs()
    ]
    each = [*orders.values(), *of_parts, *(orders[name] for name in data.texts)]
    return [column[order] for column, order in zip(data.columns, each, strict=True)]
