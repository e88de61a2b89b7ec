"""First- and second-order Walsh coefficients of an ensemble's votes (Windeatt and Zor, Eq. 5 to 9).

A *question*, as the API calls it, is a binary subproblem: some classes (side 1) against others
(side 0). An *entry* is one member on one question. Pairs are formed only within a question.
docs/reference/methods.md gives the conventions.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from math import comb
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Mask, checked
from wagwalsh.errors import ModelFileError

Counts = NDArray[np.int64]

# Bounds the temporaries, and keeps sums within a block exact in uint16 and in float32.
BLOCK_ROWS = 4096


class ClassCounts(NamedTuple):
    """n_pq: the number of side-p rows on which a member votes q. Each has shape (members,)."""

    n11: Counts
    n10: Counts
    n00: Counts
    n01: Counts

    @property
    def s1(self) -> Counts:
        """Eq. 6, which for one member equals Eq. 3: rows answered rightly less the others."""
        return (self.n11 + self.n00) - (self.n01 + self.n10)

    def product_weights(self, *, rates: bool = False) -> Doubles:
        """Eq. 9. With `rates`, each side's term is first divided by that side's rows.

        The terms are clipped one by one, since two negative ones would multiply to a reward.
        """
        terms = np.maximum([self.n11 - self.n10, self.n00 - self.n01], 0).astype(np.float64)
        if rates:
            terms /= np.maximum([self.n11 + self.n10, self.n00 + self.n01], 1)
        product: Doubles = terms[0] * terms[1]
        return product


def class_counts(votes: Mask, truth: Mask, counted: Mask | None = None) -> ClassCounts:
    """Count each member's votes by true side.

    votes: (rows, members), True for side 1. truth: (rows,) or (rows, members).
    counted: (rows, members), the cells that count; all of them if None.
    """
    n_rows, n_members = votes.shape
    truth = truth.reshape(n_rows, -1) if n_rows else truth
    totals = np.zeros((4, n_members), dtype=np.int64)
    for block in _blocks(n_rows):
        said_one, is_one, is_zero = votes[block], truth[block], ~truth[block]
        if counted is not None:
            is_one, is_zero = is_one & counted[block], is_zero & counted[block]
        cells = (is_one & said_one, is_one, is_zero & said_one, is_zero)
        for total, mask in zip(totals, cells, strict=True):
            total += mask.sum(axis=0, dtype=np.uint16)
    n11, n1, n01, n0 = totals
    return ClassCounts(n11, n1 - n11, n0 - n01, n01)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The Walsh coefficients of every trained member, pruned or not."""

    counts: ClassCounts
    weights: Doubles
    """(entries,) Each entry's weight in the vote."""
    kept: Mask
    """(entries,) Whether the stored model still holds the member."""
    sides: NDArray[np.int8]
    """(entries, classes) +1 for classes on side 1, -1 on side 0, 0 for those not asked about."""
    indices: Indices
    """(entries,) The member that each entry describes."""
    class_rows: Counts
    """(classes,) The rows of each class over which pairs were counted."""
    pairs: NDArray[np.int32]
    """s_ij for i < j, row by row, one question after another."""

    @property
    def s1(self) -> Counts:
        """(entries,) First-order coefficients s_i."""
        return self.counts.s1

    @cached_property
    def n_rows(self) -> Counts:
        """(entries,) The rows of each entry's question, by which its s_ij are normalised."""
        rows: Counts = (self.sides != 0) @ self.class_rows
        return rows

    @cached_property
    def gamma(self) -> Doubles:
        """(entries,) 1 - 2 p0 of each entry's question, where p0 is side 0's share of its rows."""
        gamma: Doubles = (self.sides @ self.class_rows) / np.maximum(self.n_rows, 1)
        return gamma

    @property
    def s2(self) -> Doubles:
        """(entries, entries) Second-order coefficients s_ij (Eq. 6); NaN across questions.

        Built on each call, and quadratic in size. The diagonal is Eq. 6 for a pair that always
        agrees, and no mean includes it.
        """
        matrix = np.full((len(self.sides),) * 2, np.nan)
        for first, second, coefficients in self._pairs_by_question():
            matrix[first, second] = matrix[second, first] = coefficients
        np.fill_diagonal(matrix, -(self.sides @ self.class_rows))
        return matrix

    @property
    def added_error(self) -> Doubles:
        """(entries, entries) Eq. 7, 0.5 (s_ij / rows + gamma); NaN across questions."""
        return 0.5 * (self.s2 / np.maximum(self.n_rows, 1) + self.gamma)

    @property
    def s2m(self) -> float | None:
        """The mean of s_ij / rows over pairs. None where no two entries share a question."""
        return self._mean_over_pairs(self._mean_s2, np.ones_like(self.weights))

    @property
    def s2w(self) -> float | None:
        """S2M with each pair weighted by (w_i + w_j) / 2. None where no pair has any weight."""
        return self._mean_over_pairs(self._mean_s2, np.maximum(self.weights, 0))

    @property
    def mean_added_error(self) -> float | None:
        """Eq. 8, as a mean over pairs."""
        return self._mean_over_pairs(0.5 * (self._mean_s2 + self.gamma), np.ones_like(self.weights))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What a model file stores."""
        return {part.name: np.ascontiguousarray(getattr(self, part.name)) for part in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild a spectrum from `arrays()`. Raises ModelFileError if they do not fit together."""
        sides = _within(arrays, "sides", np.int8, (None, None), -1, 1)
        n_entries, n_classes = sides.shape
        if n_entries < 1 or n_classes < 2:
            raise ModelFileError("The model file's Walsh spectrum has no members or no classes.")
        class_rows = _within(arrays, "class_rows", np.int64, (n_classes,), 0, _MAX_COUNT)
        n_rows = min(int(class_rows.sum()), _MAX_COUNT)
        n_pairs = sum(comb(len(entries), 2) for entries in _shared_questions(sides))
        each = (n_entries,)
        return cls(
            counts=ClassCounts(*_within(arrays, "counts", np.int64, (4, n_entries), 0, n_rows)),
            weights=_within(arrays, "weights", np.float64, each, -_MAX_WEIGHT, _MAX_WEIGHT),
            kept=checked(arrays, "kept", np.bool_, each),
            sides=sides,
            indices=_within(arrays, "indices", np.int64, each, 0, _MAX_COUNT),
            class_rows=class_rows,
            pairs=_within(arrays, "pairs", np.int32, (n_pairs,), -n_rows, n_rows),
        )

    @cached_property
    def _questions(self) -> list[Indices]:
        return _shared_questions(self.sides)

    def _pairs_by_question(self) -> Iterator[tuple[Indices, Indices, NDArray[np.int32]]]:
        start = 0
        for entries in self._questions:
            first, second = np.triu_indices(len(entries), 1)
            yield entries[first], entries[second], self.pairs[start : start + len(first)]
            start += len(first)

    @cached_property
    def _partners(self) -> Doubles:
        """(entries,) The number of pairs that each entry is in."""
        partners = np.zeros(len(self.sides))
        for entries in self._questions:
            partners[entries] = len(entries) - 1
        return partners

    @cached_property
    def _mean_s2(self) -> Doubles:
        """(entries,) Each entry's mean s_ij / rows over its partners."""
        sums = np.zeros(len(self.sides))
        start = 0
        for entries in self._questions:
            for position, entry in enumerate(entries[:-1], start=1):
                row = self.pairs[start : start + len(entries) - position]
                sums[entry] += row.sum(dtype=np.int64)
                sums[entries[position:]] += row
                start += len(row)
        means: Doubles = sums / np.maximum(self._partners * self.n_rows, 1)
        return means

    def _mean_over_pairs(self, entry_means: Doubles, weights: Doubles) -> float | None:
        # Weighing a pair by (w_i + w_j) / 2 is weighing each entry by w_i times its partners.
        shares = weights * self._partners * (self.n_rows > 0)
        return float(np.average(entry_means, weights=shares)) if shares.any() else None


def analyse(
    votes: Mask,
    labels: NDArray[np.integer[Any]],
    sides: ArrayLike,
    *,
    indices: ArrayLike,
    weights: ArrayLike | None = None,
    kept: ArrayLike | None = None,
    counted: Mask | None = None,
) -> Spectrum:
    """The spectrum of `votes` (rows, entries; True for side 1) on rows with class codes `labels`.

    `weights` default to Eq. 9. `counted` (rows, entries) restricts the first-order counts only:
    the two members of a pair must be compared on one common set, all the rows of their question.
    """
    sides = np.asarray(sides, dtype=np.int8)
    sides_by_class = np.ascontiguousarray(sides.T)
    totals = np.zeros((4, len(sides)), dtype=np.int64)
    for block in _blocks(len(votes)):
        side = sides_by_class[labels[block]]
        asked = side != 0 if counted is None else (side != 0) & counted[block]
        totals += np.array(class_counts(votes[block], side > 0, asked))
    counts = ClassCounts(*totals)

    triangles = [
        _pair_coefficients(votes, entries, sides[entries[0]][labels])
        for entries in _shared_questions(sides)
    ]
    return Spectrum(
        counts=counts,
        weights=counts.product_weights() if weights is None else np.asarray(weights, np.float64),
        kept=np.ones(len(sides), dtype=bool) if kept is None else np.asarray(kept, dtype=bool),
        sides=sides,
        indices=np.asarray(indices, dtype=np.int64),
        class_rows=np.bincount(labels, minlength=sides.shape[1]).astype(np.int64),
        pairs=np.concatenate([np.empty(0, dtype=np.int32), *triangles]),
    )


def one_vs_rest(class_sizes: Counts) -> NDArray[np.int8]:
    """The sides of each class against the rest. Of two, side 1 is the rarer, as in the paper."""
    sides = 2 * np.eye(len(class_sizes), dtype=np.int8) - 1
    return sides[[1 - class_sizes.argmax()]] if len(sides) == 2 else sides


def _blocks(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, n_rows, BLOCK_ROWS))


def _shared_questions(sides: NDArray[np.int8]) -> list[Indices]:
    """The entries of each question that was put more than once, in order of first appearance."""
    questions: dict[bytes, list[int]] = {}
    for entry, question in enumerate(sides):
        questions.setdefault(question.tobytes(), []).append(entry)
    return [np.array(entries) for entries in questions.values() if len(entries) > 1]


def _pair_coefficients(votes: Mask, entries: Indices, side: NDArray[np.int8]) -> NDArray[np.int32]:
    """The upper triangle of s_ij among `entries`, given each row's side (+1, -1, or 0 to skip).

    With votes x as +1 and -1, Eq. 6 for a pair's disagreement is minus the sum of side * x_i * x_j.
    """
    asked = votes if len(entries) == votes.shape[1] else votes.take(entries, axis=1)
    total = np.zeros((len(entries),) * 2, dtype=np.int32)
    for sign in (1, -1):
        rows = np.flatnonzero(side == sign)
        for block in _blocks(len(rows)):
            halves = asked[rows[block]].astype(np.float32)
            halves -= 0.5
            total -= (halves.T @ halves * (4 * sign)).astype(np.int32)
    triangle: NDArray[np.int32] = total[~np.tri(len(entries), dtype=bool)]
    return triangle


_MAX_COUNT = np.iinfo(np.int32).max
_MAX_WEIGHT = float(_MAX_COUNT) ** 2


def _within(
    arrays: Arrays,
    name: str,
    dtype: DTypeLike,
    shape: tuple[int | None, ...],
    low: float,
    high: float,
) -> NDArray[Any]:
    array = checked(arrays, name, dtype, shape)
    if ((array < low) | (array > high)).any():
        raise ModelFileError(f"The model file's array {name!r} is not within {low} to {high}.")
    return array
