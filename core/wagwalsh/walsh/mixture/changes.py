"""A mixture's answers when some features change, for Shapley values and for importance.

The first layer is most of the work, and is linear. So it is not worked out again for each
change: only the changed features' part of it is.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.walsh.mixture.scorer import MixtureScorer, cast_votes
from wagwalsh.walsh.networks import BLOCK_CELLS, Networks

# The first sums of this many members are held at once.
GROUP_MEMBERS = 8


def swapped_probabilities(
    scorer: MixtureScorer, features: Singles, donated: Singles, swaps: Sequence[Mask]
) -> Iterator[Doubles]:
    """For each swap, the probabilities with those features taken from `donated`."""
    changes = (donated - features).T
    intact = [stack.first_sums(features) for stack in scorer.stacks]
    for swap in swaps:
        logits = []
        for stack, sums in zip(scorer.stacks, intact, strict=True):
            inputs = np.flatnonzero(swap[stack.inputs])
            moved = stack.moved(inputs, changes[stack.inputs[inputs]])
            logits.append(stack.outputs(np.add(moved, sums, out=moved)))
        yield scorer.combine(np.concatenate(logits, dtype=np.float64).transpose(2, 0, 1))


def member_paths(
    scorer: MixtureScorer, features: Singles, reference: Singles, ranks: Indices, read: Indices
) -> Doubles:
    """Each member's term of the logits, as columns leave the `reference` for the rows' own.

    `ranks` (members, orders, columns) says when each does, and `read` which ones each feature
    reads. The result has the shape (rows, members, orders, columns + 1, outputs).
    """
    by_group: list[Singles] = []
    n_steps = ranks.shape[2] + 1
    for stack in scorer.stacks:
        for start in range(0, len(stack), GROUP_MEMBERS):
            group, done = (
                stack.select(slice(start, start + GROUP_MEMBERS)),
                sum(own.shape[1] for own in by_group),
            )
            joins = ranks[done : done + len(group)][..., read[:, stack.inputs]].max(axis=2)
            by_group.append(_paths(group, features, reference, joins, n_steps))
    votes = cast_votes(np.hstack(by_group, dtype=np.float64).swapaxes(2, 3), scorer.thresholds)
    votes = votes * (scorer.slope * scorer.member_weights[:, None, None])
    return votes.reshape(len(features), *ranks.shape[:2], n_steps, -1)


def _paths(
    stack: Networks, features: Singles, reference: Singles, joins: Indices, n_steps: int
) -> Singles:
    """(rows, members, outputs, orders * steps) `joins` is (members, orders, inputs).

    Each row has matrix products of its own, so that other rows cannot change how it is rounded.
    """
    # What each run of inputs that join together adds to the first sums, then the reference's own.
    starts = np.flatnonzero(np.diff(joins, prepend=-1).any(axis=(0, 1)))
    changes = np.ascontiguousarray((features - reference)[:, None, stack.inputs])
    first = stack.layers[0].reshape(-1, len(stack.inputs) + 1)
    parts = np.empty((len(features), len(starts) + 1, len(first)), np.float32)
    for run, (start, stop) in enumerate(pairwise([*starts, len(stack.inputs)])):
        weights = np.ascontiguousarray(first[:, start:stop].T)
        np.matmul(changes[..., start:stop], weights, out=parts[:, run, None])
    parts[:, -1] = stack.first_sums(reference[None]).ravel()

    has_joined = np.ones((len(stack), len(starts) + 1, joins.shape[1], n_steps), np.float32)
    has_joined[:, :-1] = joins[..., starts].transpose(0, 2, 1)[..., None] < np.arange(n_steps)
    masks = has_joined.reshape(*has_joined.shape[:2], -1)
    by_member = parts.reshape(*parts.shape[:2], len(stack), -1).transpose(0, 2, 3, 1)
    step = max(1, BLOCK_CELLS // 2 // (len(first) * masks.shape[-1]))
    blocks = (by_member[start : start + step] for start in range(0, len(parts), step))
    return np.concatenate([stack.outputs(block @ masks) for block in blocks])
