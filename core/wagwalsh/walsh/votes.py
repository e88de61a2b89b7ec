"""The five ways in which Windeatt and Zor weigh the members' votes (their section 4)."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.common.compiled import kernel
from wagwalsh.ensembles.scoring import OutOfFold, Scorer
from wagwalsh.ensembles.spectrum import ClassCounts
from wagwalsh.features.row_weights import draw
from wagwalsh.walsh.results import KindWeight, Weighting

# LIN's work is bounded: with one weight per member, more rows or passes change little.
LIN_EPOCHS = 20
LIN_MAX_ROWS = 4000
LIN_MAX_CELLS = 40_000_000


class VoteWeights(NamedTuple):
    """Side 1 wins where `bias + sum(weights * x) > 0`, with each vote x as +1 or -1."""

    weights: Doubles
    """(members,) On the formula's own scale. Only LIN's can be negative."""
    bias: float
    """Zero, except for LIN."""
    fell_back: bool
    """The formula gave no member any weight, so these are the majority vote's."""


class WalshScorer(Scorer, Protocol):
    def combine(self, logits: Doubles) -> Doubles:
        """Class probabilities from `member_logits`."""


class Weighing(NamedTuple):
    scorer: WalshScorer
    weights: Doubles
    """Of every trained member, on its formula's own scale."""
    fell_back: bool
    """Whether the formula gave no member any weight."""
    kinds: list[KindWeight]
    out_of_fold: OutOfFold | None = None


def vote_weights(
    weighting: Weighting,
    votes: Mask | Doubles,
    truth: Mask,
    row_weights: Doubles | None = None,
    *,
    rates: bool = False,
    seed: int = 0,
) -> VoteWeights:
    """Weigh the members of one question by their `votes` (rows, members) against `truth` (rows,).

    A soft vote of 0.8 counts as 0.8 of a row for side 1, and 0.2 for side 0. With `rates`, both
    sides matter alike whatever their sizes.
    """
    majority, bias = np.ones(votes.shape[1]), 0.0
    n1, n11 = _count(votes, truth, row_weights)
    n0, n01 = _count(votes, ~truth, row_weights)
    counts = ClassCounts(n11, n1 - n11, n0 - n01, n01)
    match weighting:
        case "maj":
            weights = majority
        case "w1p":
            weights = counts.product_weights(rates=rates)
        case "w1d":
            # s_i of Eq. 3, and zero for a member that is wrong more often than right.
            weights = np.maximum(_edge(counts, rates) if rates else counts.s1, 0.0)
        case "ada":
            weights = _adaboost_weights(counts, rates)
        case "lin":
            weights, bias = _perceptron_weights(votes, truth, row_weights, rates, seed)
    if not weights.any():
        return VoteWeights(majority, 0.0, fell_back=True)
    return VoteWeights(weights, bias, fell_back=False)


def _count(votes: Mask | Doubles, side: Mask, row_weights: Doubles | None) -> tuple[Any, Any]:
    """The rows of one side, and each member's votes for side 1 on them."""
    if row_weights is None:
        return side.sum(), votes[side].sum(axis=0)
    return row_weights[side].sum(), np.einsum("r,rm->m", row_weights[side], votes[side])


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
    votes: Mask | Doubles, truth: Mask, row_weights: Doubles | None, rates: bool, seed: int
) -> tuple[Doubles, float]:
    """LIN: an averaged perceptron whose inputs are the votes, from -1 to 1."""
    rng = np.random.default_rng(seed)
    rows, steps = _draw_rows(truth, row_weights, rates, rng)
    inputs = np.ones((len(rows), votes.shape[1] + 1), dtype=np.float32)
    inputs[:, :-1] = 2 * votes[rows].astype(np.float32) - 1
    inputs[~truth[rows]] *= -1
    n_epochs = min(max(LIN_MAX_CELLS // max(inputs.size, 1), 3), LIN_EPOCHS)
    order = rng.permuted(np.tile(np.arange(len(rows)), (n_epochs, 1)), axis=1).ravel()
    vector, mean = np.zeros((2, inputs.shape[1]))
    _average_perceptron(inputs, steps, order, vector, mean)
    return mean[:-1], float(mean[-1])


# A report fits this for every question and fold, where scikit-learn's checks would cost ten times
# as much as the fit.
@kernel
def _average_perceptron(
    inputs: Singles, steps: Doubles, order: Indices, vector: Doubles, mean: Doubles
) -> None:
    """Run the delta rule on `vector`, adding up its `mean`. Rows of side 0 come negated."""
    for turn, row in enumerate(order):
        score = 0.0
        for place in range(len(vector)):
            score += vector[place] * inputs[row, place]
        if score <= 0:
            share_of_run = 1 - turn / len(order)
            for place in range(len(vector)):
                change = steps[row] * inputs[row, place]
                vector[place] += change
                mean[place] += share_of_run * change


def _draw_rows(
    truth: Mask, weights: Doubles | None, rates: bool, rng: np.random.Generator
) -> tuple[Indices, Doubles]:
    """At most LIN_MAX_ROWS rows of each side, with steps that restore its size unless `rates`."""
    rows, steps = [], []
    for side in (np.flatnonzero(truth), np.flatnonzero(~truth)):
        if weights is None or not len(side):
            drawn, size = rng.permutation(side)[:LIN_MAX_ROWS], len(side)
        else:
            drawn = side[draw(weights[side], min(len(side), LIN_MAX_ROWS), rng)]
            size = weights[side].sum()
        stands_for = len(truth) / 2 if rates else size
        rows.append(drawn)
        steps.append(np.full(len(drawn), stands_for / max(len(drawn), 1)))
    return np.concatenate(rows), np.concatenate(steps)
