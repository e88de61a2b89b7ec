"""From trained members to a scorer: weigh their votes, drop the idle ones, calibrate."""

from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.ensembles.calibration import fit_calibration
from wagwalsh.ensembles.spectrum import Spectrum, analyse
from wagwalsh.walsh.ensemble import TrainedMembers
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.scorer import SHARPNESS, NetworkScorer, cast_votes, class_scores
from wagwalsh.walsh.votes import vote_weights

# A side with fewer held-out rows than this is judged on all its rows.
MIN_JUDGED = 5
# Pruning may move a question's soft vote by this much (root mean square), where 1 is the target.
PRUNING_TOLERANCE = 0.01
# Sends a tied vote to side 0, and is smaller than any other margin.
TIE_BREAK = 1e-12


class Weighing(NamedTuple):
    scorer: NetworkScorer
    weights: Doubles
    """Of every trained member, on its formula's own scale."""
    fell_back: bool


def weigh(members: TrainedMembers, params: WalshParams, seed: int) -> Weighing:
    hard = params.votes == "hard"
    weights, bias, fell_back = _weights(members, params, seed)
    if params.holdout:
        bias[:] = 0  # the calibration's offsets take its place
    kept = np.flatnonzero(_pruned(members, weights, hard) if params.holdout else weights)
    questions = members.member_questions[kept]
    totals = np.bincount(questions, np.abs(weights[kept])) + np.abs(bias)
    slope, offsets = 1.0, np.zeros(members.questions.shape[1])
    if len(members.held_rows):
        slope, offsets = _calibration(members, params, seed)
    scorer = NetworkScorer(
        networks=members.networks.select(kept),
        member_indices=kept,
        member_questions=questions,
        member_weights=weights[kept] / totals[questions],
        questions=members.questions,
        question_bias=bias / totals - TIE_BREAK,
        hard=hard,
        calibrated=len(members.held_rows) > 0,
        slope=slope,
        offsets=offsets,
    )
    return Weighing(scorer, weights, fell_back)


def spectrum_of(members: TrainedMembers, weighing: Weighing, holdout: bool) -> Spectrum:
    """First-order counts are over the rows that set the weights, and pairs over all rows."""
    shape = (len(members.labels), len(members.networks))
    votes, counted = np.zeros(shape, bool), np.zeros(shape, bool)
    for question, margins in enumerate(members.margins):
        cells = np.ix_(_rows_of(members, question)[0], members.member_questions == question)
        votes[cells] = margins > 0
        counted[cells] = _judged(members, question) if holdout else True
    indices = np.arange(shape[1])
    return analyse(
        votes,
        members.labels,
        members.questions[members.member_questions],
        indices=indices,
        weights=weighing.weights,
        kept=np.isin(indices, weighing.scorer.member_indices),
        counted=counted,
    )


def _rows_of(members: TrainedMembers, question: int) -> tuple[Indices, Mask]:
    """A question's rows, and whether each is on side 1."""
    sides = members.questions[question][members.labels]
    rows = np.flatnonzero(sides)
    return rows, sides[rows] > 0


def _judged(members: TrainedMembers, question: int) -> Mask:
    """(the question's rows, its members) The rows on which each member is judged."""
    rows, truth = _rows_of(members, question)
    panels = members.member_panels[members.member_questions == question]
    judged: Mask = members.folds[rows, None] == panels
    for side in (truth, ~truth):
        judged[side] |= judged[side].sum(axis=0) < MIN_JUDGED
    return judged


def _weights(
    members: TrainedMembers, params: WalshParams, seed: int, allowed: Mask | None = None
) -> tuple[Doubles, Doubles, bool]:
    """Each member's weight and each question's bias, from the `allowed` rows or from all."""
    weights, bias = np.zeros(len(members.networks)), np.zeros(len(members.questions))
    fell_back = False
    for question, margins in enumerate(members.margins):
        rows, truth = _rows_of(members, question)
        counted = _judged(members, question) if params.holdout else None
        if counted is not None and allowed is not None:
            counted &= allowed[rows, None]
        vote = vote_weights(
            params.weighting, margins > 0, truth, counted, rates=params.holdout, seed=seed
        )
        weights[members.member_questions == question] = vote.weights
        bias[question] = vote.bias
        fell_back |= vote.fell_back
    return weights, bias, fell_back


def _pruned(members: TrainedMembers, weights: Doubles, hard: bool) -> Mask:
    """Keep each question's heaviest members, as many as it takes to give the whole vote."""
    kept = np.zeros(len(weights), bool)
    for question, margins in enumerate(members.margins):
        asked = np.flatnonzero(members.member_questions == question)
        order = np.argsort(-np.abs(weights[asked]), kind="stable")
        ranked = weights[asked[order]]
        votes = cast_votes(margins[:: max(1, len(margins) // 2000), order], hard)
        partial = np.cumsum(votes * ranked, axis=1) / np.cumsum(np.abs(ranked))
        change = np.sqrt(np.mean((partial - partial[:, -1:]) ** 2, axis=0))
        # Stop at the first cut that matters: a smaller set could match by luck.
        needed = np.flatnonzero(change > PRUNING_TOLERANCE).max(initial=-1) + 2
        kept[asked[order[:needed]]] = True
    return kept


def _calibration(members: TrainedMembers, params: WalshParams, seed: int) -> tuple[float, Doubles]:
    """Fit to each panel's vote on its held-out rows, under weights that other rows set."""
    held, n_questions = members.held_rows, len(members.questions)
    first_half = np.random.default_rng(seed).random(len(members.labels)) < 0.5
    votes = np.zeros((len(held), n_questions))
    for half in (first_half, ~first_half):
        weights = _weights(members, params, seed, ~half)[0]
        for panel in np.unique(members.folds[held]):
            own = np.flatnonzero(members.member_panels == panel)
            weight_matrix = members.member_questions[own, None] == np.arange(n_questions)
            weighted = weight_matrix * weights[own, None]
            weighted = np.where(weighted.any(axis=0), weighted, weight_matrix)
            places = np.flatnonzero((members.folds[held] == panel) & half[held])
            cast = cast_votes(members.held_margins[np.ix_(places, own)], params.votes == "hard")
            votes[places] = cast @ weighted / np.abs(weighted).sum(axis=0)
    scores = class_scores(SHARPNESS * votes, members.questions)
    slope, offsets, _ = fit_calibration(scores, members.labels[held], members.held_weights)
    return slope, offsets
