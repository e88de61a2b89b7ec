"""Keeping each numeric column's curve as smooth as its rows allow.

A curve is split into uncorrelated *waves*: first a straight line, then ever faster bends. Members
that leave out different folds give a jackknife estimate of each wave's noise, and a bend that does
not stand above its noise is held back.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.wagging.packing import N_FOLDS, PackedRows

MIN_PIECES = 3
MEASURED_ROWS = 1000
# The straight line is nearly a sum of the pieces. This keeps the waves apart all the same.
RIDGE = 1e-4
# Smoothing counts this share of the noise, since training has already shrunk the waves once.
NOISE_SHARE = 0.7
# The pieces of a column that seems straight keep this share of their step.
MIN_STEP_SHARE = 0.02
# Smoothing halves the wave of one of these numbers, and damps faster ones more.
CUTOFFS = np.array([4, 6, 9, 14, 20, np.inf])


class _Columns(NamedTuple):
    """The columns that have one number of ramps, which are worked on together."""

    ramps: Indices
    """(columns, ramps) Places among the inputs: a column's standard score, then its pieces."""
    to_waves: Doubles
    """(columns, waves, ramps) From weights to the waves' sizes, as deviations of a row's sum."""


class Curves:
    def __init__(self, packed: PackedRows, ramp_columns: Indices) -> None:
        rows = packed.rows[:: -(-len(packed.rows) // MEASURED_ROWS)]
        _, starts, sizes = np.unique(ramp_columns, return_index=True, return_counts=True)
        self._columns = [
            _measure(rows, starts[sizes == size, None] + np.arange(size))
            for size in np.unique(sizes[sizes > MIN_PIECES])
        ]

    def step_shares(self, by_fold: Doubles) -> Doubles:
        """(folds, inputs) Factors on the steps, which are small for pieces that learnt only noise.

        `by_fold` is (folds, inputs, outputs). Each fold's factors follow its own vector.
        """
        shares = np.ones(by_fold.shape[:2])
        for columns, squares, noise in self._waves(by_fold):
            doubt = noise[:, 1:].sum(axis=-1) / np.maximum(squares[..., 1:].sum(axis=-1), 1e-100)
            own = np.maximum(1 - doubt, MIN_STEP_SHARE)
            shares[:, columns.ramps[:, 1:]] = own[..., None]
        return shares

    def smoothed(self, vectors: Singles, exempt: Mask) -> Singles:
        """Members with their noisy fast waves damped. The i-th left out fold i % 8.

        Each curve gets the cutoff of least estimated squared error. `exempt` inputs stay as is.
        """
        by_fold = np.array([vectors[fold::N_FOLDS].mean(axis=0) for fold in range(N_FOLDS)], float)
        folds, smoothed = np.arange(len(vectors)) % N_FOLDS, vectors.copy()
        for (ramps, to_waves), squares, noise in self._waves(by_fold):
            filters = 1 / (1 + (np.arange(ramps.shape[1]) / CUTOFFS[:, None]) ** 4)
            errors = squares @ np.square(1 - filters).T + 2 * NOISE_SHARE * noise @ filters.T
            chosen = filters[errors.argmin(axis=-1)][folds, ..., None]
            smoothed[:, ramps] = np.linalg.inv(to_waves) @ (chosen * (to_waves @ vectors[:, ramps]))
        smoothed[:, exempt] = vectors[:, exempt]
        return smoothed

    def _waves(self, by_fold: Doubles) -> Iterator[tuple[_Columns, Doubles, Doubles]]:
        """Each wave's squared size (folds, columns, waves), and its noise (columns, waves)."""
        for columns in self._columns:
            waves = columns.to_waves @ by_fold[:, columns.ramps]
            noise = (N_FOLDS - 1) * waves.var(axis=0).sum(axis=-1)
            yield columns, np.square(waves).sum(axis=-1), noise


def _measure(rows: Singles, ramps: Indices) -> _Columns:
    """The line, then cosines over the pieces, made orthonormal on these rows in that order."""
    n_pieces = ramps.shape[1] - 1
    shapes, places = np.eye(n_pieces + 1), np.arange(n_pieces)
    shapes[1:, 1:] = np.cos(np.pi * np.outer(places + 0.5, places) / n_pieces)
    features = rows.T[ramps].astype(np.float64)
    products = features @ features.swapaxes(1, 2) / len(rows)
    typical = products.trace(axis1=1, axis2=2)[:, None, None] / n_pieces
    products += (RIDGE * typical + 1e-12) * np.eye(n_pieces + 1)
    triangles = np.linalg.cholesky(shapes.T @ products @ shapes).swapaxes(1, 2)
    return _Columns(ramps, triangles @ np.linalg.inv(shapes))
