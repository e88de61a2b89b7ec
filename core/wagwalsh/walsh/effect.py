"""What the weighting bought: the weighted vote beside the plain one, and beside one member."""

from collections.abc import Sequence

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.ensembles.metrics import log_losses, mean_of
from wagwalsh.ensembles.scoring import one_logit_each, softmax
from wagwalsh.walsh.comparison import Poll
from wagwalsh.walsh.results import Weighting, WeightingEffect
from wagwalsh.walsh.trained import Weighing

# A difference counts when it is this many standard errors.
CLEAR_GAIN = 2.0


def row_losses(poll: Poll, labels: Indices, weighting: Weighting) -> Doubles:
    """(3, rows) The log loss of this vote, of the plain vote, and of the best member or NaN."""
    votes = [log_losses(labels, poll.probabilities[name]) for name in (weighting, "maj")]
    # The best by its weight, and so not picked in hindsight. Members that tie are averaged.
    best = poll.walsh_weights == poll.walsh_weights.max()
    shares = softmax(one_logit_each(poll.logits[:, best])).transpose(1, 0, 2)
    if shares.shape[-1] < len(poll.right_choices):
        return np.array([*votes, np.full(len(labels), np.nan)])
    choices = poll.right_choices[labels][:, best].T
    return np.array([*votes, np.mean([*map(log_losses, choices, shares)], axis=0)])


def weighting_effect(losses: Sequence[Doubles], final: Weighing) -> WeightingEffect:
    """From each fold's `row_losses`, and the final model's weights."""
    weighted, plain, alone = np.hstack(losses)
    gain, weights = mean_of(plain - weighted), np.abs(final.weights)
    share = abs(gain.value) / max(plain.mean(), 1e-12)
    heaviest = max(final.kinds, key=lambda kind: kind.weight)
    if abs(gain.value) <= CLEAR_GAIN * gain.standard_error():
        summary = (
            "The weighted and the plain vote are level on held-out rows, within chance, so another "
            "weighting is unlikely to help."
        )
    elif gain.value < 0:
        summary = (
            f"The weighted vote's held-out log loss is {share:.1%} above the plain vote's, so "
            "train with the weighting maj."
        )
    else:
        how = f", by giving {heaviest.weight:.0%} to the {heaviest.name} members" * (
            len(final.kinds) > 1
        )
        summary = (
            f"Keep this weighting: it brings held-out log loss {share:.1%} below the plain "
            f"vote's{how}."
        )
    return WeightingEffect(
        log_loss=weighted.mean(),
        plain_log_loss=plain.mean(),
        standard_error=gain.standard_error(),
        best_member_log_loss=None if np.isnan(alone).any() else alone.mean(),
        effective_members=weights.sum() ** 2 / (weights**2).sum(),
        kinds=final.kinds,
        summary=summary,
    )
