"""Target encoding, for a column with too many categories to one-hot. The API calls these rates."""

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.features.sampling import assign_folds

FOLDS = 5
MAX_CLASSES = 32
# Smoothing: each category gets this many pseudo-rows at the whole table's class shares.
PRIOR_ROWS = 5.0


def fit_target_encoding(
    codes: Indices, labels: Indices, groups: Indices | None, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """The rates of each code, (codes, width), and of each row from other folds, (rows, width).

    A rate is half the log of how much commoner a class is in the category than overall. Training
    on rates that include a row's own label would teach the model to trust every rare category.
    """
    sizes = np.bincount(labels)
    classes = np.argsort(-sizes, kind="stable")[:MAX_CLASSES]
    if len(sizes) == 2:
        classes = classes[1:]
    folds = assign_folds(labels, groups, FOLDS, rng)
    n_codes = int(codes.max()) + 1
    known = codes >= 0
    priors = sizes[classes] / len(labels)

    def table(rows: Indices) -> Doubles:
        totals = np.bincount(codes[rows], minlength=n_codes)[:, None]
        hits = np.column_stack(
            [np.bincount(codes[rows], labels[rows] == label, n_codes) for label in classes]
        )
        # A rare class needs more rows before its absence means anything.
        weight = np.maximum(PRIOR_ROWS, 1 / priors)
        rates = (hits + weight * priors) / (totals + weight)
        return np.asarray((np.log(rates / priors) - np.log((1 - rates) / (1 - priors))) / 2)

    held_out = np.zeros((len(codes), len(classes)), np.float32)
    for fold in range(FOLDS):
        rows = np.flatnonzero(known & (folds == fold))
        held_out[rows] = table(np.flatnonzero(known & (folds != fold)))[codes[rows]]
    return table(np.flatnonzero(known)).astype(np.float32), held_out
