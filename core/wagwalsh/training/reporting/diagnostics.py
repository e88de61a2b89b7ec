"""What the papers measure of an ensemble's members, on the held-out rows of each fold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.ensembles.estimator import EnsembleClassifier
from wagwalsh.ensembles.scoring import member_hits, right_choices
from wagwalsh.features.sampling import sample_held_out
from wagwalsh.model.report import MemberAccuracy
from wagwalsh.training.data import TrainingData
from wagwalsh.training.validation import Fold


def member_accuracy(data: TrainingData, folds: Sequence[Fold]) -> MemberAccuracy | None:
    """As in Table 3 of Andersen and Martinez: each fold's high, low and mean, averaged."""
    by_fold = []
    for (_, model), rows in zip(folds, _held_out_rows(folds), strict=True):
        if model.estimator is None:
            continue
        classifier = model.estimator.classifier_
        right = np.full((len(data.classes), len(classifier.scorer.member_indices)), -1)
        right[model.present] = right_choices(classifier.scorer, len(model.present))
        votes = classifier.member_votes(model.design.values(data.take(rows)))
        hits, asked = (cells.sum(axis=0) for cells in member_hits(votes, right, data.labels[rows]))
        if asked.any():
            accuracy: Doubles = hits[asked > 0] / asked[asked > 0]
            by_fold.append([accuracy.max(), accuracy.min(), accuracy.mean()])
    if not by_fold:
        return None
    high, low, mean = np.mean(by_fold, axis=0).tolist()
    return MemberAccuracy(high=high, low=low, mean=mean)


def held_out_fits(
    data: TrainingData, folds: Sequence[Fold]
) -> tuple[list[tuple[EnsembleClassifier[Any], Doubles, Indices]], list[Doubles] | None]:
    """Each fold's estimator with the values and labels that it held out, and their weights."""
    fits, held_out = [], []
    for (_, model), rows in zip(folds, _held_out_rows(folds), strict=True):
        if model.estimator is not None:
            fits.append((model.estimator, model.design.values(data.take(rows)), data.labels[rows]))
            held_out.append(rows)
    return fits, None if data.weights is None else [data.weights[rows] for rows in held_out]


def _held_out_rows(folds: Sequence[Fold]) -> list[Indices]:
    return [test for _, test in sample_held_out([split for split, _ in folds])]
