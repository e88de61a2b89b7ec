import subprocess
import sys
from threading import Barrier, Event

import numpy as np
import pytest

from wagwalsh.common.threads import parallel_map, row_blocks

FIT_THEN_FORK = """
import multiprocessing
from sklearn.datasets import load_wine
from wagwalsh import WaggedPerceptronClassifier

def weights(_):
    model = WaggedPerceptronClassifier(random_state=0, n_jobs=2).fit(*load_wine(return_X_y=True))
    return model.scorer_.weights.tolist()

here = weights(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(weights, [0]).get(60) == [here]
"""


def test_work_inside_work_gets_threads_of_its_own():
    all_at_once = Barrier(4, timeout=30)

    def inner(number):
        all_at_once.wait()
        return number

    def outer(tens):
        return list(parallel_map(inner, [tens, tens + 1], 2))

    for _ in range(2):  # The second time, on threads that were kept.
        assert list(parallel_map(outer, [10, 20], 2)) == [[10, 11], [20, 21]]


def test_an_error_comes_only_once_no_work_is_left_running():
    both_started, finished = Barrier(2, timeout=30), Event()

    def work(number):
        both_started.wait()
        if number == 0:
            raise KeyError(number)
        finished.wait(0.1)
        finished.set()

    with pytest.raises(KeyError):
        list(parallel_map(work, [0, 1], 2))
    assert finished.is_set()
    assert list(parallel_map(abs, [-1, -2], 2)) == [1, 2]


def test_a_process_forked_after_a_fit_can_fit_on_threads():
    subprocess.run([sys.executable, "-c", FIT_THEN_FORK], check=True)


@pytest.mark.parametrize("shape", [(1, 1), (3772, 177), (100_001, 30), (1000, 100_000), (9, 0)])
def test_row_blocks_are_even_and_cover_each_row_once(shape):
    rows = np.arange(shape[0])
    blocks = [rows[block] for block in row_blocks(*shape)]
    np.testing.assert_array_equal(np.concatenate(blocks), rows)
    assert np.ptp([len(block) for block in blocks]) <= 1
