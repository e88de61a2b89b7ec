"""What a job will fit, and on which folds."""

from dataclasses import dataclass
from typing import Self

from wagwalsh.errors import TrainingError
from wagwalsh.training.duplicates import Duplicates, find_duplicates
from wagwalsh.training.fitting import Candidate, Fitter
from wagwalsh.training.folds import stratified_splits, time_splits
from wagwalsh.training.prepare import TrainingData
from wagwalsh.training.selection import CANDIDATES
from wagwalsh.training.spec import TrainingSpec
from wagwalsh.training.validation import CrossValidation


@dataclass(frozen=True)
class Plan:
    data: TrainingData
    spec: TrainingSpec
    validation: CrossValidation
    duplicates: Duplicates | None

    @classmethod
    def of(cls, data: TrainingData, spec: TrainingSpec, n_jobs: int | None = None) -> Self:
        duplicates = find_duplicates(data.values, data.labels, spec.seed)
        groups = duplicates.groups if duplicates and data.groups is None else data.groups
        if data.times is None:
            splits = stratified_splits(data.labels, groups, spec.cv_folds, spec.seed)
        else:
            splits = time_splits(data.times, spec.cv_folds)
        if not splits:
            raise TrainingError(
                f"All labelled rows have the same value in "
                f"{spec.group_column or spec.time_column!r}, so none can be held out."
            )
        n_classes = len(data.classes)
        fitter = Fitter(
            data.values, data.labels, n_classes, data.schema.categorical, groups, spec.seed, n_jobs
        )
        if spec.algorithm == "auto":
            candidates = list(CANDIDATES)
        else:
            candidates = [Candidate(spec.algorithm, spec.params, spec.preset)]
        return cls(data, spec, CrossValidation(fitter, splits, candidates), duplicates)

    @property
    def fitter(self) -> Fitter:
        return self.validation.fitter

    @property
    def target(self) -> str:
        return self.data.schema.target or self.spec.target
