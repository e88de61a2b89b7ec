"""What the papers measure of an ensemble's members, on the held-out rows of each fold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.estimator import EnsembleClassifier
from wagwalsh.ensembles.scoring import member_hits, right_choices
from wagwalsh.features.sampling import sample_held_out
from wagwalsh.model.report import MemberAccuracy
from wagwalsh.training.data import TrainingData
from wagwalsh.training.validation import Fold


def member_accuracy(
    data: TrainingData, folds: Sequence[Fold], n_jobs: int | None
) -> MemberAccuracy | None:
    """As in Table 3 of Andersen and Martinez: each fold's high, low and mean, averaged."""
    held_out = _held_out_rows(folds)

    def accuracies(fold: int) -> Doubles:
        model, rows = folds[fold][1], held_out[fold]
        if model.estimator is None:
            return np.empty(0)
        classifier = model.estimator.classifier_
        right = np.full((len(data.classes), len(classifier.scorer.member_indices)), -1)
        right[model.present] = right_choices(classifier.scorer, len(model.present))
        votes = classifier.member_votes(model.design.values(data.take(rows)))
        hits, asked = (cells.sum(axis=0) for cells in member_hits(votes, right, data.labels[rows]))
        return np.asarray(hits[asked > 0] / asked[asked > 0])

    measured = parallel_map(accuracies, range(len(folds)), n_jobs)
    by_fold = [[own.max(), own.min(), own.mean()] for own in measured if len(own)]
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
