"""A mixture's probabilities for very many rows, from the kernels that trained it.

They read two entries for a column, where the plain way multiplies all of its ramps.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Singles
from wagwalsh.common.threads import row_blocks
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.sparse import SparseRows
from wagwalsh.walsh.mixture import adam
from wagwalsh.walsh.mixture.layout import lay_out, new_parameters, new_scratch, unpack
from wagwalsh.walsh.mixture.scorer import MixtureScorer
from wagwalsh.walsh.networks import LOGISTIC, RELU, Networks


class _Stack(NamedTuple):
    encoding: Encoding
    """Its own ramps, and every feature that is not a ramp."""
    shape: adam.Shape
    members: Singles

    @classmethod
    def of(cls, networks: Networks, encoding: Encoding) -> Self:
        features = np.union1d(
            networks.inputs, np.arange(encoding.blocks[1].start, encoding.n_features)
        )
        *hidden, n_outputs = (layer.shape[1] for layer in networks.layers)
        ones, relu = np.ones(len(features), np.float32), networks.activation == RELU
        shape = lay_out(hidden, n_outputs, ones, 0 * features, relu)
        members = new_parameters(shape, len(networks))
        for parameters, *layers in zip(members, *networks.layers, strict=True):
            parameters.flat[shape.scale_of] = 1
            weights, biases = unpack(parameters, shape)
            np.add.at(weights[0], features.searchsorted(networks.inputs), layers[0][:, :-1].T)
            for own, layer in zip(weights[1:], layers[1:], strict=True):
                own[:] = layer[:, :-1].T
            for own, layer in zip(biases, layers, strict=True):
                own[:] = layer[:, -1]
        return cls(encoding.select(features), shape, members)

    def logits(self, values: Doubles, others: Singles) -> Singles:
        """Shape (members, rows, outputs)."""
        sparse = SparseRows.encode(self.encoding, values, others.__getitem__)
        rows, scratch = np.arange(len(values)), new_scratch(self.shape)
        logits = np.empty((len(self.members), len(rows), scratch.logits.shape[1]), np.float32)
        for parameters, own in zip(self.members, logits, strict=True):
            adam.predict(parameters, self.shape, sparse, rows, scratch, own)
        return logits


@dataclass(frozen=True, eq=False)
class CompiledMixture:
    scorer: MixtureScorer
    stacks: list[_Stack]
    others: Encoding
    """The features that are not ramps."""

    @classmethod
    def of(cls, encoding: Encoding, scorer: MixtureScorer) -> Self | None:
        """None for networks that the kernels cannot run."""
        if any(own.activation == LOGISTIC or len(own.layers) < 2 for own in scorer.stacks):
            return None
        others = encoding.select(np.arange(encoding.blocks[1].start, encoding.n_features))
        return cls(scorer, [_Stack.of(own, encoding) for own in scorer.stacks], others)

    def probabilities(self, values: Doubles) -> Doubles:
        n_logits = len(self.scorer.member_weights) * len(self.scorer.offsets)
        blocks = row_blocks(len(values), values.shape[1] + self.others.n_features + n_logits)
        return np.concatenate([self._probabilities(values[rows]) for rows in blocks])

    def _probabilities(self, values: Doubles) -> Doubles:
        others = np.ascontiguousarray(self.others.transform(values))
        logits = [stack.logits(values, others) for stack in self.stacks]
        return self.scorer.combine(np.concatenate(logits, dtype=np.float64).swapaxes(0, 1))
