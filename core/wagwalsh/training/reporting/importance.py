"""Permutation importance: the rise in held-out log loss when a column comes from other rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.metrics import log_losses
from wagwalsh.ensembles.scoring import Scorer
from wagwalsh.features.sampling import balanced_sample
from wagwalsh.model.report import ColumnImportance
from wagwalsh.training.data import TrainingData
from wagwalsh.training.fitting import Fitter, FoldModel
from wagwalsh.training.folds import Split
from wagwalsh.walsh.mixture.changes import swapped_probabilities
from wagwalsh.walsh.mixture.scorer import MixtureScorer

# About this many (row, column) swaps are scored, whatever the table's size.
SWAPS = 40_000
MAX_ROWS = 2000
MIN_ROWS = 10
MAX_REPEATS = 5
MIN_PROBABILITY = 1e-6


class _Swaps(NamedTuple):
    model: FoldModel
    rows: Indices
    donors: Indices
    """(rows, repeats)"""


def column_importance(
    fitter: Fitter, folds: Sequence[tuple[Split, FoldModel]], names: Sequence[str]
) -> list[ColumnImportance]:
    """Most important first. Columns that repeat each other share their importance."""
    data, rng = fitter.data, np.random.default_rng(fitter.seed)
    quota = max(MIN_ROWS, min(MAX_ROWS, SWAPS // len(names)) // len(folds))
    swaps, fold_weights = [], []
    for (train, test), model in folds:
        picked, weights = balanced_sample(data.labels[test], quota, rng)
        repeats = min(MAX_REPEATS, max(1, quota // len(picked)))
        swaps.append(_Swaps(model, test[picked], rng.choice(train, (len(picked), repeats))))
        fold_weights.append(weights * (1 if data.weights is None else data.weights[test[picked]]))
    rises = np.hstack(list(parallel_map(partial(_rises, data, names), swaps, fitter.n_jobs)))
    shares = np.concatenate(fold_weights)
    shares /= shares.sum()
    means = rises @ shares
    errors = np.sqrt(np.square((rises - means[:, None]) * shares).sum(axis=1))
    return [
        ColumnImportance(column=names[index], importance=means[index], standard_error=errors[index])
        for index in np.argsort(-means, kind="stable")
    ]


def _rises(data: TrainingData, names: Sequence[str], swaps: _Swaps) -> Doubles:
    """(columns, rows) Each row's loss with its donors' cells in one column, less its own loss."""
    model, repeats = swaps.model, swaps.donors.shape[1]
    rows, donors = np.repeat(swaps.rows, repeats), swaps.donors.ravel()
    rises = np.zeros((len(names), len(swaps.rows)))
    if model.estimator is None:
        return rises
    encoding, scorer = model.estimator.classifier_.encoding, model.estimator.classifier_.scorer
    own, donated = (
        encoding.transform(model.design.values(data.take(part))) for part in (rows, donors)
    )
    inputs = model.design.inputs
    read = inputs.columns_read(encoding)
    swapped = [(read == inputs.schema.positions.get(name, -1)).any(axis=0) for name in names]
    used = np.flatnonzero(np.any(swapped, axis=1))
    # The first swap is of nothing, so that rounding is the same with and without one.
    masks = [np.zeros(encoding.n_features, bool), *(swapped[column] for column in used)]
    if isinstance(scorer, MixtureScorer):
        scored = swapped_probabilities(scorer, own, donated, masks)
    else:
        scored = _scored_again(scorer, own, donated, masks)
    losses = np.array(
        [log_losses(data.labels[rows], model.widen(each), MIN_PROBABILITY) for each in scored]
    )
    rises[used] = (losses[1:] - losses[0]).reshape(len(used), len(swaps.rows), repeats).mean(axis=2)
    return rises


def _scored_again(
    scorer: Scorer, own: Singles, donated: Singles, swaps: Sequence[Mask]
) -> Iterator[Doubles]:
    mixed = own.copy(order="K")
    for features in swaps:
        mixed[:, features] = donated[:, features]
        yield scorer.probabilities(mixed)
        mixed[:, features] = own[:, features]
