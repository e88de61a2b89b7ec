"""One method on one split of one table, and what is measured of it."""

import time
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.accuracy.peers import PEERS, fit_peer
from benchmarks.accuracy.tables import TARGET, read_as_a_job_does, read_frame, split
from wagwalsh import TrainingSpec, WaggedPerceptronClassifier, WalshEnsembleClassifier
from wagwalsh.common.progress import silent
from wagwalsh.ensembles.scoring import member_hits, right_choices
from wagwalsh.model.conformal import ConformalSets
from wagwalsh.training.plan import Plan
from wagwalsh.training.validation import HeldOut

OURS = ["wagged_slp", "walsh_mlp", "auto"]
COVERAGE = 0.9
N_BINS = 10


def run_fit(method, suite, path, number, conformal):
    train, test = split(suite, path, number)
    if method in PEERS:
        frame, labels = read_frame(path)
        return scores(labels[test], *fit_peer(method, frame, labels, train, test))
    return fit_ours(method, read_as_a_job_does(path), train, test, conformal)


def plan_job(method, data, rows):
    return Plan.of(data.take(rows), TrainingSpec(target=TARGET, algorithm=method))


def fit_ours(method, data, train, test, conformal):
    """A job's final fit, with `auto`'s choice, and without the folds behind its report."""
    warm_up()
    start = time.process_time()
    plan = plan_job(method, data, train)
    fits = plan.validation.fit(slice(None), lambda: silent)
    seconds = time.process_time() - start

    model, winner = fits.models[fits.choice], plan.validation.candidates[fits.choice]
    values, labels = model.design.values(data.take(test)), data.labels[test]
    probabilities = model.probabilities(data.take(test))
    result = scores(labels, probabilities, seconds) | {"chosen": winner.algorithm}
    if method != "auto":
        result["members"] = member_calibration(model.estimator.classifier_, values, labels)
    if method == "walsh_mlp":
        plain = replace(model, estimator=model.estimator.reweighted("maj"))
        plain = plain.probabilities(data.take(test))
        result["plain_log_loss"] = scores(labels, plain, 0)["log_loss"]
    if conformal:
        result["conformal"] = conformal_counts(plan, winner, labels, probabilities)
    return result


def scores(labels, probabilities, seconds):
    loss = log_loss(labels, probabilities, labels=range(probabilities.shape[1]))
    is_binary = probabilities.shape[1] == 2
    return {
        "accuracy": 100 * float(np.mean(probabilities.argmax(axis=1) == labels)),
        "log_loss": loss,
        "error": 1 - roc_auc_score(labels, probabilities[:, 1]) if is_binary else loss,
        "seconds": seconds,
    }


def member_calibration(classifier, values, labels):
    """By bin of confidence: the members' votes, their summed confidence, and the right ones."""
    votes = classifier.member_votes(values)
    n_classes = len(classifier.scorer.member_options[0])
    hits, _ = member_hits(votes, right_choices(classifier.scorer, n_classes), labels)
    bins = np.minimum(votes.confidence * N_BINS, N_BINS - 1).astype(int).ravel()
    totals = (np.ones_like(bins), votes.confidence.ravel(), hits.ravel())
    return [(np.bincount(bins, cells, N_BINS) / hits.shape[1]).tolist() for cells in totals]


def conformal_counts(plan, winner, labels, probabilities):
    fitter = plan.fitter
    folds = [(split, fitter.fit(winner, split.train)) for split in plan.validation.splits]
    held_out = HeldOut.of(folds, plan.data)
    sets = ConformalSets.fit(plan.data.labels[held_out.rows], held_out.probabilities)
    inside = sets.members(probabilities, probabilities.argmax(axis=1), COVERAGE)
    covered = inside[np.arange(len(labels)), labels]
    return {
        "covered": np.bincount(labels, covered, len(plan.data.classes)).tolist(),
        "rows": np.bincount(labels, minlength=len(plan.data.classes)).tolist(),
        "size": float(inside.sum(axis=1).mean()),
    }


@cache
def warm_up():
    """Load the compiled kernels before anything is timed."""
    labels = np.arange(40) % 2
    for estimator in (WaggedPerceptronClassifier, WalshEnsembleClassifier):
        estimator(n_members=8, random_state=0).fit(labels[:, None], labels)
