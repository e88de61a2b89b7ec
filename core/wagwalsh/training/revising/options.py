"""The options that would train a model again."""

from dataclasses import replace
from typing import Any

from wagwalsh.model.info import ModelInfo
from wagwalsh.model.model import Model
from wagwalsh.training.spec import TrainingSpec, validated


def options_of(info: ModelInfo) -> TrainingSpec:
    """A model of 0.1.0 did not record them, so they are read from what it shows."""
    return validated(TrainingSpec, info.provenance.options or _shown(info))


def with_options(model: Model, spec: TrainingSpec) -> Model:
    provenance = model.info.provenance.model_copy(update={"options": spec.as_options()})
    return replace(model, info=model.info.model_copy(update={"provenance": provenance}))


def _shown(info: ModelInfo) -> dict[str, Any]:
    provenance, validation = info.provenance, info.report.validation
    options = {"target": info.target, "columns": info.features, "seed": provenance.seed}
    options |= {"cv_folds": max(2, validation.n_folds), **info.decision.model_dump()}
    if info.report.auto is None:
        options |= {"algorithm": info.algorithm, "preset": provenance.preset}
        options |= {"params": provenance.params}
    if validation.column is not None:
        options[f"{validation.method}_column"] = validation.column
    return options
