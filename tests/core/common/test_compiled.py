"""The kernel cache, from new processes, on a copy of the library that a test may edit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wagwalsh

MODULES = {
    "constants.py": "FACTOR = 2\n",
    "callee.py": """
from wagwalsh.common.compiled import kernel
from wagwalsh.constants import FACTOR

@kernel
def scale(value):
    return FACTOR * value
""",
    "caller.py": """
from wagwalsh.callee import scale
from wagwalsh.common.compiled import kernel

@kernel
def answer(value):
    return scale(value) + scale(1)
""",
}
PROGRAM = "from wagwalsh.caller import answer; print(answer(10), len(answer.stats.cache_hits))"

FITS = """
import hashlib, numpy as np, polars as pl, wagwalsh
from wagwalsh.wagging import kernels

values = np.random.default_rng(0).normal(size=(90, 19))
frame = {f"x{index}": column for index, column in enumerate(values.T)}
table = pl.DataFrame(frame).with_columns(y=np.digitize(values[:, :3].sum(axis=1), [-1, 1]))
for algorithm in ("wagged_slp", "walsh_mlp"):
    result = wagwalsh.train(table, {"target": "y", "algorithm": algorithm, "cv_folds": 2})
    print(hashlib.sha256(repr(result.model.predict(table.to_dicts())).encode()).hexdigest())
print(len(kernels.train.stats.cache_hits))
"""


@pytest.fixture
def run(tmp_path):
    package = tmp_path / "wagwalsh"
    shutil.copytree(Path(wagwalsh.__file__).parent, package)
    for name, text in MODULES.items():
        (package / name).write_text(text)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    own = {"PYTHONPATH": str(tmp_path), "HOME": str(tmp_path)}

    def run(program=PROGRAM, **variables):
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, env=inherited | own | variables, text=True).split()

    return run


def test_a_kernel_is_kept_until_anything_that_it_is_made_of_changes(run, tmp_path):
    assert [run(), run()] == [["22", "0"], ["22", "1"]]
    assert run(NUMBA_CPU_NAME="generic") == ["22", "0"]
    (tmp_path / "wagwalsh" / "constants.py").write_text("FACTOR = 3\n")
    assert run() == ["33", "0"]


def test_the_cache_is_private_and_a_doubtful_file_is_replaced(run, tmp_path):
    run()
    folder = tmp_path / ".cache" / "wagwalsh-kernels"
    (file,) = folder.iterdir()
    assert not (folder.stat().st_mode | file.stat().st_mode) & 0o077
    file.chmod(0o666)
    assert run() == ["22", "0"]
    file.write_bytes(file.read_bytes()[:-100])
    assert [run(), run()] == [["22", "0"], ["22", "1"]]


def test_kernels_run_with_nowhere_to_keep_them(run, tmp_path):
    (tmp_path / ".cache").touch()
    assert run() == ["22", "0"]


@pytest.mark.integration
def test_fresh_and_cached_kernels_give_the_same_bits(run):
    *fresh, hits = run(FITS)
    assert hits == "0"
    assert run(FITS) == [*fresh, "1"]
