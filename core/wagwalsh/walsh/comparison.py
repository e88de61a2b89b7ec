"""The five votes on held-out rows (Windeatt and Zor, Fig. 3), and what the weighting bought."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import percent
from wagwalsh.ensembles.metrics import log_losses, mean_of
from wagwalsh.ensembles.scoring import MemberVotes, member_hits, one_logit_each, softmax
from wagwalsh.walsh.results import VoteErrors, Weighting, WeightingEffect
from wagwalsh.walsh.votes import Weighing

Labels = NDArray[Any]

# A difference counts when it is this many standard errors, and this share of the loss.
CLEAR_GAIN, MIN_GAIN = 2.0, 0.01


class Marks(NamedTuple):
    """How an ensemble did on each of some rows. Every array has shape (rows,)."""

    members_asked: Indices
    """The members whose question includes the row's class."""
    members_right: Indices
    vote_right: dict[Weighting, Mask]
    weights: Doubles

    def errors(self) -> VoteErrors:
        def mean(cells: Indices | Mask) -> float:
            return float(np.average(cells, weights=self.weights))

        base = 1 - mean(self.members_right) / (mean(self.members_asked) or 1)
        by_vote = {name: 1 - mean(right) for name, right in self.vote_right.items()}
        return VoteErrors.model_validate({"base": base, **by_vote})


class Poll(NamedTuple):
    """What every trained member, and each of the five votes, says of some rows."""

    classes: Labels
    class_weights: Doubles
    logits: Doubles
    """(rows, members, options), as `Scorer.member_logits` gives them."""
    right_choices: Indices
    probabilities: dict[Weighting, Doubles]
    walsh_weights: Doubles

    def marks(self, labels: Labels, weights: Doubles | None = None) -> Marks:
        codes, known = self._codes(labels)
        hits, asked = member_hits(MemberVotes.from_logits(self.logits), self.right_choices, codes)
        vote_right = {
            name: known & ((shares * self.class_weights).argmax(axis=1) == codes)
            for name, shares in self.probabilities.items()
        }
        weights = np.ones(len(codes)) if weights is None else weights
        return Marks(known * asked.sum(axis=1), known * hits.sum(axis=1), vote_right, weights)

    def losses(self, labels: Labels, weighting: Weighting) -> Doubles:
        """(3, rows of known classes) Log loss of this vote, the plain one and the best member."""
        codes, known = self._codes(labels)
        votes = [log_losses(codes, self.probabilities[name]) for name in (weighting, "maj")]
        # The best by its weight, and so not picked in hindsight. Members that tie are averaged.
        best = self.walsh_weights == self.walsh_weights.max()
        shares = softmax(one_logit_each(self.logits[:, best])).transpose(1, 0, 2)
        alone = np.full(len(codes), np.nan)
        if shares.shape[-1] == len(self.classes):
            choices = self.right_choices[codes][:, best].T
            alone = np.mean([*map(log_losses, choices, shares)], axis=0)
        return np.array([*votes, alone]).compress(known, axis=1)

    def _codes(self, labels: Labels) -> tuple[Indices, Mask]:
        """Each label's place among the classes, and whether it is one of them."""
        codes = np.searchsorted(self.classes, labels).clip(max=len(self.classes) - 1)
        return codes, self.classes[codes] == labels


class Fitted(Protocol):
    def poll(self, X: Doubles) -> Poll: ...


def compare_votes(
    fitted: Fitted, values: Doubles, labels: Labels, sample_weight: Doubles | None = None
) -> VoteErrors:
    """Error rates on these rows, which the ensemble should not have been fitted to."""
    return fitted.poll(values).marks(labels, sample_weight).errors()


def pool_votes(errors: Sequence[VoteErrors], sizes: Sequence[float]) -> VoteErrors:
    """The error rates over several folds, given the rows, or their weight, that each held out."""
    rates = np.average([list(fold.model_dump().values()) for fold in errors], axis=0, weights=sizes)
    return VoteErrors(**dict(zip(VoteErrors.model_fields, rates.tolist(), strict=True)))


def weighting_effect(losses: Doubles, row_weights: Doubles, final: Weighing) -> WeightingEffect:
    """From `Poll.losses` over all folds, and the final model's weights."""
    weighted, plain, alone = np.average(losses, axis=1, weights=row_weights)
    gain, weights = mean_of(losses[1] - losses[0], row_weights), np.abs(final.weights)
    share = abs(gain.value) / max(plain, 1e-12)
    heaviest = max(final.kinds, key=lambda kind: kind.weight)
    if share < MIN_GAIN or abs(gain.value) <= CLEAR_GAIN * gain.standard_error():
        summary = (
            "The weighted and the plain vote are about level on held-out rows, so another "
            "weighting is unlikely to help."
        )
    elif gain.value < 0:
        summary = (
            f"The weighted vote's held-out log loss is {percent(share)} above the plain vote's, so "
            "train with the weighting maj."
        )
    else:
        how = f", by giving {percent(heaviest.weight, rough=True)} to the {heaviest.name} members"
        summary = (
            f"Keep this weighting: it brings held-out log loss {percent(share)} below the plain "
            f"vote's{how if len(final.kinds) > 1 else ''}."
        )
    return WeightingEffect(
        log_loss=weighted,
        plain_log_loss=plain,
        standard_error=gain.standard_error(),
        best_member_log_loss=None if np.isnan(alone) else alone,
        effective_members=weights.sum() ** 2 / (weights**2).sum(),
        kinds=final.kinds,
        summary=summary,
    )
