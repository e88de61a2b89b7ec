"""Metrics and rules for labels, as every report words them."""

from collections.abc import Callable
from typing import NamedTuple

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import percent
from wagwalsh.display.blocks import Blocks, Table, Text

MAX_CLASSES = 30
# With more, a table has no room for a column for each class.
MAX_CLASSES_ACROSS = 10
# Rows that all did alike give an error of 0, however few they are. Shown, it would claim certainty.
MIN_ERROR = 1e-9


def decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:z.3f}"


class Measure(NamedTuple):
    title: str
    style: Callable[[float], str]


MEASURES = {
    "accuracy": Measure("Accuracy", percent),
    "baseline_accuracy": Measure("Always the commonest class", percent),
    "balanced_accuracy": Measure("Balanced accuracy", percent),
    "auc": Measure("AUC", decimal),
    "average_precision": Measure("Average precision", decimal),
    "log_loss": Measure("Log loss", decimal),
}


def metrics_table(metrics: Json) -> Table:
    return Table.of(
        [
            {"Measure": title, "Value": style(metrics[key]), "Standard error": _error(metrics, key)}
            for key, (title, style) in MEASURES.items()
            if metrics[key] is not None
        ]
    )


def metrics_row(metrics: Json) -> Json:
    """The cells by which some rows are set beside others."""
    return {
        "Rows": f"{metrics['n_rows']:,}",
        "Accuracy": percent(metrics["accuracy"]),
        "Baseline": percent(metrics["baseline_accuracy"]),
        "AUC": decimal(metrics["auc"]),
        "Log loss": decimal(metrics["log_loss"]),
    }


def with_error(metrics: Json | None, key: str) -> str | None:
    if metrics is None or metrics[key] is None:
        return None
    value, error = MEASURES[key].style(metrics[key]), _error(metrics, key)
    return f"{value} ± {error}" if error else value


def _error(metrics: Json, key: str) -> str:
    error = metrics["standard_errors"].get(key) or 0
    return MEASURES[key].style(error) if error > MIN_ERROR else ""


def rule(decision: Json, subject: str = "The label") -> Blocks:
    """Nothing, where the label is simply the likeliest class."""
    if decision["threshold"] is not None:
        yield Text(
            f"{subject} is {decision['positive_class']} when its probability is at least "
            f"{decision['threshold']:g}."
        )
    elif weights := decision["class_weight"]:
        listed = ", ".join(f"{name}={weight:.3g}" for name, weight in weights.items())
        yield Text(f"{subject} has the highest probability times weight: {listed}.")
