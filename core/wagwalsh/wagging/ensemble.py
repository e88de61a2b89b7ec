"""From encoded rows to a calibrated ensemble: the order of a fit's steps."""

import numpy as np

from wagwalsh.common.arrays import Indices, Singles
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import parallel_map, row_blocks
from wagwalsh.ensembles.calibration import Calibration
from wagwalsh.ensembles.scoring import OutOfFold
from wagwalsh.ensembles.spectrum import Spectrum, analyse, one_vs_rest
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.features.sampling import assign_member_folds, weights_by_fold
from wagwalsh.wagging.batch import Member, MemberConfig, draw_batch, form_batches, train_batch
from wagwalsh.wagging.curves import Curves
from wagwalsh.wagging.equations import output, wag
from wagwalsh.wagging.packing import N_FOLDS, PackedRows
from wagwalsh.wagging.params import WaggedParams
from wagwalsh.wagging.scorer import LinearScorer
from wagwalsh.wagging.sharding import Shards, count_shards, shards
from wagwalsh.wagging.tuning import calibrate, choose_rates

# By default a member sees about this many rows, in 6 to 32 epochs.
MEMBER_STEPS = 100_000
# Trial runs need no more rows than this.
TRIAL_ROWS = 16_000
# Smooth curves are worth this share of held-out log loss.
SMOOTHING_COST = 0.005
# The spectrum is counted on at most this many votes.
SPECTRUM_VOTES = 1 << 24


class Ensemble:
    """One fit. Construction chooses the steps, and fills in what `params` left open."""

    def __init__(
        self,
        training: TrainingSet,
        params: WaggedParams,
        signs: Singles,
        seed: int,
        n_jobs: int | None,
        is_stand_in: bool = False,
    ) -> None:
        """`signs` is as from `weight_signs`. A stand-in has fewer members, and no history."""
        self._training, self._seed, self._n_jobs = training, seed, n_jobs
        rng = np.random.default_rng(seed)
        labels, n_classes = training.labels, training.n_classes
        folds = assign_member_folds(labels, training.groups, N_FOLDS, rng)

        n_shards = count_shards(training) if params.sampling == "folds" else 1
        n_members = params.n_members or _default_members(n_shards, n_classes, is_stand_in)
        # Every shard gets a batch, so that every row is learnt from.
        n_shards = min(n_shards, len(form_batches(n_members, n_classes)))
        weights = training.learning_weights if params.calibrate else training.weights
        weights = weights_by_fold(weights, labels, folds, N_FOLDS)
        self._shards = Shards(training, folds, shards(labels, n_shards, rng), weights, n_jobs)
        n_epochs = params.max_epochs or _default_epochs(len(self._packed.rows))

        trial_rows = self._packed
        if (n_parts := round(len(trial_rows.rows) / TRIAL_ROWS)) > 1:
            trial_rows = trial_rows.subset(shards(trial_rows.labels, n_parts, rng)[0])
        self._curves = Curves(trial_rows, training.encoding.ramp_columns)
        rate, shares = choose_rates(trial_rows, params, signs, self._curves, n_epochs, seed, n_jobs)
        resolved = {"n_members": n_members, "max_epochs": n_epochs, "learning_rate": rate}
        self.params = params.model_copy(update=resolved)
        self._n_members, self._signs = n_members, signs
        self._config = MemberConfig(
            self.params, n_epochs, shares * np.float32(rate), not is_stand_in, signs
        )

    @property
    def _packed(self) -> PackedRows:
        """The rows that set the steps, calibrate, and give the spectrum."""
        return self._shards[0]

    def train(self, progress: Progress) -> list[Member]:
        return self._train(self._config, (self._seed, 0), self._n_members, progress)

    def trace(self) -> Member:
        """The first member alone, with its vector after every epoch."""
        batch = draw_batch(self._packed, self.params.sampling, (self._seed, 0), range(1))
        return train_batch(self._packed, self._config, batch, record_path=True)[0]

    def scorer(self, members: list[Member]) -> tuple[LinearScorer, OutOfFold | None]:
        """The members and their mean (Eq. 6), scaled and shifted to give logits."""
        vectors, out_of_fold = self._vectors(members), None
        if self.params.calibrate:
            vectors, (slope, offsets, _), out_of_fold = self._calibrated(vectors)
        else:
            # A perceptron's scale is arbitrary. A power of two keeps every label, and exact ties.
            typical = np.abs(self._packed.scores(wag(vectors))).mean(dtype=np.float64)
            slope, offsets = 2.0 ** (1 - round(np.log2(typical or 1.0))), np.zeros(1)
        scaled = vectors * np.float64(slope)
        scaled[:, -1] += offsets
        voting = self.params.combine == "vote"
        return LinearScorer(wag(scaled), scaled.astype(np.float32), voting), out_of_fold

    def spectrum(self, members: Singles) -> Spectrum:
        """The Walsh coefficients of the members' answers on the training rows, or a sample."""
        packed, (n_members, _, n_outputs) = self._packed, members.shape
        stacked = np.concatenate(list(members), axis=1)
        stride = -(-len(packed.rows) * n_members * n_outputs // SPECTRUM_VOTES)
        labels = packed.labels[::stride]

        def choices_in(block: slice) -> Indices:
            scores = packed.scores(
                stacked, slice(block.start * stride, block.stop * stride, stride)
            )
            return output(scores.reshape(-1, n_members, n_outputs))

        blocks = row_blocks(len(labels), packed.n_inputs)
        choices = np.concatenate(list(parallel_map(choices_in, blocks, self._n_jobs)))
        sides = one_vs_rest(np.bincount(self._training.labels))
        votes = (choices[:, :, None] == sides.argmax(axis=1)).reshape(len(choices), -1)
        indices = np.repeat(np.arange(n_members), len(sides))
        return analyse(votes, labels, np.tile(sides, (n_members, 1)), indices=indices)

    def _train(
        self, config: MemberConfig, seed: tuple[int, int], n_members: int, progress: Progress
    ) -> list[Member]:
        batches, n_shards = form_batches(n_members, self._training.n_classes), len(self._shards)

        def train(index: int) -> dict[int, Member]:
            packed = self._shards[index % n_shards]
            batch = draw_batch(packed, config.params.sampling, seed, batches[index])
            return dict(zip(batch.members, train_batch(packed, config, batch), strict=True))

        members: dict[int, Member] = {}
        progress("members", 0, n_members)
        for held in self._shards.rounds():
            ready = [index for index in range(len(batches)) if index % n_shards in held]
            for finished in parallel_map(train, ready, self._n_jobs):
                members |= finished
                progress("members", len(members), n_members)
        return [members[index] for index in range(n_members)]

    def _vectors(self, members: list[Member]) -> Singles:
        vectors = np.array([member.kept for member in members])
        if self.params.normalize:
            lengths = np.linalg.norm(vectors.astype(np.float64), axis=(1, 2), keepdims=True)
            vectors /= np.where(lengths > 0, lengths, 1)
        return vectors

    def _calibrated(self, vectors: Singles) -> tuple[Singles, Calibration, OutOfFold]:
        """The members, smoothed unless held-out rows speak against it, and their calibration."""
        if self.params.sampling != "folds" or len(vectors) < N_FOLDS:
            # No member held out some of the rows, so extra members are trained that do.
            on_folds = self.params.model_copy(update={"sampling": "folds"})
            config = self._config._replace(params=on_folds, count_errors=False)
            n_extra = N_FOLDS * -(-min(len(vectors), 4 * N_FOLDS) // N_FOLDS)
            extra = self._vectors(self._train(config, (self._seed, 2), n_extra, silent))
            return vectors, *calibrate(self._packed, extra)
        rough = calibrate(self._packed, vectors)
        smoothed = self._curves.smoothed(vectors, exempt=self._signs != 0)
        if not np.array_equal(smoothed, vectors):
            smooth = calibrate(self._packed, smoothed)
            if smooth[0].log_loss <= rough[0].log_loss * (1 + SMOOTHING_COST):
                return smoothed, *smooth
        return vectors, *rough


def _default_members(n_shards: int, n_classes: int, is_stand_in: bool) -> int:
    by_fold, for_shards = (4, n_shards) if n_classes == 2 else (2, -(-n_shards // N_FOLDS))
    return min(1000, N_FOLDS * max(by_fold // 2 if is_stand_in else by_fold, for_shards))


def _default_epochs(n_rows: int) -> int:
    return int(np.clip(round(MEMBER_STEPS / n_rows), 6, 32))
