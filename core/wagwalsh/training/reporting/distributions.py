"""Counts the training rows in the bins that drift is judged by."""

from dataclasses import replace

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.model.drift.distributions import Distributions, bins_of, choose_points
from wagwalsh.training.data import TrainingData
from wagwalsh.training.design import Design

# However few the groups, a column that varies within them is known this well.
MIN_INDEPENDENT_ROWS = 50
BLOCK_VALUES = 2_000_000
ROWS_AVERAGED = 10


def fit_distributions(
    design: Design, data: TrainingData, group: str | None, probabilities: list[Doubles]
) -> Distributions:
    """Later rows may be new or the same again, and as frequent as these are or as they weigh."""
    moving = _moving(design, data, group)
    as_new = design.training_values(replace(data, masked=frozenset(), snapshot=None))
    positions, points = zip(*choose_points(design.inputs, as_new, moving), strict=True)
    found = Distributions(
        np.array(positions),
        np.array([*map(len, points)]),
        np.concatenate(points),
        np.empty((0, 0)),
        np.array([_independent_rows(data)], np.float64),
        np.array([*map(_averaged, probabilities)], np.float32),
    )
    # A table of counts has been written out, and so has some rows more than once.
    once = np.unique(data.row_numbers, return_index=True)[1]
    blocks = np.array_split(once, -(-as_new.size // BLOCK_VALUES))
    as_they_were = np.sum([found.count(design.values(data.take(rows))) for rows in blocks], axis=0)
    views = [_with_unseen(found, design, as_new), as_they_were]
    views.append(_later(found, design, as_they_were, moving))
    if data.weights is not None:
        views.append(_weighed(found, as_new, data.weights))
    different = {np.asarray(view, np.float64).tobytes(): view for view in views}
    return replace(found, counts=np.array([*different.values()], np.float64))


def _averaged(probabilities: Doubles) -> Doubles:
    """Means of similar rows, as one row's own figures would show that it was in training."""
    ordered = probabilities[np.lexsort([probabilities.max(axis=1), probabilities.argmax(axis=1)])]
    blocks = np.array_split(ordered, max(1, len(ordered) // ROWS_AVERAGED))
    return np.array([block.mean(axis=0) for block in blocks])


def _moving(design: Design, data: TrainingData, group: str | None) -> set[int]:
    """The positions of the times and the subjects."""
    names = {*data.masked, group, data.time_column.name if data.time_column else None}
    return {
        position
        for position, found in enumerate(design.inputs.described)
        if found.part is None and (found.column in names or found.role == "time")
    }


def _later(found: Distributions, design: Design, counts: Doubles, moving: set[int]) -> Doubles:
    """As if each time had moved past all its points, of which zero may lie among the old times."""
    later = counts.copy()
    for position, _, bins in found.each():
        if position in moving and design.inputs.described[position].role != "category":
            filled = later[bins][:-1]
            filled[-1], filled[:-1] = filled.sum(), 0
    return later


def _with_unseen(found: Distributions, design: Design, values: Doubles) -> Doubles:
    """Good-Turing: a new row has an unseen category as often as these have a lone one."""
    counts = found.count(values).astype(np.float64)
    for position, points, bins in found.each():
        if design.inputs.described[position].role == "category":
            codes, sizes = np.unique(values[:, position], return_counts=True)
            lone = codes[(sizes == 1) & (codes >= 0)]
            np.subtract.at(counts[bins], bins_of(lone, points), 1)
            counts[bins][1] += len(lone)
    return counts


def _weighed(found: Distributions, values: Doubles, weights: Doubles) -> Doubles:
    return np.concatenate(
        [
            np.bincount(
                bins_of(values[:, position], points),
                weights,
                2 * len(points) + 2,
            )
            for position, points, _ in found.each()
        ]
    )


def _independent_rows(data: TrainingData) -> float:
    """Kish's effective sample size, as if each group's rows were all alike."""
    if data.groups is None:
        return len(data.labels)
    sizes = np.bincount(data.groups).astype(np.float64)
    return float(max(sizes.sum() ** 2 / (sizes @ sizes), min(sizes.sum(), MIN_INDEPENDENT_ROWS)))
