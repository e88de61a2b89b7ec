"""`equations.delta_rule_epoch`, compiled. These functions only compute: batch.py allocates.

`rows` is (rows, width) with the bias input and zero padding after the features. With two classes,
rows of class 0 come negated, so that a positive product with the weights is always a right answer.
`order` is (members, steps): each member's rows, in the order of this epoch.
`weights` is (vectors, width): one vector per member, or one per class for a lone member.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.compiled import exact_kernel
from wagwalsh.common.simd import (
    LANES,
    add_product,
    add_scaled,
    at_most,
    count_at_most,
    dot,
    dots_with_one_row,
    dots_with_own_rows,
    lowest_bit,
    prefetch,
)

Order = NDArray[np.uint32]

# With no more members than this still training, eight lanes cost more than they save.
FEW_MEMBERS = 2
# Rows are fetched this many steps ahead, if there are more cells than a core's cache holds.
LOOKAHEAD = 2
CACHED_CELLS = 1 << 17
# An epoch's mean vector is taken from one step in this many.
MEAN_STRIDE = 32
KEEP_LAST, KEEP_BEST, KEEP_MEAN = range(3)
# Eq. 1 answers 0 on a tie, so a negated row of class 0 is wrong only below zero.
JUST_BELOW_ZERO = -np.finfo(np.float32).tiny


class Rule(NamedTuple):
    """How members learn."""

    margin: np.float32
    shrink: np.float32
    momentum: np.float32
    window: int
    keep: int
    error_threshold: int
    """Negative to never stop."""
    signed: Indices
    """The inputs whose weights must keep to their entry of `signs`, or be zero."""
    signs: Singles


class State(NamedTuple):
    """All that training changes, so that it can pause between epochs."""

    order: Order
    draws: NDArray[np.int32]
    """(rows, LANES) How often each row is in each member's order."""
    streams: NDArray[np.uint64]
    weights: Singles
    local_mean: Singles
    """The mean over the smoothing window, or over the epoch. Zero between epochs."""
    smoothed: Singles
    """The vector on which the last epoch ended, before momentum and decay."""
    kept: Singles
    running: NDArray[np.bool_]
    epochs: Indices
    errors: NDArray[np.int32]
    fewest_errors: NDArray[np.int32]
    scores: Singles
    noise: Singles
    """Noisy margins, or with many classes noise for the scores. Its length is a power of two."""
    rates: Singles
    """Each weight's step, by member. With many classes: the steps, then their negatives."""


@exact_kernel
def _shuffle(order: Order, member: int, stream: np.uint64) -> np.uint64:
    """Fisher-Yates on a member's rows, from the top bits of Knuth's MMIX generator."""
    for last in range(order.shape[1] - 1, 0, -1):
        stream = stream * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        here = np.uint64(last)
        other = (stream >> np.uint64(32)) * (here + np.uint64(1)) >> np.uint64(32)
        order[member, here], order[member, other] = order[member, other], order[member, here]
    return stream


@exact_kernel
def _noise_start(streams: NDArray[np.uint64], step: int, per_step: int, period: int) -> int:
    """Where a step reads its noise. The place moves with every shuffle."""
    return (step + int(np.int64(streams[0] >> np.uint64(40)))) * per_step & (period - 1)


@exact_kernel
def _learn_together(
    rows: Singles, labels: Indices, state: State, rule: Rule, running: int, start: int, stop: int
) -> None:
    """Eq. 2 over some steps of the epoch, for the members whose bit is set in `running`."""
    order, weights, scores, noise = state.order, state.weights, state.scores, state.noise
    fetch_until = order.shape[1] - LOOKAHEAD if rows.size > CACHED_CELLS else 0
    at = _noise_start(state.streams, start, LANES, len(noise))
    for step in range(start, stop):
        if step < fetch_until:
            for member in range(LANES):
                ahead = order[member, step + LOOKAHEAD]
                prefetch(rows, ahead, ahead + 1)
        dots_with_own_rows(rows, order, step, weights, scores)
        learners = at_most(scores, noise, at) & running
        at = (at + LANES) & (len(noise) - 1)
        while learners:
            # Unsigned, to spare numba's test for a negative index.
            lane = np.uint64(lowest_bit(learners))
            learners &= learners - 1
            row = order[lane, np.uint64(step)]
            if scores[lane] != rule.margin or labels[row]:  # Eq. 1: class 0 wins a tie
                add_product(weights, lane, rows, row, state.rates, lane)


@exact_kernel
def _learn_alone(
    rows: Singles, labels: Indices, state: State, rule: Rule, member: int, start: int, stop: int
) -> None:
    """The same steps for one member."""
    order, weights, noise = state.order, state.weights, state.noise
    at = _noise_start(state.streams, start, LANES, len(noise))
    for step in range(start, stop):
        row = order[np.uint64(member), np.uint64(step)]
        score = dot(rows, row, weights, member)
        if score <= noise[np.uint64(at + member)] and (score != rule.margin or labels[row]):
            add_product(weights, member, rows, row, state.rates, member)
        at = (at + LANES) & (len(noise) - 1)


@exact_kernel
def _highest(scores: Singles, n_classes: int) -> int:
    """The class with the highest score. The first wins a tie."""
    winner, highest = 0, scores[0]
    for rival in range(1, n_classes):
        if scores[rival] > highest:
            winner, highest = rival, scores[rival]
    return winner


@exact_kernel
def _learn_many_classes(
    rows: Singles, labels: Indices, state: State, rule: Rule, n_classes: int, start: int, stop: int
) -> None:
    """Unless the right class wins by the margin, move it toward the row, and the winner away."""
    order, weights, scores, noise = state.order, state.weights, state.scores, state.noise
    fetch_until = order.shape[1] - LOOKAHEAD if rows.size > CACHED_CELLS else 0
    for step in range(start, stop):
        if step < fetch_until:
            ahead = order[0, step + LOOKAHEAD]
            prefetch(rows, ahead, ahead + 1)
        row = order[0, step]
        for first in range(0, n_classes, LANES):
            dots_with_one_row(rows, row, weights, first, scores, first)
        at = _noise_start(state.streams, step, n_classes, len(noise) // 2)
        for code in range(n_classes):
            scores[code] += noise[np.uint64(at + code)]
        scores[labels[row]] -= rule.margin
        winner = _highest(scores, n_classes)
        if winner != labels[row]:
            add_product(weights, labels[row], rows, row, state.rates, 0)
            add_product(weights, winner, rows, row, state.rates, 1)


@exact_kernel
def _count_errors(
    rows: Singles, labels: Indices, state: State, weights: Singles, n_classes: int
) -> None:
    """Eq. 7, which for outputs of 0 and 1 is each member's number of wrong training rows."""
    scores, errors, draws = state.scores, state.errors, state.draws
    for member in range(LANES):
        errors[member] = 0
    if n_classes == 2:
        for row in range(len(rows)):
            dots_with_one_row(rows, row, weights, 0, scores, 0)
            limit = JUST_BELOW_ZERO if labels[row] == 0 else np.float32(0)
            count_at_most(errors, scores, limit, draws, row)
        return
    for row in range(len(rows)):
        if draws[row, 0]:
            for first in range(0, n_classes, LANES):
                dots_with_one_row(rows, row, weights, first, scores, first)
            if _highest(scores, n_classes) != labels[row]:
                errors[0] += draws[row, 0]


@exact_kernel
def _keep_signs(weights: Singles, rule: Rule) -> None:
    """Project two-class members onto their monotone constraints."""
    for member in range(LANES):
        for place in rule.signed:
            if weights[member, place] * rule.signs[place] < 0:
                weights[member, place] = 0


@exact_kernel
def _run_epoch(
    rows: Singles, labels: Indices, n_classes: int, state: State, rule: Rule, running: int
) -> None:
    """Show each member its rows once, and leave the mean of its vectors in `local_mean`."""
    n_steps = state.order.shape[1]
    first, stride = n_steps, n_steps
    if rule.window > 1:
        first, stride = max(1, n_steps + 1 - rule.window), 1
    elif rule.keep == KEEP_MEAN or len(rule.signed):
        first, stride = (n_steps - 1) % MEAN_STRIDE + 1, MEAN_STRIDE
    share = np.float32(1 / ((n_steps - first) // stride + 1))
    n_running = 0
    for member in range(LANES):
        n_running += state.running[member]
    for stop in range(first, n_steps + 1, stride):
        start = stop - stride if stop > first else 0
        if n_classes > 2:
            _learn_many_classes(rows, labels, state, rule, n_classes, start, stop)
        elif n_running <= FEW_MEMBERS:
            for member in range(LANES):
                if state.running[member]:
                    _learn_alone(rows, labels, state, rule, member, start, stop)
        else:
            _learn_together(rows, labels, state, rule, running, start, stop)
        _keep_signs(state.weights, rule)
        for vector in range(n_classes if n_classes > 2 else LANES):
            add_scaled(state.local_mean, vector, state.weights, vector, share)


@exact_kernel
def _close_epoch(state: State, rule: Rule, vector: int, epoch: int) -> None:
    """Smooth one vector, add it to the run's mean, and set it up for the next epoch."""
    weights, mean = state.weights[vector], state.local_mean[vector]
    smoothed, kept = state.smoothed[vector], state.kept[vector]
    if rule.keep == KEEP_MEAN:
        # Epoch t counts t times, since later vectors are the better ones.
        share = np.float32(2 / (epoch + 1))
        for place in range(len(weights)):
            kept[place] += share * (mean[place] - kept[place])
    ends = mean if rule.window > 1 else weights
    for place in range(len(weights)):
        end = ends[place]
        weights[place] = rule.shrink * (end + rule.momentum * (end - smoothed[place]))
        smoothed[place] = end
        mean[place] = 0


@exact_kernel
def train(
    rows: Singles,
    labels: Indices,
    n_classes: int,
    state: State,
    rule: Rule,
    n_epochs: int,
    errors: NDArray[np.int32],
    path: NDArray[np.float32],
) -> None:
    """Run up to `n_epochs` more epochs, in place.

    `errors` (epochs, LANES) receives training errors, and `path` (epochs, vectors, width) the
    vectors that made them. Give either no epochs to go without; the errors are then not counted.
    """
    size = n_classes if n_classes > 2 else 1
    candidate = state.kept if rule.keep == KEEP_MEAN else state.smoothed
    for epoch in range(n_epochs):
        running = 0
        for member in range(LANES):
            if state.running[member]:
                running |= 1 << member
                state.epochs[member] += 1
                state.streams[member] = _shuffle(state.order, member, state.streams[member])
        if not running:
            return
        _run_epoch(rows, labels, n_classes, state, rule, running)
        for vector in range(n_classes if n_classes > 2 else LANES):
            if state.running[vector // size]:
                _close_epoch(state, rule, vector, state.epochs[vector // size])
        if len(errors):
            _count_errors(rows, labels, state, candidate, n_classes)
        for member in range(LANES):
            if not state.running[member]:
                continue
            better = state.errors[member] < state.fewest_errors[member]
            if rule.keep == KEEP_LAST or (rule.keep == KEEP_BEST and better):
                for vector in range(member * size, (member + 1) * size):
                    for place in range(rows.shape[1]):
                        state.kept[vector, place] = candidate[vector, place]
            if len(errors):
                errors[epoch, member] = state.errors[member]
                if better:
                    state.fewest_errors[member] = state.errors[member]
                state.running[member] = state.errors[member] > rule.error_threshold
        if len(path):
            for vector in range(path.shape[1]):
                for place in range(rows.shape[1]):
                    path[epoch, vector, place] = candidate[vector, place]


@exact_kernel
def score_rows(rows: Singles, vectors: Singles, firsts: Indices, out: Doubles) -> None:
    """Each row's products with its own run of `vectors`, which starts at `firsts[row]`."""
    for row in range(len(rows)):
        for output in range(out.shape[1]):
            out[row, output] = dot(rows, row, vectors, firsts[row] + output)


@exact_kernel
def count_draws(order: Order, n_members: int, draws: NDArray[np.int32]) -> None:
    """Add up how often each row is in each member's order."""
    for member in range(n_members):
        for step in range(order.shape[1]):
            draws[order[member, step], member] += 1
