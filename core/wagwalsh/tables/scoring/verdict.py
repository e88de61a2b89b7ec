"""Which of the compared models is the best, and why, in words."""

from collections.abc import Sequence

from wagwalsh.common.arrays import Indices
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.ensembles.metrics import Estimate, MetricName
from wagwalsh.ensembles.paired import MIN_LEAD, MIN_UNITS, count_units, narrowest_lead
from wagwalsh.tables.scoring.comparison import ComparedModel

_TITLES = {"auc": "AUC"}
_OF_LABELS = ("accuracy", "balanced_accuracy")


def verdict(
    models: Sequence[ComparedModel],
    estimates: Sequence[Estimate],
    metric: MetricName,
    labels: Indices,
    groups: Indices | None,
) -> tuple[str | None, str]:
    """The best model's id, if there is one, and the reason. `estimates` are those of `metric`."""
    title = _TITLES.get(metric, metric.replace("_", " "))
    if not estimates:
        return None, f"The rows are all of one class, so they have no {title}."
    n_units = count_units(metric, labels, groups)
    if n_units < MIN_UNITS:
        units = counted(n_units, "row" if groups is None else "group")
        whose = "table" if n_units == count_units("accuracy", labels, groups) else "rarest class"
        return None, f"The {whose} has only {units}, too few to tell models apart by {title}."

    place, lead = narrowest_lead(estimates, metric, n_units, groups)
    leader, rival = models[place], models[lead.rival]
    first, second = quoted(leader.name), quoted(rival.name)
    if lead.size <= MIN_LEAD:
        reason = f"{first} and {second} have the same {title}."
        if metric not in _OF_LABELS and leader.decision != rival.decision:
            reason += " To compare their rules, set `metric` to accuracy or balanced_accuracy."
        return None, reason

    figures = (
        f"{first} has the best {title}, {estimates[place].value:.4f}. Its lead over {second}"
        f"{', its closest rival,' if len(models) > 2 else ''} is {_shown(lead.size)}, "
        f"with a standard error of {_shown(lead.standard_error)}"
    )
    if lead.is_clear:
        reason = f"{figures}, which is more than chance explains."
    else:
        reason = f"The models cannot be told apart. {figures}, which could be chance."
    if all(model.trained_on_dataset for model in models):
        reason += " But each was trained on this dataset, so compare them on new rows."
    elif leader.trained_on_dataset:
        reason += f" But {first} was trained on this dataset, so its lead may not hold on new rows."
    elif flattered := [model.name for model in models if model.trained_on_dataset]:
        reason += f" This dataset flatters {listed(flattered)}, which learned from it."
    return leader.model_id if lead.is_clear else None, reason


def _shown(size: float) -> str:
    return f"{size:.4f}" if size >= 0.001 else f"{size:.6f}"
