"""Fitting the piecewise encoding to perceptrons, for which a feature's scale is its step."""

import numpy as np

from wagwalsh.features.encoding_fit import TrainingSet, affordable_pieces, default_pieces

# The squared scales of one column's ramps add up to this, against 1 for a category's indicator.
COLUMN_BUDGET = 8.0
# A typical row's squared length, against 1 for the bias input.
ROW_SQUARES = 10.0
MEASURED_ROWS = 1000


def choose_pieces(n_rows: int, n_numeric: int) -> int:
    """Twice the usual number, since ramps are a linear model's only nonlinearity."""
    return min(2 * default_pieces(n_rows), affordable_pieces(n_numeric))


def balance_features(training: TrainingSet) -> TrainingSet:
    """Scale features so that cutting a column finer does not give it larger steps."""
    columns = training.encoding.ramp_columns
    # A column's first ramp spans all of it, and keeps its scale.
    is_first = np.diff(columns, prepend=-1) != 0
    n_pieces = np.bincount(columns)[columns] - 1
    squares = np.ones(training.encoding.n_features)
    squares[: len(columns)] = np.where(is_first, 1, COLUMN_BUDGET / np.maximum(n_pieces, 4))
    some = slice(None, None, -(-len(training.labels) // MEASURED_ROWS))
    typical = (training.features(some) ** 2).mean(axis=0) @ squares
    return training.rescaled(np.sqrt(squares * ROW_SQUARES / max(typical, 1.0)))
