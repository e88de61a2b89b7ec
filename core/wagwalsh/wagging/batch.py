"""A SIMD batch: members that train in one kernel call. Eight with two classes, else one."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Indices, Singles
from wagwalsh.common.simd import LANES, aligned_zeros
from wagwalsh.features.row_weights import draw
from wagwalsh.wagging import kernels
from wagwalsh.wagging.packing import N_FOLDS, PackedRows, padded
from wagwalsh.wagging.params import WaggedParams

KEEP = {"last": kernels.KEEP_LAST, "best": kernels.KEEP_BEST, "mean": kernels.KEEP_MEAN}
# A kernel returns after about this many cells, so that Ctrl-C works within a second.
CELLS_PER_CALL = 1 << 27
NOISE_LEVELS = 256


class MemberConfig(NamedTuple):
    """All that the members of one ensemble have in common."""

    params: WaggedParams
    n_epochs: int
    rates: Singles
    """(folds, inputs) Each weight's step, for the members that hold out each fold."""
    count_errors: bool = True
    signs: Singles = np.zeros(0, np.float32)
    """(inputs,) The sign that each weight must have, or 0 if it is free."""

    @property
    def is_counted(self) -> bool:
        params = self.params
        return self.count_errors or params.keep == "best" or params.error_threshold is not None


class Batch(NamedTuple):
    """Some members and their random draws. Training leaves it as it is, so trials can share one."""

    members: range
    order: kernels.Order
    streams: NDArray[np.uint64]


class Member(NamedTuple):
    """One finished run. Vectors are (inputs, 1 or classes)."""

    kept: Singles
    last: Singles
    errors: NDArray[np.int32]
    """Wrong training rows after each epoch, if they were counted."""
    n_rows: int
    path: Singles
    """(epochs, inputs, 1 or classes) The vectors that `errors` describes, if asked for."""


def form_batches(n_members: int, n_classes: int) -> list[range]:
    size = LANES if n_classes == 2 else 1
    return [range(first, min(first + size, n_members)) for first in range(0, n_members, size)]


def draw_batch(packed: PackedRows, sampling: str, seed: tuple[int, ...], members: range) -> Batch:
    """Each member's rows. These follow from the seed and the members alone."""
    rng = np.random.default_rng([*seed, members.start])
    streams = rng.integers(2**64, size=LANES, dtype=np.uint64)
    n_rows, weights = len(packed.rows), packed.draw_weights
    if sampling == "folds":
        chosen = [packed.rows_by_fold_left_out[member % N_FOLDS] for member in members]
    elif sampling == "bootstrap":
        chosen = [rng.integers(n_rows, size=n_rows) for _ in members]
    else:
        chosen = [np.arange(n_rows)] * len(members)
    if weights is not None:
        # A heavy row is met more often. One long step in its place would throw the vector about.
        for lane, (member, rows) in enumerate(zip(members, chosen, strict=True)):
            left_out = member % N_FOLDS if sampling == "folds" else -1
            chosen[lane] = rows[draw(weights[rows, left_out], len(rows), rng)]
    return Batch(
        members, _side_by_side(chosen, LANES if packed.n_classes == 2 else 1, rng), streams
    )


def train_batch(
    packed: PackedRows, config: MemberConfig, batch: Batch, record_path: bool = False
) -> list[Member]:
    """Train these members from zero weights. Only a lone member can record its path."""
    params, n_epochs = config.params, config.n_epochs
    rule = kernels.Rule(
        margin=np.float32(params.margin),
        shrink=np.float32(1 - params.weight_decay),
        momentum=np.float32(params.momentum),
        window=params.window,
        keep=KEEP[params.keep],
        error_threshold=-1 if params.error_threshold is None else params.error_threshold,
        signed=np.flatnonzero(config.signs),
        signs=config.signs,
    )
    state = starting_state(packed, config, batch)
    n_outputs = packed.n_classes if packed.n_classes > 2 else 1
    errors = np.zeros((n_epochs * config.is_counted, LANES), np.int32)
    path = np.zeros((n_epochs * record_path, n_outputs, packed.rows.shape[1]), np.float32)
    step = max(1, CELLS_PER_CALL // (packed.rows.size * n_outputs))
    for done in range(0, n_epochs, step):
        now = slice(done, done + step)
        more = min(step, n_epochs - done)
        kernels.train(
            packed.rows, packed.labels, packed.n_classes, state, rule, more, errors[now], path[now]
        )
        if not state.running.any():
            break

    def finished(lane: int) -> Member:
        own = slice(lane * n_outputs, (lane + 1) * n_outputs), slice(packed.n_inputs)
        epochs = state.epochs[lane]
        return Member(
            kept=state.kept[own].T,
            last=state.smoothed[own].T,
            errors=errors[:epochs, lane],
            n_rows=state.order.shape[1],
            path=path[:epochs, :, : packed.n_inputs].transpose(0, 2, 1),
        )

    return [finished(lane) for lane in range(len(batch.members))]


def starting_state(packed: PackedRows, config: MemberConfig, batch: Batch) -> kernels.State:
    """Zero weights, with the batch's draws."""
    params, two_classes, size = config.params, packed.n_classes == 2, len(batch.members)
    draws = np.zeros((len(packed.rows) * config.is_counted, LANES), np.int32)
    if config.is_counted:
        kernels.count_draws(batch.order, size, draws)

    width, n_vectors = packed.rows.shape[1], padded(packed.n_classes)
    matrices = aligned_zeros(5 * n_vectors, width).reshape(5, n_vectors, width)
    weights, local_mean, smoothed, kept, rates = matrices
    rates[:size, : packed.n_inputs] = config.rates[np.array(batch.members) % N_FOLDS]
    if not two_classes:
        rates[1] = -rates[0]
    # Written at every step, so on cache lines that no other thread's memory shares.
    scratch = aligned_zeros(1, n_vectors + 3 * LANES)[0]
    return kernels.State(
        order=batch.order.copy(),
        draws=draws,
        streams=batch.streams.copy(),
        weights=weights,
        local_mean=local_mean,
        smoothed=smoothed,
        kept=kept,
        running=np.arange(LANES) < size,
        epochs=np.zeros(LANES, np.int64),
        errors=scratch[:LANES].view(np.int32),
        fewest_errors=np.full(LANES, np.iinfo(np.int32).max, np.int32),
        scores=scratch[LANES : LANES + n_vectors],
        noise=_noise(two_classes, n_vectors, params.margin, params.margin_noise),
        rates=rates,
    )


def _side_by_side(
    chosen: Sequence[Indices], n_lanes: int, rng: np.random.Generator
) -> kernels.Order:
    """Members' rows as one matrix. One with fewer than the others sees some of them twice."""
    order = np.zeros((n_lanes, max(map(len, chosen))), np.uint32)
    for lane, rows in enumerate(chosen):
        order[lane, : len(rows)] = rows
        if lacking := order.shape[1] - len(rows):
            order[lane, len(rows) :] = rows[rng.integers(len(rows), size=lacking)]
    return order


@lru_cache(maxsize=16)
def _noise(two_classes: bool, n_vectors: int, margin: float, margin_noise: float) -> Singles:
    """Logistic quantiles around the margin, or Gumbel ones for many classes, in a fixed order.

    With these, the chance of an update is the gradient of a log loss.
    """
    n_levels = max(NOISE_LEVELS, 1 << n_vectors.bit_length())
    levels = np.tile((np.arange(n_levels)[:, None] + 0.5) / n_levels, LANES)
    levels = np.random.default_rng(0).permuted(levels, axis=0).ravel()
    quantiles = np.log(levels / (1 - levels)) if two_classes else -np.log(-np.log(levels))
    noise = np.asarray(quantiles, np.float32) * np.float32(margin * margin_noise)
    return noise + np.float32(margin) if two_classes else noise
