"""The five ways in which Windeatt and Zor weigh the members' votes (their section 4)."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import SGDClassifier

from wagwalsh.arrays import Doubles, Indices, Mask
from wagwalsh.walsh.results import WEIGHTINGS
from wagwalsh.walsh.spectrum import ClassCounts, class_counts

# LIN's work is bounded: with one weight per member, more rows or passes change little.
LIN_EPOCHS = 20
LIN_MAX_ROWS = 4000
LIN_MAX_CELLS = 40_000_000


class VoteWeights(NamedTuple):
    """Side 1 wins where `bias + sum(weights * x) > 0`, with each vote x as +1 or -1."""

    weights: Doubles
    """(members,) On the formula's own scale. Only LIN's can be negative."""
    bias: float
    """Zero, except for LIN where all members answer one question."""
    fell_back: bool
    """The formula gave no member any weight, so these are the majority vote's."""


def vote_weights(
    weighting: str,
    votes: Mask,
    truth: Mask,
    counted: Mask | None = None,
    *,
    rates: bool = False,
    seed: int = 0,
) -> VoteWeights:
    """Weigh members by their `votes` (rows, members) against `truth`, (rows,) or (rows, members).

    Only `counted` cells are judged. With `rates`, both sides matter alike whatever their sizes.
    """
    majority = np.ones(votes.shape[1])
    bias = 0.0
    match weighting:
        case "maj":
            weights = majority
        case "w1p":
            weights = class_counts(votes, truth, counted).product_weights(rates=rates)
        case "w1d":
            weights = _first_order_weights(class_counts(votes, truth, counted), rates)
        case "ada":
            weights = _adaboost_weights(class_counts(votes, truth, counted), rates)
        case "lin":
            weights, bias = _perceptron_weights(votes, truth, counted, rates, seed)
        case _:
            raise ValueError(f"Unknown weighting {weighting!r}: use {', '.join(WEIGHTINGS)}.")
    if not weights.any():
        return VoteWeights(majority, 0.0, fell_back=True)
    return VoteWeights(weights, bias, fell_back=False)


def _first_order_weights(counts: ClassCounts, rates: bool) -> Doubles:
    """W1D: s_i of Eq. 3, and zero for a member that is wrong more often than right."""
    return np.maximum(_edge(counts, rates) if rates else counts.s1.astype(np.float64), 0)


def _adaboost_weights(counts: ClassCounts, rates: bool) -> Doubles:
    """ADA: log((1 - error) / error), zero past one half. A flawless member errs on half a row."""
    n_rows = np.maximum(np.sum(counts, axis=0), 1)
    error = np.clip((1 - _edge(counts, rates)) / 2, 0.5 / np.maximum(n_rows, 2), 0.5)
    weights: Doubles = np.log((1 - error) / error)
    return weights


def _edge(counts: ClassCounts, rates: bool) -> Doubles:
    """The share of rows answered rightly less the share answered wrongly, from -1 to 1."""
    n11, n10, n00, n01 = counts
    if rates:
        edge = ((n11 - n10) / np.maximum(n11 + n10, 1) + (n00 - n01) / np.maximum(n00 + n01, 1)) / 2
    else:
        edge = counts.s1 / np.maximum(n11 + n10 + n00 + n01, 1)
    return np.asarray(edge)


def _perceptron_weights(
    votes: Mask, truth: Mask, counted: Mask | None, rates: bool, seed: int
) -> tuple[Doubles, float]:
    """LIN: an averaged perceptron whose inputs are the votes, with 0 for a cell not counted.

    Rows are multiplied by their true side, so an input says whether the member was right. That
    form also serves members with different questions, which have no bias or side in common.
    """
    n_members = votes.shape[1]
    truth = truth.reshape(len(votes), -1)
    one_question = bool((truth == truth[:, :1]).all())
    strata = truth[:, 0] if one_question else np.zeros(len(votes), dtype=bool)
    rows, row_weights = _draw_rows(strata, rates, seed)
    if len(rows) < 2:
        return np.zeros(n_members), 0.0

    inputs = np.zeros((len(rows), n_members + 1), dtype=np.float32)
    inputs[:, :-1] = np.where(votes[rows] == truth[rows], np.int8(1), np.int8(-1))
    if counted is not None:
        inputs[:, :-1] *= counted[rows]
    if one_question:
        inputs[:, -1] = np.where(strata[rows], 1, -1)

    # Negating a row with its label changes no update, and scikit-learn insists on two classes.
    labels = np.resize([1, -1], len(rows))
    inputs[1::2] *= -1
    perceptron = SGDClassifier(
        loss="perceptron",
        penalty=None,
        fit_intercept=False,
        learning_rate="constant",
        eta0=1.0,
        average=True,
        max_iter=int(np.clip(LIN_MAX_CELLS // inputs.size, 3, LIN_EPOCHS)),
        tol=None,
        random_state=seed % 2**32,
    )
    vector = perceptron.fit(inputs, labels, sample_weight=row_weights).coef_[0].astype(np.float64)
    return vector[:-1], float(vector[-1])


def _draw_rows(strata: Mask, rates: bool, seed: int) -> tuple[Indices, Doubles]:
    """At most LIN_MAX_ROWS rows of each side, weighted by its size, or alike with `rates`."""
    random = np.random.default_rng(seed)
    rows, weights = [], []
    for side in (np.flatnonzero(strata), np.flatnonzero(~strata)):
        drawn = random.permutation(side)[:LIN_MAX_ROWS]
        rows.append(drawn)
        weights.append(np.full(len(drawn), (1 if rates else len(side)) / max(len(drawn), 1)))
    row_weights = np.concatenate(weights)
    return np.concatenate(rows), row_weights / row_weights.mean()
