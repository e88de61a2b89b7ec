"""One network in training: its rows, its starting weights, and its epochs so far."""

from dataclasses import dataclass

import numpy as np

from wagwalsh.arrays import Doubles, Indices, Singles
from wagwalsh.errors import TrainingError
from wagwalsh.walsh.lapack import Reals
from wagwalsh.walsh.levenberg_marquardt import LEAST_DAMPING, forward, train
from wagwalsh.walsh.panels import Pool
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.scorer import Sides

# A step solves for the fewer of rows and weights, in three square matrices of that side.
LARGEST_SYSTEM = 8000
# Rectified networks keep this much damping, which regularises them and suits single precision.
LEAST_RELU_DAMPING = 0.2


@dataclass(frozen=True)
class Recipe:
    """How a member starts and how long it trains."""

    scales: Singles
    """(panels, features + 1) What each input is multiplied by, in each panel."""
    start_size: float
    """The standard deviation of a rectified network's first hidden weights."""
    epochs: int


class Workshop:
    """What the members of one ensemble have in common."""

    def __init__(self, pool: Pool, questions: Sides, params: WalshParams, n_nodes: int) -> None:
        self.pool, self.questions, self.params, self.n_nodes = pool, questions, params, n_nodes
        self.logistic = params.activation == "logistic"
        # The paper's mu of 0.001 leaves systems too ill-conditioned for single precision.
        self.dtype = np.float64 if self.logistic else np.float32
        self.least_damping = (
            LEAST_DAMPING if self.logistic else min(LEAST_RELU_DAMPING, params.damping)
        )
        self.question_rows = [np.flatnonzero(question[pool.labels]) for question in questions]
        self.no_gram = np.empty((0, 0), self.dtype)
        self.input_range = (pool.inputs.min(axis=0), pool.inputs.max(axis=0))
        self._check_size()

    def _check_size(self) -> None:
        n_rows = max(len(rows) for rows in self.question_rows)
        n_weights = self.n_nodes * (self.pool.inputs.shape[1] + 1) + 1
        if min(n_rows, self.params.max_rows or n_rows, n_weights) > LARGEST_SYSTEM:
            raise TrainingError(
                f"A network of {n_weights:,} weights cannot train on all {n_rows:,} rows: one of "
                f"the two must be at most {LARGEST_SYSTEM:,}. Set max_rows, or lower n_hidden."
            )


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
        self.shop, self.panel, self.question = shop, panel, question
        self.scales = recipe.scales[panel]
        rows = shop.question_rows[question]
        signs = shop.questions[question][shop.pool.labels[rows]]
        places = np.flatnonzero(shop.pool.folds[rows] != panel)
        limit = shop.params.max_rows
        if limit is not None and len(places) > limit:
            votes = None if vote_so_far is None else vote_so_far[places]
            places = places[_draw(signs[places], votes, limit, rng)]
        self.rows = rows[places]
        self.signs = signs[places].astype(shop.dtype)
        if shop.logistic:
            low, high = (bound[:-1] * self.scales[:-1] for bound in shop.input_range)
            self.weights: Reals = nguyen_widrow_start(shop.n_nodes, low, high, rng)
        else:
            self.weights = mirrored_start(shop.n_nodes, len(self.scales), recipe.start_size, rng)
        self.damping = shop.params.damping
        self.epochs = 0

    def train_to(self, epochs: int) -> None:
        shop = self.shop
        if len(self.rows) and epochs > self.epochs:
            self.damping = train(
                (shop.pool.inputs[self.rows] * self.scales).astype(shop.dtype, copy=False),
                shop.no_gram,
                self.signs,
                self.weights,
                self.damping,
                shop.least_damping,
                epochs - self.epochs,
                shop.logistic,
                not shop.logistic,
            )
        self.epochs = epochs

    def unscaled_weights(self) -> Singles:
        """The network's weights for inputs as the pool holds them."""
        weights = self.weights.astype(np.float32)
        self._layers(weights)[0][:] *= self.scales
        return weights

    def margins(self, rows: Indices) -> Singles:
        inputs = self.shop.pool.inputs
        if len(rows) < len(inputs):
            inputs = inputs[rows]
        hidden, output = self._layers(self.unscaled_weights())
        margins: Singles = forward(inputs, hidden, output, self.shop.logistic)[1]
        return margins

    def input_gradients(self) -> Singles:
        """How a rectified network's margin moves with each scaled feature, on its own rows."""
        hidden, output = self._layers(self.weights)
        inputs = self.shop.pool.inputs[self.rows[:: max(1, len(self.rows) // 200)]] * self.scales
        gradients: Singles = ((inputs @ hidden.T > 0) * output[:-1]) @ hidden[:, :-1]
        return gradients

    def _layers(self, weights: Reals) -> tuple[Reals, Reals]:
        split = self.shop.n_nodes * len(self.scales)
        return weights[:split].reshape(self.shop.n_nodes, -1), weights[split:]


def _draw(signs: Sides, votes: Doubles | None, count: int, rng: np.random.Generator) -> Indices:
    """Draw rows without replacement: by side at first, then mostly those still in doubt."""
    keys = rng.exponential(size=len(signs))
    if votes is not None:
        keys /= np.clip(1 - votes * signs, 0, 1) + 0.05
    # The smaller side gets at least a third of the places, if it has the rows.
    for side in (np.flatnonzero(signs < 0), np.flatnonzero(signs > 0)):
        keys[side[np.argsort(keys[side])[: count // 3]]] = 0
    return np.sort(np.argpartition(keys, count)[:count])


def nguyen_widrow_start(
    n_nodes: int, low: Singles, high: Singles, rng: np.random.Generator
) -> Doubles:
    """Logistic nodes whose steep parts are spread evenly over the inputs' ranges."""
    varying = high > low
    # A logistic node is steep over 4 times the width that Nguyen and Widrow assume.
    length = 4 * 0.7 * n_nodes ** (1 / max(1, np.count_nonzero(varying)))
    weights = rng.uniform(-1, 1, n_nodes * (len(low) + 2) + 1)
    hidden = weights[: -n_nodes - 1].reshape(n_nodes, -1)
    directions = hidden[:, :-1] * varying
    directions *= length / np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-12)
    hidden[:, :-1] = directions / np.where(varying, (high - low) / 2, 1)
    spread = np.linspace(-length, length, n_nodes) if n_nodes > 1 else 0
    hidden[:, -1] = spread * np.sign(hidden[:, -1]) - hidden[:, :-1] @ ((high + low) / 2)
    return weights


def mirrored_start(n_nodes: int, n_inputs: int, size: float, rng: np.random.Generator) -> Singles:
    """Gaussian nodes in pairs that cancel, so that the start adds no noise to the answer."""
    hidden = np.repeat(rng.standard_normal(((n_nodes + 1) // 2, n_inputs), np.float32), 2, axis=0)
    output = np.append(np.resize([1, -1], n_nodes) / np.sqrt(n_nodes), 0)
    return np.concatenate([size * hidden[:n_nodes].ravel(), output], dtype=np.float32)
