"""`auto`: a race among a few candidates, by held-out log loss.

Its budget is a number of fits, set by the table's shape and by the losses, never by a clock.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.progress import Progress, silent
from wagwalsh.ensembles.metrics import log_losses, mean_of
from wagwalsh.model.report import ComparedCandidate, Comparison
from wagwalsh.training.fitting import ESTIMATORS, Candidate, Fitter
from wagwalsh.training.folds import Split

# Evidence is counted in held-out rows outside the commonest class, since those are what an
# unbalanced table is short of. The race ends with the fold that brings it to this much.
ENOUGH_EVIDENCE = 1500
# A candidate drops out when it trails the leader by this many paired standard errors. With little
# evidence, the rare large losses that make up that error have not yet shown.
CLEARLY_BEHIND = 2.5
MIN_EVIDENCE_TO_DROP = 50
# A variant must beat its algorithm's default by this many paired standard errors: the default is
# the better of them on most tables, so a narrow win is more often luck.
VARIANT_MARGIN = 2.0
# Networks must beat the single vector by this many, or by this share of their own loss.
NETWORK_MARGIN = 0.5
MAX_CONCESSION = 0.03
# A gap of this share of the loss of guessing decides nothing, however certain it is.
NEGLIGIBLE = 0.001
# One mislabelled row must not decide the race.
MIN_PROBABILITY = 1e-4


def auto_candidates(n_rows: int, n_columns: int, n_classes: int) -> list[Candidate]:
    """In order of preference: the single vector first, and each algorithm's default first."""
    return [
        Candidate(algorithm, params)
        for algorithm, estimator in ESTIMATORS.items()
        for params in estimator.auto_candidates(n_rows, n_columns, n_classes)
    ]


def folds_to_run(splits: Sequence[Split], labels: Indices) -> Sequence[Split]:
    """The most that a race can use."""
    gathered = np.cumsum([_evidence(labels[split.test]) for split in splits])
    return splits[: int(np.searchsorted(gathered, ENOUGH_EVIDENCE)) + 1]


def _evidence(labels: Indices) -> int:
    return len(labels) - int(np.bincount(labels).max())


@dataclass(eq=False)
class Entry:
    """A candidate's held-out results so far, row by row."""

    candidate: Candidate
    losses: Doubles = field(default_factory=lambda: np.empty(0))
    n_right: int = 0
    n_folds: int = 0

    def record(self, labels: Indices, probabilities: Doubles) -> None:
        self.losses = np.append(self.losses, log_losses(labels, probabilities, MIN_PROBABILITY))
        self.n_right += int(np.count_nonzero(probabilities.argmax(axis=1) == labels))
        self.n_folds += 1

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


class Race:
    """Runs the candidates on the folds in turn, until one is left or enough rows are judged."""

    def __init__(
        self,
        fitter: Fitter,
        candidates: Sequence[Candidate],
        splits: Sequence[Split],
        watch: Callable[[], Progress] = lambda: silent,
    ) -> None:
        self._fitter = fitter
        self._entries = [Entry(candidate) for candidate in candidates]
        self._judged = np.empty(0, np.int64)
        running = self._entries
        for train, test in folds_to_run(splits, fitter.labels):
            self._judged = np.append(self._judged, test)
            for entry in running:
                model = fitter.fit(entry.candidate, train, watch())
                entry.record(fitter.labels[test], model.probabilities(fitter.values[test]))
            running = self._still_running(running)
            if len(running) == 1:
                break
        self._chosen = self._choose(running) if len(self._judged) else running[0]

    @property
    def winner(self) -> Candidate:
        return self._chosen.candidate

    def comparison(self, fold_winners: Sequence[Candidate]) -> Comparison:
        candidates = [entry.candidate for entry in self._entries]
        return Comparison(
            candidates=[self._describe(entry) for entry in self._entries],
            reason=self._reason(),
            fold_choices=[candidates.index(winner) for winner in fold_winners],
        )

    def _excess(self, entry: Entry, other: Entry) -> tuple[float, float]:
        """How far `entry` trails `other` on the rows that both ran, and the standard error."""
        n_rows = min(len(entry.losses), len(other.losses))
        excess = mean_of(entry.losses[:n_rows] - other.losses[:n_rows])
        return excess.value, excess.standard_error(self._fitter.groups_of(self._judged[:n_rows]))

    def _negligible(self) -> float:
        labels = self._fitter.labels[self._judged]
        guessing = -np.log(np.bincount(labels)[labels] / len(labels)).mean()
        return NEGLIGIBLE * min(float(guessing), 1.0)

    def _still_running(self, running: list[Entry]) -> list[Entry]:
        if _evidence(self._fitter.labels[self._judged]) < MIN_EVIDENCE_TO_DROP:
            return running
        leader = min(running, key=lambda entry: entry.loss)
        gaps, negligible = [self._excess(entry, leader) for entry in running], self._negligible()
        return [
            entry
            for entry, (excess, error) in zip(running, gaps, strict=True)
            if excess <= max(CLEARLY_BEHIND * error, negligible)
        ]

    def _choose(self, running: list[Entry]) -> Entry:
        """First each algorithm's setting, then between the algorithms."""
        by_algorithm = groupby(running, key=lambda entry: entry.candidate.algorithm)
        finalists = [self._first_as_good(list(own), VARIANT_MARGIN) for _, own in by_algorithm]
        return self._first_as_good(finalists, NETWORK_MARGIN, MAX_CONCESSION)

    def _first_as_good(self, entries: list[Entry], margin: float, share: float = 1.0) -> Entry:
        """The first behind the best by at most `margin` standard errors and `share` of its loss."""
        leader = min(entries, key=lambda entry: entry.loss)
        gaps, negligible = [self._excess(entry, leader) for entry in entries], self._negligible()
        return next(
            entry
            for entry, (excess, error) in zip(entries, gaps, strict=True)
            if excess <= max(negligible, min(margin * error, share * leader.loss))
        )

    def _describe(self, entry: Entry) -> ComparedCandidate:
        excess, error = self._excess(entry, self._chosen)
        return ComparedCandidate(
            algorithm=entry.candidate.algorithm,
            params=entry.candidate.params,
            chosen=entry is self._chosen,
            n_folds=entry.n_folds,
            log_loss=entry.loss,
            accuracy=entry.n_right / len(entry.losses),
            excess_log_loss=excess,
            excess_standard_error=error,
        )

    def _reason(self) -> str:
        finishers = [entry for entry in self._entries if entry.n_folds == self._chosen.n_folds]
        leader = min(finishers, key=lambda entry: entry.loss)
        if leader is self._chosen:
            return "It had the lowest held-out log loss."
        excess, error = self._excess(self._chosen, leader)
        simpler = self.winner.algorithm == "wagged_slp" != leader.candidate.algorithm
        return (
            f"Its held-out log loss was {excess:.4f} above the lowest, with a standard error of "
            f"{error:.4f}. That is too little to give up "
            f"{'the single weight vector' if simpler else 'the usual settings'}."
        )
