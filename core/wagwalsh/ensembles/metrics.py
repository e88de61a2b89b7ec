"""How good a set of predictions is, with standard errors. Needs NumPy alone.

Each measure comes with its *influences*: what each row adds to the estimate's error, to first
order. Rows of one group are correlated, so influences are summed by group before they are
squared. For accuracy on independent rows this is the binomial error, and for AUC it is DeLong's.

Weights say how much each row matters. They never add rows, so their scale changes nothing.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from pydantic import Field

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.records import Count, Record, Share

MIN_PROBABILITY = 1e-15
# A fall must be both this large and this many standard errors, to be worth a warning.
MIN_FALL, MIN_FALL_ERRORS, MIN_FALL_ROWS = 0.03, 3, 30

MetricName = Literal["log_loss", "accuracy", "balanced_accuracy", "auc", "average_precision"]
METRIC_NAMES: tuple[MetricName, ...] = get_args(MetricName)


class ClassMetrics(Record):
    """One class against the rest. What is undefined is null."""

    label: str
    support: Count = Field(description="Rows of this class.")
    precision: Share | None = Field(description="Of the rows given this label, the share right.")
    recall: Share | None = Field(description="Of the rows of this class, the share found.")
    f1: Share | None = Field(description="The harmonic mean of precision and recall.")
    auc: Share | None = Field(description="Area under this class's ROC curve.")
    average_precision: Share | None = Field(description="Area under its precision-recall curve.")


class StandardErrors(Record):
    """How far each metric would move with another sample of held-out rows, or of groups."""

    accuracy: float
    balanced_accuracy: float
    auc: float | None
    average_precision: float | None
    log_loss: float


class Summary(Record):
    """How well a model predicts some rows that it was not trained on."""

    accuracy: Share = Field(description="The share of labels that are right, from 0 to 1.")
    baseline_accuracy: Share = Field(description="That of always answering the commonest class.")
    balanced_accuracy: Share = Field(description="The mean of the classes' recalls.")
    auc: Share | None = Field(description="Area under the ROC curve; the mean over many classes.")
    average_precision: Share | None = Field(
        description="Of the positive class (by default the rarer); the mean over many classes."
    )
    log_loss: float = Field(description="Mean of -ln(probability of the true class).")
    standard_errors: StandardErrors
    n_rows: Count = Field(description="The rows that were scored.")


class Metrics(Summary):
    """How well a model predicts rows that it was not trained on."""

    confusion_matrix: list[list[Count]] = Field(
        description="Rows by true class, columns by label, both in the order of `classes`."
    )
    per_class: list[ClassMetrics] = Field(description="In the order of `classes`.")


class Estimate(NamedTuple):
    value: float
    influences: Doubles

    def shares(self, groups: Indices | None = None) -> Doubles:
        """The influence of each row, or of each group."""
        shares = self.influences if groups is None else np.bincount(groups, self.influences)
        return np.asarray(shares)

    def standard_error(self, groups: Indices | None = None) -> float:
        return float(np.sqrt(np.square(self.shares(groups)).sum()))


Estimates = dict[MetricName, Estimate]
"""The metrics that are defined."""


def mean_of(values: Doubles, weights: Doubles | None = None) -> Estimate:
    mean = float(np.average(values, weights=weights))
    shares = 1 / len(values) if weights is None else weights / weights.sum()
    return Estimate(mean, (values - mean) * shares)


def log_losses(labels: Indices, probabilities: Doubles, floor: float = MIN_PROBABILITY) -> Doubles:
    """Each row's loss, in nats."""
    losses: Doubles = -np.log(np.clip(probabilities[np.arange(len(labels)), labels], floor, 1))
    return losses


def measure(
    labels: Indices,
    probabilities: Doubles,
    predicted: Indices,
    classes: Sequence[str],
    *,
    positive: int | None = None,
    groups: Indices | None = None,
    weights: Doubles | None = None,
) -> Metrics:
    """Score at least one row. `labels` and `predicted` are codes into `classes`.

    With two classes, average precision is that of `positive`, or else of the rarer class.
    With more, it and AUC are means over the classes that occur, each against the rest.
    Rates, losses and their errors follow `weights`. Counts are of the rows that have any weight.
    """
    return estimate_metrics(labels, probabilities, predicted, classes, positive, groups, weights)[0]


def estimate_metrics(
    labels: Indices,
    probabilities: Doubles,
    predicted: Indices,
    classes: Sequence[str],
    positive: int | None = None,
    groups: Indices | None = None,
    weights: Doubles | None = None,
) -> tuple[Metrics, Estimates]:
    """`measure`, with the influences that paired differences need."""
    if weights is not None and not weights.all():
        kept = weights > 0
        labels, probabilities, predicted = labels[kept], probabilities[kept], predicted[kept]
        groups, weights = None if groups is None else groups[kept], weights[kept]
    n_classes = len(classes)
    cells = labels.astype(np.int64) * n_classes + predicted
    confusion, weighed = (
        np.bincount(cells, each, n_classes**2).reshape(n_classes, n_classes)
        for each in (None, weights)
    )
    class_rows = confusion.sum(axis=1)
    support, answered, right = weighed.sum(axis=1), weighed.sum(axis=0), weighed.diagonal()
    if positive is None:
        positive = rarer_class(support)

    auc, precision = _Mean(len(labels)), _Mean(len(labels))
    per_class = []
    for code, name in enumerate(classes):
        class_auc = class_precision = None
        if 0 < class_rows[code] < len(labels):
            ranking = Ranking(labels == code, probabilities[:, code], weights)
            class_auc, class_precision = ranking.auc(), ranking.average_precision()
            if n_classes > 2 or code == positive:
                auc.add(class_auc)
                precision.add(class_precision)
        per_class.append(
            ClassMetrics(
                label=name,
                support=int(class_rows[code]),
                precision=_ratio(right[code], answered[code]),
                recall=_ratio(right[code], support[code]),
                f1=_ratio(2 * right[code], support[code] + answered[code]),
                auc=class_auc.value if class_auc else None,
                average_precision=class_precision.value if class_precision else None,
            )
        )

    correct = (labels == predicted).astype(np.float64)
    recalls, n_present = right / np.where(support, support, 1), np.count_nonzero(support)
    class_shares = (1 if weights is None else weights) / support[labels]
    estimates: dict[MetricName, Estimate | None] = {
        "accuracy": mean_of(correct, weights),
        "balanced_accuracy": Estimate(
            float(recalls.sum() / n_present),
            (correct - recalls[labels]) * class_shares / n_present,
        ),
        "auc": auc.result(),
        "average_precision": precision.result(),
        "log_loss": mean_of(log_losses(labels, probabilities), weights),
    }
    metrics = Metrics.model_validate(
        {name: estimate.value if estimate else None for name, estimate in estimates.items()}
        | {
            "standard_errors": StandardErrors.model_validate(
                {
                    name: estimate.standard_error(groups) if estimate else None
                    for name, estimate in estimates.items()
                }
            ),
            "baseline_accuracy": float(support.max() / support.sum()),
            "n_rows": len(labels),
            "confusion_matrix": confusion.tolist(),
            "per_class": per_class,
        }
    )
    return metrics, {name: estimate for name, estimate in estimates.items() if estimate}


def can_show_fall(found: Metrics) -> bool:
    """A few rows, or rows of one class, cannot be set beside the held-out ones."""
    return found.n_rows >= MIN_FALL_ROWS and sum(each.support > 0 for each in found.per_class) > 1


def clear_fall(found: Metrics, held_out: Summary, same_rule: bool = True) -> str | None:
    """How later rows did worse than the held-out ones, in words, if they clearly did."""
    if not can_show_fall(found):
        return None
    falls = []
    for name, title in [("accuracy", "accuracy")] * same_rule + [("auc", "AUC")]:
        now, before = getattr(found, name), getattr(held_out, name)
        if now is not None and before is not None:
            error = np.hypot(*(getattr(each.standard_errors, name) for each in (found, held_out)))
            if before - now > max(MIN_FALL, MIN_FALL_ERRORS * error):
                falls.append(f"{title} fell from {before:.3f} to {now:.3f}")
    return "; ".join(falls) or None


def fold_accuracy(folds: Indices, right: Mask, weights: Doubles | None) -> list[float]:
    weights = np.ones(len(folds)) if weights is None else weights
    return [*map(float, np.bincount(folds, right * weights) / np.bincount(folds, weights))]


def rarer_class(counts: Indices) -> int:
    """The class with the fewest rows; the last of them on a tie, as `yes` follows `no`."""
    return len(counts) - 1 - int(np.argmin(counts[::-1]))


class Ranking:
    """One class against the rest: rows counted by distinct score, from the highest down."""

    def __init__(self, hits: Mask, scores: Doubles, weights: Doubles | None = None) -> None:
        """`hits` marks the rows of the class."""
        negated, self._level = np.unique(-scores, return_inverse=True)
        self._is_positive = hits
        self._weights = np.ones(len(hits)) if weights is None else weights
        self.thresholds = -negated
        self._positives = np.bincount(self._level, self._weights * hits)
        self._negatives = np.bincount(self._level, self._weights * ~hits)
        self.true_positives = np.cumsum(self._positives)
        self.false_positives = np.cumsum(self._negatives)

    def auc(self) -> Estimate:
        n_positive, n_negative = self.true_positives[-1], self.false_positives[-1]
        negatives_below = 1 - (self.false_positives - self._negatives / 2) / n_negative
        positives_above = (self.true_positives - self._positives / 2) / n_positive
        auc = float((self._positives * negatives_below).sum() / n_positive)
        influences = np.where(
            self._is_positive,
            (negatives_below[self._level] - auc) / n_positive,
            (positives_above[self._level] - auc) / n_negative,
        )
        return Estimate(min(auc, 1.0), influences * self._weights)

    def average_precision(self) -> Estimate:
        n_positive = self.true_positives[-1]
        flagged = self.true_positives + self.false_positives
        flagged[flagged == 0] = 1  # The highest scores may be those of rows without weight.
        precision = self.true_positives / flagged
        average = float((self._positives * precision).sum() / n_positive)
        # A row moves the precision of every positive that is ranked at or below it.
        reach = self._positives / flagged
        gain = np.cumsum((reach * (1 - precision))[::-1])[::-1] + precision - average
        loss = np.cumsum((reach * precision)[::-1])[::-1]
        influences = np.where(self._is_positive, gain[self._level], -loss[self._level])
        return Estimate(min(average, 1.0), influences * self._weights / n_positive)


class _Mean:
    """A running mean of estimates, which holds one set of influences however many are added."""

    def __init__(self, n_rows: int) -> None:
        self._values: list[float] = []
        self._influences = np.zeros(n_rows)

    def add(self, estimate: Estimate) -> None:
        self._values.append(estimate.value)
        self._influences += estimate.influences

    def result(self) -> Estimate | None:
        if not self._values:
            return None
        return Estimate(float(np.mean(self._values)), self._influences / len(self._values))


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
