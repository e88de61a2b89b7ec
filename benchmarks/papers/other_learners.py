"""Table 4 of Andersen and Martinez, against scikit-learn's counterparts of their learners."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.papers import bagging_vs_wagging, published
from benchmarks.papers.confidence import wilcoxon_confidence
from benchmarks.papers.study import markdown, mean_of
from wagwalsh.features.encoding_fit import fit_encoding


def counterparts(seed):
    return {
        "MLP": MLPClassifier(random_state=seed),
        "Perceptron": Perceptron(random_state=seed),
        "Decision tree": DecisionTreeClassifier(criterion="entropy", random_state=seed),
        "Nearest neighbour": KNeighborsClassifier(n_neighbors=1),
        "Logistic regression": LogisticRegression(max_iter=1000),
    }


def other_learners(study, name, fold, folds):
    data, (values, labels), (test_values, test_labels) = study.fold(name, fold)
    encoding = fit_encoding(values, categorical=data.categorical, style="standard").encoding
    features, test_features = encoding.transform(values), encoding.transform(test_values)
    # The MLP's default of 200 epochs often ends before its loss settles.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return {
            title: 100 * learner.fit(features, labels).score(test_features, test_labels)
            for title, learner in counterparts(fold).items()
        }


def report(study):
    wagged = bagging_vs_wagging.measure(study)
    others = study.measure_folds(other_learners)
    accuracy = {"Wagged": [mean_of(folds, "wag") for folds in wagged.values()]}
    for title in counterparts(0):
        accuracy[title] = [mean_of(folds, title) for folds in others.values()]
    highest = np.max(list(accuracy.values()), axis=0)

    rows = []
    for title, by_table in accuracy.items():
        confidence = f"{wilcoxon_confidence(accuracy['Wagged'], by_table):.3f}"
        rows.append(
            [
                title,
                np.mean(by_table),
                "" if title == "Wagged" else confidence,
                int(np.isclose(by_table, highest).sum()),
                *published.TABLE_4.get(title, ("", "", "")),
            ]
        )
    header = ["Learner", "Accuracy", "Confidence", "Tables best on"]
    return [
        "## Table 4: wagging against other learners",
        "Mean test accuracy in percent, and Wilcoxon's confidence that wagging is the better.",
        markdown([*header, "Paper's learner", "Its accuracy", "Its confidence"], rows),
        markdown(["Table", *accuracy], zip(wagged, *accuracy.values(), strict=True)),
    ]
