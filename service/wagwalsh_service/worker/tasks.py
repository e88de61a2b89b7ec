"""What a worker's child does before any job."""

import gc
from typing import get_args

import numpy as np

from wagwalsh.common.garbage import collection_paused
from wagwalsh.training.spec import TrainingSpec
from wagwalsh.walsh.params import Solver


@collection_paused()
def has_kernels() -> bool:
    """The first step of a warm-up. False if the kernels must be compiled."""
    from wagwalsh.common.compiled import is_cached
    from wagwalsh.walsh.levenberg_marquardt import train

    return is_cached(train)


@collection_paused()
def compile_ahead() -> None:
    """For a second process: compile half of the kernels, in the order that `warm_up` needs them."""
    from wagwalsh.ensembles.calibration import fit_calibration
    from wagwalsh.walsh.lm_network import LMNetwork, SharedInputs
    from wagwalsh.walsh.params import WalshParams

    rows = np.arange(2)
    fit_calibration(np.eye(2), rows)
    inputs = SharedInputs(np.eye(2, dtype=np.float32), WalshParams(), 2)
    network = LMNetwork(inputs, rows, 2.0 * rows - 1, None, np.random.default_rng(0))
    network.train(1)
    network.margins(rows)


def warm_up() -> None:
    """Train tiny models, so that a job finds every module imported and every kernel loaded."""
    with collection_paused():
        import polars as pl

        import wagwalsh.tables.file_scoring
        import wagwalsh.training.train

        gc.freeze()

    values = np.random.default_rng(0).normal(size=(40, 2))
    frame = pl.DataFrame({"a": values[:, 0], "b": values[:, 1], "y": values.sum(axis=1) > 0})
    wagwalsh.train(frame, TrainingSpec(target="y", algorithm="wagged_slp", cv_folds=2))
    for solver in get_args(Solver):
        networks = wagwalsh.WalshEnsembleClassifier(2, 2, 1, "lin", solver=solver, random_state=0)
        networks.fit(values, values[:, 0] > 0)
    gc.freeze()
