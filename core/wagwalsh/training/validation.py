"""Held-out predictions for a whole procedure: the fit of each candidate, and the choice of one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.estimator import EnsembleClassifier
from wagwalsh.model.report import Comparison
from wagwalsh.training.data import TrainingData
from wagwalsh.training.fitting import Candidate, Fitter, FoldModel
from wagwalsh.training.folds import Split
from wagwalsh.training.selection import RELATIVE_TIMES, Selection
from wagwalsh.training.tracker import Tracker, Watch

Fold = tuple[Split, FoldModel]


@dataclass(frozen=True)
class HeldOut:
    """Predictions of rows by models that did not see them, fold after fold."""

    rows: Indices
    fold: Indices
    probabilities: Doubles

    @classmethod
    def of(cls, folds: Sequence[Fold], data: TrainingData, n_jobs: int | None = None) -> "HeldOut":
        def predict(fold: Fold) -> Doubles:
            return fold[1].probabilities(data.take(fold[0].test))

        tests = [split.test for split, _ in folds]
        return cls(
            np.concatenate(tests),
            np.repeat(np.arange(len(tests)), [len(test) for test in tests]),
            np.concatenate([*parallel_map(predict, folds, n_jobs)]),
        )


class Fits(NamedTuple):
    """A model of each candidate, and the choice among them, from one set of training rows."""

    models: list[FoldModel]
    selection: Selection | None

    @property
    def choice(self) -> int:
        return self.selection.choice if self.selection else 0


@dataclass(frozen=True)
class Outcome:
    winner: Candidate
    final: FoldModel
    """The winner, fitted to all rows."""
    winner_folds: list[Fold]
    """The winner's own models, for what describes it: importance, members and votes."""
    winner_held_out: HeldOut
    held_out: HeldOut
    """By each fold's own choice, made without that fold's rows. Metrics come from these."""
    comparison: Comparison | None

    @property
    def estimator(self) -> EnsembleClassifier[Any]:
        assert self.final.estimator is not None
        return self.final.estimator


@dataclass(frozen=True)
class CrossValidation:
    fitter: Fitter
    splits: list[Split]
    candidates: Sequence[Candidate]

    @property
    def n_fits(self) -> float:
        return len(self.splits) * sum(self._pieces(False)) + sum(self._pieces(True))

    def _pieces(self, is_final: bool) -> list[float]:
        """How long each candidate takes. A fold's model has half of the default members."""
        first = self.candidates[0]
        is_doubled = is_final and first.preset == "default" and not first.params.get("n_members")
        pieces = RELATIVE_TIMES if len(self.candidates) > 1 else (1,)
        return [piece * (1 + is_doubled) for piece in pieces]

    def fit(self, rows: Indices | slice, watch: Watch) -> Fits:
        models = self.fitter.fit_each(self.candidates, rows, watch)
        fits = [
            fit for model in models if model.estimator and (fit := model.estimator.out_of_fold_)
        ]
        if len(fits) < 2:
            return Fits(models, None)
        # A model counts only the classes that it saw.
        data = self.fitter.data
        labels = np.searchsorted(models[0].present, data.labels[rows])
        return Fits(
            models, Selection(fits, labels, pick(data.groups, rows), pick(data.weights, rows))
        )

    def run(self, tracker: Tracker) -> Outcome:
        stages: dict[str, Indices | slice] = {"final fit": slice(None)}
        for number, split in enumerate(self.splits, 1):
            stages[f"fold {number} of {len(self.splits)}"] = split.train

        def fit(fitter: Fitter, stage: str) -> Fits:
            with tracker.stage(stage, *self._pieces(stage == "final fit")) as watch:
                return replace(self, fitter=fitter).fit(stages[stage], watch)

        final, *by_fold = self.fitter.side_by_side(fit, list(stages), tracker)

        def folds(choices: list[int]) -> list[Fold]:
            chosen = (fits.models[choice] for fits, choice in zip(by_fold, choices, strict=True))
            return list(zip(self.splits, chosen, strict=True))

        choices, winner_folds = (
            [fits.choice for fits in by_fold],
            folds([final.choice] * len(by_fold)),
        )
        held_out = winner_held_out = HeldOut.of(winner_folds, self.fitter.data, self.fitter.n_jobs)
        if set(choices) != {final.choice}:
            held_out = HeldOut.of(folds(choices), self.fitter.data, self.fitter.n_jobs)
        comparison = final.selection.comparison(choices) if final.selection else None
        winner, model = self.candidates[final.choice], final.models[final.choice]
        return Outcome(winner, model, winner_folds, winner_held_out, held_out, comparison)
