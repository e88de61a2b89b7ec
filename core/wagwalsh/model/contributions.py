"""How far each column moved a row's log odds from those of the average training row.

These are Shapley values in which an absent column has its features at their training means.
For one weight vector they have a closed form. For any other scorer they are averaged over a fixed
set of column orders. Either way they add up exactly, and a column that is not used gets 0.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.ensembles.scoring import BLOCK_CELLS, Classifier, WeightVector, one_logit_each
from wagwalsh.features.inputs import Inputs
from wagwalsh.model.memory import Memory
from wagwalsh.walsh.mixture.changes import member_paths
from wagwalsh.walsh.mixture.scorer import MixtureScorer

MIN_PROBABILITY = 1e-15
# Pairs of orders, for a vote as a whole, and over all members of a mixture.
VOTE_PAIRS, MIXTURE_PAIRS = 8, 24
# Wide tables get fewer orders, down to one pair, to stay near this many evaluations a row.
EVALUATIONS = 1024
# A mixture's paths take memory that grows with the square of the columns.
MAX_COLUMNS = 512
# Rows are explained together up to about this many evaluations.
BLOCK_EVALUATIONS = 4096


class Contributions(NamedTuple):
    """For each row, `base + columns.sum(axis=1)` is ln(P(label) / P(rival))."""

    base: Doubles
    columns: Doubles
    """(rows, columns)"""


@dataclass(frozen=True, eq=False)
class Explainer:
    classifier: Classifier
    reference: Singles
    """(features,) Means over the training rows."""
    inputs: Inputs
    memory: Memory | None

    @cached_property
    def _columns_read(self) -> Indices:
        return self.inputs.columns_read(self.classifier.encoding)

    @cached_property
    def _linear(self) -> WeightVector | None:
        vector = self.classifier.scorer.weight_vector
        return vector if vector and vector.gives_logits else None

    @cached_property
    def _mixture(self) -> MixtureScorer | None:
        """Its logits are a sum over its members, so each member can take orders of its own."""
        scorer, is_narrow = self.classifier.scorer, len(self.inputs.schema.columns) <= MAX_COLUMNS
        return scorer if isinstance(scorer, MixtureScorer) and is_narrow else None

    @property
    def exact(self) -> bool:
        return self._linear is not None

    @property
    def evaluations(self) -> int:
        """How many rows' worth of scoring it takes to explain one row."""
        return 1 if self.exact else self._ranks.shape[1] * (self._ranks.shape[2] + 1)

    def explain(self, values: Doubles, labels: Indices, rivals: Indices) -> Contributions:
        """`values` are rows as the decoder gives them."""
        one_hot = np.eye(len(self._reference_logs))
        return self._explain(values, one_hot[labels] - one_hot[rivals])

    def explain_class(self, values: Doubles, probabilities: Doubles, code: int) -> Contributions:
        """The same for ln(P / (1 - P)) of one class, whatever the rows' labels.

        With many rivals that is no difference of logits. But its change from the reference is
        exactly a weighted mean of the changes against each rival (the Sato-Vartia identity).
        """
        logs, reference = self._logs(probabilities), self._reference_logs
        shares, usual = (_normalised(np.delete(own, code, axis=-1)) for own in (logs, reference))
        # The logarithmic mean of each rival's two shares of the rest.
        gap = np.maximum(np.abs(shares - usual), 1e-12)
        weights = np.exp(np.maximum(shares, usual)) * -np.expm1(-gap) / gap
        contrasts = np.insert(-weights / weights.sum(axis=1, keepdims=True), code, 1, axis=1)
        found = self._explain(values, contrasts)
        if len(reference) > 2:
            found.base[:] = reference[code] - np.logaddexp.reduce(np.delete(reference, code))
        return found

    @cached_property
    def _reference_logs(self) -> Doubles:
        return self._logs(self.classifier.scorer.probabilities(self.reference[None])[0])

    def _logs(self, probabilities: Doubles) -> Doubles:
        """A vote is explained by its probabilities. The others have logits, with no floor."""
        floor = np.finfo(float).tiny if self.exact or self._mixture else MIN_PROBABILITY
        return np.log(np.maximum(probabilities, floor))

    def _explain(self, values: Doubles, contrasts: Doubles) -> Contributions:
        """`contrasts` (rows, classes) weigh each row's logits. Each row of them sums to 0."""
        encoding, n_columns = self.classifier.encoding, len(self.inputs.schema.columns)
        found = Contributions(np.empty(len(values)), np.empty((len(values), n_columns)))
        width = max(encoding.n_features, self.evaluations * BLOCK_CELLS // BLOCK_EVALUATIONS)
        step = max(1, BLOCK_CELLS // width)
        explain = self._from_weights if self.exact else self._from_orders
        for rows in (slice(start, start + step) for start in range(0, len(values), step)):
            features = encoding.transform(values[rows])
            found.base[rows], found.columns[rows] = explain(features, contrasts[rows])
        if self.memory:
            moved = _lead(self.memory.of(values), contrasts)
            found.columns[:, self.memory.columns] += moved[:, None] / len(self.memory.columns)
        return found

    def _from_weights(self, features: Singles, contrasts: Doubles) -> Contributions:
        assert self._linear is not None
        toward = contrasts @ one_logit_each(self._linear.weights).T
        moves = (features.astype(np.float64) - self.reference) * toward[:, :-1]
        # The gap between two dates is half due to each.
        n_columns, read = len(self.inputs.schema.columns), self._columns_read
        starts = n_columns * np.arange(len(moves))[:, None]
        sums = sum(
            np.bincount((starts + own).ravel(), moves.ravel(), len(moves) * n_columns)
            for own in read
        )
        base = toward[:, :-1] @ self.reference + toward[:, -1]
        return Contributions(base, np.reshape(sums, (-1, n_columns)) / len(read))

    @cached_property
    def _ranks(self) -> Indices:
        """(terms, orders, columns) When each column joins, in each term of the log odds.

        Each order is also taken backward, which is exact where columns act alone or in pairs.
        """
        n_columns, n_terms, n_pairs = len(self.inputs.schema.columns), 1, VOTE_PAIRS
        if self._mixture:
            n_terms = len(self._mixture.member_indices)
            n_pairs = -(-MIXTURE_PAIRS // n_terms)
        n_pairs = min(n_pairs, max(1, EVALUATIONS // (2 * n_columns)))
        rng = np.random.default_rng(0)
        forward = np.array([rng.permutation(n_columns) for _ in range(n_terms * n_pairs)])
        forward = forward.reshape(n_terms, n_pairs, n_columns)
        return np.concatenate([forward, n_columns - 1 - forward], axis=1)

    def _from_orders(self, features: Singles, contrasts: Doubles) -> Contributions:
        """A cross or a gap joins with the last of its columns."""
        if mixture := self._mixture:
            logits = member_paths(
                mixture, features, self.reference, self._ranks, self._columns_read
            )
            logits[:, 0] += mixture.offsets
        else:
            logits = np.array([[self._vote_paths(row)] for row in features])
        paths = _lead(logits, contrasts) / self._ranks.shape[1]
        moves = np.take_along_axis(np.diff(paths), self._ranks[None], axis=-1)
        return Contributions(paths[..., 0].sum(axis=(1, 2)), moves.sum(axis=(1, 2)))

    def _vote_paths(self, features: Singles) -> Doubles:
        """(orders, steps, classes) One row's log probabilities as its columns join."""
        joins, n_steps = self._ranks[0][:, self._columns_read].max(axis=1), self._ranks.shape[2] + 1
        orders, steps = np.divmod(np.arange(self.evaluations), n_steps)
        scored = [
            self.classifier.scorer.probabilities(
                np.where(joins[order] < step[:, None], features, self.reference)
            )
            for order, step in zip(*map(self.classifier.blocks, (orders, steps)), strict=True)
        ]
        logs = self._logs(np.concatenate(scored))
        return logs.reshape(-1, n_steps, logs.shape[1])


def _lead(logits: Doubles | Singles, contrasts: Doubles) -> Doubles:
    """Each row's contrast of its logits. A lone logit is that of the second of two classes."""
    return np.asarray(np.einsum("r...c,rc->r...", logits, contrasts[:, -logits.shape[-1] :]))


def _normalised(logs: Doubles) -> Doubles:
    shares: Doubles = logs - np.logaddexp.reduce(logs, axis=-1, keepdims=True)
    return shares
