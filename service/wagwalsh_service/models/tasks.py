"""What child processes do with model files."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import wagwalsh
from wagwalsh.model.decision import ThresholdChoice
from wagwalsh.model.info import ModelInfo
from wagwalsh.model.loading import load
from wagwalsh.model.report import TradeOff
from wagwalsh.model.views import walsh_view
from wagwalsh.training.revising.options import with_options
from wagwalsh.training.spec import TrainingSpec


class ModelFiles(NamedTuple):
    """Where a child leaves a new model and its held-out predictions."""

    model: Path
    held_out: Path

    @classmethod
    def inside(cls, folder: Path) -> Self:
        return cls(folder / "model.safetensors", folder / "held-out.csv")


def decide_in_place(
    files: ModelFiles, spec: TrainingSpec, choice: ThresholdChoice, parent_id: str
) -> ModelInfo:
    trained = wagwalsh.TrainingResult.load(*files)
    trained = replace(trained, model=with_options(trained.model, spec))
    result = wagwalsh.decide(trained, **choice.model_dump(), parent_id=parent_id)
    result.save(*files)
    return result.model.info


def read_trade_off(files: ModelFiles, positive_class: str) -> TradeOff:
    return wagwalsh.trade_off(wagwalsh.TrainingResult.load(*files), positive_class)


def read_info(model_file: Path) -> ModelInfo:
    """Loads all of the file, and so validates it."""
    return load(model_file).info


def write_walsh_view(
    model_file: Path, out: Path, pairs: bool, added_error: bool, question: int | None
) -> None:
    view = walsh_view(load(model_file), pairs=pairs, added_error=added_error, question=question)
    out.write_bytes(view.model_dump_json().encode())


def write_onnx(model_file: Path, out: Path) -> None:
    out.write_bytes(wagwalsh.to_onnx(load(model_file)))
