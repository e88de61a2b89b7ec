"""Capacity against training strength (Windeatt and Zor, Figs. 3 and 4)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.base import clone

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.progress import Progress, silent
from wagwalsh.walsh.comparison import Labels, Splits, compare_votes, pool_votes, sample_held_out
from wagwalsh.walsh.estimator import WalshEnsembleClassifier
from wagwalsh.walsh.results import Sweep, SweepCell, SweepGrid


def sweep(
    estimator: WalshEnsembleClassifier,
    values: Doubles,
    labels: Labels,
    folds: Splits,
    grid: SweepGrid | None = None,
    *,
    groups: Indices | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Held-out errors, S2M and S2W of `estimator` at each number of hidden nodes and epochs.

    Each fold trains one ensemble per capacity, and measures it as its epochs go by.
    """
    grid = grid or SweepGrid()
    capacities, strengths = sorted(set(grid.n_hidden)), sorted(set(grid.epochs))
    folds = sample_held_out(folds)
    runs = list(product(capacities, folds))
    by_cell: dict[tuple[int, int], list[SweepCell]] = defaultdict(list)
    progress("sweep", 0, len(runs))
    for done, (n_hidden, (train, test)) in enumerate(runs, start=1):
        sized = clone(estimator).set_params(n_hidden=n_hidden)
        own_groups = None if groups is None else groups[train]
        stages = sized.staged_fit(values[train], labels[train], strengths, own_groups)
        for epochs, stage in zip(strengths, stages, strict=True):
            cell = _measure(stage, values[test], labels[test], n_hidden, epochs)
            by_cell[n_hidden, epochs].append(cell)
        progress("sweep", done, len(runs))
    sizes = [len(test) for _, test in folds]
    return Sweep(cells=[_over_folds(cells, sizes) for cells in by_cell.values()])


def _measure(
    fitted: WalshEnsembleClassifier, values: Doubles, labels: Labels, n_hidden: int, epochs: int
) -> SweepCell:
    votes = compare_votes(fitted, values, labels)
    # The paper's S2W is weighted by Eq. 9, whichever vote is in use.
    spectrum = (fitted if fitted.weighting == "w1p" else fitted.reweighted("w1p")).spectrum_
    return SweepCell(
        n_hidden=n_hidden,
        epochs=epochs,
        error=getattr(votes, fitted.weighting),
        votes=votes,
        s2m=spectrum.s2m,
        s2w=spectrum.s2w,
    )


def _over_folds(cells: Sequence[SweepCell], sizes: Sequence[int]) -> SweepCell:
    return SweepCell(
        n_hidden=cells[0].n_hidden,
        epochs=cells[0].epochs,
        error=np.average([cell.error for cell in cells], weights=sizes),
        votes=pool_votes([cell.votes for cell in cells], sizes),
        s2m=_mean_where_defined([cell.s2m for cell in cells]),
        s2w=_mean_where_defined([cell.s2w for cell in cells]),
    )


def _mean_where_defined(figures: Sequence[float | None]) -> float | None:
    defined = [figure for figure in figures if figure is not None]
    return float(np.mean(defined)) if defined else None
