"""Training rows laid out for the kernels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles, pick
from wagwalsh.common.simd import LANES, aligned_zeros
from wagwalsh.common.threads import parallel_map, row_blocks
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.features.sampling import Sample
from wagwalsh.wagging.kernels import score_rows

# One fold for each SIMD lane, so that a single batch of members holds out every row once.
N_FOLDS = LANES


@dataclass(frozen=True)
class PackedRows:
    """Some of a table's rows, encoded."""

    rows: Singles
    """(rows, width) Features, the bias input, then zeros. Of two classes, the first is negated."""
    n_inputs: int
    """The features and the bias."""
    n_classes: int
    table_rows: Indices
    labels: Indices
    folds: Indices
    row_weights: Doubles
    """How many of the table's rows each of these stands for."""
    draw_weights: Doubles | None
    """As from `weights_by_fold`: how often each is drawn. None if members see each row once."""

    @classmethod
    def encode(
        cls,
        training: TrainingSet,
        folds: Indices,
        sample: Sample,
        draw_weights: Doubles | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        n_features = training.encoding.n_features
        labels = training.labels[sample.rows]
        rows = aligned_zeros(len(labels), padded(n_features + 1))

        def fill(block: slice) -> None:
            signs = _signs(labels[block], training.n_classes)
            np.multiply(training.features(sample.rows[block]), signs, out=rows[block, :n_features])
            rows[block, n_features] = signs[:, 0]

        list(parallel_map(fill, row_blocks(*rows.shape), n_jobs))
        own_weights = 1 if training.weights is None else training.weights[sample.rows]
        return cls(
            rows=rows,
            n_inputs=n_features + 1,
            n_classes=training.n_classes,
            table_rows=sample.rows,
            labels=labels,
            folds=folds[sample.rows],
            row_weights=sample.weights * own_weights,
            draw_weights=pick(draw_weights, sample.rows),
        )

    @cached_property
    def rows_by_fold_left_out(self) -> list[Indices]:
        outside = (np.flatnonzero(self.folds != fold) for fold in range(N_FOLDS))
        # A shard can lie within one huge group. A member then has nothing else to learn from.
        return [rows if len(rows) else np.arange(len(self.folds)) for rows in outside]

    def subset(self, sample: Sample) -> Self:
        """A copy of some rows. `sample` indexes these rows, not the table's."""
        rows = aligned_zeros(len(sample.rows), self.rows.shape[1])
        self.rows.take(sample.rows, axis=0, out=rows, mode="clip")
        return replace(
            self,
            rows=rows,
            table_rows=self.table_rows[sample.rows],
            labels=self.labels[sample.rows],
            folds=self.folds[sample.rows],
            row_weights=self.row_weights[sample.rows] * sample.weights,
            draw_weights=pick(self.draw_weights, sample.rows),
        )

    def scores(self, vectors: Singles, rows: slice = slice(None)) -> Singles:
        """The rows' products with each column of `vectors`, which is (inputs, any)."""
        products = self.rows[rows, : self.n_inputs] @ vectors
        products *= _signs(self.labels[rows], self.n_classes)
        return products

    def scores_by_fold(self, fold_vectors: Singles) -> Doubles:
        """Each row's products with its fold's vector. The last is for rows never held out.

        `fold_vectors` is (folds + 1, inputs, outputs).
        """
        n_vectors, _, n_outputs = fold_vectors.shape
        vectors = aligned_zeros(n_vectors * n_outputs, self.rows.shape[1])
        vectors[:, : self.n_inputs] = fold_vectors.transpose(0, 2, 1).reshape(len(vectors), -1)
        products = np.empty((len(self.rows), n_outputs))
        score_rows(self.rows, vectors, self.folds % n_vectors * n_outputs, products)
        products *= _signs(self.labels, self.n_classes)
        return products

    def mean_squares(self) -> Singles:
        """(inputs,) Each input's mean square."""
        inputs = self.rows[:, : self.n_inputs]
        squares: Singles = np.einsum("ij,ij->j", inputs, inputs) / np.float32(len(inputs))
        return squares


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


def _signs(labels: Indices, n_classes: int) -> Singles:
    return np.where((labels == 0) & (n_classes == 2), np.float32(-1), np.float32(1))[:, None]
