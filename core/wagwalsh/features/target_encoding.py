"""Target encoding, for a column with too many categories to one-hot. The API calls these rates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles

# With many folds, a training row's encoding is nearly as sharp as a new row's will be.
FOLDS = 16
MAX_CLASSES = 32
# Smoothing: each category gets this many pseudo-rows at the whole table's class shares.
PRIOR_ROWS = 5.0
# A network can read a row's label from what leaving it out did to its rate. So training rates get
# noise of this size, in units of what one label moves them between two equal classes.
NOISE = 0.5


class Rates(NamedTuple):
    log_odds: Singles
    """(n, 1 or classes) Half of each class's log odds, less those in the whole table."""
    n_rows: Doubles
    """(n,) The rows behind them."""


Encoder = Callable[[Mask], tuple[Rates, Rates]]
"""`fit_target_encoding` with all but `hidden` given."""


def fit_target_encoding(
    codes: Indices,
    labels: Indices,
    folds: Indices,
    rng: np.random.Generator,
    weights: Doubles | None = None,
    hidden: Mask | None = None,
) -> tuple[Rates, Rates]:
    """The rates of each code, and those of each row from the other folds. Code -1 has none.

    Training on rates that include a row's own label would teach a model to trust rare categories.
    `hidden` rows get rates, but add nothing to any.
    """
    sizes = np.bincount(labels, weights)
    classes = np.argsort(-sizes, kind="stable")[int(len(sizes) == 2) : MAX_CLASSES]
    priors = sizes[classes] / sizes.sum()
    # What a row adds to the counts: itself, and its class.
    cells = np.vstack([np.ones(len(labels), bool), labels == classes[:, None]]) & (codes >= 0)
    known = codes >= 0
    if hidden is not None:
        cells &= ~hidden
    if weights is not None:
        cells = np.vstack([cells[0], cells[0] * np.square(weights), cells * weights])
    codes = np.maximum(codes, 0)
    in_fold = np.unique(codes * FOLDS + folds, return_inverse=True)[1]
    by_code, by_fold = (
        np.column_stack([np.bincount(keys, row) for row in cells]).astype(float)
        for keys in (codes, in_fold)
    )

    def rates(sums: Doubles) -> tuple[Rates, Doubles]:
        counts = sums if weights is None else _effective_counts(sums)
        shares = (counts[:, 1:] + PRIOR_ROWS * priors) / (counts[:, :1] + PRIOR_ROWS)
        log_odds = np.log(shares / priors) - np.log((1 - shares) / (1 - priors))
        return Rates((log_odds / 2).astype(np.float32), sums[:, 0]), counts[:, 0]

    by_row, evidence = rates((by_code[codes] - by_fold[in_fold]) * known[:, None])
    one_label = 2 * (evidence > 0) / (evidence + PRIOR_ROWS)
    noise = rng.standard_normal(by_row.log_odds.shape, np.float32)
    by_row.log_odds[:] += NOISE * one_label[:, None] * noise
    return rates(by_code)[0], by_row


def _effective_counts(sums: Doubles) -> Doubles:
    """Weighted counts that add up to each category's effective rows: a heavy row is still one.

    `sums` has the rows, their squared weights, their weights, and the weight of each class.
    """
    n_rows, squares, total = sums[:, :3].T
    # Taking a heavy row's fold away can leave little but rounding, hence the bounds.
    effective = np.minimum(np.maximum(total**2 / np.maximum(squares, 1e-100), 1), n_rows)
    shares = (sums[:, 3:] / np.maximum(total, 1e-100)[:, None]).clip(0, 1)
    return np.column_stack([effective, shares * effective[:, None]])
