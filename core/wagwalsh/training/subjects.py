"""Finds the column that says who a row is about, where a table has several rows of each.

Rows of one customer or patient are alike, so a model tested on some after learning from others
looks better than it will on anyone new. Such a column is told from an ordinary category, such as
a town or a product, by comparing pairs of rows that share a value with pairs that do not.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import chi2_contingency, kstest, rankdata
from scipy.stats.contingency import crosstab

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.training.data import TrainingData

MIN_SUBJECTS = 10
MAX_PAIRS = 3000
# Labels must agree by this many standard errors more than they do by chance.
CLEAR = 4.0
MIN_EVIDENCE = 0.2
# A subject has traits if the other columns agree by this share.
TRAITS = 0.2
# Fewer values than this are subjects only with traits, and with few rows each or nearly one label.
MANY_VALUES, FEW_ROWS, ONE_LABEL = 100, 12, 0.8
# Otherwise labels must agree by this much for each row of a value. With traits, half of that or
# half of all will do.
AGREEMENT_PER_ROW = 0.05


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
    sizes: Indices
    """The rows of each value."""

    @property
    def evidence(self) -> float:
        """Real categories have a long tail. So may customers, but their rows are much alike."""
        evenness = self.sizes.mean() ** 2 / np.square(self.sizes).mean()
        return self.labels * self.repeated * float(max(evenness, self.labels * self.columns**2))

    @property
    def names_subjects(self) -> bool:
        rows_each, has_traits = np.median(self.sizes[self.sizes > 1]), self.columns >= TRAITS
        if self.evidence < MIN_EVIDENCE:
            return False
        if len(self.sizes) < MANY_VALUES:
            return has_traits and bool(rows_each <= FEW_ROWS or self.labels >= ONE_LABEL)
        # Chance would give the sizes a variance of their mean. Only a panel has them equal.
        if self.sizes.var() < self.sizes.mean() / 4:
            return True
        needed = AGREEMENT_PER_ROW * rows_each
        return bool(self.labels >= (min(needed, 1) / 2 if has_traits else needed))


def find_subjects(keys: Iterable[Key], data: TrainingData) -> list[Key]:
    """The keys that name subjects, the clearest first."""
    found = [
        (key.is_quantity, -likeness.evidence, number, key)
        for number, key in enumerate(keys)
        if (likeness := measure_likeness(key, data)) and likeness.names_subjects
    ]
    return [key for *_, key in sorted(found)]


def is_arbitrary(numbers: Doubles, labels: Indices) -> bool:
    """Whether numbers only name subjects: whole, evenly spread, and unrelated to the label."""
    distinct, firsts = np.unique(numbers[~np.isnan(numbers)], return_index=True)
    places = (distinct - distinct[0]) / np.ptp(distinct)
    max_gap = 0.05 + 1.5 / len(places) ** 0.5
    if (distinct % 1).any() or kstest(places, "uniform").statistic > max_gap:
        return False
    quarters = np.arange(len(places)) * 4 // len(places)
    counts = crosstab(quarters, labels[~np.isnan(numbers)][firsts]).count
    return bool(chi2_contingency(counts).pvalue > 0.01)


def measure_likeness(key: Key, data: TrainingData) -> Likeness | None:
    """None unless many values repeat, and their rows clearly agree in their labels."""
    labels, sizes = data.labels, np.bincount(key.codes[key.codes >= 0])
    repeated = sizes[sizes > 1].sum() / len(labels)
    if np.count_nonzero(sizes > 1) < MIN_SUBJECTS or repeated < MIN_EVIDENCE:
        return None
    rows = _triples(key, np.random.default_rng(0))
    near, far = labels[rows[1:]] != labels[rows[0]]
    gain = far.astype(np.float64) - near
    if gain.mean() <= CLEAR * gain.std() / np.sqrt(len(gain)):
        return None
    if key.is_quantity and key.name in data.schema.positions:
        first, second = np.nan_to_num(data.values[rows[:2]], nan=np.inf)
        if (first == second).all(axis=1).mean() > 0.5:
            return None  # Any fine number recurs in plain copies, which have a rule of their own.
    shares = [
        share
        for column, cells in zip(data.schema.columns, data.values.T, strict=True)
        if column.name != key.name
        for share in _shared(cells[rows], column.is_coded)
    ]
    return Likeness(
        gain.mean() / far.mean(), float(np.mean(shares or 0)), repeated, sizes[sizes > 0]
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
    ends, places = np.cumsum(sizes), np.flatnonzero(value[1:] == value[:-1])
    # One large account must not speak for all the others.
    places = places[ends[value[places]] - places <= 2 * np.median(sizes[sizes > 1])]
    places = rng.permutation(places)[:MAX_PAIRS]
    others = (value[places] + rng.choice([-1, 1], len(places))) % len(sizes)
    other_places = ends[others] - 1 - rng.integers(sizes[others])
    return np.array([ordered[places], ordered[places + 1], ordered[other_places]])


def _shared(cells: Doubles, is_coded: bool) -> Iterator[float]:
    """For one column's cells of `_triples`. Nothing if they never differ."""
    ranks = rankdata(np.nan_to_num(cells, nan=np.inf)).reshape(cells.shape)
    distances = np.abs(ranks[1:] - ranks[0])
    near, far = np.mean(distances > 0 if is_coded else distances, axis=1)
    if far:
        yield 1 - near / far
