"""Fitting one candidate to some of a table's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.progress import Progress, silent
from wagwalsh.ensembles.estimator import EnsembleClassifier
from wagwalsh.model.algorithms import Algorithm, Preset
from wagwalsh.wagging.estimator import WaggedPerceptronClassifier
from wagwalsh.walsh.estimator import WalshEnsembleClassifier

ESTIMATORS: dict[Algorithm, type[WaggedPerceptronClassifier | WalshEnsembleClassifier]] = {
    "wagged_slp": WaggedPerceptronClassifier,
    "walsh_mlp": WalshEnsembleClassifier,
}


@dataclass(frozen=True, eq=False)
class Candidate:
    """An algorithm with its settings."""

    algorithm: Algorithm
    params: dict[str, Any] = field(default_factory=dict)
    preset: Preset = "default"


@dataclass(frozen=True, eq=False)
class FoldModel:
    """A model of some of the rows, which may have lacked some of the classes."""

    estimator: EnsembleClassifier[Any] | None
    """None if the rows held one class only."""
    class_rows: Indices

    @property
    def present(self) -> Indices:
        return np.flatnonzero(self.class_rows)

    def probabilities(self, values: Doubles) -> Doubles:
        """Shape (rows, all classes)."""
        if self.estimator is None:
            return self.widen(np.ones((len(values), 1)))
        return self.widen(self.estimator.classifier_.probabilities(values))

    def widen(self, probabilities: Doubles) -> Doubles:
        """Add the absent classes, each as likely as half a row, so that none is impossible."""
        if self.class_rows.all():
            return probabilities
        wide = np.full((len(probabilities), len(self.class_rows)), 0.5 / self.class_rows.sum())
        wide[:, self.present] = probabilities
        wide /= wide.sum(axis=1, keepdims=True)
        return wide


@dataclass(frozen=True, eq=False)
class Fitter:
    """Labelled rows, and what every fit to a part of them shares."""

    values: Doubles
    labels: Indices
    n_classes: int
    categorical: Sequence[int]
    groups: Indices | None = None
    seed: int = 0
    n_jobs: int | None = None

    def estimator(self, candidate: Candidate) -> EnsembleClassifier[Any]:
        """The candidate, not yet fitted."""
        kind = ESTIMATORS[candidate.algorithm]
        make = kind.from_paper if candidate.preset == "paper" else kind
        return make(
            **candidate.params,
            categorical_features=list(self.categorical),
            random_state=self.seed,
            n_jobs=self.n_jobs,
        )

    def fit(
        self, candidate: Candidate, rows: Indices | slice, progress: Progress = silent
    ) -> FoldModel:
        labels, estimator = self.labels[rows], None
        class_rows = np.bincount(labels, minlength=self.n_classes)
        if np.count_nonzero(class_rows) > 1:
            estimator = self.estimator(candidate)
            estimator.fit(self.values[rows], labels, groups=self.groups_of(rows), progress=progress)
        return FoldModel(estimator, class_rows)

    def groups_of(self, rows: Indices | slice) -> Indices | None:
        return None if self.groups is None else self.groups[rows]
