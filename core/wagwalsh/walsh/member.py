"""One network in training: its rows, its weights, and its epochs so far."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.lapack import Reals
from wagwalsh.errors import TrainingError
from wagwalsh.walsh.levenberg_marquardt import MIN_DAMPING, forward, train
from wagwalsh.walsh.panels import Pool
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.scorer import Sides
from wagwalsh.walsh.starts import mirrored_start, nguyen_widrow_start
from wagwalsh.walsh.styles import Style

# A step solves for the fewer of rows and weights, in three square matrices of that side.
MAX_SYSTEM = 8000
# Rectified networks keep this much damping, which regularises them and suits single precision.
MIN_RELU_DAMPING = 0.3
# A row that the panel already answers well keeps this chance of a draw, where a wrong one has 1.
SETTLED_CHANCE = 0.05
# A streaming network's batches, as a share of max_rows, and its damping, as a multiple.
STREAM_SHARE = 0.4
STREAM_DAMPING = 3.0


@dataclass(frozen=True)
class Recipe:
    """How a member starts and how long it trains."""

    scales: Singles
    """(panels, features + 1) What each input is multiplied by, in each panel."""
    style: Style
    epochs: int


class Workshop:
    """What the members of one ensemble have in common."""

    def __init__(self, pool: Pool, questions: Sides, params: WalshParams, n_nodes: int) -> None:
        self.pool, self.questions, self.params, self.n_nodes = pool, questions, params, n_nodes
        self.logistic = params.activation == "logistic"
        # The paper's mu of 0.001 leaves systems too ill-conditioned for single precision.
        self.dtype: type[np.floating[Any]] = np.float64 if self.logistic else np.float32
        self.min_damping = MIN_DAMPING if self.logistic else min(MIN_RELU_DAMPING, params.damping)
        self.question_rows = [np.flatnonzero(question[pool.labels]) for question in questions]
        self.most_rows = max(len(rows) for rows in self.question_rows)
        self.row_limit = params.max_rows or self.most_rows
        self.input_range = (pool.inputs[:, :-1].min(axis=0), pool.inputs[:, :-1].max(axis=0))
        n_weights = n_nodes * (pool.inputs.shape[1] + 1) + 1
        if min(self.most_rows, self.row_limit, n_weights) > MAX_SYSTEM:
            raise TrainingError(
                f"A network of {n_weights:,} weights cannot train on all {self.most_rows:,} rows: "
                f"one of the two must be at most {MAX_SYSTEM:,}. Set max_rows, or lower "
                "n_hidden."
            )
        # At the paper's settings every member has the same inputs X, and so the same X X'.
        self.common: tuple[Reals, Reals] | None = None
        alike = self.logistic and not params.holdout and len(questions) == 1
        if alike and self.most_rows <= min(self.row_limit, n_weights):
            inputs = pool.inputs.astype(np.float64)
            self.common = (inputs, inputs @ inputs.T)


class Member:
    def __init__(
        self,
        shop: Workshop,
        recipe: Recipe,
        panel: int,
        question: int,
        rng: np.random.Generator,
        vote_so_far: Doubles | None = None,
    ) -> None:
        """`vote_so_far` is the panel's answer on the question's rows, if it has members yet."""
        self.shop, self.panel, self.question, self.rng = shop, panel, question, rng
        self.scales = recipe.scales[panel]
        rows = shop.question_rows[question]
        allowed = shop.pool.folds[rows] != panel
        self.rows = rows[allowed]
        self.streams = recipe.style.streams and len(self.rows) > 0
        if not self.streams and len(self.rows) > shop.row_limit:
            votes = None if vote_so_far is None else vote_so_far[allowed]
            self.rows = self.rows[_draw(self._signs(self.rows), votes, shop.row_limit, rng)]
        if shop.logistic:
            self.weights: Reals = nguyen_widrow_start(shop.n_nodes, *shop.input_range, rng)
        else:
            self.weights = mirrored_start(
                shop.n_nodes, len(self.scales), recipe.style.start_size, rng
            )
        self.damping = shop.params.damping
        self.epochs = 0

    def train_to(self, epochs: int) -> None:
        shop = self.shop
        if self.streams:
            self._stream(epochs - self.epochs)
        elif len(self.rows):
            inputs, gram = shop.common or (self._inputs(self.rows), np.empty((0, 0), shop.dtype))
            self.damping = train(
                inputs,
                gram,
                self._signs(self.rows),
                self.weights,
                self.damping,
                shop.min_damping,
                epochs - self.epochs,
                shop.logistic,
            )
        self.epochs = epochs

    def unscaled_weights(self) -> Singles:
        """The network's weights for inputs as the pool holds them."""
        weights = self.weights.astype(np.float32)
        if not self.shop.logistic:  # logistic networks take their inputs as they are
            self._layers(weights)[0][:] *= self.scales
        return weights

    def margins(self, rows: Indices) -> Singles:
        """On these rows of the pool, which are in order."""
        inputs = self.shop.pool.inputs
        return self._margins(inputs if len(rows) == len(inputs) else inputs[rows])

    def input_gradients(self) -> Singles:
        """How a rectified network's margin moves with each scaled feature, on its own rows."""
        hidden, output = self._layers(self.weights)
        inputs = self._inputs(self.rows[:: max(1, len(self.rows) // 200)])
        return np.asarray(((inputs @ hidden.T > 0) * output[:-1]) @ hidden[:, :-1])

    def _stream(self, steps: int) -> None:
        """Each step is on a new sample of the rows that are not yet past their target."""
        shop = self.shop
        batch = int(STREAM_SHARE * shop.row_limit)
        signs = self._signs(self.rows)
        sides = [side for side in (self.rows[signs < 0], self.rows[signs > 0]) if len(side)]
        # Three batches of candidates, and about one of them from the smaller side at least.
        counts = [min(len(side), max(batch, 3 * batch * len(side) // len(signs))) for side in sides]
        damping, no_gram = STREAM_DAMPING * shop.params.damping, np.empty((0, 0), np.float32)
        for _ in range(steps):
            drawn = [self.rng.choice(*draw, False) for draw in zip(sides, counts, strict=True)]
            rows = self.rng.permutation(np.concatenate(drawn))
            rows = rows[self._margins(shop.pool.inputs[rows]) * self._signs(rows) < 1][:batch]
            if len(rows):
                inputs, signs = self._inputs(rows), self._signs(rows)
                train(inputs, no_gram, signs, self.weights, damping, damping, 1, False)

    def _inputs(self, rows: Indices) -> Reals:
        inputs = self.shop.pool.inputs[rows]
        inputs *= self.scales
        return inputs.astype(self.shop.dtype, copy=False)

    def _signs(self, rows: Indices) -> Reals:
        sides = self.shop.questions[self.question].astype(self.shop.dtype)
        return np.asarray(sides[self.shop.pool.labels[rows]])

    def _margins(self, inputs: Singles) -> Singles:
        hidden, output = self._layers(self.unscaled_weights())
        margins: Singles = forward(inputs, hidden, output, self.shop.logistic)[1]
        return margins

    def _layers(self, weights: Reals) -> tuple[Reals, Reals]:
        split = self.shop.n_nodes * len(self.scales)
        return weights[:split].reshape(self.shop.n_nodes, -1), weights[split:]


def _draw(signs: Reals, votes: Doubles | None, count: int, rng: np.random.Generator) -> Indices:
    """Draw rows without replacement: evenly at first, then mostly those still in doubt."""
    keys = rng.exponential(size=len(signs))
    if votes is not None:
        keys /= np.clip(1 - votes * signs, 0, 1) + SETTLED_CHANCE
    # The smaller side gets at least a third of the places, if it has the rows.
    for side in (np.flatnonzero(signs < 0), np.flatnonzero(signs > 0)):
        if len(side) > count // 3:
            side = side[np.argpartition(keys[side], count // 3)[: count // 3]]
        keys[side] = 0
    return np.sort(np.argpartition(keys, count)[:count])
