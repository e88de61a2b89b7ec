"""What child processes do with model files."""

from pathlib import Path
from typing import Any

from wagwalsh.model.loading import load
from wagwalsh.model.views import walsh_view


def describe_file(path: str) -> dict[str, Any]:
    """Check all of an uploaded file, and return its `ModelInfo`."""
    return load(path).info.model_dump(mode="json")


def write_walsh_view(model_path: str, reply_path: str, options: dict[str, Any]) -> None:
    Path(reply_path).write_bytes(walsh_view(load(model_path), **options).model_dump_json().encode())


def write_onnx(model_path: str, reply_path: str) -> None:
    from wagwalsh.model.onnx.export import to_onnx  # The other calls work without its extra.

    Path(reply_path).write_bytes(to_onnx(load(model_path)))
