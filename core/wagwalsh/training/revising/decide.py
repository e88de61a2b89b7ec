"""Another decision rule for a trained model, measured on its held-out predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Mask, pick
from wagwalsh.common.notices import Notice
from wagwalsh.ensembles.metrics import Metrics, StandardErrors, Summary, fold_accuracy, measure
from wagwalsh.model.decision import Decision, ThresholdChoice
from wagwalsh.model.info import ModelInfo
from wagwalsh.model.report import Report, TradeOff
from wagwalsh.schema.cells import cell_text
from wagwalsh.schema.labels import Label, find_class
from wagwalsh.training.reporting.curves import calibration_curve, operating_points, roc_curves
from wagwalsh.training.reporting.held_out_table import HeldOutRows, relabelled
from wagwalsh.training.reporting.result import TrainingResult
from wagwalsh.training.reporting.threshold import SHARE_MISSED, choose_threshold
from wagwalsh.training.revising.options import options_of
from wagwalsh.training.spec import validated

# These quote the accuracy of fits whose predictions were not kept.
QUOTING_ACCURACY = {"worse_on_latest_rows", "worse_on_new_values", "repeated_subjects"}
AS_TRAINED = "Measured with the decision rule that the model was trained with: "
ESTIMATED_ERRORS = Notice(
    code="estimated_standard_errors",
    message="The held-out predictions do not say which rows form a group, so the standard errors "
    "are scaled as groups had scaled those of the earlier rule. Retrain the model for exact ones.",
)


def decide(
    trained: TrainingResult,
    positive_class: Label,
    *,
    threshold: float | None = None,
    top_share: float | None = None,
    false_positive_cost: float | None = None,
    false_negative_cost: float | None = None,
    parent_id: str | None = None,
) -> TrainingResult:
    """The same probabilities under a new threshold, with the metrics that training would report.

    Give `threshold`, or the `top_share` of rows to flag, or both costs. `parent_id` is a name for
    the old model, to keep in the new one's provenance.
    """
    asked = {
        "positive_class": cell_text(positive_class),
        "threshold": threshold,
        "top_share": top_share,
    }
    costs = {"false_positive_cost": false_positive_cost, "false_negative_cost": false_negative_cost}
    choice, old = validated(ThresholdChoice, asked | costs), trained.model.info
    rows = HeldOutRows.read(trained.held_out, old.classes)
    decision, notices = choose_threshold(choice, old.classes, rows.probabilities, rows.weights)
    metrics = _measure(rows, decision, old.classes)
    if rows.groups is None and (scaled := _with_unknown_groups(metrics, old, rows)):
        metrics, notices = scaled, [*notices, ESTIMATED_ERRORS]
    provenance = {"options": _options(old, decision), "choice": choice, "parent_id": parent_id}
    info = old.model_copy(
        update={
            "decision": decision,
            "metrics": metrics,
            "report": _report(old, rows, decision),
            "warnings": [*_lasting(old.warnings), *notices],
            "provenance": old.provenance.model_copy(update=provenance),
        }
    )
    held_out = relabelled(trained.held_out, decision, old.classes)
    return TrainingResult(replace(trained.model, info=info), held_out)


def trade_off(trained: TrainingResult, positive_class: Label) -> TradeOff:
    """What each threshold on this class would do to the held-out rows."""
    classes = trained.model.info.classes
    positive = find_class(positive_class, classes)
    rows, code = HeldOutRows.read(trained.held_out, classes), classes.index(positive)
    points = operating_points(rows.labels == code, rows.probabilities[:, code], rows.weights)
    return TradeOff(positive_class=positive, points=points)


def _measure(
    rows: HeldOutRows, decision: Decision, classes: list[str], own: Mask | slice = slice(None)
) -> Metrics:
    probabilities, named = rows.probabilities[own], decision.positive_class
    return measure(
        rows.labels[own],
        probabilities,
        decision.apply(probabilities, classes),
        classes,
        positive=None if named is None else classes.index(named),
        groups=pick(rows.groups, own),
        weights=pick(rows.weights, own),
    )


def _with_unknown_groups(metrics: Metrics, old: ModelInfo, rows: HeldOutRows) -> Metrics | None:
    """0.1.0 wrote no groups. If its errors show that it had some, carry their effect over."""
    stated = old.metrics.standard_errors
    ungrouped = _measure(rows, old.decision, old.classes).standard_errors
    if np.isclose(stated.log_loss, ungrouped.log_loss, rtol=1e-6):
        return None
    errors = {
        name: error and error * (getattr(stated, name) or 1) / (getattr(ungrouped, name) or 1)
        for name, error in metrics.standard_errors
    }
    return metrics.model_copy(update={"standard_errors": StandardErrors(**errors)})


def _report(old: ModelInfo, rows: HeldOutRows, decision: Decision) -> Report:
    validation = old.report.validation
    right = decision.apply(rows.probabilities, old.classes) == rows.labels
    by_fold = (
        _measure(rows, decision, old.classes, rows.folds == f) for f in np.unique(rows.folds)
    )
    periods = validation.periods and [
        period.model_copy(update={"metrics": Summary.model_validate(dict(metrics))})
        for period, metrics in zip(validation.periods, by_fold, strict=True)
    ]
    # The other rows' predictions were not kept, so their figures cannot follow the rule.
    changes: dict[str, Any] = dict.fromkeys(("seen", "unseen", "latest"))
    changes |= {"fold_accuracy": fold_accuracy(rows.folds, right, rows.weights), "periods": periods}
    positive = old.classes.index(str(decision.positive_class))
    scored = rows.labels, rows.probabilities, old.classes, positive, rows.weights
    return old.report.model_copy(
        update={
            "validation": validation.model_copy(update=changes),
            "roc": roc_curves(*scored),
            "calibration": calibration_curve(*scored),
        }
    )


def _lasting(warnings: list[Notice]) -> list[Notice]:
    return [
        notice.model_copy(update={"message": AS_TRAINED + notice.message.removeprefix(AS_TRAINED)})
        if notice.code in QUOTING_ACCURACY
        else notice
        for notice in warnings
        if notice.code not in (SHARE_MISSED, ESTIMATED_ERRORS.code)
    ]


def _options(old: ModelInfo, decision: Decision) -> dict[str, Any]:
    spec, changes = options_of(old), decision.model_dump()
    if decision.positive_class != old.decision.positive_class:
        # Directions are those of the positive class, which is now the other of the two.
        opposite = {"increasing": "decreasing", "decreasing": "increasing"}
        changes["monotone"] = {name: opposite[way] for name, way in spec.monotone.items()}
    return spec.model_copy(update=changes).as_options()
