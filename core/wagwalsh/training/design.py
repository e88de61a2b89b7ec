"""The inputs of one fit: which texts it scores, and which columns it therefore needs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.ensembles.metrics import log_losses, mean_of
from wagwalsh.ensembles.scoring import MIN_PROBABILITY, one_logit_each, softmax
from wagwalsh.features.inputs import Inputs
from wagwalsh.features.sampling import assign_folds
from wagwalsh.features.words_fit import FittedWords
from wagwalsh.training.data import TrainingData
from wagwalsh.wagging.estimator import WaggedPerceptronClassifier

TEXT_FOLDS = 5
COMPARED_ROWS = 20_000
# A text is scored if that lowers the loss by this many standard errors,
CLEAR_GAIN = 1.5
# and by this share of it. A column that callers would have to send for it must do more.
MIN_GAIN, MIN_OPTIONAL_GAIN = 0.002, 0.01


@dataclass(frozen=True, eq=False)
class Design:
    inputs: Inputs
    scores: Mapping[str, FittedWords]

    @classmethod
    def of(cls, data: TrainingData, scores: Mapping[str, FittedWords]) -> "Design":
        unused = data.optional - scores.keys()
        columns = [column for column in data.schema.columns if column.name not in unused]
        schema = data.schema.with_columns(columns or data.schema.columns)
        scores = {name: scores[name] for name in schema.names if name in scores}
        return cls(Inputs(schema, data.parts, {n: own.words for n, own in scores.items()}), scores)

    @cached_property
    def options(self) -> dict[str, Any]:
        """The arguments that tell an estimator what its columns are."""
        return {
            "categorical_features": self.inputs.having("category"),
            "linear_features": self.inputs.having("linear"),
            "time_features": self.inputs.having("time"),
        }

    def values(self, data: TrainingData) -> Doubles:
        """The inputs of rows that the fit did not learn from."""
        scores = [own.by_text[data.texts[name].codes] for name, own in self.scores.items()]
        return self._joined(data, scores)

    def training_values(self, data: TrainingData) -> Doubles:
        """The inputs of the rows that this design was chosen on."""
        values = self._joined(data, [own.out_of_fold for own in self.scores.values()])
        masked = [name in data.masked and part is None for name, part, *_ in self.inputs.described]
        return np.where(masked, np.nan, values) if any(masked) else values

    def _joined(self, data: TrainingData, scores: list[Doubles]) -> Doubles:
        if len(self.inputs.described) == len(self.inputs.schema.columns) == data.values.shape[1]:
            return data.values
        kept = [data.schema.positions[name] for name in self.inputs.schema.names]
        return np.hstack([data.values[:, kept], data.part_values, *scores])


def choose_design(data: TrainingData, seed: int, n_jobs: int | None) -> Design:
    """Score each text, and keep the scores that add to what the other inputs say."""
    plain = Design.of(data, {})
    if not data.texts or len(np.unique(data.labels)) < 2:
        return plain
    labels = np.unique(data.labels, return_inverse=True)[1]
    rng = np.random.default_rng([seed, 3])
    folds = assign_folds(labels, data.groups, TEXT_FOLDS, rng)
    if not folds.any():
        return plain
    fitted = {
        name: own
        for name, (corpus, codes) in data.texts.items()
        if (own := corpus.fit(codes, labels, folds, data.weights, n_jobs))
    }

    def helpful(rows: Indices, logits: Doubles, names: list[str]) -> Iterator[str]:
        stack = _Stack(labels[rows], pick(data.groups, rows), pick(data.weights, rows), logits)
        scores = {name: one_logit_each(fitted[name].out_of_fold[rows]) for name in names}
        # Columns that are inputs anyway come first, then the strongest.
        for name in sorted(names, key=lambda n: (n in data.optional, stack.loss_with(scores[n]))):
            if stack.add(scores[name], MIN_OPTIONAL_GAIN if name in data.optional else MIN_GAIN):
                yield name

    rows = np.sort(rng.permutation(len(labels))[:COMPARED_ROWS])
    nothing = np.zeros((len(rows), labels.max() + 1))
    names = [name for name in fitted if any(True for _ in helpful(rows, nothing, [name]))]
    if names and not data.optional.issuperset(data.schema.names):
        # The wagged model stands in for the final one, as it is quick and has out-of-fold rows.
        others = WaggedPerceptronClassifier(**plain.options, random_state=seed, n_jobs=n_jobs)
        others.fit(plain.training_values(data), labels, data.weights, data.groups)
        if held_out := others.out_of_fold_:
            rows = held_out.rows
            nothing = np.log(np.maximum(held_out.probabilities, MIN_PROBABILITY))
    return Design.of(data, {name: fitted[name] for name in helpful(rows, nothing, names)})


class _Stack:
    """Out-of-fold logits of shape (rows, classes), summed with one factor each, and a bias."""

    def __init__(
        self, labels: Indices, groups: Indices | None, weights: Doubles | None, first: Doubles
    ) -> None:
        self._labels, self._groups, self._weights = labels, groups, weights
        self._terms = [first]
        self._losses = self._fitted_losses(self._terms)

    def loss_with(self, term: Doubles) -> float:
        return mean_of(self._fitted_losses([*self._terms, term]), self._weights).value

    def add(self, term: Doubles, min_gain: float) -> bool:
        """Take the term if it clearly lowers the loss, by at least this share."""
        losses = self._fitted_losses([*self._terms, term])
        gain = mean_of(self._losses - losses, self._weights)
        least = min_gain * mean_of(self._losses, self._weights).value
        if gain.value <= max(least, CLEAR_GAIN * gain.standard_error(self._groups)):
            return False
        self._terms.append(term)
        self._losses = losses
        return True

    def _fitted_losses(self, terms: list[Doubles]) -> Doubles:
        stacked, n_classes = np.stack(terms, axis=-1), terms[0].shape[1]
        hits = np.eye(n_classes)[self._labels]
        shares = np.ones(len(hits)) if self._weights is None else self._weights
        shares = shares / shares.sum()

        def probabilities(point: Doubles) -> Doubles:
            return softmax(stacked @ point[n_classes:] + point[:n_classes])

        def loss(point: Doubles) -> tuple[float, Doubles]:
            found = probabilities(point)
            errors = (found - hits) * shares[:, None]
            slopes = np.append(errors.sum(axis=0), np.tensordot(errors, stacked, 2))
            return float(log_losses(self._labels, found) @ shares), slopes

        # No factor is negative: leaving a fold out makes a useless score point the wrong way.
        bounds = [(None, None)] * n_classes + [(0, None)] * len(terms)
        start = np.append(np.zeros(n_classes), np.full(len(terms), 1 / len(terms)))
        best = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
        return log_losses(self._labels, probabilities(best))
