"""Short cross-validated runs, which choose the learning rates and calibrate the average."""

import numpy as np

from wagwalsh.common.arrays import Doubles, Singles
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.calibration import Calibration, fit_calibration
from wagwalsh.ensembles.scoring import OutOfFold, logits_to_probabilities
from wagwalsh.features.row_weights import in_effective_rows
from wagwalsh.features.sampling import NEVER_HELD_OUT
from wagwalsh.wagging.batch import MemberConfig, draw_batch, form_batches, train_batch
from wagwalsh.wagging.curves import Curves
from wagwalsh.wagging.packing import N_FOLDS, PackedRows
from wagwalsh.wagging.params import WaggedParams

# A run's strength is how far all its epochs could move one typical row's score, in units of the
# margin and its noise. It plays the part of a support vector machine's C.
FOCUS_STRENGTHS = (0.6, 5.0)
STRENGTH_RATIO = 6.0
STRENGTHS = tuple(0.2 * STRENGTH_RATIO**step for step in range(4))
# A trial member sees about this many rows, in four to eight epochs.
TRIAL_STEPS = 30_000
# Added to each feature's squared weight, as a share of the mean, so that none stops learning.
FOCUS_FLOOR = 0.1
# Enough held-out rows to compare strengths.
VALIDATION_ROWS = 3000


def choose_rates(
    packed: PackedRows,
    params: WaggedParams,
    signs: Singles,
    curves: Curves,
    n_epochs: int,
    seed: int,
    n_jobs: int | None,
) -> tuple[float, Singles]:
    """The learning rate, and each input's share of it (folds, inputs).

    A fold's shares come from runs that held it out, so its rows can still calibrate.
    """
    shares = np.ones((N_FOLDS, packed.n_inputs), np.float32)
    fixed = 1.0 if params.learning_rate is None and not params.margin else params.learning_rate
    if fixed is not None and not params.focus:
        return fixed, shares
    trials = _Trials(packed, params, signs, seed, n_jobs)
    if params.focus:
        shares = trials.focused(shares, curves)
    return fixed or trials.rate(trials.best_strength(shares), n_epochs), shares


def calibrate(packed: PackedRows, vectors: Singles) -> tuple[Calibration, OutOfFold]:
    """Calibrate members (members, inputs, outputs), of which the i-th held out fold i % 8.

    Each row is scored by the mean of the members that did not see it. Rows that are never held out
    are scored by the mean of all, and are not returned as out of fold.
    """
    unseen_by = np.ones((N_FOLDS + 1, len(vectors)), np.float32)
    unseen_by[:N_FOLDS] = np.arange(N_FOLDS)[:, None] == np.arange(len(vectors)) % N_FOLDS
    unseen_by /= np.maximum(unseen_by.sum(axis=1, keepdims=True), 1)
    scores = packed.scores_by_fold(np.tensordot(unseen_by, vectors, axes=1))
    scored = packed.folds < len(vectors)
    fitted = fit_calibration(scores[scored], packed.labels[scored], packed.row_weights[scored])
    held_out = scored & (packed.folds != NEVER_HELD_OUT)
    probabilities = logits_to_probabilities(scores[held_out] * fitted.slope + fitted.offsets)
    return fitted, OutOfFold(packed.table_rows[held_out], probabilities)


class _Trials:
    def __init__(
        self,
        packed: PackedRows,
        params: WaggedParams,
        signs: Singles,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self._packed, self._signs, self._n_jobs = packed, signs, n_jobs
        self._params = WaggedParams(margin=params.margin, margin_noise=params.margin_noise)
        self._focus = params.focus
        self._n_epochs = int(np.clip(round(TRIAL_STEPS / len(packed.rows)), 4, 8))
        self._squares = packed.mean_squares()
        # Unequal weights repeat some rows, so each draw is worth less than a row.
        weights = packed.draw_weights
        self._worth = 1.0 if weights is None else float(in_effective_rows(weights[:, -1]).mean())
        # The same draws for every trial: their differences then come from the strength alone.
        self._batches = [
            draw_batch(packed, "folds", (seed, 1), members)
            for members in form_batches(N_FOLDS, packed.n_classes)
        ]

    def rate(self, strength: float, n_epochs: int) -> float:
        unit = (self._params.margin or 1.0) * (1 + self._params.margin_noise)
        rate = strength * self._worth * unit / (n_epochs * float(self._squares.sum()))
        return float(np.clip(rate, 1e-12, 1000))

    def focused(self, shares: Singles, curves: Curves) -> Singles:
        """Shares that follow the size of each feature's weight. The mean step stays as it is."""

        def run(strength: float) -> Doubles:
            return self._run(strength, shares, N_FOLDS)[:, :-1].astype(np.float64)

        features = self._squares[:-1]
        if not features.any():
            return shares
        runs = np.array(list(parallel_map(run, FOCUS_STRENGTHS, self._n_jobs)))
        squares = (runs**2).sum(axis=3)
        typical = np.maximum(squares.mean(axis=2, keepdims=True), 1e-300)
        emphasis = ((squares / typical).mean(axis=0) + FOCUS_FLOOR) ** (self._focus / 2)
        emphasis *= curves.step_shares((runs / typical.mean(axis=1)[:, None, None] ** 0.5).mean(0))
        focused = shares.copy()
        focused[:, :-1] = emphasis * (features.sum() / (emphasis @ features))[:, None]
        return focused

    def best_strength(self, shares: Singles) -> float:
        """The strength of least held-out log loss, read off a parabola through the best three."""
        n_folds = N_FOLDS
        if self._packed.n_classes > 2 and self._packed.folds.max() == N_FOLDS - 1:
            n_folds = min(N_FOLDS, -(-N_FOLDS * VALIDATION_ROWS // len(self._packed.rows)))

        def loss(strength: float) -> float:
            return calibrate(self._packed, self._run(strength, shares, n_folds))[0].log_loss

        found = list(parallel_map(loss, STRENGTHS, self._n_jobs))
        best = int(np.argmin(found))
        if best in (0, len(found) - 1):
            return STRENGTHS[best]
        before, lowest, after = found[best - 1 : best + 2]
        shift = 0.5 * (before - after) / (before - 2 * lowest + after)
        return float(STRENGTHS[best] * STRENGTH_RATIO**shift)

    def _run(self, strength: float, shares: Singles, n_members: int) -> Singles:
        rates = shares * np.float32(self.rate(strength, self._n_epochs))
        config = MemberConfig(
            self._params, self._n_epochs, rates, count_errors=False, signs=self._signs
        )
        batches = [batch for batch in self._batches if batch.members.start < n_members]
        return np.array(
            [run.kept for batch in batches for run in train_batch(self._packed, config, batch)]
        )
