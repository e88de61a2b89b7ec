"""The benchmark's tables, and how each is split."""

from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split

from wagwalsh import read_table
from wagwalsh.training.prepare import prepare

TARGET = "class"
SUITES = {"modern": ["modern"], "classic": ["papers", "wider"]}
N_SPLITS = {"modern": 1, "classic": 5}


def find_tables(data):
    """{name: (suite, path)}, smallest first, so that a fault shows early."""
    found = [
        (path.stat().st_size, suite, path)
        for suite, folders in SUITES.items()
        for folder in folders
        for path in data.glob(f"{folder}/*.csv")
    ]
    return {path.stem: (suite, path) for _, suite, path in sorted(found)}


@lru_cache(maxsize=2)
def read_frame(path):
    """The table as pandas reads it, and its class codes."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={TARGET: str})
    frame = frame.dropna(subset=TARGET)
    labels = np.unique(frame.pop(TARGET), return_inverse=True)[1]
    return frame, labels


@lru_cache(maxsize=2)
def read_as_a_job_does(path):
    return prepare(read_table(path), TARGET)


def split(suite, path, number):
    """Training and test rows: a third held out of a modern table, a fifth of a classic one."""
    labels = read_frame(path)[1]
    if suite == "classic":
        return list(StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels))[number]
    rows = np.arange(len(labels))
    return train_test_split(rows, test_size=1 / 3, stratify=labels, random_state=0)
