"""A SciPy sparse matrix as a few dense columns: its commonest, and a linear score of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.features.linear_score import fit_linear_score
from wagwalsh.features.row_weights import within_classes
from wagwalsh.features.sampling import assign_folds

# The columns that are made dense hold about this many cells (128 MB), within these bounds.
DENSE_CELLS = 1 << 24
MIN_DENSE, MAX_DENSE = 32, 256
# A matrix with this share of its cells filled takes little more room when dense.
MAX_FILL = 0.25
SCORE_FOLDS = 5
# A column this many times smaller than most is on a scale of its own. Counts and TF-IDF vary less.
MAX_SPREAD = 20


def is_wide(matrix: Any) -> bool:
    """Whether a sparse matrix should be narrowed, and not simply made dense."""
    n_rows, n_columns = matrix.shape
    return bool(n_columns > _count_dense(n_rows) and matrix.nnz < MAX_FILL * n_rows * n_columns)


@dataclass(frozen=True)
class Narrowing:
    """From a wide matrix to its `kept` columns, followed by a score for each output."""

    kept: Indices
    scored: Indices
    weights: Doubles
    """(scored columns, 1 or classes)"""
    bias: Doubles
    limits: tuple[Doubles, Doubles]
    """The range of the out-of-fold scores. A model knows nothing of those beyond it."""

    @classmethod
    def fit(
        cls,
        matrix: Any,
        labels: Indices,
        groups: Indices | None,
        weights: Doubles | None,
        named: Sequence[int],
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> tuple[Self, Doubles]:
        """Also returns the values to train on, whose scores are out of fold.

        `named` columns have a role of their own, so they are always kept.
        """
        numbers = _numbers(matrix)
        counts = np.bincount(numbers.indices, minlength=matrix.shape[1])
        # Only a dense column can tell a missing cell from a zero.
        counts[np.unique((cells := matrix.tocoo()).col[np.isnan(cells.data)])] += len(labels)
        counts[list(named)] = 0
        commonest = np.argsort(-counts, kind="stable")[: _count_dense(len(labels))]
        kept = np.union1d(commonest, np.array(named, np.int64))
        scored = np.setdiff1d(numbers.indices, kept)
        numbers = numbers[:, scored]
        learning = None if weights is None else within_classes(weights, labels)
        # The score's prior is set for rows that each count as one.
        scales = _scales(numbers) * (1 if learning is None else np.sqrt(learning.mean()))
        numbers.data *= scales[numbers.indices]
        folds = assign_folds(labels, groups, SCORE_FOLDS, rng)
        score = fit_linear_score(numbers, labels, int(labels.max()) + 1, folds, learning, n_jobs)
        limits = score.out_of_fold.min(axis=0), score.out_of_fold.max(axis=0)
        fitted = cls(kept, scored, score.weights * scales[:, None], score.bias, limits)
        return fitted, np.hstack([matrix[:, kept].toarray(), score.out_of_fold])

    @property
    def score_places(self) -> list[int]:
        return list(range(len(self.kept), len(self.kept) + len(self.bias)))

    def transform(self, rows: Any) -> Doubles:
        """`rows` may be sparse or dense."""
        matrix = csr_array(rows)
        scores = _numbers(matrix[:, self.scored]) @ self.weights + self.bias
        return np.hstack([matrix[:, self.kept].toarray(), scores.clip(*self.limits)])


def _count_dense(n_rows: int) -> int:
    return min(max(DENSE_CELLS // n_rows, MIN_DENSE), MAX_DENSE)


def _numbers(matrix: Any) -> Any:
    """A copy in which a missing cell is 0, and no zero is stored."""
    numbers = csr_array(matrix, copy=True)
    numbers.sum_duplicates()
    numbers.data[np.isnan(numbers.data)] = 0
    numbers.eliminate_zeros()
    return numbers


def _scales(numbers: Any) -> Doubles:
    """Factors that give rows a length of about 1, with no column far from the typical one."""
    if not numbers.nnz:
        return np.ones(0)
    largest = np.zeros(numbers.shape[1])
    np.maximum.at(largest, numbers.indices, np.abs(numbers.data))
    typical = np.quantile(largest, 0.9)
    scales = 1 / np.where(largest < typical / MAX_SPREAD, largest, np.maximum(largest, typical))
    squares = np.square(numbers.data * scales[numbers.indices]).sum() / numbers.shape[0]
    return np.asarray(scales / np.sqrt(squares))
