"""From trained members to a scorer: sharpened Walsh weights, pruning and calibration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles, pick
from wagwalsh.ensembles.calibration import Calibration, fit_calibration
from wagwalsh.ensembles.scoring import (
    OutOfFold,
    logit,
    logits_to_probabilities,
    one_logit_each,
    sigmoid,
    softmax,
)
from wagwalsh.ensembles.spectrum import Spectrum, analyse, one_vs_rest
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.sampling import NEVER_HELD_OUT
from wagwalsh.walsh.mixture.kinds import Kind
from wagwalsh.walsh.mixture.scorer import MixtureScorer, cast_votes
from wagwalsh.walsh.networks import Networks
from wagwalsh.walsh.results import KindWeight, Weighting
from wagwalsh.walsh.votes import Weighing, vote_weights

# Good members' Walsh weights are close, so they are raised to the best of these powers.
POWERS = (1, 4, 16, 64, 256)
# A kind with a smaller share of the vote is pruned.
MIN_SHARE = 0.03


class Rows(NamedTuple):
    labels: Indices
    weights: Doubles | None
    folds: Indices
    scored: Indices
    """The rows that have out-of-fold logits."""
    sample: Indices
    """The rows of the spectrum."""

    @property
    def class_sizes(self) -> Doubles:
        return np.bincount(self.labels, self.weights).astype(np.float64)

    @property
    def sides(self) -> NDArray[np.int8]:
        """The questions. They go by rows, as the spectrum's counts do."""
        return one_vs_rest(np.bincount(self.labels))

    def calibrate(self, logits: Doubles) -> Calibration:
        """Fit to the logits of the scored rows."""
        return fit_calibration(logits, self.labels[self.scored], pick(self.weights, self.scored))

    def over_priors(self, logits: Doubles) -> Doubles:
        """Each question's log odds, less those of its class's share of the table.

        On an unbalanced table, no member would ever vote for the rare class at even odds.
        """
        sizes = self.class_sizes
        margins = logit(softmax(one_logit_each(logits))) - logit(sizes / sizes.sum())
        return margins[..., self.sides.argmax(axis=1)]


class TrainedKind(NamedTuple):
    kind: Kind
    networks: Networks
    left_out: Indices
    """Each member's fold."""
    epochs: int
    logits: Doubles
    """(scored rows, 1 or classes) Each from the members that did not see it."""
    log_loss: float
    votes: Mask
    """(sampled rows, members, questions)"""


@dataclass(frozen=True)
class MixtureMembers:
    encoding: Encoding
    kinds: list[TrainedKind]
    rows: Rows
    n_unused_rows: int

    def weigh(self, weighting: Weighting, hard: bool, seed: int) -> Weighing:
        """Members of a kind share its weight: alone, each has too few rows to be weighed on."""
        formula, fell_back = self._walsh_weights(weighting, hard, seed)
        logits = np.stack([kind.logits for kind in self.kinds], axis=1)
        class_rows = self.rows.class_sizes
        thresholds = np.log(class_rows / class_rows[0])[-logits.shape[-1] :] if hard else None
        votes, candidates = cast_votes(logits, thresholds), []
        for power in POWERS if np.ptp(formula) else POWERS[:1]:
            shares = (formula / formula.max()) ** power
            shares[shares < MIN_SHARE * shares.sum()] = 0
            shares /= shares.sum()
            mean = np.einsum("rkc,k->rc", votes, shares)
            candidates.append((self.rows.calibrate(mean), shares, mean))
        (slope, offsets, _), shares, mean = min(candidates, key=lambda each: each[0].log_loss)

        sizes = np.array([len(kind.networks) for kind in self.kinds])
        weights = np.repeat(shares / sizes, sizes)
        stacks = [kind.networks for kind, share in zip(self.kinds, shares, strict=True) if share]
        kept = np.flatnonzero(weights)
        described = [
            KindWeight(
                name=trained.kind.name,
                hidden=list(trained.kind.hidden),
                epochs=trained.epochs,
                n_members=len(trained.networks),
                weight=share,
                log_loss=trained.log_loss,
            )
            for trained, share in zip(self.kinds, shares, strict=True)
        ]
        scorer = MixtureScorer(stacks, kept, weights[kept], thresholds, slope, offsets)
        held_out = self.rows.folds[self.rows.scored] != NEVER_HELD_OUT
        probabilities = logits_to_probabilities(slope * mean[held_out] + offsets)
        out_of_fold = OutOfFold(self.rows.scored[held_out], probabilities)
        return Weighing(scorer, weights, fell_back, described, out_of_fold)

    def _walsh_weights(self, weighting: Weighting, hard: bool, seed: int) -> tuple[Doubles, bool]:
        """Each kind's weight by the formula, averaged over the classes, each against the rest."""
        rows, total = self.rows, np.zeros(len(self.kinds))
        weights = pick(rows.weights, rows.scored)
        by_kind = [rows.over_priors(kind.logits) for kind in self.kinds]
        for question, code in enumerate(rows.sides.argmax(axis=1)):
            margins = np.column_stack([own[:, question] for own in by_kind])
            votes: Mask | Doubles = margins > 0 if hard else sigmoid(margins)
            truth = rows.labels[rows.scored] == code
            vote = vote_weights(weighting, votes, truth, weights, rates=True, seed=seed)
            total += (
                np.average(truth, weights=weights) * vote.weights.clip(0) * (not vote.fell_back)
            )
        return (total, False) if total.any() else (total + 1, True)

    def margins(self, features: Singles) -> Singles:
        """(rows, the spectrum's entries) Above 0 is side 1."""
        logits = np.hstack([kind.networks.logits(features) for kind in self.kinds])
        return self.rows.over_priors(logits).reshape(len(features), -1).astype(np.float32)

    def spectrum(self, weighing: Weighing) -> Spectrum:
        """First-order counts are over each member's own fold, and pairs over all rows."""
        labels, _, folds, _, sample = self.rows
        sides, n_members = self.rows.sides, len(weighing.weights)
        indices = np.arange(n_members).repeat(len(sides))
        left_out = np.concatenate([kind.left_out for kind in self.kinds])
        return analyse(
            np.hstack([kind.votes for kind in self.kinds]).reshape(len(sample), -1),
            labels[sample],
            np.tile(sides, (n_members, 1)),
            indices=indices,
            weights=weighing.weights[indices],
            kept=weighing.weights[indices] > 0,
            counted=(folds[sample, None] == left_out[indices]) | (folds[sample, None] < 0),
        )
