"""A model's report as a page: the command's report, with plots."""

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import counted, percent
from wagwalsh.display import models
from wagwalsh.display.blocks import Blocks, Folded, Text, warnings
from wagwalsh.display.plots import held_out
from wagwalsh.display.plots.effects import effect_plots
from wagwalsh.display.studies import walsh_studies

MAX_WARNINGS = 10
MAX_LEFT_OUT = 50


def notebook_report(model: Json, weights: Json | None = None) -> Blocks:
    """`weights` is a wagged model's `WeightsView`, which its `ModelInfo` alone cannot give."""
    doubts, left_out = models.split_warnings(model)
    yield from models.introduction(model)
    yield from warnings(doubts, MAX_WARNINGS)
    yield from models.held_out(model)
    yield Text(_method(model["report"]["validation"]))
    yield from models.other_rows(model)
    yield from held_out.plots(model)
    if weights:
        yield from effect_plots(weights, model["report"]["importance"])
    yield Folded(
        "Each class and column, in figures", [*models.classes(model), *models.columns(model)]
    )
    if made := [*models.choice(model), *walsh_studies(model)]:
        yield Folded("How the model was chosen and put together", made)
    if left_out:
        title = f"{counted(len(left_out), 'column')} left out"
        yield Folded(title, [*warnings(left_out, MAX_LEFT_OUT)])


def _method(validation: Json) -> str:
    how = {
        "stratified": "Each row was predicted by a model trained on the other folds",
        "group": f"Each row was predicted by a model that had not met its {validation['column']}",
        "time": f"Each row was predicted from rows of an earlier {validation['column']} alone",
    }[validation["method"]]
    low, high = (percent(end(validation["fold_accuracy"])) for end in (min, max))
    return f"{how}. The folds' accuracy runs from {low} to {high}."
