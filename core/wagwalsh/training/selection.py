"""`auto`: fit both algorithms, and choose by the out-of-fold rows that each fit already has."""

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.ensembles.metrics import log_losses, mean_of
from wagwalsh.ensembles.scoring import OutOfFold
from wagwalsh.model.report import ComparedCandidate, Comparison
from wagwalsh.training.fitting import Candidate
from wagwalsh.wagging.packing import N_FOLDS

CANDIDATES = (Candidate("wagged_slp"), Candidate("walsh_mlp"))
RELATIVE_TIMES = (0.15, 1)
# Out of fold, one network of each kind stands in for eight, which do better. So the single
# vector must be ahead there by this many standard errors of the paired difference.
MARGIN = 1.0
# One mislabelled row must not decide.
MIN_PROBABILITY = 1e-4


class Selection:
    """The choice between two fits of `CANDIDATES` to the same rows."""

    def __init__(
        self,
        fits: list[OutOfFold],
        labels: Indices,
        groups: Indices | None,
        weights: Doubles | None = None,
    ) -> None:
        rows, *places = np.intersect1d(fits[0].rows, fits[1].rows, return_indices=True)
        labels, weights = labels[rows], pick(weights, rows)
        shares = [fit.probabilities[own] for fit, own in zip(fits, places, strict=True)]
        losses = [log_losses(labels, own, MIN_PROBABILITY) for own in shares]
        self._accuracy = [
            np.average(own.argmax(axis=1) == labels, weights=weights) for own in shares
        ]
        self._losses = [mean_of(own, weights).value for own in losses]
        lead = mean_of(losses[1] - losses[0], weights)
        self._error = lead.standard_error(pick(groups, rows))
        self.choice = 0 if lead.value >= MARGIN * self._error else 1

    def comparison(self, fold_choices: list[int]) -> Comparison:
        losses = self._losses
        candidates = [
            ComparedCandidate(
                algorithm=candidate.algorithm,
                params={},
                chosen=place == self.choice,
                n_folds=N_FOLDS,
                log_loss=losses[place],
                accuracy=self._accuracy[place],
                excess_log_loss=losses[place] - losses[self.choice],
                excess_standard_error=self._error * (place != self.choice),
            )
            for place, candidate in enumerate(CANDIDATES)
        ]
        reason = "It had the lower out-of-fold log loss."
        if (excess := losses[self.choice] - min(losses)) > 0:
            reason = (
                f"The wagged model's out-of-fold log loss was {excess:.4f} lower, with a standard "
                f"error of {self._error:.4f}. That is too little to choose it, since networks do "
                "better together than out of fold."
            )
        return Comparison(candidates=candidates, reason=reason, fold_choices=fold_choices)
