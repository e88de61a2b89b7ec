"""What every experiment needs: the tables, their splits, saved results and a place to write."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from sklearn.model_selection import StratifiedKFold

from benchmarks.papers import published

# The Walsh paper gives heart 35 inputs, so these number codes get one indicator per value.
CODED_COLUMNS = {"heart": ["chest_pain_type", "resting_ecg", "slope", "thal"]}


@dataclass(frozen=True)
class Data:
    values: np.ndarray
    labels: np.ndarray
    categorical: list[int]

    def rows(self, rows):
        return self.values[rows], self.labels[rows]


@cache
def read_data(path):
    """Text columns become category codes, and the majority class becomes 0."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""]).dropna(subset="class")
    target = frame.pop("class")
    coded = [*frame.select_dtypes(exclude="number"), *CODED_COLUMNS.get(path.stem, [])]
    for name in coded:
        frame[name] = frame[name].astype("category").cat.codes.replace(-1, np.nan)
    return Data(
        values=frame.to_numpy(float),
        labels=(target != target.mode().iloc[0]).to_numpy(int),
        categorical=sorted(frame.columns.get_loc(name) for name in coded),
    )


@dataclass(frozen=True)
class Study:
    data_folder: Path
    out: Path
    only: list[str]
    n_folds: int
    n_members: int
    max_epochs: int
    long_epochs: int
    proposal_members: int
    proposal_epochs: int
    n_networks: int
    repeats: int
    bayes_repeats: int
    n_jobs: int

    def tables(self, names):
        return [name for name in names if name in self.only]

    def data(self, name):
        return read_data(self.data_folder / f"{name}.csv")

    def fold(self, name, fold):
        """The table, and its training and test rows. All wagging experiments share these folds."""
        data = self.data(name)
        folds = StratifiedKFold(self.n_folds, shuffle=True, random_state=0)
        train, test = list(folds.split(data.values, data.labels))[fold]
        return data, data.rows(train), data.rows(test)

    def measure(self, measurement, names, n_runs, **settings):
        """{name: [the result of each run]}, with a progress bar."""
        results = {name: [] for name in names}
        units = [(name, run) for run in range(n_runs) for name in names]
        title = measurement.__name__.replace("_", " ")
        for name, run in track(units, title, console=Console(stderr=True)):
            results[name].append(self.saved(measurement, name, run, **settings))
        return results

    def measure_folds(self, measurement, **settings):
        """`measure` on every fold of the wagging paper's tables."""
        names = self.tables(published.TABLE_3)
        return self.measure(measurement, names, self.n_folds, folds=self.n_folds, **settings)

    def saved(self, measurement, name, run, **settings):
        """`measurement(self, name, run, **settings)`, read from disk if it was made before."""
        suffix = "".join(f"-{key}={value}" for key, value in settings.items())
        path = self.out / "measurements" / f"{measurement.__name__}{suffix}" / f"{name}-{run}.json"
        if not path.exists():
            result = measurement(self, name, run, **settings)
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".part")
            draft.write_text(json.dumps(result, default=lambda array: array.tolist()))
            draft.replace(path)
        return json.loads(path.read_text())


def mean_of(runs, key):
    return np.mean([run[key] for run in runs], axis=0)


def markdown(header, rows):
    """A Markdown table. Floats get two decimals."""
    lines = [header, ["---"] * len(header), *rows]
    cells = [[f"{x:.2f}" if isinstance(x, float) else str(x) for x in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def beside(ours, theirs):
    return f"{ours:.2f} ({theirs:.2f})"
