"""The members of one kind in training, under either solver.

`rows` and `row_weights` have an entry for each member. `versions` of the data, which differ only in
their target encodings, are dealt to the members in turn.
`used` holds the rows that each network learns from. `weights` is all that `logits` and `layers`
read, so writing an earlier copy back restores the members.
"""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from scipy.linalg import block_diag

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.lapack import Reals
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.features.row_weights import draw
from wagwalsh.features.sparse import SparseRows
from wagwalsh.walsh.lm_network import LMNetwork, SharedInputs
from wagwalsh.walsh.mixture import adam
from wagwalsh.walsh.mixture.kinds import Kind
from wagwalsh.walsh.mixture.layout import lay_out, new_parameters, new_scratch, unpack
from wagwalsh.walsh.networks import RELU, SWISH
from wagwalsh.walsh.params import WalshParams

# An epoch of a small table repeats its rows up to this many steps.
MIN_EPOCH_STEPS = 20
# Parameters are averaged over about this many epochs.
AVERAGED_EPOCHS = 3
# Target encodings are strong inputs that are easily trusted too far.
RATE_SCALE = 0.5


class AdamMembers:
    def __init__(
        self,
        versions: Sequence[TrainingSet],
        kind: Kind,
        params: WalshParams,
        rows: Sequence[Indices],
        row_weights: Sequence[Doubles | None],
        rng: np.random.Generator,
    ) -> None:
        self.activation = RELU if params.activation else SWISH
        self._rows = self.used = rows
        data, encoded = versions[0], [*map(_sparse_rows, versions)]
        self._labels, self._sparse = data.labels, list(islice(cycle(encoded), len(rows)))
        self._row_weights = row_weights
        sizes = np.bincount(data.labels, data.learning_weights)
        priors, n_rows = sizes / sizes.sum(), round(sizes.sum())
        self._shape, self._rule = _set_up(data, kind, priors, self.activation == RELU)
        wanted = max(min(n_rows // 50, 256), min(n_rows // 500, 1024), 32)
        self._batch_rows = min(wanted, params.max_rows or wanted)
        self._rngs, self._steps = rng.spawn(len(rows)), [0] * len(rows)
        self._states = new_parameters(self._shape, len(rows), 5)
        self._scratches = [new_scratch(self._shape) for _ in rows]
        self.weights: Sequence[Reals] = list(self._states[:, 1])
        for parameters, own in zip(self._states[:, 0], self._rngs, strict=True):
            parameters.flat[self._shape.scale_of] = 1
            weights, biases = unpack(parameters, self._shape)
            for layer in weights:
                layer[:] = own.standard_normal(layer.shape, np.float32) / max(1, len(layer)) ** 0.5
            weights[0] *= kind.start
            biases[-1][:] = np.log(priors / priors[0])[-len(biases[-1]) :]

    def train_epoch(self, member: int) -> None:
        rows, weights, rng = self._rows[member], self._row_weights[member], self._rngs[member]
        size = min(self._batch_rows, len(rows))
        if weights is None:
            n_passes = -(-MIN_EPOCH_STEPS * size // len(rows))
            order = rng.permuted(rows[None].repeat(n_passes, axis=0), axis=1).ravel()
        else:
            # As many draws as effective rows, or heavy rows would be learnt by heart in one epoch.
            n_draws = max(round(weights.sum()), MIN_EPOCH_STEPS * size)
            order = rng.permutation(rows[draw(weights, n_draws, rng)])
        # The last batch is filled up from the first, so that no row is left over.
        batches = np.concatenate([order, order[: -len(order) % size]]).reshape(-1, size)
        adam.train_epoch(
            self._states[member],
            self._steps[member],
            self._shape,
            self._rule,
            self._sparse[member],
            self._labels,
            batches,
            AVERAGED_EPOCHS * len(batches),
            self._scratches[member],
        )
        self._steps[member] += len(batches)

    def logits(self, member: int, rows: Indices) -> Singles:
        """Shape (rows, 1 or classes)."""
        logits = np.empty((len(rows), self._rule.targets.shape[1]), np.float32)
        sparse, scratch = self._sparse[member], self._scratches[member]
        adam.predict(self.weights[member], self._shape, sparse, rows, scratch, logits)
        return logits

    def layers(self, member: int) -> list[Singles]:
        """Its weights in the form of `Networks.layers`."""
        parameters, shape = self._states[member, 1], self._shape
        weights, biases = unpack(parameters, shape)
        weights[0] = weights[0] * (shape.scales * parameters.take(shape.scale_of))[:, None]
        return [np.vstack(layer).T for layer in zip(weights, biases, strict=True)]


def _set_up(
    data: TrainingSet, kind: Kind, priors: Doubles, relu: bool
) -> tuple[adam.Shape, adam.Rule]:
    encoding, n_outputs = data.encoding, len(priors) if len(priors) > 2 else 1
    ramps, _, _, lookups = encoding.blocks
    n_ramps = np.bincount(encoding.ramp_columns)[encoding.ramp_columns]
    is_score = (np.diff(encoding.ramp_columns, prepend=-1) != 0) & (n_ramps > 1)
    scales = np.ones(encoding.n_features, np.float32)
    # So that cutting a column finer does not give it larger steps.
    by_pieces = np.minimum(1, kind.ramp_scale / np.sqrt(np.maximum(n_ramps - 1, 1)))
    scales[ramps] = np.where(is_score, kind.score_scale, by_pieces)
    scales[lookups.start :] = RATE_SCALE
    # A cross has a scale of its own, even if it reads one column.
    owners = np.vstack([encoding.feature_columns, np.arange(len(scales)) >= lookups.stop])
    scale_of = np.unique(owners, axis=1, return_inverse=True)[1].ravel()

    shape = lay_out(kind.hidden, n_outputs, scales, scale_of, relu)
    # Each layer's last row is its biases, which do not decay.
    *hidden, outputs, output_biases, learned_scales, end = shape.starts
    rates, decays = np.full(end, kind.rate, np.float32), np.full(end, kind.decay, np.float32)
    decays[: shape.starts[1]], decays[output_biases:] = kind.input_decay, 0
    decays[np.array([*hidden[1:], outputs]) - 1] = 0
    rates[learned_scales:], decays[learned_scales:] = kind.scale_rate, kind.scale_decay
    targets = (1 - kind.smoothing) * np.eye(len(priors)) + kind.smoothing / len(priors)
    return shape, adam.Rule(rates, decays, targets[:, -n_outputs:].astype(np.float32, order="C"))


def _sparse_rows(data: TrainingSet) -> SparseRows:
    others = data.select(np.arange(len(data.ramp_sets), data.encoding.n_features))
    return SparseRows.encode(data.encoding, data.values, others.features)


class LMMembers:
    """A member has a network for each class against the rest, or one for two classes."""

    def __init__(
        self,
        versions: Sequence[TrainingSet],
        kind: Kind,
        params: WalshParams,
        rows: Sequence[Indices],
        row_weights: Sequence[Doubles | None],
        rng: np.random.Generator,
    ) -> None:
        inputs = [SharedInputs(each.features(), params, kind.hidden[0]) for each in versions]
        data, self.activation = versions[0], inputs[0].activation
        classes = range(data.n_classes == 2, data.n_classes)
        self._networks = [
            [
                LMNetwork(shared, own, np.where(data.labels[own] == code, 1.0, -1.0), weights, rng)
                for code in classes
            ]
            for own, weights, shared in zip(rows, row_weights, cycle(inputs))
        ]
        networks = [network for own in self._networks for network in own]
        self.used: Sequence[Indices] = [network.rows for network in networks]
        self.weights: Sequence[Reals] = [network.weights for network in networks]

    def train_epoch(self, member: int) -> None:
        for network in self._networks[member]:
            network.train(1)

    def logits(self, member: int, rows: Indices) -> Singles:
        return np.column_stack([network.margins(rows) for network in self._networks[member]])

    def layers(self, member: int) -> list[Singles]:
        by_class = [network.layers() for network in self._networks[member]]
        hidden, output = map(np.vstack, zip(*by_class, strict=True))
        return [hidden, np.column_stack([block_diag(*output[:, :-1]), output[:, -1]])]


Members = AdamMembers | LMMembers
