"""A job that finds a warm child compiles and loads no kernel."""

import subprocess
import sys

from tests.service.harness import environment

PROGRAM = """
import numpy as np
import polars as pl
from numba.core import event

import wagwalsh
from wagwalsh_service.worker.tasks import warm_up

warm_up()
random = np.random.default_rng(0)
price = random.integers(40, size=280)
shop = [f"s{code}" for code in random.integers(60, size=280)]
frame = pl.DataFrame({"price": price, "size": random.normal(size=280), "shop": shop})
# numba takes this lock to load a kernel from its cache, as well as to compile one.
with event.install_recorder("numba:compiler_lock") as locks:
    for n_classes in (2, 3):
        table = frame.with_columns(y=price * 7 % n_classes)
        model = wagwalsh.train(table, {"target": "y", "cv_folds": 2}).model
        assert model.classifier.encoding.crosses
        assert model.info.report.weighting.kinds[-1].name == "lm"
assert not locks.buffer, "a kernel was loaded"
"""


def test_a_default_job_needs_no_further_kernel():
    command, env = [sys.executable, "-c", PROGRAM], environment({}, {})
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
