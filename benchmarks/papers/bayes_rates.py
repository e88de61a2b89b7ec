"""Table 2 of Windeatt and Zor: the tables, and an SVC's estimate of their Bayes error."""

import numpy as np
from sklearn.model_selection import ShuffleSplit

from benchmarks.papers import published
from benchmarks.papers.study import markdown
from wagwalsh.walsh.bias_variance import estimate_bayes


def bayes_rate(study, name, run, splits):
    data = study.data(name)
    folds = list(ShuffleSplit(splits, test_size=0.1, random_state=run).split(data.values))
    estimate, right = estimate_bayes(data.values, data.labels, folds, categorical=data.categorical)
    return {**estimate.model_dump(), "right": right}


def measure(study, names):
    results = study.measure(bayes_rate, names, 1, splits=study.bayes_repeats)
    return {name: only for name, [only] in results.items()}


def report(study):
    results = measure(study, study.tables(published.TABLE_2))
    rows = []
    for name, bayes in results.items():
        title, n_rows, prior, error = published.TABLE_2[name]
        data = study.data(name)
        rows.append(
            [
                name if title == name else f"{name} ({title})",
                f"{len(data.labels)} ({n_rows})",
                f"{np.mean(data.labels == 0):.3f} ({prior:.3f})",
                data.values.shape[1] - len(data.categorical),
                len(data.categorical),
                f"{100 * bayes['error']:.1f} ({error:.1f})",
                bayes["degree"],
                f"{bayes['regularisation']:g}",
            ]
        )
    ours = 100 * np.mean([bayes["error"] for bayes in results.values()])
    theirs = np.mean([published.TABLE_2[name][-1] for name in results])
    rows.append(["**mean**", "", "", "", "", f"{ours:.1f} ({theirs:.1f})", "", ""])
    header = ["Table", "Rows", "p0", "Numeric", "Categorical", "Bayes error (%)", "Degree", "C"]
    return [
        "## Table 2: estimated Bayes error",
        f"The best of 12 SVCs over {study.bayes_repeats} random 90/10 splits, with the paper's "
        "figures in brackets.",
        markdown(header, rows),
    ]
