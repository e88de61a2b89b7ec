"""A fitted voting ensemble: a weighted vote on each binary subproblem, then the classes' odds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked, checked_indices
from wagwalsh.ensembles.graph import DOUBLE, SINGLE, Graph
from wagwalsh.ensembles.scoring import softmax
from wagwalsh.errors import ModelFileError
from wagwalsh.walsh.networks import LOGISTIC, RELU, Networks

Sides = NDArray[np.int8]

# A soft vote is a margin held within this, twice the training target.
VOTE_LIMIT = 2.0
# A calibrated question's log odds are its vote times this, before the fitted slope.
SHARPNESS = 3.0
# No share of a vote is taken as nearer to 0 or 1 than this, so that odds stay finite.
MIN_SHARE = 1e-9
# A rectified network aims at a margin of 1, which this turns into a confidence of 0.95.
MARGIN_SCALE = 3.0
# Far more than single precision can move a margin.
ROUNDING_REACH = 1e-3


def decisive_margins(networks: Networks, features: Singles) -> Doubles:
    """Logits whose signs do not hang on the order of sums, which varies with the batch."""
    margins = networks.logits(features)
    close = (np.abs(margins) < ROUNDING_REACH).any(axis=(1, 2))
    if close.any():
        margins[close] = networks.logits(features[close].astype(np.float64))
    return margins


def class_scores(log_odds: Doubles, questions: Sides) -> Doubles:
    """Each class's log probability, up to a constant, from each question's log odds of side 1.

    A class's odds against it are summed over its questions: p = 1 / (1 + that sum), which is exact
    when the questions are pairs and their odds agree with one another.
    """
    odds = np.exp(log_odds)
    against: Doubles = (1 / odds) @ (questions > 0) + odds @ (questions < 0)
    return -np.log1p(against)


@dataclass(frozen=True)
class VotingScorer:
    """Each member learns one binary subproblem, or *question*. Two classes make only one."""

    networks: Networks
    member_indices: Indices
    member_questions: Indices
    member_weights: Doubles
    """With a question's bias, their magnitudes sum to 1 within it."""
    questions: Sides
    """(questions, classes) +1 for classes on side 1, -1 on side 0, 0 for the others."""
    question_bias: Doubles
    hard: bool
    offsets: Doubles
    slope: float = 1.0
    calibrated: bool = False
    """Only in files of format 1. Otherwise a probability is a side's share of the vote."""
    weight_vector = None

    @cached_property
    def member_options(self) -> list[list[list[int]]]:
        options = [
            [np.flatnonzero(question < 0).tolist(), np.flatnonzero(question > 0).tolist()]
            for question in self.questions
        ]
        return [options[question] for question in self.member_questions]

    @cached_property
    def weight_matrix(self) -> Doubles:
        """(members, questions) Each member's weight, under its own question."""
        return np.eye(len(self.questions))[self.member_questions] * self.member_weights[:, None]

    def probabilities(self, features: Singles) -> Doubles:
        return self.combine(self.member_logits(features))

    def combine(self, logits: Doubles) -> Doubles:
        """Class probabilities from `member_logits`."""
        margins = logits[..., 0] / self._margin_scale
        if self.hard:
            votes = np.where(margins > 0, 1.0, -1.0)
        else:
            votes = margins.clip(-VOTE_LIMIT, VOTE_LIMIT)
        votes = votes @ self.weight_matrix + self.question_bias
        if self.calibrated:
            log_odds = SHARPNESS * votes
        else:
            lean = votes if self.hard else votes / VOTE_LIMIT
            log_odds = 2 * np.arctanh(lean.clip(2 * MIN_SHARE - 1, 1 - 2 * MIN_SHARE))
        return softmax(self.slope * class_scores(log_odds, self.questions) + self.offsets)

    def member_logits(self, features: Singles) -> Doubles:
        return decisive_margins(self.networks, features) * self._margin_scale

    @property
    def _margin_scale(self) -> float:
        return 1.0 if self.networks.activation == LOGISTIC else MARGIN_SCALE

    def largest_sum(self, largest_features: Doubles) -> float:
        return self.networks.largest_sum(largest_features)

    def add_to_graph(self, graph: Graph, features: str) -> str:
        # A hard vote turns on a margin's sign, which single precision can get wrong.
        margins = self.networks.add_to_graph(graph, features, DOUBLE if self.hard else SINGLE)
        margins = graph("Transpose", graph("Cast", graph("Squeeze", margins, [2]), to=DOUBLE))
        if self.hard:
            votes = graph("Where", graph("Greater", margins, 0.0), 1.0, -1.0)
        else:
            votes = graph("Clip", margins, -VOTE_LIMIT, VOTE_LIMIT)
        votes = graph.affine(votes, self.weight_matrix, self.question_bias)
        if self.calibrated:
            odds = graph("Exp", graph("Mul", votes, SHARPNESS))
        else:
            lean = votes if self.hard else graph("Div", votes, VOTE_LIMIT)
            lean = graph("Clip", lean, 2 * MIN_SHARE - 1, 1 - 2 * MIN_SHARE)
            odds = graph("Div", graph("Add", 1.0, lean), graph("Sub", 1.0, lean))
        both_ways = graph("Concat", graph("Reciprocal", odds), odds, axis=1)
        sides = np.concatenate([self.questions > 0, self.questions < 0]).astype(np.float64)
        losses = graph("Log", graph.affine(both_ways, sides, 1.0))
        scores = graph("Sub", self.offsets, graph("Mul", losses, float(self.slope)))
        return graph("Softmax", scores, axis=1)

    def arrays(self) -> dict[str, NDArray[Any]]:
        (hidden, output), logistic = self.networks.layers, self.networks.activation == LOGISTIC
        return {
            "hidden": hidden[..., :-1],
            "hidden_bias": hidden[..., -1],
            "output": output[:, 0, :-1],
            "output_bias": output[:, 0, -1],
            "member_indices": self.member_indices,
            "member_questions": self.member_questions,
            "member_weights": self.member_weights,
            "questions": self.questions,
            "question_bias": self.question_bias,
            "switches": np.array([logistic, self.hard, self.calibrated], np.int8),
            "slope": np.array([self.slope]),
            "offsets": self.offsets,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_features: int, n_classes: int) -> Self:
        hidden = checked(arrays, "hidden", np.float32, (None, None, n_features))
        n_members, n_nodes = hidden.shape[:2]
        questions = checked(arrays, "questions", np.int8, (None, n_classes))
        logistic, hard, calibrated = map(bool, checked(arrays, "switches", np.int8, (3,)))
        output = checked(arrays, "output", np.float32, (n_members, n_nodes))
        layers = [
            np.dstack([hidden, checked(arrays, "hidden_bias", np.float32, (n_members, n_nodes))]),
            np.c_[output, checked(arrays, "output_bias", np.float32, (n_members,))][:, None],
        ]
        scorer = cls(
            networks=Networks(np.arange(n_features), layers, LOGISTIC if logistic else RELU),
            member_indices=checked_indices(arrays, "member_indices", (n_members,), 2**31),
            member_questions=checked_indices(
                arrays, "member_questions", (n_members,), len(questions)
            ),
            member_weights=checked(arrays, "member_weights", np.float64, (n_members,)),
            questions=questions,
            question_bias=checked(arrays, "question_bias", np.float64, (len(questions),)),
            hard=hard,
            calibrated=calibrated,
            slope=float(checked(arrays, "slope", np.float64, (1,))[0]),
            offsets=checked(arrays, "offsets", np.float64, (n_classes,)),
        )
        scorer._check()
        return scorer

    def _check(self) -> None:
        questions, networks = self.questions, self.networks
        if not (networks.layers[0].size and len(questions) <= len(networks) <= 10_000):
            raise ModelFileError("The model file has no networks, or not one for each question.")
        if (questions.min(axis=1) != -1).any() or (questions.max(axis=1) != 1).any():
            raise ModelFileError("The model file has a question without two sides.")
        total = np.bincount(self.member_questions, np.abs(self.member_weights), len(questions))
        if (total.clip(max=2) + np.abs(self.question_bias) > 1.001).any():
            raise ModelFileError("The model file's vote weights add up to more than 1.")
        if max(abs(self.slope), np.abs(self.offsets).max()) > 1e100:
            raise ModelFileError("The model file's calibration is out of range.")
