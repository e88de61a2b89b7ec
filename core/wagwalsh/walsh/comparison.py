"""The five votes of one fitted ensemble, compared on held-out rows (Windeatt and Zor, Fig. 3)."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.ensembles.spectrum import Spectrum
from wagwalsh.walsh.results import VoteErrors, Weighting

Labels = NDArray[Any]
Splits = Sequence[tuple[Indices, Indices]]
"""The training rows and the held-out rows of each fold."""

# Every member's vote on every row is held at once, so a larger fold is sampled.
MAX_HELD_OUT_ROWS = 4000


class Fitted(Protocol):
    """What is needed here of a fitted `WalshEnsembleClassifier`."""

    classes_: Labels
    spectrum_: Spectrum

    def member_margins(self, X: Doubles) -> Singles: ...

    def labels_by_vote(self, margins: Singles) -> dict[Weighting, Labels]: ...


class Marks(NamedTuple):
    """How an ensemble did on each of some rows. Every array has shape (rows,)."""

    members_asked: Indices
    """The members whose question includes the row's class."""
    members_right: Indices
    vote_right: dict[Weighting, Mask]

    def errors(self) -> VoteErrors:
        asked = int(self.members_asked.sum())
        base = 1 - self.members_right.sum() / max(asked, 1)
        by_vote = {name: 1 - right.mean() for name, right in self.vote_right.items()}
        return VoteErrors.model_validate({"base": base, **by_vote})


def mark_votes(fitted: Fitted, values: Doubles, labels: Labels) -> Marks:
    """Mark every trained member, and all five votes, from one pass through the networks."""
    margins = fitted.member_margins(values)
    codes = np.searchsorted(fitted.classes_, labels).clip(max=len(fitted.classes_) - 1)
    known = fitted.classes_[codes] == labels
    true_sides = fitted.spectrum_.sides.T[codes] * known[:, None]
    return Marks(
        members_asked=np.count_nonzero(true_sides, axis=1),
        members_right=np.where(margins > 0, true_sides > 0, true_sides < 0).sum(axis=1),
        vote_right={name: said == labels for name, said in fitted.labels_by_vote(margins).items()},
    )


def compare_votes(fitted: Fitted, values: Doubles, labels: Labels) -> VoteErrors:
    """Error rates on these rows, which the ensemble should not have been fitted to."""
    return mark_votes(fitted, values, labels).errors()


def pool_votes(errors: Sequence[VoteErrors], sizes: Sequence[int]) -> VoteErrors:
    """The error rates over several folds, given how many rows each held out."""
    rates = np.average([list(fold.model_dump().values()) for fold in errors], axis=0, weights=sizes)
    return VoteErrors(**dict(zip(VoteErrors.model_fields, rates.tolist(), strict=True)))


def sample_held_out(folds: Splits) -> Splits:
    """The same folds, with a fixed sample of any that hold out too many rows."""
    rng = np.random.default_rng(0)
    return [(train, np.sort(rng.permutation(test)[:MAX_HELD_OUT_ROWS])) for train, test in folds]
