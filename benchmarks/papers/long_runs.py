"""Figs. 1 and 2 of Andersen and Martinez: single perceptrons, watched for 100,000 epochs."""

import numpy as np

from benchmarks.papers.bagging_vs_wagging import answers, paper_perceptrons, percent_right
from benchmarks.papers.plots import figure
from benchmarks.papers.study import markdown, mean_of

RANKS = 20
END = 100


def long_run(study, name, fold, folds, epochs):
    data, train, (values, labels) = study.fold(name, fold)
    trace = paper_perceptrons(study, data, fold, max_epochs=epochs).trace(*train)
    training = 100 * trace.accuracy
    blocks = np.array_split(trace.vectors, len(trace.vectors) // 5000 + 1)
    test = np.concatenate(
        [percent_right(answers(trace.encoding, block, values), labels) for block in blocks]
    )
    scores = np.unique(training)[::-1][:RANKS]
    test_by_score = [test[training == score].mean() for score in scores]
    # A run that converges early has fewer distinct scores. Its lowest fills the remaining ranks.
    ranks = np.arange(RANKS).clip(max=len(scores) - 1)
    return {
        "first_epochs": training[:END],
        "last_epochs": training[-END:],
        "epochs": len(training),
        "best_epoch": training.argmax() + 1,
        "last": test[-1],
        "best": test[training.argmax()],
        "top_training": scores[ranks],
        "top_test": np.array(test_by_score)[ranks],
        "covariance": _covariance(training, test),
    }


def _covariance(first, second):
    return np.mean((first - first.mean()) * (second - second.mean())).round(12)


def report(study):
    results = study.measure_folds(long_run, epochs=study.long_epochs)
    runs = [run for folds in results.values() for run in folds]
    top_test = mean_of(runs, "top_test")
    peaks = [mean_of(folds, "top_test").argmax() for folds in results.values()]
    rising = np.mean([run["covariance"] > 0 for run in runs])
    opposed = sum(
        _covariance(mean_of(folds, "top_training")[:4], mean_of(folds, "top_test")[:4]) < 0
        for folds in results.values()
    )

    claims = [
        ["Test accuracy of the last vector", mean_of(runs, "last"), 83.91],
        ["Test accuracy of the best vector", mean_of(runs, "best"), 86.61],
        ["Rank of the training score where test accuracy peaks", top_test.argmax() + 1, 4],
        ["Tables that peak at the highest training score", peaks.count(0), 4],
        ["Runs whose training and test scores rise together", f"{rising:.0%}", "nearly all"],
        ["Tables where they oppose among the top 4 training scores", opposed, "most"],
    ]
    blocks = []
    if "bc" in results:
        run = results["bc"][0]
        best = run["top_training"][0]
        claims += [
            ["`bc`: best training accuracy of one run", best, 77.43],
            ["`bc`: its epoch", f"{run['best_epoch']:,}", "89,878"],
            ["`bc`: the last 100 epochs' gap to it", best - np.mean(run["last_epochs"]), "over 12"],
        ]
        blocks.append(_figure_1(study, run))
    return [
        "## Figs. 1 and 2: single long runs",
        f"One run of up to {study.long_epochs:,} epochs on each of {study.n_folds} folds.",
        markdown(["Measure", "Ours", "Paper"], claims),
        *blocks,
        _figure_2(study, mean_of(runs, "top_training"), top_test),
    ]


def _figure_1(study, run):
    with figure(study.out / "wagging-epochs.png", 1, 2, sharey=True) as (first, last):
        shown = np.arange(len(run["first_epochs"])) + 1
        first.plot(shown, run["first_epochs"])
        last.plot(shown + run["epochs"] - len(shown), run["last_epochs"])
        first.set(title="The first epochs on bc", ylabel="Training accuracy (%)")
        last.set(title="The last epochs")
        last.xaxis.set_major_formatter("{x:,.0f}")
        for plot in (first, last):
            plot.axhline(run["top_training"][0], color="C1", ls="--", label="Best of the run")
            plot.set(xlabel="Epoch")
        last.legend(loc="lower right")
    return "![Training accuracy on bc, by epoch](wagging-epochs.png)"


def _figure_2(study, training, test):
    ranks = np.arange(RANKS) + 1
    with figure(study.out / "wagging-top-scores.png", 1, 2) as plots:
        for plot, scores, title in zip(plots, (training, test), ("Training", "Test"), strict=True):
            plot.plot(ranks, scores, marker="o", markersize=4)
            plot.set(title=f"{title} accuracy (%)", xlabel="Rank of the training score")
            plot.set_xticks([1, 5, 10, 15, 20])
    return "![Accuracy at the 20 highest training scores](wagging-top-scores.png)"
