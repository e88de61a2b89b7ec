"""Fitting candidates to some of a table's rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import parallel_map, thread_count
from wagwalsh.ensembles.estimator import EnsembleClassifier
from wagwalsh.model.algorithms import Algorithm, Preset
from wagwalsh.model.memory import MAX_COLUMNS, Memory
from wagwalsh.training.data import TrainingData
from wagwalsh.training.design import Design
from wagwalsh.training.text_choice import choose_design
from wagwalsh.training.tracker import Tracker, Watch
from wagwalsh.wagging.estimator import WaggedPerceptronClassifier
from wagwalsh.wagging.monotone import Direction
from wagwalsh.walsh.estimator import WalshEnsembleClassifier

Item = TypeVar("Item")
Result = TypeVar("Result")

# Fits run side by side while they hold this many cells in all. A row costs at least so many.
MAX_CELLS_AT_ONCE, MIN_ROW_CELLS = 5_000_000, 20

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
    monotone: Mapping[str, Direction] = field(default_factory=dict)
    """By column, the direction of the second class's probability."""


@dataclass(frozen=True, eq=False)
class FoldModel:
    """A model of some of the rows, which may have lacked some of the classes."""

    design: Design
    estimator: EnsembleClassifier[Any] | None
    """None if the rows held one class only."""
    class_rows: Indices
    memory: Memory | None = None

    @property
    def present(self) -> Indices:
        return np.flatnonzero(self.class_rows)

    def probabilities(self, data: TrainingData) -> Doubles:
        """Shape (rows, all classes)."""
        if self.estimator is None:
            return self.widen(np.ones((len(data.labels), 1)))
        values = self.design.values(data)
        probabilities = self.estimator.classifier_.probabilities(values)
        return self.widen(
            self.memory.apply(probabilities, values) if self.memory else probabilities
        )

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

    data: TrainingData
    seed: int = 0
    n_jobs: int | None = None

    def side_by_side(
        self, work: Callable[["Fitter", Item], Result], items: Sequence[Item], tracker: Tracker
    ) -> list[Result]:
        """Share the threads among whole fits, which wait for each other less than members do."""
        threads = thread_count(self.n_jobs)
        cells = len(self.data.labels) * max(len(self.data.columns), MIN_ROW_CELLS)
        at_once = max(1, min(threads, len(items), MAX_CELLS_AT_ONCE // cells))
        own = replace(self, n_jobs=-(-threads // at_once))
        return list(parallel_map(partial(work, own), items, at_once, tracker.cancel))

    def estimator(self, candidate: Candidate, design: Design) -> EnsembleClassifier[Any]:
        """The candidate, not yet fitted."""
        kind, options = ESTIMATORS[candidate.algorithm], candidate.params | design.options
        if candidate.monotone:
            place = partial(design.position, snapshot=self.data.snapshot)
            options["monotone"] = {place(name): way for name, way in candidate.monotone.items()}
        make = kind.from_paper if candidate.preset == "paper" else kind
        return make(**options, random_state=self.seed, n_jobs=self.n_jobs)

    def fit(
        self, candidate: Candidate, rows: Indices | slice, progress: Progress = silent
    ) -> FoldModel:
        return self.fit_each([candidate], rows, lambda: progress)[0]

    def fit_each(
        self, candidates: Sequence[Candidate], rows: Indices | slice, watch: Watch
    ) -> list[FoldModel]:
        """A model of each candidate, all on the same inputs.

        A fit that leaves rows out serves only the report, and so is a stand-in.
        """
        data = self.data.take(rows)
        design = choose_design(data, self.seed, self.n_jobs)
        class_rows = np.bincount(data.labels, minlength=len(data.classes))
        if np.count_nonzero(class_rows) < 2:
            return [FoldModel(design, None, class_rows) for _ in candidates]
        values, models = design.training_values(data), []
        for candidate in candidates:
            estimator = self.estimator(candidate, design)
            if len(data.labels) < len(self.data.labels):
                estimator.make_stand_in()
            estimator.fit(values, data.labels, data.weights, data.groups, watch())
            models.append(
                FoldModel(design, estimator, class_rows, _memory(data, design, estimator))
            )
        return models


def _memory(
    data: TrainingData, design: Design, estimator: EnsembleClassifier[Any]
) -> Memory | None:
    schema, classifier = design.inputs.schema, estimator.classifier_
    # One weight vector has no place for whole rows, and the values alone must tell rows apart.
    adapts = isinstance(estimator, WalshEnsembleClassifier) and estimator.adapt
    is_plain = not design.scores and not any(column.form for column in schema.columns)
    if data.subject in data.masked and data.subject in schema.positions:
        columns = np.array([schema.positions[data.subject]])
    elif data.has_copies and adapts and is_plain and len(schema.columns) <= MAX_COLUMNS:
        columns = np.arange(len(schema.columns))
    else:
        return None
    values, labels = design.values(data), np.searchsorted(estimator.classes_, data.labels)
    origin, step = classifier.encoding.origin[columns], classifier.encoding.level_steps[columns]
    unseen = classifier.probabilities(values)
    return Memory.fit(columns, origin, step, values, labels, unseen, data.weights)
