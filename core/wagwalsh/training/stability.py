"""Two models from disjoint halves of a table, which show how far probabilities move."""

from collections.abc import Callable

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.progress import Progress
from wagwalsh.ensembles.scoring import logit
from wagwalsh.features.sampling import assign_folds
from wagwalsh.model.intervals import Intervals
from wagwalsh.training.data import TrainingData
from wagwalsh.training.fitting import Candidate, Fitter, FoldModel

N_FITS = 2
MAX_COMPARED_ROWS = 2000


def fit_intervals(fitter: Fitter, candidate: Candidate, watch: Callable[[], Progress]) -> Intervals:
    """Each model learns from two fifths of the rows, and they are compared on the last fifth."""
    rng = np.random.default_rng([fitter.seed, 2])
    parts = assign_folds(fitter.data.labels, fitter.data.groups, 5, rng)
    compared = fitter.data.take(rng.permutation(np.flatnonzero(parts == 2))[:MAX_COMPARED_ROWS])
    halves = [np.flatnonzero(np.isin(parts, own)) for own in ((0, 3), (1, 4))]
    models = [fitter.fit(candidate, rows, watch()) for rows in halves]
    if not len(compared.labels) or not all(model.estimator for model in models):
        return Intervals.fit(np.empty(0), np.empty(0))
    spreads, gaps = np.hstack([_compare(models[j], models[1 - j], compared) for j in (0, 1)])
    return Intervals.fit(spreads, gaps)


def _compare(model: FoldModel, other: FoldModel, data: TrainingData) -> Doubles:
    """(2, rows) The first model's spread about its label, and the other's gap from it."""
    assert model.estimator is not None
    own, others = model.probabilities(data), other.probabilities(data)
    values = model.design.values(data)
    codes = own[:, model.present].argmax(axis=1)
    cells = np.arange(len(values)), model.present[codes]
    spreads = model.estimator.classifier_.member_spread(values, codes, len(model.present))
    return np.array([spreads, logit(others[cells]) - logit(own[cells])])
