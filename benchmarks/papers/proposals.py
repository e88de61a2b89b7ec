"""The variants that Andersen and Martinez describe or propose but do not tabulate."""

from dataclasses import replace

import numpy as np
from sklearn.preprocessing import minmax_scale, scale

from benchmarks.papers.bagging_vs_wagging import paper_perceptrons
from benchmarks.papers.confidence import wilcoxon_confidence
from benchmarks.papers.study import markdown, mean_of
from wagwalsh import WaggedPerceptronClassifier

# The paper gives no window, momentum or decay.
SMOOTHING = {
    "Plain wagging": {},
    "Window of 50 rows": {"window": 50},
    "Momentum 0.9": {"momentum": 0.9},
    "Momentum 0.99": {"momentum": 0.99},
    "Window of 50 rows, momentum 0.9": {"window": 50, "momentum": 0.9},
    "Window of 50 rows, momentum 0.99": {"window": 50, "momentum": 0.99},
}
VARIANTS = {
    "Plain wagging": {},
    "Most recent vectors, averaged": {"keep": "last"},
    "Bootstrap samples, averaged": {"sampling": "bootstrap"},
    "Bootstrap samples, voting": {"sampling": "bootstrap", "combine": "vote"},
    "Normalised vectors": {"normalize": True},
    "Weight decay 0.01": {"weight_decay": 0.01},
    "Weight decay 0.1": {"weight_decay": 0.1},
    **SMOOTHING,
}
SONAR_RUNS = 16


class UnscaledPerceptrons(WaggedPerceptronClassifier):
    """Trains on numbers as they are given: how soon it converges depends on their scale."""

    def _encode(self, *arguments, **options):
        training = super()._encode(*arguments, **options)
        ones = np.ones_like(training.encoding.unit)
        return replace(training, encoding=replace(training.encoding, origin=0 * ones, unit=ones))


# The paper does not say how it scaled its inputs.
SCALINGS = {
    "As published": lambda values: values,
    "Scaled to 0 to 1": minmax_scale,
    "Standard scores": scale,
}


def variants(study, name, fold, folds, members, epochs):
    data, train, test = study.fold(name, fold)
    accuracy = {}
    for title, changes in VARIANTS.items():
        model = paper_perceptrons(
            study, data, fold, n_members=members, max_epochs=epochs, **changes
        )
        accuracy[title] = 100 * model.fit(*train).score(*test)
    return accuracy


def convergence(study, name, scaling, epochs):
    """Epochs until no row of the whole table is wrong; infinite for runs that never get there."""
    data, needed = study.data(name), {}
    values = list(SCALINGS.values())[scaling](data.values)
    for title, changes in SMOOTHING.items():
        model = UnscaledPerceptrons.from_paper(
            n_members=SONAR_RUNS, max_epochs=epochs, random_state=0, n_jobs=study.n_jobs, **changes
        )
        history = model.fit(values, data.labels).history_
        converged = np.equal(history.member_best_accuracy, 1)
        needed[title] = np.where(converged, history.member_epochs, np.inf)
    return needed


def report(study):
    return [*_accuracy(study), *(_sonar(study) if study.tables(["sonar"]) else [])]


def _accuracy(study):
    results = study.measure_folds(
        variants, members=study.proposal_members, epochs=study.proposal_epochs
    )
    rows, plain = [], [mean_of(folds, "Plain wagging") for folds in results.values()]
    for title, changes in VARIANTS.items():
        by_table = [mean_of(folds, title) for folds in results.values()]
        gain = f"{np.mean(by_table) - np.mean(plain):+.2f}"
        confidence = wilcoxon_confidence(by_table, plain)
        rows.append([title, np.mean(by_table), *([gain, confidence] if changes else ["", ""])])
    return [
        "## Proposals",
        f"Mean test accuracy in percent. {study.n_folds} folds, {study.proposal_members} members, "
        f"up to {study.proposal_epochs:,} epochs.",
        markdown(["Variant", "Accuracy", "Gain", "Confidence that it gains"], rows),
    ]


def _sonar(study):
    limit = 4 * study.long_epochs
    by_scaling = study.measure(convergence, ["sonar"], len(SCALINGS), epochs=limit)["sonar"]
    rows = []
    for title in SMOOTHING:
        medians = [np.median(needed[title]) for needed in by_scaling]
        spelt = [f"{x:,.0f}" if np.isfinite(x) else f"over {limit:,}" for x in medians]
        rows.append([title.replace("Plain wagging", "Plain delta rule"), *spelt])
    return [
        f"Epochs until no row of `sonar` is wrong: the median of {SONAR_RUNS} runs. The paper has "
        "over 40,000 for the plain rule, and about 2,000 for smoothing with momentum.",
        markdown(["Training", *SCALINGS], rows),
    ]
