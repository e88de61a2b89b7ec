"""Table 3 of Andersen and Martinez. Every column comes from one set of members per fold."""

import numpy as np

from benchmarks.papers import published
from benchmarks.papers.confidence import t_confidence, wilcoxon_confidence
from benchmarks.papers.study import beside, markdown, mean_of
from wagwalsh import WaggedPerceptronClassifier

COLUMNS = ("wag", "bag", "high", "low", "avg")


def answers(encoding, vectors, values):
    """Eq. 1 for each of `vectors` (count, features + 1, 1). Shape (rows, count)."""
    return encoding.transform(values) @ vectors[:, :-1, 0].T + vectors[:, -1, 0] > 0


def percent_right(said, labels):
    return 100 * (labels == said.T).mean(axis=-1)


def paper_perceptrons(study, data, seed, **overrides):
    return WaggedPerceptronClassifier.from_paper(
        categorical_features=data.categorical, random_state=seed, n_jobs=study.n_jobs, **overrides
    )


def wagging(study, name, fold, folds, members, epochs):
    data, train, (values, labels) = study.fold(name, fold)
    model = paper_perceptrons(study, data, fold, n_members=members, max_epochs=epochs).fit(*train)
    encoding = model.classifier_.encoding
    best = answers(encoding, model.vectors_, values)
    by_member = percent_right(best, labels)
    unit_vectors = model.vectors_ / np.linalg.norm(model.vectors_, axis=1, keepdims=True)
    normalised = answers(encoding, unit_vectors.mean(axis=0, keepdims=True), values)
    return {
        "wag": percent_right(model.predict(values), labels),
        "bag": percent_right(best.mean(axis=1) > 0.5, labels),
        "high": by_member.max(),
        "low": by_member.min(),
        "avg": by_member.mean(),
        "last": percent_right(answers(encoding, model.last_vectors_, values), labels).mean(),
        "normalised": percent_right(normalised, labels).mean(),
        "training_range": 100 * np.ptp(model.history_.member_best_accuracy),
    }


def measure(study):
    return study.measure_folds(wagging, members=study.n_members, epochs=study.max_epochs)


def report(study):
    results = measure(study)
    keys = (*COLUMNS, "last", "normalised", "training_range")
    ours = {key: np.array([mean_of(folds, key) for folds in results.values()]) for key in keys}
    theirs = dict(
        zip(COLUMNS, np.transpose([published.TABLE_3[name] for name in results]), strict=False)
    )
    rows = []
    for index, (name, folds) in enumerate(results.items()):
        confidence = t_confidence(*([fold[key] for fold in folds] for key in ("wag", "bag")))
        figures = [*(ours[key][index] for key in COLUMNS), confidence]
        rows.append([name, *map(beside, figures, published.TABLE_3[name]), ours["last"][index]])
    means = [beside(ours[key].mean(), theirs[key].mean()) for key in COLUMNS]
    rows.append(["**mean**", *means, "", ours["last"].mean()])

    return [
        "## Table 3: bagging against wagging",
        f"Test accuracy in percent, with the paper's in brackets. {study.n_folds} folds, "
        f"{study.n_members} members, up to {study.max_epochs:,} epochs.",
        markdown(["Table", *COLUMNS, "t-test", "last"], rows),
        markdown(["Claim", "Ours", "Paper"], _claims(ours)),
    ]


def _claims(ours):
    lead = np.round(ours["wag"] - ours["bag"], 9)
    error_saved = 1 - (100 - ours["wag"].mean()) / (100 - ours["last"].mean())

    def ahead(first, second):
        return f"{wilcoxon_confidence(ours[first], ours[second]):.3f}"

    return [
        ["Wagging's cut in the last vector's error", f"{error_saved:.0%}", "23%"],
        ["Tables where wagging beats bagging", int((lead > 0).sum()), 8],
        ["Tables where bagging beats wagging", int((lead < 0).sum()), 3],
        ["Confidence that wagging beats bagging", ahead("wag", "bag"), "not confident"],
        ["Confidence that wagging beats the mean member", ahead("wag", "avg"), "over 0.95"],
        ["Confidence that bagging beats the mean member", ahead("bag", "avg"), "over 0.95"],
        ["Members' high less low, test rows", (ours["high"] - ours["low"]).mean(), "over 12"],
        ["Members' high less low, training rows", ours["training_range"].mean(), "1 or 2"],
        ["Wagging with the same vectors at length 1", ours["normalised"].mean(), "proposed"],
    ]
