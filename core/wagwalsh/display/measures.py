"""Metrics and rules for labels, as every report words them."""

from collections.abc import Callable
from typing import NamedTuple

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import percent
from wagwalsh.display.blocks import Blocks, Table, Text

MAX_CLASSES = 30
# With more, a table has no room for a column for each class.
MAX_CLASSES_ACROSS = 10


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
    errors = metrics["standard_errors"]
    return Table.of(
        [
            {
                "Measure": title,
                "Value": style(metrics[key]),
                "Standard error": "" if errors.get(key) is None else style(errors[key]),
            }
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
    style = MEASURES[key].style
    return f"{style(metrics[key])} ± {style(metrics['standard_errors'][key])}"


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
