"""Training each kind of member on folds, for as long as its out-of-fold log loss falls."""

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.progress import Progress
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.scoring import logits_to_probabilities
from wagwalsh.features.crosses_fit import add_crosses
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.features.sampling import assign_member_folds, weights_by_fold
from wagwalsh.walsh.mixture.kinds import Kind, ramp_sets
from wagwalsh.walsh.mixture.members import AdamMembers, LMMembers, Members
from wagwalsh.walsh.mixture.weighing import MixtureMembers, Rows, TrainedKind
from wagwalsh.walsh.networks import Networks
from wagwalsh.walsh.params import WalshParams

# Training stops after this many epochs that lower the loss by less than a share `MIN_GAIN`.
# A small table's epochs are short and its loss is noisy, so it waits for twice as many.
PATIENCE, SMALL_ROWS, MIN_GAIN = 2, 1000, 0.001
# A kind that trails an earlier one must gain fast enough to catch up in this many epochs.
CATCH_UP_EPOCHS = 12
# The spectrum is counted on at most about this many votes.
SPECTRUM_VOTES = 1 << 20


class MixtureTrainer:
    """Member i of a kind leaves out fold i % `n_folds`. Each call of `train` starts afresh."""

    def __init__(
        self,
        data: TrainingSet,
        kinds: list[Kind],
        params: WalshParams,
        n_folds: int,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        """`data` is encoded with `ramp_sets(kinds)`."""
        self._data, self._kinds, self._params = data, kinds, params
        self._n_folds, self._seed, self._n_jobs = n_folds, seed, n_jobs
        self._n_members = n_members = params.n_members or n_folds * len(self._kinds)
        folds = assign_member_folds(data.labels, data.groups, n_folds, np.random.default_rng(seed))
        stride = -(-len(folds) * n_members * data.n_classes // SPECTRUM_VOTES)
        # With fewer members than folds, some rows are out of fold for none of them.
        scored, sample = np.flatnonzero(folds < n_members), np.arange(0, len(folds), stride)
        self._rows = Rows(data.labels, data.weights, folds, scored, sample)
        self._weights = weights_by_fold(data.learning_weights, data.labels, folds, n_folds)
        self._uncrossed_versions = self._versions(data)

    def train(self, epochs: int, progress: Progress) -> MixtureMembers:
        data, params, rng = self._data, self._params, np.random.default_rng([self._seed, 1])
        trained: list[TrainedKind] = []
        used, versions = np.zeros(len(data.labels), bool), self._uncrossed_versions
        progress("members", 0, self._n_members)
        for kind, own in zip(
            self._kinds, np.array_split(range(self._n_members), len(self._kinds)), strict=True
        ):
            if len(trained) == 1 and params.adapt and params.encoding == "piecewise":
                data = add_crosses(
                    data, self._rows.scored, logits_to_probabilities(trained[0].logits), rng
                )
                versions = self._versions(data)
            inputs = data.features_of_set(ramp_sets(self._kinds).index(kind.pieces))
            seen, weights = zip(*map(self._training_rows, range(len(own))), strict=True)
            solver = LMMembers if kind.solver == "lm" else AdamMembers
            selected = [version.select(inputs) for version in versions]
            members: Members = solver(selected, kind, params, seen, weights, rng)
            for rows in members.used:
                used[rows] = True
            leader = min((earlier.log_loss for earlier in trained), default=np.inf)
            trained.append(self._train_kind(kind, inputs, members, len(own), epochs, leader))
            del members  # Its encoded rows would stay in memory beside the next kind's.
            progress("members", int(own[-1]) + 1, self._n_members)
        return MixtureMembers(data.encoding, trained, self._rows, int(np.count_nonzero(~used)))

    def _versions(self, data: TrainingSet) -> list[TrainingSet]:
        """One for each fold's members, or one for all."""
        if not data.rate_makers:
            return [data]
        return [data.blind_to(self._rows.folds == fold) for fold in range(self._n_folds)]

    def _training_rows(self, member: int) -> tuple[Indices, Doubles | None]:
        fold = member % self._n_folds
        rows = np.flatnonzero(self._rows.folds != fold)
        return rows, None if self._weights is None else self._weights[rows, fold]

    def _train_kind(
        self,
        kind: Kind,
        inputs: Indices,
        members: Members,
        n_members: int,
        max_epochs: int,
        leader: float,
    ) -> TrainedKind:
        (_, _, folds, scored, sample), everyone = self._rows, range(n_members)
        # Rows that are never held out are scored by every member, as nothing better can be had.
        left_out = np.arange(n_members) % self._n_folds
        held = [np.flatnonzero((folds == fold) | (folds < 0)) for fold in left_out]
        n_scorers = np.bincount(np.concatenate(held))[scored, None]

        def advance(member: int) -> Singles:
            members.train_epoch(member)
            return members.logits(member, held[member])

        patience, lowest = PATIENCE * (2 if len(folds) < SMALL_ROWS else 1), np.inf
        for epoch in range(1, max_epochs + 1):
            by_member = list(parallel_map(advance, everyone, self._n_jobs))
            sums = np.zeros((len(folds), by_member[0].shape[1]))
            for rows, own in zip(held, by_member, strict=True):
                sums[rows] += own
            logits = sums[scored] / n_scorers
            slope, offsets, log_loss = self._rows.calibrate(logits)
            if log_loss + max(MIN_GAIN * log_loss, (log_loss - leader) / CATCH_UP_EPOCHS) < lowest:
                deadline = epoch + patience
            if log_loss < lowest or not self._params.adapt:
                lowest, saved = log_loss, [weights.copy() for weights in members.weights]
                best = epoch, slope, offsets, slope * logits + offsets
            if self._params.adapt and epoch >= deadline:
                break

        for weights, copy in zip(members.weights, saved, strict=True):
            weights[:] = copy
        epochs, slope, offsets, logits = best
        networks = Networks.stack(inputs, map(members.layers, everyone), members.activation)
        # Each member's logits are then calibrated as they stand.
        networks.layers[-1] *= slope
        networks.layers[-1][..., -1] += offsets
        on_sample = parallel_map(
            lambda member: members.logits(member, sample), everyone, self._n_jobs
        )
        votes = self._rows.over_priors(slope * np.stack(list(on_sample), axis=1) + offsets) > 0
        return TrainedKind(kind, networks, left_out, epochs, logits, lowest, votes)
