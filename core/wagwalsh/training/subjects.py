"""Finds the column that says who a row is about, where a table has several rows of each.

Rows of one customer or patient are alike, so a model tested on some after learning from others
looks better than it will on anyone new. Such a column is told from an ordinary category, such as
a town or a product, by comparing pairs of rows that share a value with pairs that do not.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.training.data import TrainingData

MIN_SUBJECTS = 20
MAX_PAIRS = 3000
# Labels must agree by this many standard errors more than they do by chance.
CLEAR = 4.0
# The least product of `labels`, `repeated` and `evenness`. Real categories have a long tail,
# which new rows share, and move the label less.
MIN_EVIDENCE = 0.2
# The more rows a value has, the more it looks like a category, and the more their labels must
# agree: almost wholly from this many rows on,
MANY_ROWS, ONE_LABEL = 20, 0.98
# or half as much, where the other columns agree by this share too.
SHARED_COLUMNS = 0.2


class Key(NamedTuple):
    """A column that might name subjects."""

    name: str
    codes: Indices
    """From 0, in order of value if it `is_quantity`. -1 is missing."""
    is_quantity: bool


class Likeness(NamedTuple):
    labels: float
    """The share of two rows' difference in label that goes when they have the same value."""
    columns: float
    """The same, as a mean over the other columns."""
    repeated: float
    """The share of rows whose value another row has."""
    evenness: float
    """1 if every value has as many rows, and near 0 if a few values have most."""
    rows_each: float

    @property
    def evidence(self) -> float:
        return self.labels * self.repeated * self.evenness

    @property
    def names_subjects(self) -> bool:
        needed = min(self.rows_each / MANY_ROWS, ONE_LABEL)
        needed /= 2 if self.columns >= SHARED_COLUMNS else 1
        return self.evidence >= MIN_EVIDENCE and self.labels >= needed


def find_subjects(keys: Iterable[Key], data: TrainingData) -> list[Key]:
    """The keys that name subjects, the clearest first."""
    found = [
        (key.is_quantity, -likeness.evidence, number, key)
        for number, key in enumerate(keys)
        if (likeness := measure_likeness(key, data)) and likeness.names_subjects
    ]
    return [key for *_, key in sorted(found)]


def measure_likeness(key: Key, data: TrainingData) -> Likeness | None:
    """None unless many values repeat, and their rows clearly agree in their labels."""
    labels, sizes = data.labels, np.bincount(key.codes[key.codes >= 0])
    if np.count_nonzero(sizes > 1) < MIN_SUBJECTS:
        return None
    repeated, rows_each = sizes[sizes > 1].sum() / len(labels), sizes @ sizes / sizes.sum()
    evenness = sizes.sum() / rows_each / np.count_nonzero(sizes)
    if repeated * evenness < MIN_EVIDENCE:
        return None
    rows = _triples(key, np.random.default_rng(0))
    near, far = labels[rows[1:]] != labels[rows[0]]
    gain = far.astype(np.float64) - near
    if gain.mean() <= CLEAR * gain.std() / np.sqrt(len(gain)):
        return None
    shares = [
        share
        for column, cells in zip(data.schema.columns, data.values.T, strict=True)
        if column.name != key.name
        for share in _shared(cells[rows], column.is_coded)
    ]
    return Likeness(
        gain.mean() / far.mean(), float(np.mean(shares or 0)), repeated, evenness, rows_each
    )


def _triples(key: Key, rng: np.random.Generator) -> Indices:
    """(3, n) A row, another with its value, and one with a different value.

    For a quantity that is the next value up or down, or any strong column would name subjects.
    """
    codes = key.codes
    if not key.is_quantity:
        codes = np.append(rng.permutation(codes.max() + 1), -1)[codes]
    shuffled = rng.permutation(np.flatnonzero(codes >= 0))
    ordered = shuffled[np.argsort(codes[shuffled], kind="stable")]
    _, value, sizes = np.unique(codes[ordered], return_inverse=True, return_counts=True)
    places = rng.permutation(np.flatnonzero(value[1:] == value[:-1]))[:MAX_PAIRS]
    others = (value[places] + rng.choice([-1, 1], len(places))) % len(sizes)
    other_places = np.cumsum(sizes)[others] - 1 - rng.integers(sizes[others])
    return np.array([ordered[places], ordered[places + 1], ordered[other_places]])


def _shared(cells: Doubles, is_coded: bool) -> Iterator[float]:
    """For one column's cells of `_triples`. Nothing if they never differ."""
    ranks = rankdata(np.nan_to_num(cells, nan=np.inf)).reshape(cells.shape)
    distances = np.abs(ranks[1:] - ranks[0])
    near, far = np.mean(distances > 0 if is_coded else distances, axis=1)
    if far:
        yield 1 - near / far
