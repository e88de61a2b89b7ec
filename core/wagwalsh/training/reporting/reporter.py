"""Assembling a job's metrics and report from its folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.ensembles.metrics import Metrics, Summary, fold_accuracy, measure, rarer_class
from wagwalsh.model.report import ByValue, Period, Report, Validation
from wagwalsh.training.plan import Plan
from wagwalsh.training.reporting.curves import calibration_curve, roc_curves
from wagwalsh.training.reporting.diagnostics import held_out_fits, member_accuracy
from wagwalsh.training.reporting.importance import column_importance
from wagwalsh.training.reporting.other_rows import OtherRows, period
from wagwalsh.training.tracker import Tracker
from wagwalsh.training.validation import HeldOut, Outcome
from wagwalsh.walsh.bias_variance import bias_variance
from wagwalsh.walsh.sweep import sweep


@dataclass(frozen=True)
class Reporter:
    plan: Plan

    @property
    def n_fits(self) -> float:
        """The report's share of the job's progress, in fits."""
        return sum(self._experiment_fits.values()) + sum(self._pieces)

    def metrics(self, rows: Indices, probabilities: Doubles) -> Metrics:
        data = self.plan.data
        return measure(
            data.labels[rows],
            probabilities,
            self.plan.decision.apply(probabilities, data.classes),
            data.classes,
            positive=self._positive,
            groups=pick(data.groups, rows),
            weights=pick(data.weights, rows),
        )

    def report(self, outcome: Outcome, tracker: Tracker) -> Report:
        data, held_out, folds = self.plan.data, outcome.held_out, outcome.winner_folds
        experiments = self._experiments(outcome, tracker)
        rows, others, n_jobs = held_out.rows, self._other_rows, self.plan.fitter.n_jobs
        scored = data.labels[rows], held_out.probabilities, data.classes, self._positive
        with tracker.stage("report", *self._pieces) as watch:
            names = outcome.final.design.inputs.schema.names
            importance, seen, latest = column_importance(self.plan.fitter, folds, names), None, None
            if others.has_subjects:
                seen = others.seen(outcome.winner, watch())
            if others.has_dates:
                latest = others.latest(outcome.winner, importance, watch())
            return Report(
                validation=self._validation(
                    held_out, seen, others.unseen(folds, importance), latest
                ),
                roc=roc_curves(*scored, pick(data.weights, rows)),
                calibration=calibration_curve(*scored, pick(data.weights, rows)),
                importance=importance,
                members=member_accuracy(data, folds, n_jobs),
                auto=outcome.comparison,
                **outcome.estimator.report_fields(*held_out_fits(data, folds), n_jobs),
                **experiments,
            )

    @property
    def _pieces(self) -> list[float]:
        """A fit for each check on other rows, and half of one for all the rest."""
        others = self._other_rows
        return [1.0] * (others.has_subjects + others.has_dates) + [0.5]

    @property
    def _other_rows(self) -> OtherRows:
        return OtherRows(self.plan, self._summary)

    def _summary(self, rows: Indices, probabilities: Doubles) -> Summary:
        return Summary.model_validate(dict(self.metrics(rows, probabilities)))

    @property
    def _positive(self) -> int:
        data, named = self.plan.data, self.plan.decision.positive_class
        return rarer_class(np.bincount(data.labels)) if named is None else data.classes.index(named)

    @property
    def _experiment_fits(self) -> dict[str, int]:
        spec, n_folds = self.plan.spec, len(self.plan.validation.splits)
        return {
            "sweep": n_folds * len(spec.sweep.n_hidden) if spec.sweep else 0,
            "bias and variance": n_folds if spec.bias_variance else 0,
        }

    def _experiments(self, outcome: Outcome, tracker: Tracker) -> dict[str, Any]:
        spec, data, fits = self.plan.spec, self.plan.data, self._experiment_fits
        splits = [split for split, model in outcome.winner_folds if model.estimator is not None]
        if not splits or not any(fits.values()):
            return {}
        design, results = outcome.final.design, dict[str, Any]()
        estimator = self.plan.fitter.estimator(outcome.winner, design)
        inputs = estimator, design.training_values(data), data.labels, splits
        rows: dict[str, Any] = {"sample_weight": data.weights, "groups": data.groups}
        if spec.sweep:
            with tracker.stage("sweep", fits["sweep"]) as watch:
                results["sweep"] = sweep(*inputs, spec.sweep, **rows, progress=watch())
        if spec.bias_variance:
            with tracker.stage("bias and variance", fits["bias and variance"]) as watch:
                results["bias_variance"] = bias_variance(*inputs, **rows, progress=watch())
        return results

    def _validation(
        self, held_out: HeldOut, seen: ByValue | None, unseen: ByValue | None, latest: Period | None
    ) -> Validation:
        spec, data, rows = self.plan.spec, self.plan.data, held_out.rows
        right = self.plan.decision.apply(held_out.probabilities, data.classes) == data.labels[rows]
        accuracy = fold_accuracy(held_out.fold, right, pick(data.weights, rows))
        group_column, periods = spec.group_column or data.subject, None
        if data.time_column is not None and data.times is not None:
            periods = [
                period(
                    data.time_column,
                    data.times[rows[own]],
                    self._summary(rows[own], held_out.probabilities[own]),
                )
                for own in held_out.fold == np.arange(len(accuracy))[:, None]
            ]
        return Validation(
            method="time" if spec.time_column else "group" if group_column else "stratified",
            column=spec.time_column or group_column,
            n_folds=len(accuracy),
            fold_accuracy=accuracy,
            periods=periods,
            seen=seen,
            unseen=unseen,
            latest=latest,
        )
