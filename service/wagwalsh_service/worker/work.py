"""What a worker's child does: the training and the scoring themselves."""

import gc
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wagwalsh.common.progress import Progress
from wagwalsh.model.loading import load
from wagwalsh.tables.file_scoring import score_table
from wagwalsh.tables.table import Table
from wagwalsh.tables.writing import write_csv
from wagwalsh.training.spec import TrainingSpec
from wagwalsh.training.train import train
from wagwalsh.walsh.estimator import WalshEnsembleClassifier
from wagwalsh_service.datasets.parsing import verified


def warm_up() -> None:
    """Train a tiny model, so that a job finds every module imported and every kernel loaded."""
    values = np.random.default_rng(0).normal(size=(40, 2))
    frame = pl.DataFrame({"a": values[:, 0], "b": values[:, 1], "y": values.sum(axis=1) > 0})
    train(frame, TrainingSpec(target="y", algorithm="wagged_slp", cv_folds=2))
    WalshEnsembleClassifier(n_members=2, weighting="lin").fit(values, values[:, 0] > 0)
    gc.freeze()


def fit(
    table: str,
    table_sha256: str,
    spec: dict[str, Any],
    dataset_hash: str,
    n_jobs: int,
    model_file: str,
    held_out_file: str,
    progress: Progress,
) -> dict[str, Any]:
    result = train(
        Table.open(verified(table, table_sha256)),
        TrainingSpec(**spec),
        n_jobs=n_jobs,
        progress=progress,
        dataset_hash=dataset_hash,
    )
    result.model.save(model_file)
    write_csv(result.held_out, Path(held_out_file))
    return result.model.info.model_dump(mode="json")


def score(
    table: str,
    table_sha256: str,
    spec: dict[str, Any],
    model_file: str,
    out: str,
    progress: Progress,
) -> dict[str, Any]:
    model, path = load(model_file), verified(table, table_sha256)
    return score_table(model, path, Path(out), progress=progress, **spec).model_dump(mode="json")
