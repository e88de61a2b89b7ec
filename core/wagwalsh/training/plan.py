"""What a job will fit, and on which folds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wagwalsh.ensembles.metrics import rarer_class
from wagwalsh.ensembles.shared_rows import find_patterns, unfold_counts
from wagwalsh.errors import TrainingError
from wagwalsh.model.decision import Decision
from wagwalsh.schema.categories import boolean_pair, category_key
from wagwalsh.schema.labels import find_class
from wagwalsh.schema.names import match_names
from wagwalsh.training.data import TrainingData
from wagwalsh.training.duplicates import Duplicates, find_duplicates
from wagwalsh.training.fitting import Candidate, Fitter
from wagwalsh.training.folds import stratified_splits, time_splits
from wagwalsh.training.selection import CANDIDATES
from wagwalsh.training.spec import TrainingSpec
from wagwalsh.training.validation import CrossValidation
from wagwalsh.wagging.monotone import Direction


@dataclass(frozen=True)
class Plan:
    spec: TrainingSpec
    decision: Decision
    validation: CrossValidation
    duplicates: Duplicates | None

    @classmethod
    def of(cls, data: TrainingData, spec: TrainingSpec, n_jobs: int | None = None) -> Self:
        duplicates = None
        if cases := _as_cases(data):
            data = cases
        elif (duplicates := find_duplicates(data, spec.seed)) and data.groups is None:
            data = replace(data, groups=duplicates.groups, has_copies=duplicates.groups is not None)
        if data.times is None:
            splits = stratified_splits(data.labels, data.groups, spec.cv_folds, spec.seed)
        else:
            splits = time_splits(data.times, spec.cv_folds)
        if not splits:
            raise TrainingError(
                f"All labelled rows have the same value in "
                f"{spec.group_column or spec.time_column!r}, so none can be held out."
            )
        decision = _decision(spec, data)
        if spec.monotone:
            monotone = _toward_second_class(spec, data, decision)
            candidates = [Candidate("wagged_slp", spec.params, spec.preset, monotone)]
        elif spec.algorithm == "auto":
            candidates = list(CANDIDATES)
        else:
            candidates = [Candidate(spec.algorithm, spec.params, spec.preset)]
        validation = CrossValidation(Fitter(data, spec.seed, n_jobs), splits, candidates)
        return cls(spec, decision, validation, duplicates)

    @property
    def fitter(self) -> Fitter:
        return self.validation.fitter

    @property
    def data(self) -> TrainingData:
        return self.fitter.data

    @property
    def target(self) -> str:
        return self.data.schema.target or self.spec.target


def _as_cases(data: TrainingData) -> TrainingData | None:
    """A weighted table with a row for each label of the same values: unfolded, or else grouped."""
    if data.weights is None:
        return None
    values = np.column_stack(data.columns)
    if unfolded := unfold_counts(values, data.labels, data.weights):
        return replace(data.take(unfolded[0]), weights=unfolded[1])
    patterns = find_patterns(values, data.labels) if data.groups is None else None
    return None if patterns is None else replace(data, groups=patterns)


def _decision(spec: TrainingSpec, data: TrainingData) -> Decision:
    classes, positive, weights = data.classes, None, None
    if spec.positive_class is not None:
        positive = find_class(spec.positive_class, classes)
    elif spec.monotone:
        keys = [*map(category_key, classes)]
        pair = boolean_pair(keys)
        positive = classes[keys.index(pair[1]) if pair else rarer_class(np.bincount(data.labels))]
    if spec.class_weight == "balanced":
        sizes = np.bincount(data.labels, data.weights)
        balanced = sizes.sum() / (len(classes) * sizes)
        weights = dict(zip(classes, balanced.tolist(), strict=True))
    elif spec.class_weight:
        weights = dict.fromkeys(classes, 1.0) | {
            find_class(name, classes, "class_weight"): weight
            for name, weight in spec.class_weight.items()
        }
    return Decision(positive_class=positive, threshold=spec.threshold, class_weight=weights)


def _toward_second_class(
    spec: TrainingSpec, data: TrainingData, decision: Decision
) -> dict[str, Direction]:
    """A job's directions are those of the positive class, and an estimator's of the second."""
    names = match_names(list(spec.monotone), data.schema.names)
    is_second = decision.positive_class == data.classes[1]
    return {
        names[name]: "increasing" if (way == "increasing") == is_second else "decreasing"
        for name, way in spec.monotone.items()
    }
