"""Assembling a job's metrics and report from its folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wagwalsh.ensembles.metrics import Metrics, measure, rarer_class
from wagwalsh.model.decision import Decision
from wagwalsh.model.report import Report, Validation
from wagwalsh.training.plan import Plan
from wagwalsh.training.reporting.curves import calibration_curve, roc_curves
from wagwalsh.training.reporting.diagnostics import held_out_fits, member_accuracy
from wagwalsh.training.reporting.importance import column_importance
from wagwalsh.training.tracker import Tracker
from wagwalsh.training.validation import HeldOut, Outcome
from wagwalsh.walsh.bias_variance import bias_variance
from wagwalsh.walsh.sweep import sweep


@dataclass(frozen=True)
class Reporter:
    plan: Plan
    decision: Decision

    @property
    def n_fits(self) -> int:
        """The report's share of the job's progress, in fits."""
        return 1 + sum(self._experiment_fits.values())

    def metrics(self, held_out: HeldOut) -> Metrics:
        data = self.plan.data
        return measure(
            data.labels[held_out.rows],
            held_out.probabilities,
            self.decision.apply(held_out.probabilities, data.classes),
            data.classes,
            positive=self._positive,
            groups=self.plan.fitter.groups_of(held_out.rows),
        )

    def report(self, outcome: Outcome, tracker: Tracker) -> Report:
        data, fitter, held_out = self.plan.data, self.plan.fitter, outcome.held_out
        experiments = self._experiments(outcome, tracker)
        scored = data.labels[held_out.rows], held_out.probabilities, data.classes, self._positive
        with tracker.stage("report", 1):
            return Report(
                validation=self._validation(held_out),
                roc=roc_curves(*scored),
                calibration=calibration_curve(*scored),
                importance=column_importance(fitter, outcome.winner_folds, data.schema.names),
                members=member_accuracy(fitter, outcome.winner_folds),
                auto=outcome.comparison,
                **outcome.estimator.report_fields(held_out_fits(fitter, outcome.winner_folds)),
                **experiments,
            )

    @property
    def _positive(self) -> int:
        data, named = self.plan.data, self.decision.positive_class
        return rarer_class(np.bincount(data.labels)) if named is None else data.classes.index(named)

    @property
    def _experiment_fits(self) -> dict[str, int]:
        spec, n_folds = self.plan.spec, len(self.plan.validation.splits)
        return {
            "sweep": n_folds * len(spec.sweep.n_hidden) if spec.sweep else 0,
            "bias and variance": n_folds if spec.bias_variance else 0,
        }

    def _experiments(self, outcome: Outcome, tracker: Tracker) -> dict[str, Any]:
        spec, fitter, fits = self.plan.spec, self.plan.fitter, self._experiment_fits
        splits = [split for split, model in outcome.winner_folds if model.estimator is not None]
        inputs = fitter.estimator(outcome.winner), fitter.values, fitter.labels, splits
        results: dict[str, Any] = {}
        if spec.sweep and splits:
            with tracker.stage("sweep", fits["sweep"]):
                watch = tracker.watch(fits["sweep"])
                results["sweep"] = sweep(*inputs, spec.sweep, groups=fitter.groups, progress=watch)
        if spec.bias_variance and splits:
            with tracker.stage("bias and variance", fits["bias and variance"]):
                watch = tracker.watch(fits["bias and variance"])
                results["bias_variance"] = bias_variance(
                    *inputs, groups=fitter.groups, progress=watch
                )
        return results

    def _validation(self, held_out: HeldOut) -> Validation:
        spec, data = self.plan.spec, self.plan.data
        right = (
            self.decision.apply(held_out.probabilities, data.classes) == data.labels[held_out.rows]
        )
        accuracy = np.bincount(held_out.fold, right) / np.bincount(held_out.fold)
        return Validation(
            method="time" if spec.time_column else "group" if spec.group_column else "stratified",
            column=spec.time_column or spec.group_column,
            n_folds=len(accuracy),
            fold_accuracy=accuracy.tolist(),
        )
