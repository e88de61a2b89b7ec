"""Wagged perceptrons and Walsh-weighted MLP ensembles for tables.

Exports load on first use, so a program that only predicts never imports numba or scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wagwalsh.errors import (
    JobError,
    LimitError,
    MissingExtraError,
    ModelFileError,
    RowError,
    RowWarning,
    ServerError,
    TableError,
    TableWarning,
    TrainingError,
    TrainingWarning,
    UnavailableError,
    WagwalshError,
)

if TYPE_CHECKING:
    from wagwalsh.client.client import Client, connect
    from wagwalsh.model.loading import load
    from wagwalsh.model.model import Model
    from wagwalsh.model.onnx.export import to_onnx
    from wagwalsh.tables.file_scoring import score_table
    from wagwalsh.tables.model_comparison import compare_models
    from wagwalsh.tables.options import ReadLimits, ReadOptions
    from wagwalsh.tables.table import Table, read_table
    from wagwalsh.training.reporting.result import TrainingResult
    from wagwalsh.training.revising.decide import decide, trade_off
    from wagwalsh.training.revising.retrain import retrain
    from wagwalsh.training.spec import TrainingSpec
    from wagwalsh.training.train import train
    from wagwalsh.training.transformer import TableEncoder
    from wagwalsh.wagging.estimator import WaggedPerceptronClassifier
    from wagwalsh.walsh.estimator import WalshEnsembleClassifier

__version__: str
__all__ = [
    "Client",
    "JobError",
    "LimitError",
    "MissingExtraError",
    "Model",
    "ModelFileError",
    "ReadLimits",
    "ReadOptions",
    "RowError",
    "RowWarning",
    "ServerError",
    "Table",
    "TableEncoder",
    "TableError",
    "TableWarning",
    "TrainingError",
    "TrainingResult",
    "TrainingSpec",
    "TrainingWarning",
    "UnavailableError",
    "WaggedPerceptronClassifier",
    "WagwalshError",
    "WalshEnsembleClassifier",
    "compare_models",
    "connect",
    "decide",
    "load",
    "read_table",
    "retrain",
    "score_table",
    "to_onnx",
    "trade_off",
    "train",
]

_MODULES = {
    "Client": "client.client",
    "Model": "model.model",
    "ReadLimits": "tables.options",
    "ReadOptions": "tables.options",
    "Table": "tables.table",
    "TableEncoder": "training.transformer",
    "TrainingResult": "training.reporting.result",
    "TrainingSpec": "training.spec",
    "WaggedPerceptronClassifier": "wagging.estimator",
    "WalshEnsembleClassifier": "walsh.estimator",
    "compare_models": "tables.model_comparison",
    "connect": "client.client",
    "decide": "training.revising.decide",
    "load": "model.loading",
    "read_table": "tables.table",
    "retrain": "training.revising.retrain",
    "score_table": "tables.file_scoring",
    "to_onnx": "model.onnx.export",
    "trade_off": "training.revising.decide",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("wagwalsh")
    if name not in _MODULES:
        raise AttributeError(f"module 'wagwalsh' has no attribute {name!r}")
    return getattr(import_module(f"wagwalsh.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
