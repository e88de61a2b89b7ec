"""Two models from disjoint halves of a table, which show how far probabilities move."""

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.scoring import logit
from wagwalsh.features.sampling import assign_folds
from wagwalsh.model.intervals import Intervals
from wagwalsh.training.data import TrainingData
from wagwalsh.training.fitting import Candidate, Fitter, FoldModel
from wagwalsh.training.tracker import Tracker

N_MODELS = 2
# In fits of a fold, as each has half of its rows.
N_FITS = 1
MAX_COMPARED_ROWS = 2000


def fit_intervals(fitter: Fitter, candidate: Candidate, tracker: Tracker) -> Intervals:
    """Each model learns from two fifths of the rows, and they are compared on the last fifth."""
    rng = np.random.default_rng([fitter.seed, 2])
    parts = assign_folds(fitter.data.labels, fitter.data.groups, 5, rng)
    compared = fitter.data.take(rng.permutation(np.flatnonzero(parts == 2))[:MAX_COMPARED_ROWS])

    def fit(own: Fitter, half: int) -> FoldModel:
        with tracker.stage(f"intervals {half + 1} of {N_MODELS}", N_FITS / N_MODELS) as watch:
            return own.fit(candidate, np.flatnonzero(parts % 3 == half), watch())

    models = fitter.side_by_side(fit, range(N_MODELS), tracker)
    if not len(compared.labels) or not all(model.estimator for model in models):
        return Intervals.fit(np.empty(0), np.empty(0))
    both_ways = parallel_map(
        lambda j: _compare(models[j], models[1 - j], compared), (0, 1), fitter.n_jobs
    )
    spreads, gaps = np.hstack([*both_ways])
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
