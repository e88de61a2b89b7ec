"""From what a user asks of the label to a threshold."""

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.model.decision import Decision, ThresholdChoice
from wagwalsh.schema.labels import find_class

SHARE_MISSED = "top_share_missed"
# A `top_share` counts as met within this much of itself.
SHARE_TOLERANCE = 0.05


def choose_threshold(
    choice: ThresholdChoice, classes: list[str], probabilities: Doubles, weights: Doubles | None
) -> tuple[Decision, list[Notice]]:
    """`probabilities` are those of held-out rows."""
    positive = find_class(choice.positive_class, classes)
    threshold, warnings = choice.threshold, []
    if choice.false_positive_cost and choice.false_negative_cost:
        # Flagging costs less from here up, if probabilities are calibrated: (1 - p) fp <= p fn.
        threshold = 1 / (1 + choice.false_negative_cost / choice.false_positive_cost)
    elif choice.top_share:
        scores = probabilities[:, classes.index(positive)]
        threshold, share = _top(scores, weights, choice.top_share)
        if abs(share - choice.top_share) > SHARE_TOLERANCE * choice.top_share:
            message = (
                f"The threshold gives {quoted(positive)} to {100 * share:.3g}% of the held-out "
                f"rows, not {100 * choice.top_share:.3g}%: rows of equal probability go together, "
                "and no row can be split."
            )
            warnings.append(Notice(code=SHARE_MISSED, message=message))
    return Decision(positive_class=positive, threshold=threshold), warnings


def _top(scores: Doubles, weights: Doubles | None, share: float) -> tuple[float, float]:
    """The lowest score that at most this share of rows reach (else the highest), and its share."""
    negated, level = np.unique(-scores, return_inverse=True)
    reached = np.cumsum(np.bincount(level, weights))
    shares = reached / reached[-1]
    last = max(0, int(np.searchsorted(shares, share + 1e-12, "right")) - 1)
    return min(float(-negated[last]), 1.0), float(shares[last])
