"""Choosing feature crosses from what a first model gets wrong."""

from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.features import target_encoding
from wagwalsh.features.crosses import KEY_BASE, Crosses, to_levels
from wagwalsh.features.encoding_fit import MAX_INDICATORS, TrainingSet
from wagwalsh.features.sampling import assign_folds

Pair = tuple[int, int]

# Pairs are sought among this many columns, those of most values, on at most this many rows.
MAX_CANDIDATES = 16
SEARCH_ROWS = 50_000
# A column of many categories is crossed with this many categorical columns.
MAX_PARTNERS = 9
# A pair must stand this many standard errors above chance.
MIN_Z_SCORE = 3.5
MAX_FEATURES = 80
# A value or pair of values that only one row has is never stored: it would give that row away.
MIN_ROWS = 2


def add_crosses(
    data: TrainingSet, rows: Indices, probabilities: Doubles, rng: np.random.Generator
) -> TrainingSet:
    """`data` with the crosses that could improve on these out-of-fold `probabilities` of `rows`."""
    encoding, labels = data.encoding, data.labels
    is_number, origin, step = encoding.is_number, encoding.origin, encoding.level_steps

    # Rows of one group share their errors whatever the columns, so each group counts once.
    owners = rows if data.groups is None else data.groups[rows]
    searched = rng.permutation(np.unique(owners, return_index=True)[1])[:SEARCH_ROWS]
    levels = to_levels(data.values[rows[searched]], origin, step).T
    sizes = np.array([len(np.unique(column)) for column in levels])
    sizes[list(data.uncrossed)] = 0
    weights = np.ones(len(searched)) if data.weights is None else data.weights[rows[searched]]
    found = _pairs_with_shared_errors(
        levels, sizes, labels[rows[searched]], probabilities[searched], weights
    )
    width = min(data.n_classes, target_encoding.MAX_CLASSES) + (data.n_classes > 2)
    pairs = list(dict.fromkeys(found + _category_pairs(sizes * ~is_number)))[
        : MAX_FEATURES // width
    ]

    folds = assign_folds(labels, data.groups, target_encoding.FOLDS, rng)
    keys, tables, out_of_fold, learning = [], [], [], data.learning_weights
    rate_makers = list(data.rate_makers)
    for number, pair in enumerate(map(list, pairs)):
        first, second = to_levels(data.values[:, pair], origin[pair], step[pair]).T
        distinct, codes = np.unique(first * KEY_BASE + second, return_inverse=True)
        encode = partial(target_encoding.fit_target_encoding, codes, labels, folds, rng, learning)
        by_code, by_row = encode()
        stored = by_code.n_rows >= MIN_ROWS
        keys.append(number * KEY_BASE**2 + distinct[stored])
        scale = 1 / (np.log1p(by_row.n_rows).std() + 0.3)
        tables.append(_features(by_code, scale)[stored])
        out_of_fold.append(_features(by_row, scale))
        if data.is_small:
            rate_makers.append(partial(_row_features, encode, scale))
    if not sum(map(len, keys)):
        return data

    columns, features = np.array(pairs).T, np.hstack(out_of_fold)
    table = np.vstack([*tables, np.zeros((1, width), np.float32)])
    encoding = replace(
        encoding,
        crosses=Crosses(columns, origin[columns], step[columns], np.concatenate(keys), table),
        centre=np.append(encoding.centre, features.mean(axis=0, dtype=float).astype(np.float32)),
        scale=np.append(encoding.scale, np.ones(features.shape[1], np.float32)),
    )
    rates = np.hstack([data.out_of_fold_rates, features])
    return replace(data, encoding=encoding, out_of_fold_rates=rates, rate_makers=rate_makers)


def _features(rates: target_encoding.Rates, count_scale: float) -> Singles:
    """The log odds, and the log of the rows behind them, which says how far to trust them."""
    features = np.column_stack([rates.log_odds, count_scale * np.log1p(rates.n_rows)])
    return np.asarray(features * (rates.n_rows >= MIN_ROWS)[:, None], np.float32)


def _row_features(encode: target_encoding.Encoder, count_scale: float, hidden: Mask) -> Singles:
    return _features(encode(hidden)[1], count_scale)


def _category_pairs(sizes: Indices) -> list[Pair]:
    """Each such pair says too little to pass a test, but together they say much."""
    widest = sorted(
        int(j) for j in np.argsort(-sizes, kind="stable")[:MAX_PARTNERS] if sizes[j] > 1
    )
    pairs = combinations_with_replacement(widest, 2)
    return [(a, b) for a, b in pairs if a != b and max(sizes[a], sizes[b]) > MAX_INDICATORS]


def _pairs_with_shared_errors(
    levels: Indices, sizes: Indices, labels: Indices, probabilities: Doubles, weights: Doubles
) -> list[Pair]:
    """Pairs whose rows of equal values have correlated residuals, the most useful first."""
    residuals = (np.eye(probabilities.shape[1])[labels] - probabilities).T * weights
    squares, curvature = (residuals**2).sum(axis=0), weights * (1 - (probabilities**2).sum(axis=1))
    repeating = np.where((sizes > 2) & (sizes < len(labels) / 2), sizes, 0)
    ranked = np.argsort(-repeating, kind="stable")[:MAX_CANDIDATES]
    gains: dict[Pair, float] = {}
    for a, b in combinations_with_replacement(sorted(ranked[repeating[ranked] > 0].tolist()), 2):
        codes = np.unique(levels[a] * KEY_BASE + levels[b], return_inverse=True)[1]
        own = np.bincount(codes, squares)
        # For each value, the products of different rows' residuals: 0 on average if independent.
        products = sum(np.bincount(codes, row) ** 2 for row in residuals) - own
        variances = 2 * (own**2 - np.bincount(codes, squares**2)) / np.sqrt(len(residuals) - 1)
        # As in a boosted tree's leaf, a value's gain is shrunk by the loss's curvature there.
        shrinkage = 1 / (np.bincount(codes, curvature) + 2)
        gain = float(products @ shrinkage)
        if gain > MIN_Z_SCORE * np.sqrt(max(variances @ shrinkage**2, 1e-9)):
            gains[a, b] = gain
    return sorted(gains, key=lambda pair: -gains[pair])
