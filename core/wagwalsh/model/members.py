"""Whether each member votes for a label. A one-vs-one member has no vote on other classes."""

import numpy as np

from wagwalsh.common.arrays import Indices, Mask
from wagwalsh.ensembles.scoring import Classifier, MemberVotes


def right_choices(classifier: Classifier, n_classes: int) -> Indices:
    """(classes, members) Each member's option that holds each class; -1 if it has none."""
    member_options = classifier.scorer.member_options
    choices = np.full((n_classes, len(member_options)), -1)
    for member, options in enumerate(member_options):
        for choice, codes in enumerate(options):
            choices[codes, member] = choice
    return choices


def member_hits(votes: MemberVotes, right: Indices, labels: Indices) -> tuple[Mask, Mask]:
    """(rows, members) Whether each member chose the label's side, and whether it has one."""
    wanted = right[labels]
    return votes.choice == wanted, wanted >= 0
