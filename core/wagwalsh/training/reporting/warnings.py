"""The report's warnings: signs that a model or its metrics are unreliable."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, pick
from wagwalsh.common.messages import listed, percent, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.ensembles.metrics import Metrics, Summary, mean_of
from wagwalsh.features.sampling import balanced_sample
from wagwalsh.model.report import ByValue, Period, Validation
from wagwalsh.training.data import TrainingData
from wagwalsh.training.duplicates import Duplicates
from wagwalsh.training.plan import Plan
from wagwalsh.training.validation import HeldOut

# A column leaks the target if, alone, it makes under this share of the baseline's errors.
LEAK_ERRORS = 0.04
# With fewer rows outside the commonest class, a column can separate them by chance.
MIN_LEAK_ROWS = 8
LEAK_SAMPLE_ROWS = 4000
RARE_CLASS_ROWS = 10
# A gain counts when it is this many standard errors.
CLEAR_GAIN = 2.0
# Other rows are worse by this many standard errors, and by this much accuracy or this share
# of the log loss.
CLEAR_DROP, MIN_DROP, MIN_RISE = 3.0, 0.02, 0.15


def report_warnings(
    plan: Plan, held_out: HeldOut, metrics: Metrics, validation: Validation
) -> Iterator[Notice]:
    """The most serious first."""
    data = plan.data
    yield from _leak_warnings(data, plan.target, plan.spec.seed)
    yield from _baseline_warnings(data, held_out, metrics)
    if validation.latest and _is_worse(validation.latest.metrics, metrics):
        yield _latest_warning(validation.latest, metrics)
    if validation.seen:
        yield _subject_warning(validation.seen, metrics)
    if validation.unseen and _is_worse(validation.unseen.metrics, metrics):
        yield _unseen_warning(validation.unseen, metrics)
    if plan.duplicates and not data.is_identified:
        yield _duplicate_warning(plan.duplicates, plan)
    yield from _rare_class_warnings(data.labels, data.classes, plan.target)


def _is_worse(other: Summary, headline: Summary) -> bool:
    errors = other.standard_errors, headline.standard_errors
    accuracy_error = math.hypot(*(error.accuracy for error in errors))
    loss_error = math.hypot(*(error.log_loss for error in errors))
    drop, rise = headline.accuracy - other.accuracy, other.log_loss - headline.log_loss
    least_rise = max(MIN_DROP, MIN_RISE * headline.log_loss, CLEAR_DROP * loss_error)
    return drop > max(MIN_DROP, CLEAR_DROP * accuracy_error) or rise > least_rise


def _latest_warning(latest: Period, metrics: Metrics) -> Notice:
    name = quoted(latest.column)
    return Notice(
        code="worse_on_latest_rows",
        column=latest.column,
        message=f"Rows held out at random get {_figures(metrics)}, but the latest rows by {name} "
        f"({latest.start} to {latest.end}), predicted from earlier ones, get "
        f"{_figures(latest.metrics)}. If you will send later rows, expect the second, and set "
        f"`time_column` to {name}.",
    )


def _unseen_warning(unseen: ByValue, metrics: Metrics) -> Notice:
    name = quoted(unseen.column)
    return Notice(
        code="worse_on_new_values",
        column=unseen.column,
        message=f"The metrics are for rows whose {name} training had mostly met: "
        f"{_figures(metrics)}. With a new value, the same rows get {_figures(unseen.metrics)}. "
        f"If you will send new values, expect the second, or validate with `group_column` {name}.",
    )


def _subject_warning(seen: ByValue, metrics: Metrics) -> Notice:
    name = quoted(seen.column)
    return Notice(
        code="repeated_subjects",
        column=seen.column,
        message=f"Rows with the same {name} seem to be about the same subject, so they were held "
        f"out together. The metrics are for new values of {name}: {_figures(metrics)}. "
        f"Values already seen in training get {_figures(seen.metrics)}.",
    )


def _figures(metrics: Summary) -> str:
    return f"an accuracy of {percent(metrics.accuracy)} and a log loss of {metrics.log_loss:.3f}"


def _leak_warnings(data: TrainingData, target: str, seed: int) -> Iterator[Notice]:
    if data.groups is not None and (data.subject or data.has_copies):
        # Any fine number would give the label of another row of the same subject.
        data = data.take(np.unique(data.groups, return_index=True)[1])
    rows, _ = balanced_sample(data.labels, LEAK_SAMPLE_ROWS, np.random.default_rng(seed))
    labels = data.labels[rows]
    guess_errors = len(rows) - np.bincount(labels).max()
    if guess_errors < MIN_LEAK_ROWS:
        return
    for name, cells in zip(data.schema.names, data.values[rows].T, strict=True):
        errors = _errors_alone(cells, labels, len(data.classes))
        if errors <= LEAK_ERRORS * guess_errors:
            yield Notice(
                code="target_leak",
                column=name,
                message=f"Column {name!r} alone gives {target!r} on "
                f"{percent(1 - errors / len(rows))} of the rows checked. If it is only known once "
                "the outcome is, the metrics are too good to be true: leave it out with `drop`.",
            )


def _errors_alone(cells: Doubles, labels: Indices, n_classes: int) -> int:
    """Rows whose class is not the commonest among the other rows with the same cell.

    A cell that occurs once is predicted from its two neighbours. Empty cells count as one value.
    """
    levels, level = np.unique(cells, return_inverse=True)
    counts = np.bincount(level * n_classes + labels, minlength=len(levels) * n_classes)
    counts = counts.reshape(len(levels), n_classes)
    shares = np.pad(counts / counts.sum(axis=1, keepdims=True), ((1, 1), (0, 0)))
    others = counts[level].astype(np.float64)
    others[np.arange(len(labels)), labels] -= 1
    lone = ~others.any(axis=1)
    others[lone] = shares[level[lone]] + shares[level[lone] + 2]
    # A tie is no error: a clean threshold has one on each side.
    return int(np.count_nonzero(others[np.arange(len(labels)), labels] < others.max(axis=1)))


def _duplicate_warning(duplicates: Duplicates, plan: Plan) -> Notice:
    effect = "If they are copies, and not separate cases, they flatter the metrics: remove them."
    if duplicates.groups is not None and plan.spec.group_column is None and plan.data.times is None:
        effect = (
            "Copies were held out together, so they do not flatter the metrics, but they weigh "
            "more in the model. The metrics are for new rows: one that comes again may do better."
        )
    return Notice(
        code="duplicate_rows",
        message=f"{duplicates.n_repeats:,} of {len(plan.data.labels):,} rows are duplicates of an "
        f"earlier row, in every column used. {effect}",
    )


def _rare_class_warnings(labels: Indices, classes: Sequence[str], target: str) -> Iterator[Notice]:
    counts = np.bincount(labels).tolist()
    rare = [name for name, count in zip(classes, counts, strict=True) if count < RARE_CLASS_ROWS]
    if rare:
        yield Notice(
            code="rare_class",
            column=target,
            message=f"The target {quoted(target)} has fewer than {RARE_CLASS_ROWS} rows of "
            f"{listed(rare)}. So few can neither teach a class nor measure how well it is found. "
            "Add rows, or merge classes.",
        )


def _baseline_warnings(data: TrainingData, held_out: HeldOut, metrics: Metrics) -> Iterator[Notice]:
    """Judged by the likeliest class: a threshold or class weights give up accuracy on purpose."""
    labels, weights = data.labels[held_out.rows], pick(data.weights, held_out.rows)
    commonest = int(np.bincount(labels, weights).argmax())
    right = (held_out.probabilities.argmax(axis=1) == labels).astype(np.float64)
    gain = mean_of(right - (labels == commonest), weights)
    if gain.value > CLEAR_GAIN * gain.standard_error(pick(data.groups, held_out.rows)):
        return
    auc, auc_error = metrics.auc or 0.5, metrics.standard_errors.auc or 0.0
    advice = (
        f"It does rank rows (AUC {auc:.2f}), so a threshold or class weights may make it useful."
        if auc - 0.5 > CLEAR_GAIN * auc_error
        else "The columns may say too little about the target, or there may be too few rows."
    )
    yield Notice(
        code="no_better_than_baseline",
        message=f"Held-out accuracy is {percent(np.average(right, weights=weights))}, which is no "
        "better, beyond chance, than always answering the commonest class, "
        f"{data.classes[commonest]!r} ({percent(metrics.baseline_accuracy)}). {advice}",
    )
