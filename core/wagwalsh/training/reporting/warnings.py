"""The report's warnings: signs that a model or its metrics are unreliable."""

from collections.abc import Iterator, Sequence

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.ensembles.metrics import Metrics, mean_of
from wagwalsh.features.sampling import balanced_sample
from wagwalsh.training.duplicates import Duplicates
from wagwalsh.training.fitting import Fitter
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


def report_warnings(plan: Plan, held_out: HeldOut, metrics: Metrics) -> Iterator[Notice]:
    """The most serious first."""
    data, rows = plan.data, held_out.rows
    yield from _leak_warnings(plan.fitter, data.schema.names, plan.target)
    yield from _baseline_warnings(
        data.labels[rows],
        held_out.probabilities,
        plan.fitter.groups_of(rows),
        metrics,
        data.classes,
    )
    if plan.duplicates:
        yield _duplicate_warning(plan.duplicates, plan)
    yield from _rare_class_warnings(data.labels, data.classes, plan.target)


def _leak_warnings(fitter: Fitter, names: Sequence[str], target: str) -> Iterator[Notice]:
    rows, _ = balanced_sample(fitter.labels, LEAK_SAMPLE_ROWS, np.random.default_rng(fitter.seed))
    labels = fitter.labels[rows]
    guess_errors = len(rows) - np.bincount(labels).max()
    if guess_errors < MIN_LEAK_ROWS:
        return
    for name, cells in zip(names, fitter.values[rows].T, strict=True):
        errors = _errors_alone(cells, labels, fitter.n_classes)
        if errors <= LEAK_ERRORS * guess_errors:
            yield Notice(
                code="target_leak",
                column=name,
                message=f"Column {name!r} alone gives {target!r} on {1 - errors / len(rows):.1%} "
                "of the rows checked. If it is only known once the outcome is, the metrics are "
                "too good to be true: leave it out with `columns`.",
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
    if duplicates.groups is not None and plan.data.groups is None and plan.data.times is None:
        effect = (
            "Copies were held out together, so they do not flatter the metrics, but they weigh "
            "more in the model."
        )
    return Notice(
        code="duplicate_rows",
        message=f"{duplicates.n_repeats:,} of {len(plan.data.labels):,} rows are duplicates of an "
        f"earlier row, in the target and in every column used. {effect}",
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


def _baseline_warnings(
    labels: Indices,
    probabilities: Doubles,
    groups: Indices | None,
    metrics: Metrics,
    classes: Sequence[str],
) -> Iterator[Notice]:
    """Judged by the likeliest class: a threshold or class weights give up accuracy on purpose."""
    commonest = int(np.bincount(labels).argmax())
    right = probabilities.argmax(axis=1) == labels
    gain = mean_of(right.astype(np.float64) - (labels == commonest))
    if gain.value > CLEAR_GAIN * gain.standard_error(groups):
        return
    auc, auc_error = metrics.auc or 0.5, metrics.standard_errors.auc or 0.0
    advice = (
        f"It does rank rows (AUC {auc:.2f}), so a threshold or class weights may make it useful."
        if auc - 0.5 > CLEAR_GAIN * auc_error
        else "The columns may say too little about the target, or there may be too few rows."
    )
    yield Notice(
        code="no_better_than_baseline",
        message=f"Held-out accuracy is {right.mean():.1%}, which is no better, beyond chance, than "
        f"always answering the commonest class, {classes[commonest]!r} "
        f"({metrics.baseline_accuracy:.1%}). {advice}",
    )
