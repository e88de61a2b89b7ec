"""Capacity against training strength (Windeatt and Zor, Figs. 3 and 4)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.base import clone

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.common.progress import Progress, silent
from wagwalsh.ensembles.examples import checked_weights
from wagwalsh.features.sampling import Splits, sample_held_out
from wagwalsh.walsh.comparison import Labels, compare_votes, pool_votes
from wagwalsh.walsh.estimator import WalshEnsembleClassifier
from wagwalsh.walsh.results import Sweep, SweepCell, SweepGrid, VoteErrors

Measures = tuple[VoteErrors, float | None, float | None]


def sweep(
    estimator: WalshEnsembleClassifier,
    values: Doubles,
    labels: Labels,
    folds: Splits,
    grid: SweepGrid | None = None,
    *,
    sample_weight: Doubles | None = None,
    groups: Indices | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Held-out errors, S2M and S2W of `estimator` at each number of hidden nodes and epochs.

    Each fold trains one ensemble per capacity, and measures it as its epochs go by.
    """
    grid = grid or SweepGrid()
    capacities, strengths = sorted(set(grid.n_hidden)), sorted(set(grid.epochs))
    weights = checked_weights(sample_weight, len(labels))
    folds = sample_held_out(folds, weights)
    # Fold by fold, so that progress keeps an even pace.
    runs = list(product(folds, capacities))
    by_cell: dict[tuple[int, int], list[Measures]] = defaultdict(list)
    progress("sweep", 0, len(runs))
    for done, ((train, test), n_hidden) in enumerate(runs, start=1):
        sized = clone(estimator).set_params(n_hidden=n_hidden)
        stages = sized.staged_fit(
            values[train],
            labels[train],
            strengths,
            sample_weight=pick(weights, train),
            groups=pick(groups, train),
        )
        for epochs, stage in zip(strengths, stages, strict=True):
            votes = compare_votes(stage, values[test], labels[test], pick(weights, test))
            # The paper's S2W is weighted by Eq. 9, whichever vote is in use.
            spectrum = (stage if stage.weighting == "w1p" else stage.reweighted("w1p")).spectrum_
            by_cell[n_hidden, epochs].append((votes, spectrum.s2m, spectrum.s2w))
        progress("sweep", done, len(runs))

    cells = []
    sizes = [len(test) if weights is None else weights[test].sum() for _, test in folds]
    for (n_hidden, epochs), by_fold in by_cell.items():
        errors, *means = zip(*by_fold, strict=True)
        votes, (s2m, s2w) = pool_votes(errors, sizes), map(_mean_where_defined, means)
        error = getattr(votes, estimator.weighting)
        cells.append(
            SweepCell(n_hidden=n_hidden, epochs=epochs, error=error, votes=votes, s2m=s2m, s2w=s2w)
        )
    return Sweep(cells=cells)


def _mean_where_defined(figures: Sequence[float | None]) -> float | None:
    defined = [figure for figure in figures if figure is not None]
    return float(np.mean(defined)) if defined else None
