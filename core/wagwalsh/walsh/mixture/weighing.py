"""From trained members to a scorer: sharpened Walsh weights, pruning and calibration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.ensembles.calibration import fit_calibration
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
from wagwalsh.walsh.mixture.kinds import N_FOLDS, Kind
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
    folds: Indices
    scored: Indices
    """The rows that have out-of-fold logits."""
    sample: Indices
    """The rows of the spectrum."""


class TrainedKind(NamedTuple):
    kind: Kind
    networks: Networks
    epochs: int
    logits: Doubles
    """(scored rows, 1 or classes) Each from the members that did not see it."""
    log_loss: float
    votes: Mask
    """(sampled rows, members, questions)"""


def over_priors(logits: Doubles, labels: Indices) -> Doubles:
    """Each class's log odds against the rest, less those of its share of `labels`.

    On an unbalanced table, no member would ever vote for the rare class at even odds.
    """
    sizes = np.bincount(labels)
    margins = logit(softmax(one_logit_each(logits))) - logit(sizes / len(labels))
    return margins[..., one_vs_rest(sizes).argmax(axis=1)]


@dataclass(frozen=True)
class MixtureMembers:
    encoding: Encoding
    kinds: list[TrainedKind]
    rows: Rows
    n_unused_rows: int

    def weigh(self, weighting: Weighting, hard: bool, seed: int) -> Weighing:
        """Members of a kind share its weight: alone, each has too few rows to be weighed on."""
        labels = self.rows.labels[self.rows.scored]
        formula, fell_back = self._walsh_weights(weighting, hard, seed)
        logits = np.stack([kind.logits for kind in self.kinds], axis=1)
        class_rows = np.bincount(self.rows.labels)
        thresholds = np.log(class_rows / class_rows[0])[-logits.shape[-1] :] if hard else None
        votes, candidates = cast_votes(logits, thresholds), []
        for power in POWERS if np.ptp(formula) else POWERS[:1]:
            shares = (formula / formula.max()) ** power
            shares[shares < MIN_SHARE * shares.sum()] = 0
            shares /= shares.sum()
            mean = np.einsum("rkc,k->rc", votes, shares)
            candidates.append((fit_calibration(mean, labels), shares, mean))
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
        out_of_fold = OutOfFold(self.rows.scored, logits_to_probabilities(slope * mean + offsets))
        return Weighing(scorer, weights, fell_back, described, out_of_fold)

    def _walsh_weights(self, weighting: Weighting, hard: bool, seed: int) -> tuple[Doubles, bool]:
        """Each kind's weight by the formula, averaged over the classes, each against the rest."""
        labels, total = self.rows.labels, np.zeros(len(self.kinds))
        by_kind = [over_priors(kind.logits, labels) for kind in self.kinds]
        for question, code in enumerate(one_vs_rest(np.bincount(labels)).argmax(axis=1)):
            margins = np.column_stack([own[:, question] for own in by_kind])
            votes: Mask | Doubles = margins > 0 if hard else sigmoid(margins)
            truth = labels[self.rows.scored] == code
            vote = vote_weights(weighting, votes, truth, rates=True, seed=seed)
            total += truth.mean() * vote.weights.clip(0) * (not vote.fell_back)
        return (total, False) if total.any() else (total + 1, True)

    def margins(self, features: Singles) -> Singles:
        """(rows, the spectrum's entries) Above 0 is side 1."""
        logits = np.hstack([kind.networks.logits(features) for kind in self.kinds])
        return over_priors(logits, self.rows.labels).reshape(len(features), -1).astype(np.float32)

    def spectrum(self, weighing: Weighing) -> Spectrum:
        """First-order counts are over each member's own fold, and pairs over all rows."""
        labels, folds, _, sample = self.rows
        sides, n_members = one_vs_rest(np.bincount(labels)), len(weighing.weights)
        indices = np.arange(n_members).repeat(len(sides))
        left_out = np.concatenate([np.arange(len(kind.networks)) % N_FOLDS for kind in self.kinds])
        return analyse(
            np.hstack([kind.votes for kind in self.kinds]).reshape(len(sample), -1),
            labels[sample],
            np.tile(sides, (n_members, 1)),
            indices=indices,
            weights=weighing.weights[indices],
            kept=weighing.weights[indices] > 0,
            counted=(folds[sample, None] == left_out[indices]) | (folds[sample, None] < 0),
        )
