"""The five votes of one fitted ensemble, compared on held-out rows (Windeatt and Zor, Fig. 3)."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.ensembles.scoring import MemberVotes, member_hits
from wagwalsh.walsh.results import VoteErrors, Weighting

Labels = NDArray[Any]
Splits = Sequence[tuple[Indices, Indices]]
"""The training rows and the held-out rows of each fold."""

# Every member's vote on every row is held at once, so a larger fold is sampled.
MAX_HELD_OUT_ROWS = 4000


class Poll(NamedTuple):
    """What every trained member, and each of the five votes, says of some rows."""

    logits: Doubles
    """(rows, members, options), as `Scorer.member_logits` gives them."""
    right_choices: Indices
    probabilities: dict[Weighting, Doubles]
    walsh_weights: Doubles


class Fitted(Protocol):
    """What is needed here of a fitted `WalshEnsembleClassifier`."""

    classes_: Labels
    class_weight_: Doubles

    def poll(self, X: Doubles) -> Poll: ...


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


def class_codes(fitted: Fitted, labels: Labels) -> tuple[Indices, Mask]:
    """Each label's place among the estimator's classes, and whether it is one of them."""
    codes = np.searchsorted(fitted.classes_, labels).clip(max=len(fitted.classes_) - 1)
    return codes, fitted.classes_[codes] == labels


def mark_votes(fitted: Fitted, poll: Poll, labels: Labels) -> Marks:
    codes, known = class_codes(fitted, labels)
    hits, asked = member_hits(MemberVotes.from_logits(poll.logits), poll.right_choices, codes)
    answers = {
        name: (shares * fitted.class_weight_).argmax(axis=1)
        for name, shares in poll.probabilities.items()
    }
    vote_right = {name: known & (answer == codes) for name, answer in answers.items()}
    return Marks(known * asked.sum(axis=1), known * hits.sum(axis=1), vote_right)


def compare_votes(fitted: Fitted, values: Doubles, labels: Labels) -> VoteErrors:
    """Error rates on these rows, which the ensemble should not have been fitted to."""
    return mark_votes(fitted, fitted.poll(values), labels).errors()


def pool_votes(errors: Sequence[VoteErrors], sizes: Sequence[int]) -> VoteErrors:
    """The error rates over several folds, given how many rows each held out."""
    rates = np.average([list(fold.model_dump().values()) for fold in errors], axis=0, weights=sizes)
    return VoteErrors(**dict(zip(VoteErrors.model_fields, rates.tolist(), strict=True)))


def sample_held_out(folds: Splits) -> Splits:
    """The same folds, with a fixed sample of any that hold out too many rows."""
    rng = np.random.default_rng(0)
    return [(train, np.sort(rng.permutation(test)[:MAX_HELD_OUT_ROWS])) for train, test in folds]
