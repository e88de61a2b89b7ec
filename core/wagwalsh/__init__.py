"""Wagged perceptrons and Walsh-weighted MLP ensembles for tables.

Exports load on first use, so a program that only predicts never imports numba or scikit-learn.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wagwalsh.errors import WagwalshError
    from wagwalsh.model.file import load
    from wagwalsh.model.model import Model
    from wagwalsh.model.onnx_export import to_onnx
    from wagwalsh.tables.reader import read_table
    from wagwalsh.tables.transformer import TableEncoder
    from wagwalsh.training.train import train
    from wagwalsh.wagging.estimator import WaggedPerceptronClassifier
    from wagwalsh.walsh.estimator import WalshEnsembleClassifier

__version__ = version("wagwalsh")
__all__ = [
    "Model",
    "TableEncoder",
    "WaggedPerceptronClassifier",
    "WagwalshError",
    "WalshEnsembleClassifier",
    "load",
    "read_table",
    "to_onnx",
    "train",
]

_MODULES = {
    "Model": "model.model",
    "TableEncoder": "tables.transformer",
    "WaggedPerceptronClassifier": "wagging.estimator",
    "WagwalshError": "errors",
    "WalshEnsembleClassifier": "walsh.estimator",
    "load": "model.file",
    "read_table": "tables.reader",
    "to_onnx": "model.onnx_export",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wagwalsh' has no attribute {name!r}")
    return getattr(import_module(f"wagwalsh.{_MODULES[name]}"), name)
