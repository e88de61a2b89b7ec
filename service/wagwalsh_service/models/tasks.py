"""What child processes do with model files."""

from pathlib import Path

import wagwalsh
from wagwalsh.model.info import ModelInfo
from wagwalsh.model.loading import load
from wagwalsh.model.views import walsh_view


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
