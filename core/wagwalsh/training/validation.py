"""Held-out predictions for a whole procedure: the choice among candidates, then the fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.model.report import Comparison
from wagwalsh.training.fitting import Candidate, Fitter, FoldModel, fingerprint
from wagwalsh.training.folds import Folds, Split
from wagwalsh.training.selection import Race, folds_to_run
from wagwalsh.training.tracker import Tracker

# With many folds, a choice made inside one of them looks at no more than this many others.
MAX_NESTED_FOLDS = 4

Fold = tuple[Split, FoldModel]


@dataclass(frozen=True)
class HeldOut:
    """Predictions of rows by models that did not see them, fold after fold."""

    rows: Indices
    fold: Indices
    probabilities: Doubles

    @classmethod
    def of(cls, folds: Sequence[Fold], values: Doubles) -> "HeldOut":
        tests = [split.test for split, _ in folds]
        return cls(
            np.concatenate(tests),
            np.repeat(np.arange(len(tests)), [len(test) for test in tests]),
            np.concatenate([model.probabilities(values[split.test]) for split, model in folds]),
        )


@dataclass(frozen=True)
class Outcome:
    winner: Candidate
    winner_folds: list[Fold]
    """The winner's own models, for what describes it: importance, members and votes."""
    winner_held_out: HeldOut
    held_out: HeldOut
    """By each fold's own choice, made without that fold's rows. Metrics come from these."""
    comparison: Comparison | None


@dataclass(frozen=True)
class CrossValidation:
    fitter: Fitter
    folds: Folds
    candidates: Sequence[Candidate]

    @cached_property
    def splits(self) -> list[Split]:
        return self.folds.splits()

    @property
    def max_fits(self) -> int:
        """The budget, which early drop-outs leave partly unspent."""
        return len(self.splits) + sum(self._race_fits)

    def race(self, tracker: Tracker) -> Race:
        """The choice that the final model follows."""
        with tracker.stage("comparing candidates", self._race_fits[0]):
            # In time order, the latest periods say most about what comes next.
            splits = self.splits[::-1] if self.folds.ordered else self.splits
            return Race(self.fitter, self.candidates, splits, tracker.watch)

    def run(self, tracker: Tracker) -> Outcome:
        race = self.race(tracker) if len(self.candidates) > 1 else None
        winner = race.winner if race else self.candidates[0]
        choices, chosen_folds, winner_folds = [], [], []
        for index, (block, split) in enumerate(
            zip(self.folds.tested_blocks, self.splits, strict=True)
        ):
            n_fits = 1 + (self._race_fits[index + 1] if race else 0)
            with tracker.stage(f"fold {index + 1} of {len(self.splits)}", n_fits):
                choice = winner
                if race:
                    nested = self._nested(block)
                    choice = Race(self.fitter, self.candidates, nested, tracker.watch).winner
                choices.append(choice)
                chosen_folds.append((split, self.fitter.fit(choice, split.train, tracker.watch())))
                winner_folds.append((split, self.fitter.fit(winner, split.train, tracker.watch())))
        held_out = winner_held_out = HeldOut.of(winner_folds, self.fitter.values)
        if set(choices) != {winner}:
            held_out = HeldOut.of(chosen_folds, self.fitter.values)
        comparison = race.comparison(choices) if race else None
        return Outcome(winner, winner_folds, winner_held_out, held_out, comparison)

    def _nested(self, block: int) -> list[Split]:
        fitter = self.fitter
        nested = self.folds.nested(block, fitter.labels, fitter.groups, fitter.seed)
        return nested[:MAX_NESTED_FOLDS]

    @cached_property
    def _race_fits(self) -> list[int]:
        """The most new fits of the main race, then of the race inside each fold."""
        if len(self.candidates) == 1:
            return []
        seen: set[bytes] = set()
        n_fits = []
        for block in (None, *self.folds.tested_blocks):
            splits = self.splits if block is None else self._nested(block)
            new = {
                fingerprint(split.train) for split in folds_to_run(splits, self.fitter.labels)
            } - seen
            n_fits.append(len(new) * len(self.candidates))
            seen |= new
        return n_fits
